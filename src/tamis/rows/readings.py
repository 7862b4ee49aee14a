"""The rows on which a target says something."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import scan
from tamis.data.table import Block, Table, Target
from tamis.errors import TamisError, counted
from tamis.notes import Note, note, worded
from tamis.options.timing import TimeOptions
from tamis.rows.axis import Axis
from tamis.rows.conditions import satisfying, within
from tamis.rows.interpolation import Interpolation
from tamis.rows.timeline import Timeline

SHORTEST_OUTAGE = 5  # rows
MOST_WITNESSES = 32  # tags that froze with the target, against which brief outages are checked
UNUSUAL = 3  # times the run that one in ten exceeds. Of geometric runs, one in 1,000 is so long.
FEW_TAGS = 20  # Among more, one may stand still with the target by chance, so two must.
LIVELY = 0.6  # of the steps. A tag that moves less often stands still too readily to be a witness.
MOST = 0.8  # The rest allows for readings that come early, or happen to equal the last.
FEWEST_READINGS = 10  # A value that changes less often is a setting, not an analyser.


@dataclass(frozen=True)
class Readings:
    """Positions in the axis's table.

    Attributes:
        rows: The real readings to learn from.
        test: Those of the stated test period, if there is one.
        timeline: The axis's, with the target's outages.
    """

    rows: Ints
    test: Ints | None
    notes: list[Note]
    timeline: Timeline | None


def readings(axis: Axis, target: Target, options: TimeOptions) -> Readings:
    """Leave out gaps, outages, held or interpolated values and skipped rows; apply the periods.

    `target` has a value for each row of `axis.table`.
    """
    usable, notes, timeline = target.known, [], axis.timeline

    def leave_out(rows: Bools, kind: str, **facts: str) -> None:
        if count := int((usable & rows).sum()):
            notes.append(note(kind, count=count, **facts))
            usable[rows] = False

    name, values = target.name, target.values
    if gaps := int((~usable).sum()):
        kind = "rows.drawn" if name in axis.layout.interpolated else "rows.gaps"
        notes.append(note(kind, count=gaps, target=name))
    for condition in options.skip:
        leave_out(satisfying(axis.table, condition), "rows.skipped", condition=condition)
    if target.task == "regression" and target.known.any():
        timeline = timeline.with_outages(outages := _outages(axis.table, target))
        leave_out(outages, "rows.outages", target=name)
        if timeline.step and (drawn := Interpolation.find(values, timeline.steps)):
            leave_out(drawn.between(values, timeline.steps), "rows.drawn", target=name)
        else:
            leave_out(repeats(values), "rows.held", target=name)
    rows, test = _periods(axis, np.flatnonzero(usable), options)
    for part, period in ((rows, "to learn from"), (test, "in the test period")):
        if part is not None and len(part) < 2:
            raise TamisError(
                f"The target {name!r} has {counted(len(part), 'reading')} {period}. "
                f"{' '.join([*worded(notes), 'Give'])} more rows with it."
            )
    return Readings(rows, test, notes, timeline)


def _periods(axis: Axis, rows: Ints, options: TimeOptions) -> tuple[Ints, Ints | None]:
    timeline, train = axis.timeline, rows
    if options.train is not None:
        train = rows[within(timeline, options.train, "--train")[rows]]
    if options.test is None:
        return train, None
    period = within(timeline, options.test, "--test")
    inside = np.flatnonzero(period)
    start = int(inside[timeline.ticks[inside].argmin()])
    if options.train is not None and len(train):
        last = train[timeline.times[train].argmax()]
        if timeline.times[last] > timeline.times[start]:
            raise TamisError(
                f"--train ends at {timeline.moment(last)}, after --test starts at "
                f"{timeline.moment(start)}. A model must be scored on later rows than it learned "
                "from."
            )
    return train[timeline.earlier(train, start)], rows[period[rows]]


def _runs(values: Floats) -> tuple[Ints, Ints]:
    """The first and last row of each stretch of one value. Gaps do not end a stretch."""
    known = np.flatnonzero(~np.isnan(values))
    changes = np.diff(values[known]) != 0
    return known[np.r_[True, changes]], known[np.r_[changes, True]]


def repeats(values: Floats) -> Bools:
    """The rows that repeat a reading, if the target is sampled and held.

    It is if most of its values stand for several rows, unless it moves a notch at a time, as a
    coarse sensor that is read at every step does.
    """
    first, _ = _runs(values)
    lengths = np.diff(np.cumsum(~np.isnan(values))[first])
    repeats = np.zeros(len(values), bool)
    if len(first) >= FEWEST_READINGS and np.mean(lengths > 1) > MOST:
        jumps = np.abs(np.diff(values[first]))
        regular = np.mean(lengths == np.median(lengths)) > 0.5
        if regular or np.mean(jumps < 1.5 * jumps.min()) < MOST:  # under two notches
            repeats[:] = True
            repeats[first] = False
    return repeats


def _outages(table: Table, target: Target) -> Bools:
    """The rows where the target stands unusually long, and other tags stop or start with it."""
    first, last = _runs(target.values)
    lengths = np.diff(np.r_[0, np.cumsum(~np.isnan(target.values))[last]])
    long = lengths >= max(SHORTEST_OUTAGE, UNUSUAL * np.quantile(lengths, 0.9))
    frozen = np.zeros(table.n_rows, bool)
    if not long.any():
        return frozen
    first, last, moving = first[long], last[long], first[~long][1:]
    if not len(moving):
        return frozen
    moving = moving[np.linspace(0, len(moving) - 1, 64).astype(int)]
    probes = np.r_[
        first - 3, first + 1, (first + last) // 2, last - 1, last + 3, moving - 1, moving
    ]
    others = table.keep(np.flatnonzero(table.names != target.name))
    probed = others.take(np.clip(probes, 0, table.n_rows - 1))
    witnesses = scan(probed, partial(_freezes, len(first)))
    needed = 2 if others.n_columns > FEW_TAGS else 1
    together = witnesses.sum(axis=0) >= needed
    for start, end in zip(first[together], last[together], strict=True):
        frozen[start : end + 1] = True
    if together.any():
        called = np.flatnonzero(witnesses[:, together].any(axis=1))[:MOST_WITNESSES]
        middles = (first + last)[together] // 2
        frozen |= _brief(others.keep(called), target.values, middles, moving, needed)
    return frozen


def _brief(witnesses: Table, values: Floats, outages: Ints, normal: Ints, needed: int) -> Bools:
    """Outages too brief to show by their length: the target and witnesses read as in a long one.

    The target's value alone proves nothing, since 0 can be a reading too. Nor does a witness
    whose value in the outage is also seen on the `normal` rows.
    """
    brief, rows = np.zeros(len(values), bool), np.flatnonzero(np.isin(values, values[outages]))
    normal = normal[~np.isin(values[normal], values[outages])]
    vectors = witnesses.take(np.r_[outages, normal, rows]).gather(range(witnesses.n_columns))
    states, usual, seen = np.split(
        np.nan_to_num(vectors, nan=np.inf), np.cumsum([len(outages), len(normal)])
    )
    for state in np.unique(np.c_[values[outages], states], axis=0)[:MOST_WITNESSES]:
        telling = (seen == state[1:]) & ~(usual == state[1:]).any(axis=0)
        brief[rows] |= (values[rows] == state[0]) & (telling.sum(axis=1) >= needed)
    return brief


def _freezes(n_runs: int, block: Block) -> Bools:
    """Columns × runs: whether a column that usually moves stands still for just that run."""
    vectors = np.nan_to_num(block.vectors(), nan=np.inf)
    before, early, middle, late, after = np.split(vectors[:, : 5 * n_runs], 5, axis=1)
    previous, current = np.split(vectors[:, 5 * n_runs :], 2, axis=1)
    lively = np.mean(previous != current, axis=1, keepdims=True) > LIVELY
    return lively & (early == middle) & (middle == late) & ((before != early) | (after != late))
