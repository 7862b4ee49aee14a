"""The picks, and how they fare on rows that had no part in choosing them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tamis.arrays import Floats
from tamis.data.scan import parallel
from tamis.methods.forms import with_forms
from tamis.methods.linear import linear
from tamis.methods.path import Pick, SelectionPath, lacking
from tamis.methods.problem import Problem
from tamis.methods.registry import bind
from tamis.model.learners import NO_SKILL, Learner
from tamis.model.model import Model
from tamis.model.terms import Term
from tamis.validation.calibration import calibrated
from tamis.validation.correlations import Correlations, in_one_pass, usual_order
from tamis.validation.plan import Fold
from tamis.validation.pooled import Pooled
from tamis.validation.procedure import Decision, Procedure
from tamis.validation.trials import Trials

USUAL_K = 10  # columns for the baseline that ranks by correlation, when Tamis chooses nothing
MOST_USUAL = 2000  # columns of that ranking that each fold keeps
RANDOM_SETS = 5  # Each costs a fit in every fold. An odd number has a median set, for the cautions.


@dataclass(frozen=True, eq=False)
class Verdict:
    """A procedure's answer on all rows, and its answers on each fold's training rows.

    Attributes:
        path: The method's path on all rows.
        decision: The answer.
        decisions: The decision that each fold came to by itself.
    """

    procedure: Procedure
    path: SelectionPath
    decision: Decision
    decisions: dict[Fold, Decision]

    @classmethod
    def reach(cls, procedure: Procedure, path: SelectionPath) -> "Verdict":
        procedure, path = procedure.lengthened(path)
        trials, whole = procedure.trials, procedure.trials.whole
        folds = trials.plan.scored
        others = [fold for fold in folds if fold is not whole]
        beside = [] if in_one_pass(trials.problem) else [usual_ranking]
        trials.run([procedure.method, *beside], [fold.training for fold in others])
        if procedure.k is None and path.size is None:
            procedure.prepare([*whole.inner, *(inner for fold in others for inner in fold.inner)])
        paths = {whole: path} | {fold: procedure.path(fold) for fold in others}
        decided = parallel(lambda f: procedure.shaped(f, procedure.decide(f, paths[f])), paths)
        decisions = dict(zip(paths, decided, strict=True))
        return cls(procedure, path, decisions[whole], {fold: decisions[fold] for fold in folds})

    @property
    def trials(self) -> Trials:
        return self.procedure.trials

    @property
    def folds(self) -> tuple[Fold, ...]:
        return self.trials.plan.scored

    @property
    def picks(self) -> tuple[Pick, ...]:
        return self.decision.picks

    @cached_property
    def scored(self) -> dict[Fold, Fold]:
        """Each fold, and the same without the rows for which the model lacks the past."""
        return {fold: self._with_past(fold) for fold in self.folds}

    def _with_past(self, fold: Fold) -> Fold:
        fitter = self.trials.fitter
        reach = max((term.reach for term in fitter.terms(self.picks)), default=0)
        return replace(fold, test=fold.test[fitter.with_past(fold.test, reach)])

    @cached_property
    def model(self) -> Model:
        """The answer's model. What it knows of its own errors never comes from a stated period."""
        trials, whole = self.trials, self.trials.whole
        model = trials.fitter.model(whole.training, *self.decision)
        if whole not in self.folds:
            earlier = self.held_out
        elif whole.inner:
            earlier = trials.pooled(dict.fromkeys(whole.inner, self.decision))
        else:
            earlier = self.in_sample
        return calibrated(model, earlier, trials.problem.rows.timeline is not None)

    @cached_property
    def held_out(self) -> Pooled:
        """An empty answer predicts with no skill, whatever its folds picked by chance."""
        return self._pooled(
            self.decisions if self.picks else dict.fromkeys(self.folds, self.decision)
        )

    def score_as(self, predictions: Floats) -> None:
        """Let these predictions for the same rows be the held-out ones."""
        vars(self)["held_out"] = replace(self.held_out, predictions=predictions)

    @cached_property
    def in_sample(self) -> Pooled:
        return self.trials.pooled({self._with_past(self.trials.plan.seen): self.decision})

    @cached_property
    def without_outliers(self) -> Pooled:
        """The held-out predictions, but for rows whose target lies far from all others."""
        return self.trials.pooled(
            {ordinary: self.decisions[f] for f, ordinary in self._ordinary.items()}
        )

    @cached_property
    def _ordinary(self) -> dict[Fold, Fold]:
        ordinary = self.trials.without_outliers(list(self.scored.values()))
        return {fold: ordinary[own] for fold, own in self.scored.items() if own in ordinary}

    @property
    def beats_chance(self) -> bool:
        return self.procedure.beats_chance(
            self.without_outliers, list(self._ordinary.values()), settled=True
        )

    def learner(self, fold: Fold) -> Learner:
        """The kind of model that this fold chose, which its baselines use too."""
        chosen = self.decisions[fold].learner
        return chosen if chosen is not NO_SKILL else self.procedure.learners[0]

    def first(self, size: int) -> Pooled:
        """Held-out predictions from each fold's own set of this size."""
        return self._with({fold: self._set(fold, size) for fold in self.folds})

    def _set(self, fold: Fold, size: int) -> list[Pick]:
        """The picks that begin a fold's decision have the forms that they were given there."""
        path = self.path if fold is self.trials.whole else self.procedure.path(fold)
        picks = list(path.at(size))
        for place, own in enumerate(self.decisions[fold].picks[:size]):
            if place == len(picks) or own.column != picks[place].column:
                break
            picks[place] = own
        return picks

    def fixed(self, columns: Sequence[int]) -> Pooled:
        """Held-out predictions from a list of columns, at their latest known values."""
        return self._with(dict.fromkeys(self.folds, self._latest(columns)))

    def listed(self, columns: Sequence[int]) -> Pooled:
        """Held-out predictions from these columns, with the delays and forms each fold finds."""
        problem, chosen = self.trials.problem, np.array(sorted(columns))
        kept = tuple(range(len(chosen)))
        own = replace(problem.narrowed(chosen), keep=kept, k=len(kept), fill=True, upstream=False)

        def picks(fold: Fold) -> Sequence[Pick]:
            if sorted(pick.column for pick in self.decisions[fold].picks) == chosen.tolist():
                return self.decisions[fold].picks
            if problem.rows.tabular:
                shaped = any(pick.terms for pick in self.decisions[fold].picks)
                taught = problem.take(self.trials.fitter.taught(fold.training))
                return with_forms(taught, _plain(columns)) if shaped else _plain(columns)
            return bind("auto")(own.take(fold.training.rows)).widened(chosen).at(len(kept))

        return self._with(dict(zip(self.folds, parallel(picks, self.folds), strict=True)))

    def usual(self, correlations: Correlations) -> tuple[Pooled, list[int]]:
        """Held-out predictions from as many columns by correlation or F, and its own list."""
        *lists, own = (order[: len(self.picks) or USUAL_K] for order in correlations.orders)
        sets = {f: self._latest(some.tolist()) for f, some in zip(self.folds, lists, strict=True)}
        return self._with(sets), own.tolist()

    def random(self) -> list[Pooled]:
        """Held-out predictions from random sets of the same size."""
        problem = self.trials.problem
        rng = np.random.default_rng(problem.random_state)
        columns = problem.record.precedence.argsort()
        sets = [rng.choice(columns, len(self.picks), replace=False) for _ in range(RANDOM_SETS)]
        self.trials.fitter.load(self._latest(np.concatenate(sets).tolist()))
        return parallel(lambda chosen: self.fixed(chosen.tolist()), sets)

    def last_value(self) -> Pooled:
        """Each row predicted by the last reading of the target that is known in time."""
        problem, rows = self.trials.problem, self.held_out.rows
        timeline = problem.rows.timeline
        assert timeline
        steps = timeline.steps[problem.rows.positions]
        known = np.minimum(steps.searchsorted(steps[rows] - timeline.horizon, "right"), rows) - 1
        before = problem.target.take(np.maximum(known, 0))
        guess = np.eye(len(before.classes))[before.codes] if before.classes else before.outputs
        return replace(self.held_out, predictions=guess)

    def without(self, columns: Sequence[int]) -> Pooled:
        """Held-out predictions when each fold loses these columns from its picks."""
        record = self.trials.problem.record
        return self._with({f: lacking(d.picks, columns, record) for f, d in self.decisions.items()})

    def _latest(self, columns: Sequence[int]) -> list[Pick]:
        """Columns as they are or, for a forecast, as they were a horizon earlier."""
        problem = self.trials.problem
        if not (lag := problem.rows.horizon):
            return _plain(columns)
        return [Pick(j, np.nan, (Term(problem.record.names[j], lag),)) for j in columns]

    def _with(self, sets: Mapping[Fold, Sequence[Pick]]) -> Pooled:
        return self._pooled({fold: (picks, self.learner(fold)) for fold, picks in sets.items()})

    def _pooled(self, choices: Mapping[Fold, tuple[Sequence[Pick], Learner]]) -> Pooled:
        return self.trials.pooled({self.scored[fold]: choice for fold, choice in choices.items()})


def usual_ranking(problem: Problem) -> SelectionPath:
    """Ranking by correlation or F as a method. It ignores near-copies and kept columns."""
    fit = linear(problem)
    order = usual_order(problem, fit.moments, fit.freedom)
    return SelectionPath.nested(_plain(order[:MOST_USUAL].tolist()))


def _plain(columns: Sequence[int]) -> list[Pick]:
    return [Pick(column, np.nan) for column in columns]
