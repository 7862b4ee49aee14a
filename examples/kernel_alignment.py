"""Train a quantum kernel until it separates two classes, then use alignment to choose columns."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.svm import SVC

import tamis
from tamis import plots
from tamis.datasets.cosets import make_cosets
from tamis.quantum import AlignedSVC, CovariantMap, fidelity_kernel

edges = [(0, 2), (3, 4), (2, 5), (1, 4), (2, 3), (4, 6)]
feature_map, start = CovariantMap(edges), 0.1
X, y = make_cosets(edges, n_samples=140)
train, test = slice(40), slice(40, None)

aligned = AlignedSVC(feature_map, theta=start).fit(X[train], y[train])
figure, axes = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
accuracy = {}
for ax, name, theta in [(axes[0], "Before", start), (axes[2], "After", aligned.theta_.item())]:
    K = fidelity_kernel(feature_map, X, X[train], theta=theta)
    accuracy[name] = SVC(kernel="precomputed").fit(K[train], y[train]).score(K[test], y[test])
    print(f"{name:7} θ = {theta:.2f}, test accuracy {accuracy[name]:.2f}")
    plots.kernel_matrix(K[train], y[train], ax=ax).set_title(f"{name}: θ = {theta:.2f}")
plots.alignment_loss(aligned.loss_history_, ax=axes[1])
figure.savefig("kernel_alignment.png")

# The same loss ranks columns, if each has a scale of its own in the kernel. Here the class is the
# sign of a product of three columns, which no single column or pair can show.
X = np.random.default_rng(0).uniform(-1, 1, (600, 20))
y = X[:, 2] * X[:, 5] * X[:, 9] > 0
selector = tamis.KernelAlignment(3).fit(X, y)
print(f"The class depends on columns 2, 5 and 9. Alignment finds {np.sort(selector.selected_)}.")
ax = plots.score_ranking(selector.scales_, top=10, chosen=selector.selected_)
ax.set_xlabel("Scale in the kernel")
ax.figure.savefig("kernel_alignment_scales.png")
