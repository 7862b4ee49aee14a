"""Three signals, of which two are near-copies: their information, and fits on one and two inputs.

The two best signals are not the best two. Conditional information shows why.
"""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from sklearn.linear_model import LinearRegression

import tamis
from tamis.info import conditional_entropy, entropy, mutual_information, pair_information

rng = np.random.default_rng(0)
flow, heat, sensor_noise, noise = rng.normal(size=(4, 5000))
X = pl.DataFrame({"flow": flow, "flow_twin": flow + 0.05 * sensor_noise, "heat": heat})
y = 2 * flow + heat + 0.3 * noise

print(f"H(y) = {entropy(y):.2f} bits\n\n{'x':12}    H(x)  H(y|x)  I(x;y)  I(x;y|flow)")
for name in X.columns:
    x = X[name]
    alone, beside_flow = mutual_information(x, y), mutual_information(x, y, given=flow)
    print(f"{name:12}{entropy(x):8.2f}{conditional_entropy(y, x):8.2f}", end="")
    print(f"{alone:8.2f}{beside_flow:13.2f}")

figure, axes = plt.subplots(2, 3, figsize=(10, 6.5), sharex=True, sharey=True, layout="constrained")
train, test, r2 = slice(4000), slice(4000, None), {}
print(f"\n{'Inputs':20}Held-out R²")
inputs = [*combinations(X.columns, 1), *combinations(X.columns, 2)]
for ax, names in zip(axes.flat, inputs, strict=True):
    columns, title = X.select(names).to_numpy(), " + ".join(names)
    model = LinearRegression().fit(columns[train], y[train])
    r2[title] = model.score(columns[test], y[test])
    print(f"{title:20}{r2[title]:11.2f}")
    ax.plot(y[test], model.predict(columns[test]), ".", alpha=0.3)
    ax.set_title(f"{title}: R² {r2[title]:.2f}")
figure.supxlabel("Actual")
figure.supylabel("Predicted")
figure.savefig("near_copies_fits.png")

ax = tamis.plots.information_matrix(pair_information(X, y), X.columns)
ax.figure.savefig("near_copies_information.png")

ranked = tamis.KBest(2).fit(X, y).get_feature_names_out().tolist()
joint = tamis.JMI(2).fit(X, y).get_feature_names_out().tolist()
print(f"\nScoring each signal alone chooses {ranked}; JMI chooses {joint}.")
