"""What a method is given."""

import numbers
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table import Table, Target
from tamis.data.table.target import MOST_CLASSES
from tamis.errors import TamisError, counted, whole_number
from tamis.model.terms import Term
from tamis.rows.rows import Rows
from tamis.rows.timeline import Timeline
from tamis.scores.weights import in_rows

R = TypeVar("R")

MOST_COPIED = 2**22  # cells
WIDEST = 1e60  # The spread of squared errors takes a target to the fourth power.


@dataclass(frozen=True, eq=False)
class Problem:
    """Candidate columns and a target, on the rows that a method may learn from.

    Attributes:
        record: The candidates on every row. Only lags have reason to look outside `rows`.
        rows: The training rows of `record`, and what relates them.
        target: The target on those rows. It has no gaps.
        k: The largest set wanted: the given k or max_k, or else the number of columns.
        keep: Columns that every set starts with, as far as they fit.
        distinct: Whether to take only one column from a group of near-copies.
        correction: Whether to correct scores for the bias of few rows and many levels.
        random_state: The seed of anything random.
        fill: Whether all k columns will be used, however weak the last ones are.
        near: The names of the columns in the target's own unit, which win a near-tie.
        sizing: Whether the path only settles how long another fold's list is. It is neither shown
            nor scored, so a method may leave out a costly refinement of the order.
        measured: Whether an automatic k has been given its bound already, by held-out rows.
        upstream: Whether to pass over columns that follow the target in time.
        min_k: The fewest columns that an automatic k may take.
        covariates: Training rows × covariates to adjust for, without gaps or an intercept.
        covariate_terms: What each of those is made from.
    """

    record: Table
    rows: Rows
    target: Target
    k: int
    keep: tuple[int, ...] = ()
    distinct: bool = True
    correction: bool = True
    random_state: int = 0
    fill: bool = False
    near: frozenset[str] = frozenset()
    upstream: bool = False
    sizing: bool = False
    measured: bool = False
    min_k: int = 0
    covariates: Floats | None = None
    covariate_terms: tuple[Term, ...] = ()
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def table(self) -> Table:
        """The candidates on the training rows. A few rows of long columns are copied out."""
        record, n_rows = self.record, len(self.rows)
        if n_rows == record.n_rows:
            return record
        view = record.take(self.rows.positions)
        if 16 * n_rows > record.n_rows or n_rows * record.n_columns > MOST_COPIED:
            return view
        return view.holding(view.gather(range(view.n_columns)).T)

    @cached_property
    def weights(self) -> Floats | None:
        """How many independent rows each training row stands for, if they are weighted."""
        return in_rows(self.rows.weights)

    @property
    def effective_rows(self) -> float:
        return len(self.rows) if self.weights is None else float(self.weights.sum())

    @cached_property
    def class_sizes(self) -> Floats:
        """The effective rows of each class."""
        return np.bincount(self.target.codes, self.weights, len(self.target.classes)) * 1.0

    def take(self, rows: Ints) -> "Problem":
        """The same problem on some of its training rows, given by position among them."""
        covariates = None if self.covariates is None else self.covariates[rows]
        return replace(
            self, rows=self.rows.take(rows), target=self.target.take(rows), covariates=covariates
        )

    def sampled(self, most: int) -> "Problem":
        """The same problem on at most this many random rows. Rare classes lose theirs last."""
        n_rows, target = len(self.rows), self.target
        if n_rows <= most:
            return self
        lots = np.random.default_rng(self.random_state).random(n_rows)
        if target.classes:
            lots *= target.counts[target.codes]
        sample = self.take(np.sort(np.argpartition(lots, most)[:most]))
        return sample if np.ptp(sample.target.values) else self

    def keeping(self, columns: Sequence[int]) -> "Problem":
        """The same problem with other kept columns. It shares this one's bins and moments."""
        return self.changed(keep=tuple(columns))

    def shortened(self, k: int) -> "Problem":
        """The same problem for at most k columns. It shares this one's bins and moments."""
        return self.changed(k=min(k, self.k))

    def changed(self, **changes: Any) -> "Problem":
        """The same rows and columns with other settings, which share what was worked out."""
        other = replace(self, **changes)
        vars(other)["_shared"] = self._shared
        return other

    def narrowed(self, columns: Ints) -> "Problem":
        """The same problem on a shortlist. `SelectionPath.widened` maps its answer back."""
        place = {int(column): position for position, column in enumerate(columns)}
        keep = tuple(place[column] for column in self.keep if column in place)
        k = min(self.k, len(columns))
        return replace(self, record=self.record.keep(columns), keep=keep, k=k)

    def shared(self, compute: Callable[..., R], *options: Hashable) -> R:
        """`compute(self, *options)`, worked out once however many methods ask for it."""
        key = (compute, *options)
        if key not in self._shared:
            self._shared[key] = compute(self, *options)
        return self._shared[key]


