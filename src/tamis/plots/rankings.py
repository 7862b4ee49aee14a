"""Columns in order of merit."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from tamis.errors import TamisError
from tamis.plots.inputs import marked, names_for, numbers
from tamis.plots.style import ACCENT, GREY, name_ticks, prepared


def score_ranking(
    scores: ArrayLike,
    names: Iterable[object] | None = None,
    *,
    top: int = 20,
    chosen: Iterable[str | int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A bar for each of the highest scores. A gap is left out, and infinity fills the width.

    Args:
        scores: One for each column, such as `KBest.scores_`.
        names: The columns' names.
        top: How many bars.
        chosen: Names or positions of the columns to colour. By default all.
        ax: Where to draw.

    Examples:
        >>> ax = score_ranking([0.1, 0.7, 0.4], ["age", "sex", "fare"])
        >>> [name.get_text() for name in ax.get_yticklabels()]
        ['sex', 'fare', 'age']
    """
    values = numbers(scores, "scores", 1)
    labels = names_for(len(values), names)
    if top < 1:
        raise TamisError(f"top is {top}. Give a whole number from 1 up.")
    coloured = np.ones(len(values), bool) if chosen is None else marked(labels, chosen)
    best = np.argsort(-values, kind="stable")[: min(top, np.count_nonzero(~np.isnan(values)))]
    reach = 1.15 * np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0

    ax = prepared(ax, (6, 1 + 0.26 * len(best)), grid="x")
    colours = [ACCENT if coloured[column] else GREY for column in best]
    bars = ax.barh(range(len(best)), values[best].clip(-reach, reach), 0.68, color=colours)
    texts = [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values[best]]
    ax.bar_label(bars, texts, padding=3, fontsize="small")
    name_ticks(ax.yaxis, [labels[column] for column in best])
    ax.margins(x=0.12, y=0.02)
    ax.yaxis.set_inverted(True)
    ax.set_xlabel("Score")
    return ax


def selection_grid(
    sets: Iterable[Iterable[str | int]],
    names: Sequence[object] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Which columns are chosen at each size. A gap in a row shows that the sets are not nested.

    Args:
        sets: The chosen columns for each k, as names or positions: a selector's `path_`, say.
        names: The names of all columns, if the sets hold positions.
        ax: Where to draw.

    Examples:
        >>> ax = selection_grid([[2], [0, 1]], ["age", "sex", "fare"])
        >>> [name.get_text() for name in ax.get_yticklabels()]
        ['fare', 'age', 'sex']
    """
    rows: dict[str | int, int] = {}
    cells = [
        (len(chosen), rows.setdefault(column, len(rows)))
        for chosen in map(list, sets)
        for column in chosen
    ]
    sizes, places = np.reshape(cells, (-1, 2)).T
    if names is not None:
        known = names_for(len(names), names)
        labels = [known[marked(known, [column]).argmax()] for column in rows]
    else:
        labels = [column if isinstance(column, str) else f"x{column}" for column in rows]

    ax = prepared(ax, (2.5 + 0.3 * len(set(sizes)), 1 + 0.28 * len(rows)), grid="y")
    ax.plot(sizes, places, "s", color=ACCENT, markersize=10)
    name_ticks(ax.yaxis, labels)
    ax.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
    ax.set_xlim(sizes.min(initial=1) - 0.6, sizes.max(initial=1) + 0.6)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.set_xlabel("Columns chosen, k")
    return ax
