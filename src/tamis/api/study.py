"""From data and options to a problem for each target. The data is read and screened once."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tamis.api.arranging import Arrangement
from tamis.api.designs import Design, check_sizes
from tamis.api.screening import COPY
from tamis.api.structure import find_structure, folds_given, read_cv, with_intercepts
from tamis.arrays import Ints
from tamis.data import sentinels
from tamis.data.table import Target, as_target, column_target
from tamis.data.table.loading import load, paths_in
from tamis.data.table.names import match_columns
from tamis.errors import TamisError, counted, listing
from tamis.methods.problem import Problem, as_seed
from tamis.notes import Note, note
from tamis.options.bundle import Options
from tamis.rows.axis import Axis
from tamis.rows.identifiers import identifiers
from tamis.rows.layout import Layout
from tamis.rows.outliers import explanation, outliers
from tamis.rows.readings import Readings, readings
from tamis.rows.tags import Tags

FEWEST_ROWS = 4  # two to learn from and two to score, the least that have a spread
IDENTIFIER = "identifier: it names who or what several rows belong to"
# Far values that make up as many as one row in ten are data, even if one fold has only a few.
EXTREMES_EACH = 10


@dataclass(frozen=True, eq=False)
class Case:
    """One target's problem, and what was set aside on the way to it.

    Attributes:
        test: The rows of a stated test period, as positions among the problem's rows.
        excluded: The reason for each column that is no candidate.
        unasked: The columns that options left out. There may be too many to list.
        layout: Gives what new data needs in order to supply the columns of these names.
    """

    problem: Problem
    test: Ints | None
    excluded: dict[str, str]
    unasked: dict[str, str]
    notes: list[Note]
    layout: Callable[[Collection[str]], Layout]

    def columns(self, names: Any) -> list[int]:
        """The positions of those of these names that are candidates."""
        positions = self.problem.record.positions
        return [positions[name] for name in names if name in positions]


class Study:
    """A table that is ready for questions.

    Attributes:
        table: In time order if there is an `axis`, and with gaps for what is no reading.
        layout: How it came to be so.
    """

    def __init__(self, data: Any, options: Options) -> None:
        check_sizes(options.selecting)
        self.options, self.files = options, paths_in(data)
        self.as_read = load(data, options.reading, series=_name(options.selecting.groups))
        table, notes = self.as_read.table, self.as_read.notes
        if table.n_rows < FEWEST_ROWS:
            raise TamisError(
                f"The table has {counted(table.n_rows, 'row')}. "
                f"At least {FEWEST_ROWS} are needed to hold some out."
            )
        self._like = data if hasattr(data, "iloc") and len(data) == table.n_rows else table
        self.inputs = list(map(os.path.abspath, options.inputs(self.files)))
        self._cv, groups = read_cv(options.selecting.cv), options.selecting.groups
        if not (groups is None or isinstance(groups, str)):
            groups = _codes(as_target(groups, "classification", self._like, "group"))
        real = sentinels.real_numbers(options.selecting.real)
        self._arranged = arranged = Arrangement(
            table, options.timing, groups, real, in_order=self._cv == "forward"
        )
        self.table, self.layout, self.axis = arranged.table, arranged.layout, arranged.axis
        self._screen, self.notes = arranged.screen, [*notes, *arranged.notes]
        self.tags = Tags.read(self.table.names, options.timing)
        self.reference = self.names(options.selecting.reference)
        self._keep = self.names(options.selecting.keep)
        self.unasked = dict.fromkeys(self.names(options.selecting.exclude), "excluded by you")
        if only := set(self.names(options.selecting.only)):
            others = (name for name in self.table.names if name not in only)
            self.unasked |= dict.fromkeys(others, "not among the only columns to choose from")

    @property
    def by_row(self) -> Axis:
        """For a table with no time axis: its rows as a series, in the order given."""
        return self._arranged.by_row

    @property
    def unfit(self) -> dict[str, str]:
        """The reason for each column that can be no input, whatever the target."""
        return {self.table.names[j]: why for j, why in sorted(self._screen.reasons.items())}

    def names(self, wanted: Any) -> list[str]:
        return self.table.names[match_columns(self.table, wanted)].tolist()

    def column(self, wanted: Any, task: Any, role: str = "target") -> Target:
        """A column by name, or the user's own values put in the table's row order."""
        if isinstance(wanted, str):
            return column_target(self._arranged.home_of(wanted), wanted, task)
        values = as_target(wanted, task, self._like, role)
        real = self._arranged.real
        if not values.classes and (codes := sentinels.find(values.values, real).usual):
            known = np.where(sentinels.is_among(codes, values.values), np.nan, values.values)
            values = replace(as_target(known, task), name=values.name)
        return values.take(self.axis.order) if self.axis else values

    def case(self, wanted: Any) -> Case:
        """The problem of one target."""
        options, table = self.options.selecting, self.table
        design = Design.read(self, wanted)
        target, own = design.target, _name(wanted)
        roles = {own, self.axis.column if self.axis else None, _name(options.groups), *design.roles}
        inputs = table.keep([j for j, name in enumerate(table.names) if name not in roles])
        groups = None
        if options.groups is not None:
            groups = _codes(self.column(options.groups, "classification", "group"))
        ids = self._identifiers(target, roles)
        structure = find_structure(self._arranged, inputs, target, groups, ids, self._cv)
        if (axis := structure.axis) is None and options.upstream:
            raise TamisError(
                "--upstream needs rows in time, to tell what follows the target. Name a column "
                "with --time, or give --max-lag if the rows are in order."
            )

        excluded = self._set_aside(target, own) | dict.fromkeys(ids, IDENTIFIER)
        if structure.groups is not None:
            excluded |= dict.fromkeys(self.layout.series, "the series, which are held out whole")
        if own and axis and axis.timeline.horizon:  # A forecast may use the target's own past.
            roles.remove(own)
            excluded.pop(own, None)
        inside = {target.name, *self.tags.pool(target.name)}
        unasked = self.unasked | {n: "out of scope" for n in table.names if n not in inside}
        keep = [name for name in self._keep if name not in roles]
        excluded, unasked = (
            {name: why for name, why in reasons.items() if name not in roles and name not in keep}
            for reasons in (excluded, unasked)
        )
        gone = {*roles, *excluded, *unasked}
        candidates = table.keep([j for j, name in enumerate(table.names) if name not in gone])

        target, usable = self._usable(target, axis)
        if not candidates.n_columns:
            aside = listing(f"{name} ({why})" for name, why in (excluded | unasked).items())
            raise TamisError(
                f"No column is left to predict {target.name!r} from. Set aside: {aside or 'none'}."
            )
        problem = design.problem(
            candidates,
            target,
            options.k,
            keep=tuple(candidates.position(name) for name in keep),
            groups=structure.groups,
            distinct=self.options.tuning.distinct,
            correction=self.options.tuning.correction,
            random_state=as_seed(options.random_state or 0),
            timeline=usable.timeline,
            upstream=options.upstream,
            near=frozenset(self.tags.unit_of(target.name)),
        )
        test = None if usable.test is None else _places_of_test(problem, usable.test)
        cv = folds_given(self._cv, target, groups, self.axis, self.as_read.table.n_rows)
        problem = replace(problem, rows=replace(problem.rows, cv=cv, loose=structure.loose))
        taught = np.setdiff1d(np.arange(len(problem.rows)), [] if test is None else test, True)
        problem, extremes = _with_extremes(problem, taught)
        problem, intercepts = with_intercepts(problem, self._arranged, taught)

        notes = [*self.notes, *design.notes, *structure.notes, *usable.notes]
        notes += [*extremes, *intercepts]
        if problem.target.classes and (lone := np.flatnonzero(problem.target.counts == 1)).size:
            notes.append(note("rows.lone_class", classes=[target.classes[c] for c in lone]))
        layout = partial(self._arranged.layout_for, axis)
        return Case(problem, test, excluded, unasked, notes, layout)

    def _usable(self, target: Target, axis: Axis | None) -> tuple[Target, Readings]:
        """The target with gaps wherever it has no real reading, and those readings."""
        if axis:
            usable = readings(axis, target, self.options.timing)
            counts = np.zeros(self.table.n_rows, bool)
            counts[usable.rows if usable.test is None else np.r_[usable.rows, usable.test]] = True
            target = replace(target, values=np.where(counts, target.values, np.nan))
        else:
            gaps = int((~target.known).sum())
            notes = [note("rows.gaps", count=gaps, target=target.name)] * bool(gaps)
            usable = Readings(np.flatnonzero(target.known), None, notes, None)
        if target.known.sum() < FEWEST_ROWS:
            raise TamisError(
                f"The target {target.name!r} has {counted(int(target.known.sum()), 'usable value')}"
                f". At least {FEWEST_ROWS} are needed to hold some out."
            )
        return target, usable

    def _identifiers(self, target: Target, roles: Collection[str | None]) -> dict[str, Ints]:
        spoken_for, names = {*roles, *self._keep, *self.layout.time}, self.table.names
        tried = [j for j in self._screen.labels if j not in self._screen.reasons]
        return identifiers(self.table, target, [j for j in tried if names[j] not in spoken_for])

    def _set_aside(self, target: Target, own: str | None) -> dict[str, str]:
        values = self.table.gather([self.table.position(own)])[:, 0] if own else target.values
        copies = self._screen.copies_of(values).tolist()
        if target.classes and not own:  # The table would hold the labels, not their codes.
            with suppress(ValueError):
                labels = np.array([*target.classes, np.nan], float)
                codes = np.nan_to_num(values, nan=-1).astype(int)
                copies += self._screen.copies_of(labels[codes]).tolist()
        reasons = dict.fromkeys(copies, COPY) | self._screen.reasons
        return {self.table.names[column]: why for column, why in sorted(reasons.items())}


def _places_of_test(problem: Problem, rows: Ints) -> Ints:
    """Where a test period's rows are among the problem's, which lack those of weight 0."""
    places = np.flatnonzero(np.isin(problem.rows.positions, rows))
    if not 2 <= len(places) <= len(problem.rows) - 2:
        raise TamisError(
            "Fewer than 2 rows in the test period, or before it, have a weight above zero. "
            "Give another --test period."
        )
    return places


def _with_extremes(problem: Problem, taught: Ints) -> tuple[Problem, list[Note]]:
    """The problem with its target's extremes marked as data, if they are many or have a cause."""
    target, notes = problem.target.take(taught), []
    if len(rows := problem.rows.positions[taught[outliers(target)]]):
        if (name := explanation(problem.record, rows, problem.rows.timeline)) is None:
            return problem, []
        notes.append(note("rows.explained", target=target.name, count=len(rows), name=name))
    elif not outliers(target, EXTREMES_EACH).any():
        return problem, []
    return replace(problem, target=replace(problem.target, extremes=True)), notes


def _codes(groups: Target) -> Ints:
    return np.unique(groups.values, return_inverse=True)[1]


def _name(option: Any) -> str | None:
    return option if isinstance(option, str) else None
