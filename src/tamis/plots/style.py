"""The look that all plots share. It is set on their own axes, never on Matplotlib's defaults."""

from collections.abc import Iterable
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.transforms import ScaledTranslation

ACCENT = "#0f6e84"
WARM = "#c8551b"
GREY = "#98a3ab"
RULE = "#e3e7ea"
WASH = "#eaf4f6"
SHADES = LinearSegmentedColormap.from_list("tamis", ["#f7fafb", "#6fb3c0", ACCENT, "#083743"])

# Text properties under which a name such as "$x$" or "a_b" is no formula.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}


def prepared(
    ax: Axes | None, size: tuple[float, float], grid: Literal["x", "y"] | None = None
) -> Axes:
    """The caller's axes, or new ones of this size in inches, with only the lines that help."""
    if ax is None:
        from matplotlib import pyplot  # A caller with its own axes may want no back end.

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=5)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=RULE, linewidth=0.8)
    return ax


def label(name: object, most: int = 28) -> str:
    """A name on one short line. Tags differ at both ends, so the middle gives way."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def name_ticks(axis: Axis, names: Iterable[object], most: int = 28, **text: Any) -> None:
    """Put the names at 0, 1, 2 and so on."""
    labels = [label(name, most) for name in names]
    axis.set_ticks(range(len(labels)), labels, **VERBATIM, **text)


def legend_below(ax: Axes) -> None:
    """A legend in one row under the axis, where it hides neither data nor a title."""
    inches = 0.54 if ax.get_xlabel() else 0.36
    ax.legend(
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -inches, ax.figure.dpi_scale_trans),
        ncols=4,
        frameon=False,
        borderaxespad=0.2,
        borderpad=0,
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1.3,
    )
