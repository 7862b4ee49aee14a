"""The rows that may be learnt from, and all that relates them to each other."""

from dataclasses import dataclass, replace

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table import Table, Target
from tamis.rows.folds import deal
from tamis.rows.timeline import FIRST_TRAINING, Timeline

# Stretches of time whose errors count as independent. They are long, so that errors can persist
# within one, and enough that t at 95% is 2.07, near the normal 1.96.
TIME_CLUSTERS = 24
# Independent rows need a shorter test than a series does, so more of them can train the first fold.
LOOSE_TRAINING = 0.5


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table. They supply the folds.

    Attributes:
        positions: Their places in the table, ascending.
        timeline: The time of every row of the table, if rows follow each other.
        groups: A code for each of these rows. No fold splits a group.
        weights: How much each of these rows counts, above 0.
        cv: The number of folds, or the user's own: pairs of training and test rows of the table.
        loose: Whether, though they have times, the rows are no series: each is as good as
            independent of the one before, and time only orders the folds.
        twins: A code for each of these rows. A forward fold learns from no twin of its test rows.
        keys: The columns that name the series, on every row, if each needs its own intercept.
    """

    positions: Ints
    timeline: Timeline | None = None
    groups: Ints | None = None
    weights: Floats | None = None
    cv: int | tuple[tuple[Ints, Ints], ...] | None = None
    loose: bool = False
    twins: Ints | None = None
    keys: Table | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def max_lag(self) -> int:
        """The longest dead time that a term may have."""
        return self.timeline.max_lag if self.timeline else 0

    @property
    def horizon(self) -> int:
        """For a forecast, the shortest dead time that a term may have."""
        return self.timeline.horizon if self.timeline else 0

    @property
    def latest(self) -> Ints:
        """For each of these rows, the last row of the table that is known in time to predict it."""
        if not (self.timeline and self.horizon):
            return self.positions
        steps = self.timeline.steps
        return np.maximum(steps.searchsorted(steps[self.positions] - self.horizon, "right") - 1, 0)

    @property
    def clusters(self) -> Ints:
        """A code for each row. Rows that share one are not separate evidence."""
        if self.groups is not None:
            return self.groups
        if self.timeline is None:
            return np.arange(len(self))
        ranks = np.argsort(self.timeline.ticks[self.positions], kind="stable").argsort()
        return ranks * TIME_CLUSTERS // len(self)

    @property
    def serial(self) -> bool:
        """Whether each row carries on from the one before."""
        return self.timeline is not None and not self.loose

    @property
    def tabular(self) -> bool:
        """Whether there is neither a delay to search for nor a drift to allow for."""
        return self.timeline is None or (self.loose and self.timeline.step is None)

    @property
    def forward(self) -> bool:
        """Whether folds run forward in time. Otherwise they are dealt, with groups kept whole."""
        return self.timeline is not None and self.groups is None

    @property
    def nested(self) -> bool:
        """Whether each fold's training rows are the first so many of these."""
        one_series = self.timeline is not None and self.timeline.series is None
        return one_series and self.forward and self.twins is None and not isinstance(self.cv, tuple)

    def splits(self, n_folds: int) -> list[tuple[Ints, Ints]]:
        """For folds that run forward: up to so many pairs of training and later test places."""
        assert self.timeline is not None
        first = LOOSE_TRAINING if self.loose else FIRST_TRAINING
        pairs, twins = self.timeline.folds(self.positions, n_folds, first), self.twins
        if twins is not None:
            pairs = [(train[~np.isin(twins[train], twins[test])], test) for train, test in pairs]
        return [(train, test) for train, test in pairs if len(train) >= 2]

    def dealt(self, target: Target, n_folds: int, seed: int) -> Ints:
        """For other folds: the fold of each row, given the target on these rows."""
        return deal(target, n_folds, seed, self.groups)

    def take(self, places: Ints) -> "Rows":
        """Some of them, given by place among them."""
        each = {name: getattr(self, name) for name in ("positions", "groups", "weights", "twins")}
        return replace(self, **{name: v[places] for name, v in each.items() if v is not None})

    def detached(self) -> "Rows":
        """The same as all the rows of a table of their own, which has no past."""
        return replace(self, positions=np.arange(len(self)), timeline=None, cv=None, keys=None)
