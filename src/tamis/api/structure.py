"""Which rows are held out together, and whether they run in time, for one target."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tamis.api.arranging import Arrangement
from tamis.arrays import Ints
from tamis.data.table import Table, Target
from tamis.errors import TamisError
from tamis.methods.problem import Problem
from tamis.notes import Note, note
from tamis.rows.axis import Axis
from tamis.rows.identifiers import fixes
from tamis.rows.neighbours import dependence, is_series

SCHEMES = "forward", "groups"
# Groups recur if a larger share of the test rows is of groups seen in training. Groups that follow
# each other give less, since only one straddles the start of a test period.
KNOWN = 0.25
APART = 0.02  # the share of the variance between series from which one intercept would cost score
FEWEST_GROUPS = 5  # for whole series to be held out unasked


@dataclass(frozen=True, eq=False)
class Structure:
    """What relates the rows for one target.

    Attributes:
        axis: Their order in time, if that counts.
        groups: A code for each row, if folds keep groups whole instead of running forward.
        loose: Whether the rows have times, but are no series.
    """

    axis: Axis | None
    groups: Ints | None = None
    notes: list[Note] = field(default_factory=list)
    loose: bool = False


def read_cv(cv: Any) -> Any:
    """The option `cv`: None, a number of folds, one of `SCHEMES`, a splitter or a list of folds."""
    if isinstance(cv, str) and cv.strip().isdecimal():
        cv = int(cv)
    if isinstance(cv, str):
        if cv in SCHEMES:
            return cv
    elif isinstance(cv, numbers.Integral):
        if int(cv) >= 2:
            return int(cv)
    elif cv is None or hasattr(cv, "split"):
        return cv
    elif isinstance(cv, Iterable):
        return list(cv)  # A generator would serve only the first target.
    raise TamisError(
        f"--cv is {cv!r}. Give a number of folds from 2 up, 'forward' for later rows, 'groups' "
        "for new groups or series or, in Python, a scikit-learn splitter."
    )


def find_structure(
    arranged: Arrangement,
    inputs: Table,
    target: Target,
    groups: Ints | None,
    ids: dict[str, Ints],
    cv: Any,
) -> Structure:
    """What relates the rows for one target.

    Args:
        arranged: The table.
        inputs: Its columns that have no other part.
        target: On its rows.
        groups: The user's own.
        ids: The repeated identifiers.
        cv: As `read_cv` gives it.
    """
    axis, timing = arranged.axis, arranged.timing
    if cv == "forward" and timing.no_time:
        raise TamisError("--no-time contradicts --cv forward. Give only one of them.")
    if cv == "groups" and timing.test is not None:
        raise TamisError("--cv groups and --test each say which rows are scored. Give one of them.")
    if axis:
        found = Structure(axis)
        if timing.test is None:
            found = _in_time(axis, target, ids, cv, named=groups is not None)
        if timing.skip or timing.max_lag or timing.horizon or timing.train:
            found = replace(found, axis=axis)
        found = replace(found, loose=not is_series(inputs, target, axis.timeline))
    elif groups is not None:
        found = Structure(None, groups)
    else:
        found = _without_time(arranged, inputs, target, ids, cv)
    told = [note("rows.identifier", name=n, grouped=ids[n] is found.groups) for n in ids]
    return replace(found, notes=[*told, *found.notes])


def with_intercepts(
    problem: Problem, arranged: Arrangement, taught: Ints
) -> tuple[Problem, list[Note]]:
    """The problem with an intercept for each known series, if their levels differ on `taught`."""
    rows, names, table = problem.rows, arranged.layout.series, arranged.table
    if not (names and rows.forward and rows.timeline and rows.timeline.series is not None):
        return problem, []
    series, outputs = rows.timeline.series[rows.positions], problem.target.outputs[taught]
    sums = np.array(
        [np.bincount(series[taught], vector) for vector in (outputs - outputs.mean(0)).T]
    )
    between = (sums**2 / np.maximum(np.bincount(series[taught]), 1)).sum() / len(taught)
    if between < APART * outputs.var(axis=0).sum() or not _recur(series, rows.splits(4)):
        return problem, []
    keys = table.keep([table.position(name) for name in names])
    told = note("rows.intercepts", names=list(names))
    return replace(problem, rows=replace(rows, keys=keys)), [told]


def _recur(groups: Ints, folds: list[tuple[Ints, Ints]]) -> bool:
    """Whether forward folds test groups that they learned from, and not one after another."""
    known = [np.isin(groups[test], groups[train]).mean() for train, test in folds]
    return bool(known and np.mean(known) > KNOWN)


def _in_time(axis: Axis, target: Target, ids: dict[str, Ints], cv: Any, named: bool) -> Structure:
    """Forward, unless whole groups have to be held out. The user may have `named` them."""
    timeline = axis.timeline
    groups = timeline.series if timeline.series is not None else _coarsest(ids)
    if cv == "groups" and groups is None:
        raise _no_groups()
    if groups is None or cv == "forward":
        return Structure(axis)
    rows = np.flatnonzero(target.known)
    fixed = len(np.unique(groups[rows])) >= FEWEST_GROUPS and fixes(groups[rows], target.take(rows))
    if cv == "groups":
        return Structure(None if fixed else axis, groups)
    if not _recur(groups[rows], timeline.folds(rows, 4)):
        return Structure(axis)
    if fixed:
        return Structure(None, groups, [note("rows.fixed_by_series", target=target.name)])
    if named and timeline.step is None:
        return Structure(None, groups, [note("rows.groups_not_series")])
    return Structure(axis)


def _without_time(
    arranged: Arrangement, inputs: Table, target: Target, ids: dict[str, Ints], cv: Any
) -> Structure:
    groups, known = _coarsest(ids), np.flatnonzero(target.known)
    if cv == "groups" and groups is None:
        raise _no_groups()
    found = None if arranged.timing.no_time or cv == "groups" else dependence(inputs, target)
    if found is None or (groups is not None and fixes(groups[known], target.take(known))):
        return Structure(None, groups)
    if found.blocks is None:
        return Structure(arranged.by_row, None, [note("rows.in_order"), *arranged.by_row.notes])
    if groups is None:
        return Structure(None, found.blocks, [note("rows.neighbours")])
    return Structure(None, groups)


def folds_given(
    cv: Any, target: Target, groups: Ints | None, axis: Axis | None, n_given: int
) -> int | tuple[tuple[Ints, Ints], ...] | None:
    """The user's number of folds, or their own folds as rows of the arranged table.

    Args:
        cv: As `read_cv` gives it. A splitter, or a list of folds, counts rows as they were given.
        target: On the arranged rows. A splitter sees a gap as a class of its own.
        groups: On the arranged rows.
        axis: The table's, if its rows were put in order.
        n_given: How many rows were given.
    """
    if cv is None or isinstance(cv, int | str):
        return cv if isinstance(cv, int) else None
    order = axis.order if axis else np.arange(n_given)
    groups = axis.timeline.series if axis else groups

    def as_given(values: Any) -> Any:
        full = np.full(n_given, -1, values.dtype)
        full[order] = values
        return full

    places, folds = as_given(np.arange(len(order))), []
    y = as_given(np.nan_to_num(target.values, nan=-1))
    labels = {} if groups is None else {"groups": as_given(groups)}
    try:
        pairs = cv.split(np.zeros((n_given, 1)), y, **labels) if hasattr(cv, "split") else cv
        for train, test in pairs:
            parts = np.unique(places[np.asarray(train)]), np.unique(places[np.asarray(test)])
            folds.append((parts[0][parts[0] >= 0], parts[1][parts[1] >= 0]))
    except (ValueError, TypeError, IndexError) as error:
        raise TamisError(
            f"cv could not split the {n_given:,} rows: {str(error).rstrip('.')}. Give a "
            "scikit-learn splitter that suits them, or pairs of training and test row numbers."
        ) from error
    for number, (train, test) in enumerate(folds, 1):
        if len(shared := np.intersect1d(train, test)):
            raise TamisError(
                f"Fold {number} of cv both learns from and tests on row {order[shared[0]]}. "
                "Give folds that keep the two apart."
            )
    return tuple(folds)


def _coarsest(ids: dict[str, Ints]) -> Ints | None:
    """Of a patient and a sample, the patient."""
    return min(ids.values(), key=np.max, default=None)


def _no_groups() -> TamisError:
    return TamisError("--cv groups needs groups or series. Name their column with --groups.")
