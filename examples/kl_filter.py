"""The Kullback-Leibler filter, and why the recipe that compares rows misleads.

Usage: python kl_filter.py [FILE TARGET], with a target of 0 and 1 and columns from 0 up.
By default, scikit-learn's breast cancer data.
"""

import math
import sys

import matplotlib.pyplot as plt
import polars as pl
from sklearn.datasets import load_breast_cancer

import tamis
from tamis.info import kl_divergence
from tamis.scores import kl_score

if sys.argv[1:]:
    file, target = sys.argv[1:]
    X = tamis.read(file).drop_nulls()
    y = X.drop_in_place(target).to_numpy()
else:
    cancer = load_breast_cancer()
    X, y = pl.DataFrame(cancer.data[:, :10], cancer.feature_names[:10].tolist()), 1 - cancer.target

# Any score of relevance must put the first of these last, and the second first.
controls = {"(a constant)": pl.lit(1.0), "(the target itself)": pl.Series(y)}
X = X.with_columns(**controls)

# The recipe takes a column and the target for two distributions over the rows.
by_rows = {name: kl_divergence(X[name], y, smoothing=1e-9, base=math.e) for name in X.columns}
# The filter compares the column's distribution within each class with its overall one.
by_values = dict(zip(X.columns, kl_score(X, y), strict=True))

print(f"{'Column':28}{'kl_score':>10}{'row-wise':>10}")
for name in sorted(by_values, key=by_values.get, reverse=True):
    print(f"{name:28}{by_values[name]:10.3f}{by_rows[name]:10.3f}")

figure, axes = plt.subplots(1, 2, figsize=(12, 4.5), layout="constrained")
panels = {"kl_score": by_values, "The row-wise recipe": by_rows}
for ax, (title, scores) in zip(axes, panels.items(), strict=True):
    tamis.plots.score_ranking(list(scores.values()), scores, top=X.width, chosen=controls, ax=ax)
    ax.set(title=title, xlabel="Nats")
figure.savefig("kl_filter.png")

print(
    "\nThe recipe measures how much of a column's total lies on rows where the target is 0, times"
    "\na factor that the smoothing sets. So a constant scores high, and the target itself scores 0."
)
