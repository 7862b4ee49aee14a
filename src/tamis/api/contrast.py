"""`tamis.contrast`."""

import os
from functools import partial
from typing import Any

import numpy as np

from tamis.api.plant import Plant
from tamis.api.recipe import recipe
from tamis.api.split import split_change
from tamis.arrays import Bools, Floats, runs_of
from tamis.data.scan import scan, using
from tamis.data.table import Block
from tamis.data.table.loading import paths_in
from tamis.data.writing import Location, check_outputs
from tamis.errors import TamisError, counted
from tamis.methods.changes.ranking import Change, changes, mark_periods
from tamis.methods.changes.shifts import FEWEST_GOOD, GOOD
from tamis.notes import note
from tamis.options.bundle import Options
from tamis.results.contrast import Changed, Contrast, ContrastRecord, Period
from tamis.results.record import SCHEMA, exclusions, plain_data
from tamis.results.saved import load
from tamis.results.selection import Selection
from tamis.results.traces import MOST_ROWS, trace
from tamis.rows.conditions import within
from tamis.rows.timeline import Timeline

NEAR_MISSES = 5
TRACES = 12


def contrast(
    data: Any,
    bad: Any,
    good: Any = None,
    *,
    model: Selection | Location | None = None,
    save: Location | None = None,
    report: Location | None = None,
    **options: Any,
) -> Contrast:
    """Find what was different in a bad period, beyond ordinary drift, and when each change began.

    Args:
        data: Whatever `select` takes. Without a time column, periods are row numbers from 0.
        bad: A period such as "2024-03-12 08:00..2024-03-12 14:00", a day, or a pair of times.
            Both ends count, and either may be left open.
        good: A period to compare it with. By default, all other rows.
        model: A `Selection`, or a saved one, to split its target's change among its drivers.
        save: Where to save the result.
        report: Where to write the report.
        **options: `time`, `max_lag`, `only`, `exclude`, `scope`, `skip`, `groups`, `real`, `tags`,
            `tag_pattern`, and the options for reading and running, as for `select`.

    Examples:
        >>> import numpy as np, tamis
        >>> X = np.random.default_rng(0).normal(size=(1000, 30))
        >>> X[720:, 4] += 3
        >>> X[800:, 9] *= 4
        >>> tamis.contrast(X, bad="700..").features
        ['x4', 'x9']
    """
    settings = Options.of(**options)
    saved = [os.fspath(model)] if isinstance(model, str | os.PathLike) else []
    check_outputs(settings.inputs([*paths_in(data), *saved]), save, report)
    result = run_contrast(data, bad, good, model, settings)
    for path, write in ((save, result.save), (report, result.report)):
        if path:
            write(path)
    return result


def run_contrast(data: Any, bad: Any, good: Any, model: Any, options: Options) -> Contrast:
    """`contrast`, with its options sorted already."""
    selection = None if model is None else _selection(model)
    with using(**vars(options.running)):
        plant = Plant.read(data, options, "contrast")
        plant.require(1)
        timeline, table = plant.axis.timeline, plant.table
        bad_rows, good_rows = _periods(plant, bad, good)
        periods = mark_periods(bad_rows, good_rows, plant.usable)
        if (count := int((periods == GOOD).sum())) < FEWEST_GOOD:
            raise TamisError(
                f"There are {counted(count, 'good row')} apart from the bad period, and it takes "
                f"{FEWEST_GOOD} to know what is ordinary. Give a longer good period."
            )
        shares = (
            split_change(selection, data, plant, periods == GOOD, bad_rows) if selection else None
        )
        found, unread = changes(table, timeline, plant.usable, periods)
        clear = [one for one in found if one.is_clear]
        shown = clear or [one for one in found if one.shift.chance < 1][:NEAR_MISSES]
        entries = _entries(plant, shown, periods == GOOD, bad_rows)
        drawn = table.keep([one.column for one in shown[:TRACES]])
        vectors = dict(zip(drawn.names, drawn.gather(range(drawn.n_columns)).T, strict=True))
    notes = [note("plant.untested", names=table.names[unread].tolist())] * bool(unread)
    notes += [note("plant.one_event")] * bool(clear)
    flags = {"bad": _typed(bad), "good": _typed(good), "model": model}
    most = MOST_ROWS if vectors else 2  # With no tag to draw, the two ends of the record suffice.
    record: ContrastRecord = {
        "schema": SCHEMA,
        "kind": "contrast",
        "rows": int(plant.usable.sum()),
        "columns": plant.study.table.n_columns,
        "bad": _period(timeline, bad_rows),
        "good": _period(timeline, good_rows),
        "features": entries if clear else [],
        "near_misses": [] if clear else entries,
        "split": shares,
        "exhibits": {
            "trace": trace(timeline.times, inputs=vectors, levels=table.levels, most=most)
        },
        "excluded": exclusions(plant.excluded),
        "notes": plant.remarks(notes),
        "recipe": recipe(plant.study, [], "contrast", plant.axis.layout, **flags),
    }
    return Contrast(plain_data(record))


