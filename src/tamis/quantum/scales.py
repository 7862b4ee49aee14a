"""Aligning a kernel's column scales under a budget, so that the columns compete for it."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from tamis.arrays import Floats
from tamis.quantum.circuit import Linearised
from tamis.quantum.losses import Loss

BUDGET = 2.5  # Σ θ². A narrower kernel sees interactions of higher order, but needs more rows.
FIRST_SHARE = 0.25  # the most θ² that a column starts with
RATE = 0.5
FAINTEST = 1e-3  # a mean kernel value below which no row tells anything about another


def learn_scales(
    kernel: Callable[[Floats, Floats], Linearised],
    batches: Sequence[tuple[Floats, Loss]],
    n_steps: int,
) -> tuple[Floats, list[float]]:
    """Multiplicative steps on the shares θ², whose total may not pass the budget.

    The total is a ceiling and no quota: else a column that does little harm, such as a rare flag,
    would come first by soaking up what the useful ones do not want.

    Args:
        kernel: Takes standardised rows × columns and one scale for each column.
        batches: Rows with their loss. Steps take them in turn.
        n_steps: How often to evaluate the loss.

    Returns:
        The scales, and the loss at each step. With one batch the scales are the best seen. The
        losses of several do not compare, so then they are the last.
    """
    probe = batches[0][0][:: len(batches[0][0]) // 64 + 1]
    budget, width = BUDGET, probe.shape[1]
    shares = np.full(width, min(budget / width, FIRST_SHARE))
    while np.median(kernel(probe, np.sqrt(shares))[0]) < FAINTEST:  # Entangled maps are narrow.
        budget, shares = budget / 2, shares / 2
    tried, history = [], []
    for step, (X, loss) in zip(range(n_steps), itertools.cycle(batches)):
        tried.append(scales := np.sqrt(shares))
        K, pullback = kernel(X, scales)
        value, weights = loss(K)
        history.append(value)
        benefit = -pullback(weights) / scales
        benefit -= max(benefit @ shares / budget, 0)
        spread = np.sqrt(benefit**2 @ shares / shares.sum())
        if spread < 1e-9:
            break
        rate = RATE * min(2 - 2 * step / n_steps, 1)  # It falls at the end, to settle.
        shares = shares * np.exp(np.clip(rate * benefit / spread, -1, 1))
        shares = np.maximum(shares * min(budget / shares.sum(), 1), 1e-100)
    return tried[np.argmin(history) if len(batches) == 1 else -1], history
