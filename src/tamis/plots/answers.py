"""Plots of a `Selection`, drawn from the samples that it holds."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tamis.arrays import Array, Floats
from tamis.errors import TamisError, unknown
from tamis.plots.scales import date_ticks, spread
from tamis.plots.style import ACCENT, GREY, VERBATIM, WARM, WASH, label, legend_below, prepared
from tamis.results.record import SelectionRecord, features_of, scores_of
from tamis.results.report.wording import in_prose

HOLE = 20  # usual steps between two rows, beyond which no line joins them
_DOTS: dict[str, Any] = {
    "marker": "o",
    "linestyle": "none",
    "markersize": 3.2,
    "markeredgewidth": 0,
}


def score_curve(selection: Any, ax: Axes | None = None) -> Axes:
    """The held-out score against the number of columns, from no skill at none.

    Args:
        selection: What `tamis.select` returned for one target, or its record.
        ax: Where to draw.

    Examples:
        >>> import tamis
        >>> X = np.random.default_rng(0).normal(size=(200, 10))
        >>> score_curve(tamis.select(X, X[:, 3] + X[:, 7])).get_ylabel()
        'Held-out R²'
    """
    record = _record(selection, "verdict")
    verdict, size = record["verdict"], len(record["features"])
    metric, baselines = verdict["shown"], verdict["baselines"]
    points = [(0, scores_of(baselines["no_skill"])[metric])]
    points += [(point["k"], point["score"]) for point in verdict["curve"]]
    sizes, scores = np.array(points, np.float64).T

    ax = prepared(ax, (6, 3.6), grid="y")
    ax.plot(sizes, scores, "o-", color=ACCENT, markersize=3.5, linewidth=1.6)
    ax.axvline(size, color=WARM, linewidth=1, label=f"Chosen: {size}")
    if (usual := scores_of(baselines["correlation"])[metric]) is not None:
        name = f"Usual ranking, top {len(features_of(baselines['correlation']))}"
        ax.axhline(usual, color=GREY, linestyle="--", linewidth=1.2, label=name)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.locator_params(axis="y", nbins=6)
    ax.set_xlabel("Columns")
    ax.set_ylabel(f"Held-out {in_prose(metric)}", **VERBATIM)
    legend_below(ax)
    return ax


def pick_against_target(selection: Any, pick: str | int = 0, *, ax: Axes | None = None) -> Axes:
    """The target against one pick, after its delay, on a sample of the rows.

    Args:
        selection: What `tamis.select` returned for one target.
        pick: The name or place of one of the first 12 picks.
        ax: Where to draw.

    Examples:
        >>> import tamis
        >>> X = np.random.default_rng(0).normal(size=(200, 10))
        >>> pick_against_target(tamis.select(X, X[:, 3] + X[:, 7]), "x3").get_xlabel()
        'x3'
    """
    record = _record(selection, "exhibits")
    samples = record["exhibits"]["picks"]
    names = [feature["name"] for feature in record["features"][: len(samples)]]
    if not names:
        raise TamisError("Nothing was chosen, so there is no pick to draw. Give k to force some.")
    if pick not in (*names, *range(len(names))):
        raise unknown("drawn pick", str(pick), names)
    place = names.index(pick) if isinstance(pick, str) else pick

    ax = prepared(ax, (4.4, 3.6), grid="y")
    x = spread(ax.xaxis, np.array(samples[place]["values"], float), samples[place]["levels"])
    y = spread(ax.yaxis, np.array(record["exhibits"]["target"], float), record["classes"])
    ax.plot(x, y, color=ACCENT, alpha=0.45, **_DOTS)
    ax.set_xlabel(label(names[place]), **VERBATIM)
    ax.set_ylabel(label(record["target"]), **VERBATIM)
    return ax


def predictions(selection: Any, *, ax: Axes | None = None) -> Axes:
    """Predicted against actual: over time with the held-out part shaded, or else on held-out rows.

    For survival it is the held-out risk against the time.

    Args:
        selection: What `tamis.select` returned for one target.
        ax: Where to draw.

    Examples:
        >>> import tamis
        >>> X = np.random.default_rng(0).normal(size=(200, 10))
        >>> predictions(tamis.select(X, X[:, 3] + X[:, 7])).get_ylabel()
        'Predicted, held out'
    """
    record = _record(selection, "exhibits")
    if record["recipe"]["time"] and record["task"] != "survival":
        return _over_time(record, prepared(ax, (9, 3.4), grid="y"))
    ax, held_out = prepared(ax, (4.6, 4.2), grid="y"), record["exhibits"]["held_out"]
    actual, predicted = np.array([held_out["actual"], held_out["predicted"]], np.float64)
    ax.set(xlabel="Actual", ylabel="Predicted, held out")
    if record["classes"]:
        actual = spread(ax.xaxis, actual, record["classes"])
        predicted = spread(ax.yaxis, predicted, record["classes"])
    elif record["task"] == "survival":  # A risk is not on the scale of the times.
        ax.set(xlabel="Time to the event or to censoring", ylabel="Predicted risk, held out")
    else:
        ax.locator_params(nbins=5)
        ends = [actual.min(), actual.max()]
        ax.plot(ends, ends, color=WARM, linewidth=1, label="Perfect prediction")
        legend_below(ax)
    ax.plot(actual, predicted, color=ACCENT, alpha=0.45, **_DOTS)
    return ax


def _over_time(record: SelectionRecord, ax: Axes) -> Axes:
    """The held-out rows, and before and after them the fit on the training rows."""
    fitted, tested = (
        np.array([part["at"], part["actual"], part["predicted"]], float)
        for part in (record["exhibits"]["in_sample"], record["exhibits"]["held_out"])
    )
    span = np.array([tested[0].min(), tested[0].max()])
    fitted = fitted[:, (fitted[0] < span[0]) | (fitted[0] > span[1])]
    dated = (time := record["recipe"]["time"]) and time["dates"]

    def when(times: Floats) -> Array:
        return (times * 1e3).astype("datetime64[ms]") if dated else times

    ax.axvspan(*when(span), color=WASH, linewidth=0, zorder=0, label="Held out")
    rows = np.c_[fitted, tested]
    at, actual, predicted = rows[:, np.argsort(rows[0], kind="stable")]
    if record["classes"]:
        heights, right = spread(ax.yaxis, actual, record["classes"]), actual == predicted
        ax.plot(when(at[right]), heights[right], color=ACCENT, alpha=0.5, label="Right", **_DOTS)
        ax.plot(when(at[~right]), heights[~right], color=WARM, label="Wrong", **_DOTS)
    else:
        steps = np.diff(at, prepend=at[0])
        holes = np.flatnonzero(steps > HOLE * np.quantile(steps, 0.9))
        times = when(np.insert(at, holes, at[holes]))
        actual, predicted = np.insert([actual, predicted], holes, np.nan, axis=1)
        ax.plot(times, actual, color=ACCENT, alpha=0.55, linewidth=1.5, label="Actual")
        ax.plot(times, predicted, color=WARM, linewidth=0.7, label="Predicted")
        ax.locator_params(axis="y", nbins=6)
    if dated:
        date_ticks(ax.xaxis)
    ax.margins(x=0.005)
    ax.set_ylabel(label(record["target"]), **VERBATIM)
    legend_below(ax)
    return ax


def _record(selection: Any, needed: str) -> SelectionRecord:
    record = getattr(selection, "stored", selection)
    if not isinstance(record, dict) or needed not in record:
        raise TamisError(
            "This plot takes the Selection that tamis.select returns for one target. "
            "Of many targets, give result[name]."
        )
    return cast(SelectionRecord, record)
