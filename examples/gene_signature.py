"""A signature of genes that say little alone, and separate two classes in pairs."""

import matplotlib.pyplot as plt
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import tamis
from tamis.datasets.genes import make_gene_pairs

X, y, pairs = make_gene_pairs(n_samples=300, n_genes=2000, n_pairs=3)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
planted = set(pairs.ravel())

# Inside a pipeline, the selector never sees the test rows.
selectors = {"Each gene alone": tamis.KBest(6), "DNetPRO": tamis.DNetPRO(6)}
accuracy = {}
for name, selector in selectors.items():
    model = make_pipeline(selector, LinearDiscriminantAnalysis()).fit(X_train, y_train)
    accuracy[name] = model.score(X_test, y_test)
    found = len(planted.intersection(selector.selected_))
    print(f"{name:16} {found} of {len(planted)} planted genes, test accuracy {accuracy[name]:.2f}")

network = selectors["DNetPRO"].network_
chosen = [f"x{gene}" for gene in selectors["DNetPRO"].selected_]
network.write_graphml("gene_signature.graphml")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
first, second = pairs[0]
for label in (0, 1):
    left.plot(X[y == label, first], X[y == label, second], ".", label=f"Class {label}")
left.set(title="One planted pair", xlabel=f"x{first}", ylabel=f"x{second}")
left.legend()
tamis.plots.signature_network(network, chosen=chosen, ax=right).set_title("The best pairs")
figure.savefig("gene_signature.png")