def _selection(model: Any) -> Selection:
    selection = load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(selection, Selection):
        raise TamisError(
            f"--model holds a {type(selection).__name__}. Give the selection of one target."
        )
    return selection


def _periods(plant: Plant, bad: Any, good: Any) -> tuple[Bools, Bools]:
    timeline = plant.axis.timeline
    bad_rows = within(timeline, bad, "--bad")
    good_rows = ~bad_rows if good is None else within(timeline, good, "--good")
    if shared := np.flatnonzero(bad_rows & good_rows).tolist():
        raise TamisError(
            f"--bad and --good overlap from {timeline.moment(shared[0])} to "
            f"{timeline.moment(shared[-1])}. Give periods that share no row."
        )
    if not (bad_rows & plant.usable).any():
        raise TamisError(f"--skip leaves out every row of --bad {bad!r}. Give another condition.")
    return bad_rows & plant.usable, good_rows & plant.usable


def _typed(period: Any) -> Any:
    if isinstance(period, tuple | list):
        return "..".join("" if end is None else str(end) for end in period)
    return period and str(period)


def _period(timeline: Timeline, rows: Bools) -> Period:
    order = np.argsort(timeline.times, kind="stable")
    ends = order[runs_of(rows[order]) - np.arange(2)]
    words = [" to ".join(map(timeline.moment, pair)) for pair in ends[:2]]
    words += [counted(len(ends) - 2, "more span")] * (len(ends) > 2)
    return {
        "spans": timeline.times[ends].tolist(),
        "words": " and ".join(words),
        "rows": int(rows.sum()),
    }


def _entries(plant: Plant, found: list[Change], good: Bools, bad: Bools) -> list[Changed]:
    if not found:
        return []
    timeline, names = plant.axis.timeline, plant.table.names
    onsets = timeline.grid[[one.shift.onset for one in found]]
    since = np.minimum(timeline.ticks[onsets], timeline.ticks[bad].max())
    table = plant.table.keep([one.column for one in found])
    moments = scan(table, partial(_moments, good, np.where(bad, timeline.ticks, -np.inf), since))
    waits = (timeline.times[onsets] - timeline.times[onsets[0]]) / (timeline.step or np.inf)
    return [
        {
            **plant.tag(names[one.column]),
            "change": one.kind,
            "z": one.shift.z,
            "p_value": one.shift.chance,
            "good": {"mean": figures[0, 0], "sd": figures[0, 1]},
            "bad": {"mean": figures[1, 0], "sd": figures[1, 1]},
            "related": names[list(one.partners)].tolist(),
            "onset": timeline.times[row],
            "began": timeline.moment(row),
            "delay": timeline.describe(round(wait)) if round(wait) > 0 else None,
        }
        for one, row, wait, figures in zip(found, onsets, waits, moments, strict=True)
    ]


def _moments(good: Bools, ticks: Floats, since: Floats, block: Block) -> Floats:
    """Columns × (good rows, bad ones from the column's onset) × (mean, standard deviation)."""
    found = np.full((len(block.categorical), 2, 2), np.nan)
    for vector, start, out in zip(block.vectors(), since[block.columns], found, strict=True):
        for period, rows in enumerate((good, ticks >= start)):
            if len(values := vector[rows & np.isfinite(vector)].astype(float)):
                out[period] = values.mean(), values.std()
    return found
