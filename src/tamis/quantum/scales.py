"""Aligning a kernel's column scales under a budget, so that the columns compete for it."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from tamis.arrays import Floats
from tamis.quantum.circuit import Linearised
from tamis.quantum.losses import Loss

Kernel: TypeAlias = Callable[[Floats, Floats], Linearised]

BUDGET = 2.5  # Σ θ². A narrower kernel sees interactions of higher order, but needs more rows.
FIRST_SHARE = 0.06  # the most θ² that a column starts with, so that a useful one can still grow
# The largest step size: the change in log θ² of a column whose gradient is of the usual size.
RATE = 0.5
# Multiples of a guess. A deep map wraps around at larger ones, and the surplus then goes to noise.
SHRINKS = 0.5 ** np.arange(2, 8)


def learn_scales(
    kernel: Kernel,
    batches: Sequence[tuple[Floats, Loss]],
    n_steps: int,
    guess: Floats | None = None,
) -> tuple[Floats, list[float]]:
    """Multiplicative steps on the shares θ², whose total may not pass the budget.

    The total is a ceiling and no quota: else a column that does little harm, such as a rare flag,
    would come first by soaking up what the useful ones do not want.

    Args:
        kernel: Takes standardised rows × columns and one scale for each column.
        batches: Rows with their loss. Steps take them in turn.
        n_steps: How often to evaluate the loss.
        guess: Scales to start from, instead of equal ones. The multiple of them that has the
            least loss sets the budget.

    Returns:
        The scales, and the loss at each step. With one batch the scales are the best seen. The
        losses of several do not compare, so then they are the last.
    """
    X, loss = batches[0]
    budget, shares = BUDGET, np.full(X.shape[1], min(BUDGET / X.shape[1], FIRST_SHARE))
    if guess is not None:
        shares = min(guess * SHRINKS[:, None], key=lambda theta: loss(kernel(X, theta)[0])[0]) ** 2
        budget = shares.sum()
    tried, history, rate = [], list[float](), RATE
    for step, (X, loss) in zip(range(n_steps), itertools.cycle(batches)):
        tried.append(scales := np.sqrt(shares))
        K, pullback = kernel(X, scales)
        value, weights = loss(K)
        if step >= len(batches):  # Slow down after overshooting, as seen on the same rows.
            rate = rate / 2 if value > 1.05 * history[-len(batches)] else min(1.25 * rate, RATE)
        history.append(value)
        benefit = -pullback(weights) / scales
        benefit -= max(benefit @ shares / budget, 0)
        spread = np.sqrt(benefit**2 @ shares / shares.sum())
        if spread < 1e-9:
            break
        settling = min(2 - 2 * step / n_steps, 1)
        shares = shares * np.exp(np.clip(rate * settling * benefit / spread, -1, 1))
        shares = np.maximum(shares * min(budget / shares.sum(), 1), 1e-100)
    return tried[np.argmin(history) if len(batches) == 1 else -1], history
