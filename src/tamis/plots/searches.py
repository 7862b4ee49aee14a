"""What an optimiser faces, and how it fared."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from tamis.arrays import Floats
from tamis.plots.inputs import at_most, numbers
from tamis.plots.style import ACCENT, GREY, WARM, legend_below, prepared

MOST_ITEMS = 22  # There are 2ⁿ sets.
MOST_OF_A_SIZE = 300  # sets drawn


def energy_landscape(
    Q: ArrayLike, k: int, *, penalty: float | None = None, ax: Axes | None = None
) -> Axes:
    """The energy −xᵀQx + s(Σx − k)² of the sets of each size, with the feasible ones marked.

    The sets of one size run from the lowest energy to the highest. The lowest of all is ringed:
    under too weak a penalty it is not feasible.

    Args:
        Q: Items × items, for at most 22 items.
        k: The size of a feasible set.
        penalty: The strength s. By default `tamis.qubo.safe_penalty`.
        ax: Where to draw.

    Examples:
        >>> ax = energy_landscape([[3, 0], [0, 2]], 1, penalty=0.5)
        >>> ax.get_legend().get_texts()[-1].get_text()
        'Lowest: 2 chosen'
    """
    from tamis.qubo.models import strength  # It loads Numba, which no other plot needs.
    from tamis.qubo.objective import Objective

    objective = Objective.of(Q, k)
    at_most(MOST_ITEMS, len(objective.linear), "items")
    values = _all_values(objective.linear, objective.pairs)
    sizes = np.bitwise_count(np.arange(len(values))).astype(np.int64)
    energies = strength(objective, penalty) * (sizes - k) ** 2 - values

    ax = prepared(ax, (6, 3.8), grid="y")
    for size in range(len(objective.linear) + 1):
        rising = np.sort(energies[sizes == size])
        shown = np.linspace(0, len(rising) - 1, min(len(rising), MOST_OF_A_SIZE)).astype(int)
        places = size + 0.7 * ((shown + 0.5) / len(rising) - 0.5)
        colour, name = (ACCENT, f"Feasible: k = {k}") if size == k else (GREY, None)
        ax.plot(places, rising[shown], ".", color=colour, markersize=4, label=name)
        if size == sizes[energies.argmin()]:
            lowest = places[0], rising[0], f"Lowest: {size} chosen"
    ax.plot(*lowest[:2], "o", color=WARM, fillstyle="none", markersize=10, label=lowest[2])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Items chosen", ylabel="Energy")
    legend_below(ax)
    return ax


def alignment_loss(history: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The loss at each evaluation while a kernel was aligned, and the lowest so far.

    Args:
        history: The `loss_history_` of an `AlignedSVC` or a `KernelAlignment`.
        ax: Where to draw.

    Examples:
        >>> alignment_loss([5, 3, 4, 2]).lines[1].get_ydata().tolist()
        [5.0, 3.0, 3.0, 2.0]
    """
    losses = numbers(history, "history", 1)
    ax = prepared(ax, (6, 3.6), grid="y")
    ax.plot(losses, ".", color=GREY, label="Tried")
    ax.plot(np.fmin.accumulate(losses), color=ACCENT, ds="steps-post", label="Lowest so far")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Evaluation", ylabel="Loss")
    legend_below(ax)
    return ax


def _all_values(linear: Floats, pairs: Floats) -> Floats:
    """xᵀQx for every x, where bit i of the position is x[i]. Each item doubles the list."""
    values = np.zeros(1)
    for item, alone in enumerate(linear):
        gains = np.array([alone])
        for weight in pairs[item, :item]:
            gains = np.r_[gains, gains + weight]
        values = np.r_[values, values + gains]
    return values