def check_k(k: Any, min_k: Any = None, max_k: Any = None, fdr: Any = None) -> None:
    """Refuse sizes that are no counts, or that contradict each other."""
    if k is not None and (isinstance(k, bool) or not isinstance(k, numbers.Integral) or k < 1):
        raise TamisError(f"k is {k!r}. Give a whole number from 1 up, or none for as many as help.")
    for name, bound, least in ("min_k", min_k, 0), ("max_k", max_k, 1):
        if bound is not None:
            whole_number(name, bound, least)
            if k is not None or fdr is not None:
                fixed = "fdr" if k is None else "k"
                raise TamisError(f"{name} bounds an automatic k, but {fixed} is given. Drop one.")
    if None not in (min_k, max_k) and min_k > max_k:
        raise TamisError(f"min_k is {min_k}, which is above max_k, {max_k}. Lower it.")


def as_seed(random_state: Any) -> int:
    """A seed as it is, or one drawn from a NumPy generator. None draws from NumPy's own."""
    source = np.random if random_state is None else random_state
    if hasattr(source, "bytes"):
        return int.from_bytes(source.bytes(3))
    return whole_number("random_state", random_state, least=0)


def make_problem(
    table: Table,
    target: Target,
    k: int | None,
    keep: tuple[int, ...] = (),
    groups: Floats | None = None,
    timeline: Timeline | None = None,
    weights: Floats | None = None,
    min_k: int | None = None,
    max_k: int | None = None,
    **settings: Any,
) -> Problem:
    """The problem on the rows where the target is known and the weight is above 0.

    `groups` and `weights` have a value for every row. `settings` are those of `Problem`.
    """
    rows = np.flatnonzero(target.known if weights is None else target.known & (weights > 0))
    if weights is not None and len(rows) < 2:
        raise TamisError(
            f"Only {counted(len(rows), 'sample')} with a target has a weight above zero. Give more."
        )
    known = target if len(rows) == len(target.values) else target.take(rows)
    if not table.n_columns:
        raise TamisError(
            f"Found 0 feature(s) (shape=({table.n_rows}, 0)) while a minimum of 1 is required. "
            "Leave at least one column to choose from."
        )
    if len(rows) < 2:
        raise TamisError(
            f"The target {target.name!r} has {counted(len(rows), 'sample')}. Give more rows."
        )
    if (spread := known.values.max() - known.values.min()) == 0:
        value = known.classes[known.codes[0]] if known.classes else f"{known.values[0]:g}"
        fault = "has one class only" if known.classes else "is constant"
        raise TamisError(
            f"The target {target.name!r} {fault}: it is always {value!r}. "
            "Choose a target that varies, or add rows where it does."
        )
    if len(known.classes) >= len(rows) > MOST_CLASSES:
        raise TamisError(
            f"The target {target.name!r} has another value in every row, so it has no classes. "
            "Choose another target or, for numbers, the task 'regression'."
        )
    if not 1 / WIDEST < spread < WIDEST:
        raise TamisError(
            f"The target {target.name!r} ranges over {spread:g}, which is too extreme for squared "
            "errors. Rescale it, or name the code for gaps with --missing."
        )
    if known.events is not None and known.events.sum() < 2:
        raise TamisError(
            f"{target.name!r} ends in the event in {counted(int(known.events.sum()), 'row')}. "
            "At least 2 are needed: check that 1 or true marks the event, and not censoring."
        )
    for name, most in ("k", k), ("max_k", max_k):
        if most is not None and len(keep) > most:
            raise TamisError(
                f"{name} is {most}, but {len(keep)} columns are to be kept. "
                f"Raise {name} or omit it."
            )
    longest = min(k or max_k or table.n_columns, table.n_columns)
    codes = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    related = Rows(rows, timeline, codes, None if weights is None else weights[rows])
    settings |= {"fill": k is not None, "min_k": min(min_k or 0, longest)}
    return Problem(table, related, known, longest, keep, **settings)
