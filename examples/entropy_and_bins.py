"""Entropy against the number of bins, for a uniform, an exponential and a biased binary signal.

A measured entropy belongs to the bins as much as to the signal. Only a signal with few values
has an entropy of its own.
"""

import matplotlib.pyplot as plt
import numpy as np

from tamis.info import entropy

rng = np.random.default_rng(0)
signals = {
    "uniform": rng.uniform(size=10_000),
    "exponential": rng.exponential(size=10_000),
    "binary, 10% ones": rng.uniform(size=10_000) < 0.1,
}
bin_counts = [2, 4, 8, 16, 32, 64, 128]
strategies = {"uniform": "Bins of equal width", "quantile": "Bins of equal count (the default)"}
bits = {
    (strategy, name): [entropy(signal, bins=bins, strategy=strategy) for bins in bin_counts]
    for strategy in strategies
    for name, signal in signals.items()
}

figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for ax, (strategy, title) in zip(axes, strategies.items(), strict=True):
    print(f"\n{title:36}", *(f"{bins:5}" for bins in bin_counts))
    for name, style in zip(signals, ["o-", "x--", "s-"], strict=True):
        print(f"  {name:34}", *(f"{value:5.2f}" for value in bits[strategy, name]))
        ax.plot(bin_counts, bits[strategy, name], style, label=name)
    ax.set(title=title, xlabel="Bins", xscale="log")
    ax.set_xticks(bin_counts, map(str, bin_counts))
    ax.minorticks_off()
axes[0].set_ylabel("Entropy, bits")
axes[0].legend()
figure.savefig("entropy_and_bins.png")

print(
    "\nA uniform signal fills all bins equally, so it has log2(bins) bits. Bins of equal count do"
    "\nthat for any continuous signal. The binary one has two values, however many bins there are."
)
