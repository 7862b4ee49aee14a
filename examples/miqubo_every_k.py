"""MIQUBO for every k, and the energies under a weak, a right and an excessive penalty.

Usage: python miqubo_every_k.py [FILE TARGET]. By default, scikit-learn's wine data.
"""

import sys

import matplotlib.pyplot as plt
import polars as pl
from sklearn.datasets import load_wine

import tamis
from tamis import plots, qubo
from tamis.info import pair_information

MOST_COLUMNS = 14  # The landscape shows all 2ⁿ sets.

if sys.argv[1:]:
    file, target = sys.argv[1:]
    X = tamis.read(file)
    y = X.drop_in_place(target)
else:
    wine = load_wine()
    X, y = pl.DataFrame(wine.data, list(wine.feature_names)), wine.target
if X.width > MOST_COLUMNS:
    X = tamis.JMI(MOST_COLUMNS).fit_transform(X, y)

Q, names = pair_information(X, y, correction=True), X.columns
solutions = [qubo.solve(Q, k, prove=True) for k in range(1, len(Q) + 1)]
print(" k   bits  change in the best set")
before = set()
for k, solution in enumerate(solutions, 1):
    now = {names[column] for column in solution.indices}
    changes = [f"+{name}" for name in sorted(now - before)]
    changes += [f"-{name}" for name in sorted(before - now)]
    print(f"{k:2} {solution.value:6.2f} ", *changes)
    before = now

k = min(3, len(Q))
figure, (left, right) = plt.subplots(1, 2, figsize=(14, 5), layout="constrained")
plots.selection_grid([solution.indices for solution in solutions], names, ax=left)
plots.qubo_graph(Q, names, chosen=solutions[k - 1].indices, ax=right)
right.set_title(f"The best set of {k}")
figure.savefig("miqubo_sets.png")

# An annealer has no constraints. It minimises −xᵀQx + s(Σx − k)², and s decides what it finds.
safe = qubo.safe_penalty(Q, k)
penalties = {"Weak": safe / 10, "Right": safe, "Excessive": safe * 100}
figure, axes = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
lowest_size = {}
print(f"\nFor k = {k}:")
for ax, (name, penalty) in zip(axes, penalties.items(), strict=True):
    plots.energy_landscape(Q, k, penalty=penalty, ax=ax).set_title(f"{name}: s = {penalty:.3g}")
    energies = {len(s.indices): penalty * (len(s.indices) - k) ** 2 - s.value for s in solutions}
    size = lowest_size[name] = min(energies, key=energies.get)
    print(
        f"  {name:10} s = {penalty:<7.3g} lowest energy {energies[size]:.2f}, with {size} columns"
    )
figure.savefig("miqubo_energies.png")

print(
    "\nA weak penalty returns the wrong number of columns. An excessive one has the right minimum,"
    "\nbut leaves the feasible sets too close, beside the whole range, for hardware to tell apart."
)
