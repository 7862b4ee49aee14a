"""Square matrices as shades."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from tamis.arrays import Floats
from tamis.errors import TamisError
from tamis.plots.inputs import names_for, numbers
from tamis.plots.style import SHADES, VERBATIM, WARM, label, name_ticks, prepared

MOST_NAMED = 40  # columns or classes
MOST_WRITTEN = 10  # columns whose cells have room for their values


def information_matrix(
    Q: ArrayLike, names: Iterable[object] | None = None, *, ax: Axes | None = None
) -> Axes:
    """I(Xi;Y) on the outlined diagonal, and I(Xj;Y|Xi) in row i and column j.

    Args:
        Q: Columns × columns, in bits, as from `tamis.info.pair_information`.
        names: The columns' names.
        ax: Where to draw.

    Examples:
        >>> information_matrix([[0, 1], [1, 0]], ["x", "z"]).get_ylabel()
        'Given this column'
    """
    matrix = numbers(Q, "Q", 2)
    labels, places = names_for(len(matrix), names), np.arange(len(matrix))
    ax = prepared(ax, (6.6, 5.4))
    image = _shade(ax, matrix, "Bits")
    if len(matrix) <= MOST_NAMED:
        name_ticks(ax.xaxis, labels, rotation=45, ha="right", rotation_mode="anchor")
        name_ticks(ax.yaxis, labels)
        ax.bar(places, 1, 1, places - 0.5, fill=False, edgecolor=WARM, clip_on=False, zorder=3)
    if len(matrix) <= MOST_WRITTEN:
        middle = np.mean(image.get_clim())
        for (row, column), bits in np.ndenumerate(matrix):
            ink = "white" if bits > middle else "black"
            ax.text(column, row, f"{bits:z.2f}", color=ink, ha="center", va="center", size="small")
    ax.set(xlabel="What this column says about the target", ylabel="Given this column")
    return ax


def kernel_matrix(K: ArrayLike, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """The kernel between every two samples. With `y`, a good kernel shows a block for each class.

    Args:
        K: Samples × samples, as from `tamis.quantum.fidelity_kernel`.
        y: Each sample's class or target value, by which to sort them.
        ax: Where to draw.

    Examples:
        >>> ax = kernel_matrix(np.eye(4), ["b", "a", "b", "a"])
        >>> [name.get_text() for name in ax.get_xticklabels()]
        ['a', 'b']
    """
    matrix = numbers(K, "K", 2)
    target = np.zeros(len(matrix)) if y is None else np.asarray(y)
    if target.shape != (len(matrix),):
        raise TamisError(f"y has shape {target.shape}. Give one value for each of K's rows.")
    order = np.argsort(target, kind="stable")
    classes, counts = np.unique(target, return_counts=True)

    ax = prepared(ax, (5.4, 4.5))
    _shade(ax, matrix[np.ix_(order, order)], "Kernel")
    by_class = 1 < len(classes) <= min(MOST_NAMED, len(matrix) / 2)
    if by_class:
        middles = counts.cumsum() - counts / 2 - 0.5
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(middles, [label(name) for name in classes], **VERBATIM)
    title = "Samples" if y is None else f"Samples, by {'class' if by_class else 'target'}"
    ax.set(xlabel=title, ylabel=title)
    return ax


def _shade(ax: Axes, matrix: Floats, unit: str) -> AxesImage:
    lowest = matrix[np.isfinite(matrix)].min(initial=0)
    image = ax.imshow(matrix, cmap=SHADES, vmin=lowest, interpolation="nearest")
    scale = ax.figure.colorbar(image, ax=ax, label=unit, shrink=0.8)
    scale.ax.spines[:].set_visible(False)
    scale.ax.tick_params(length=0)
    return image
