"""Every tag's change of level, spread or relation, with the first movers first."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from tamis._engine.blas import serial_blas
from tamis._kernels.crosslags import lagged_products
from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import each_set
from tamis.data.table import Block, Table
from tamis.methods.changes.shifts import (
    BAD,
    FEWEST_GOOD,
    GOOD,
    LEAD_IN,
    OTHER,
    Shift,
    level_and_spread,
)
from tamis.methods.links.grid import Grid
from tamis.methods.links.screen import candidates, innovations
from tamis.methods.series.checks import threshold
from tamis.rows.timeline import Timeline
from tamis.scores.least_squares import solve

FALSE_ALARM = 0.05  # the chance of any finding in a period like the others
TESTS = 4  # for each tag: the level and the spread, of itself and of what its partners leave
PARTNERS = 2, 2  # that lead a tag, and that move with it
TAILS = 0.05, 0.95  # quantiles. A new level moves both one way, and a new spread opposite ways.
# The screen for partners transforms every pair at every lag. Unless a reach is given, that is held
# to about a second's work, or else to lags that still cover most dead times.
PAIR_LAGS, FEWEST_LAGS = 2**28, 60
LEARNT_FROM = 4096  # good rows, on which a correlation of 0.1 already marks a partner


class Change(NamedTuple):
    """A tag's clearest change.

    Attributes:
        shift: With its onset in steps of the grid, and its chance allowing for all tags.
        partners: For a relation, the columns that the tag usually follows.
    """

    column: int
    kind: Literal["level", "spread", "relation"]
    shift: Shift
    partners: tuple[int, ...] = ()

    @property
    def is_clear(self) -> bool:
        return self.shift.chance < FALSE_ALARM


def mark_periods(bad: Bools, good: Bools, usable: Bools) -> Ints:
    """The period of each row. The rows next to the bad period are not trusted to be good.

    Its stated ends are seldom exact, so a change may begin just before it and fade just after.
    It may also have begun anywhere on the way from an earlier good period.
    """
    margin = min(bad.sum() // 2, good.sum() // 8)
    until, since = _distances(bad)
    until_good, since_good = _distances(good)
    on_the_way = (until < until_good) & (since_good < since) & ~good
    lead_in = ((until <= margin) | on_the_way) & usable
    return np.select([bad, lead_in, since <= margin, good], [BAD, LEAD_IN, OTHER, GOOD], OTHER)


def _distances(marked: Bools) -> tuple[Floats, Floats]:
    """The rows until the next marked one, and since the last."""
    rows, places = np.arange(len(marked)), np.r_[-np.inf, np.flatnonzero(marked), np.inf]
    following = places.searchsorted(rows)
    return places[following] - rows, rows - places[following - 1]


def changes(
    table: Table, timeline: Timeline, usable: Bools, periods: Ints
) -> tuple[list[Change], list[int]]:
    """The changes, and the columns with too few readings to tell.

    Clear changes come first, by the time at which each had surely begun. Then come those that
    drift could explain, by their chance.
    """
    order = np.argsort(table.precedence)  # so that the order of columns changes nothing
    table, grid = table.keep(order), Grid.of(timeline, usable)
    on_steps, tests = grid.on_steps(periods), TESTS * table.n_columns
    on_steps[grid.starts] = OTHER
    with serial_blas():
        alone = [[tag] for tag in range(table.n_columns)]
        own = each_set(table, partial(_own_change, grid, on_steps, tests), alone, "Tags")
        found = {tag: one._replace(column=tag) for tag, one in enumerate(own) if one}
        # A partner that changed by itself would make all that follow it look changed.
        steady = [tag for tag, one in found.items() if not one.is_clear]
        sets = _partners(table, timeline, periods, steady)
        shifts = each_set(table, partial(_relation, grid, on_steps, tests), sets, "Relations")
    broken: set[int] = set()
    for shift, (tag, *partners) in sorted(zip(shifts, sets, strict=True), key=lambda s: -s[0].z):
        # A tag that leaves a group spoils the others' relations too, but less than its own.
        if shift.chance < found[tag].shift.chance and (
            len(partners) == 1 or broken.isdisjoint(partners)
        ):
            found[tag] = Change(tag, "relation", shift, tuple(order[partners].tolist()))
            broken |= {tag} if found[tag].is_clear else set()
    times = timeline.ticks[timeline.grid]
    ranked = sorted(
        found.values(),
        key=lambda one: (
            times[one.shift.begun] if one.is_clear else np.inf,
            -round(one.shift.z, 6),
        ),
    )
    unread = [int(order[tag]) for tag, one in enumerate(own) if not one]
    return [one._replace(column=int(order[one.column])) for one in ranked], unread


def _partners(table: Table, timeline: Timeline, periods: Ints, tags: list[int]) -> list[list[int]]:
    """Each of these tags that has partners among them in the good period, followed by those."""
    if len(tags) < 2:
        return []
    rows = np.flatnonzero(periods == GOOD)[-LEARNT_FROM:]
    steps = timeline.steps[rows] - timeline.steps[rows[0]]
    affordable = max(PAIR_LAGS // len(tags) ** 2, FEWEST_LAGS) if timeline.open_ended else len(rows)
    max_lag = max(min(timeline.max_lag, len(rows) // 8, affordable), 1)
    grid = Grid.of(Timeline(steps.astype(float), 1.0, max_lag), np.ones(len(rows), bool))
    if grid.settled.sum() < FEWEST_GOOD:
        return []
    least = threshold(FALSE_ALARM / (2 * len(tags) * (max_lag + 1)))
    found = candidates(table.keep(tags).take(rows), grid, least, PARTNERS)
    return [[tag, *(tags[j] for j in own)] for tag, own in zip(tags, found, strict=True) if own]


def _own_change(grid: Grid, periods: Ints, tests: int, block: Block) -> Change | None:
    vectors = grid.vectors(block)
    read = np.flatnonzero(vectors.readings(0))
    if (periods[read] == GOOD).sum() < FEWEST_GOOD:  # a set point, rather than an analyser
        read = np.flatnonzero(vectors.known[0])
    vector, own = vectors.values[0, read], _periods_of(read, periods)
    if (own == GOOD).sum() < FEWEST_GOOD or not (own == BAD).any():
        return None
    level, spread = (_on_grid(shift, read, tests) for shift in level_and_spread(vector, own))
    is_level = level.z >= spread.z
    if max(level.chance, spread.chance) < FALSE_ALARM:  # Each sets off the other's test.
        good = vector[own == GOOD]
        bad = vector[(own == BAD) & (read >= min(level.onset, spread.onset))]
        low, high = np.quantile(bad if len(bad) else good, TAILS) - np.quantile(good, TAILS)
        is_level = abs(high + low) >= abs(high - low) / 2  # A spread moves the tails apart.
    return Change(0, "level" if is_level else "spread", _combined(level, spread))


def _relation(grid: Grid, periods: Ints, tests: int, block: Block) -> Shift:
    """The clearest shift in what the first tag's partners leave of it, each at its best lag."""
    vectors, good = grid.vectors(block), periods == GOOD
    learnt = np.flatnonzero(good)[-LEARNT_FROM:]
    stretch = slice(learnt[0], learnt[-1] + 1)
    recent = vectors._replace(values=vectors.values[:, stretch], known=vectors.known[:, stretch])
    white = innovations(recent, good[stretch])
    max_lag = min(grid.max_lag, len(learnt) // 8)
    by_lag = np.empty((len(white) - 1, max_lag + 1))
    lagged_products(white[1:], white[0, max_lag:], by_lag)
    lags = np.abs(by_lag).argmax(axis=1)
    inputs = np.array(
        [np.roll(vector, lag) for vector, lag in zip(vectors.values[1:], lags, strict=True)]
    )
    known = [np.roll(seen, lag) for seen, lag in zip(vectors.known[1:], lags, strict=True)]
    read = np.flatnonzero(vectors.readings(0) & np.all(known, axis=0))
    read = read[read >= lags.max()]
    vector, own = vectors.values[0, read], _periods_of(read, periods)
    inputs = np.vstack([inputs, np.ones(len(good))])[:, read]
    weighted = inputs * (own == GOOD)
    left = vector - solve(weighted @ inputs.T, weighted @ vector) @ inputs
    return _combined(*(_on_grid(shift, read, tests) for shift in level_and_spread(left, own)))


def _periods_of(read: Ints, periods: Ints) -> Ints:
    """The period of each reading. One after a gap has none, since anything may jump there."""
    waits = np.diff(read, prepend=read[:1])
    return np.where(waits > 1.5 * np.median(waits), OTHER, periods[read]) if len(read) else read


def _on_grid(shift: Shift, read: Ints, tests: int) -> Shift:
    """With its readings as steps, and its chance among all tests."""
    if not shift.z:
        return Shift()
    return Shift(
        shift.z, min(shift.chance * tests, 1), int(read[shift.onset]), int(read[shift.begun])
    )


def _combined(*shifts: Shift) -> Shift:
    """The clearest, with the earliest onset of those that are clear."""
    best = min(shifts, key=lambda one: (one.chance, -one.z))
    first = min(
        (one for one in shifts if one.chance < FALSE_ALARM), key=lambda one: one.begun, default=best
    )
    return best._replace(onset=first.onset, begun=first.begun)
