"""From a path to a decision: how many columns, and which model is fitted to them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tamis.data.scan import parallel
from tamis.methods.bands import spectrum
from tamis.methods.forms import with_forms
from tamis.methods.path import Method, Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.model.learners import LINEAR, NO_SKILL, TREES, Learner
from tamis.model.metrics import Metric
from tamis.validation.plan import Fold, Training
from tamis.validation.pooled import Pooled
from tamis.validation.trials import Trials

NOISE = 1.5  # standard errors of the difference between two scores on the same rows
MODEL_NOISE = 0.5  # the same between kinds of model, where simplicity matters less than in a list
MOST_LOST = 0.01  # of the loss without skill: what a shorter list may cost, however noisy that is
# Sizes are tried up to this multiple of the last that clearly lowered the loss. It is above 2, so
# the next doubling is always tried.
PATIENCE = 2.5
SHORT = 32  # columns, up to which every size is tried
FIRST_LENGTH = 2 * SHORT  # of the paths in folds: the first doubling beyond a short list
NEARLY_FULL = 0.75  # A list that takes this much of its path may have wanted a longer one.
MOST_SUITING_FOLDS = 5  # that choose the kind of model: one round of cross-validation
MOST_SHAPED = 12  # picks. With more, a formula would be no easier to read than trees.
LEARNER_ROWS = 2000  # enough to tell which of two models is better
# Differences too small to matter in practice, however many rows make them significant.
NEGLIGIBLE = 0.005  # share of the loss
SLIGHT = 0.002  # of AUC or accuracy
FALSE_ALARM = 0.01  # the chance, for all columns together, that noise passes as a signal
SURE = 4.0  # Among very many columns, noise is not picked steadily enough to reach this t value.


class Decision(NamedTuple):
    """The picks of one fold, and the model that suits them."""

    picks: tuple[Pick, ...]
    learner: Learner


@dataclass(frozen=True)
class Procedure:
    """All that is done to choose columns. The verdict repeats it in each fold.

    Attributes:
        method: The method as it runs inside folds.
        k: The size that the user wants, if any.
        learners: The models to choose from, the simplest first.
        second: See `second_metric`.
    """

    trials: Trials
    method: Method
    k: int | None
    metric: Metric
    learners: Sequence[Learner] = (LINEAR, TREES)
    second: Metric | None = None

    def __post_init__(self) -> None:
        if self.trials.fitter.reader.references:  # Trees tell depth from the noise of small counts.
            vars(self)["learners"] = self.learners[:1]

    def path(self, fold: Fold) -> SelectionPath:
        return self.trials.path(self.method, fold.training)

    def lengthened(self, path: SelectionPath) -> tuple["Procedure", SelectionPath]:
        """The procedure with paths as long as held-out rows have a use for, and the answer's path.

        Most lists end early, and a path costs the square of its length. So folds start short.
        """
        if self.k or path.size is not None or not (path.sets and self.trials.problem.rows.tabular):
            return self, path
        taught, length = self.trials.taught, min(len(path.sets), max(FIRST_LENGTH, 2 * self._least))
        while True:
            attempt = replace(self, method=partial(_of_length, self.method, length))
            size = len(attempt.decide(self.trials.whole, path).picks)
            if size < NEARLY_FULL * length or length >= min(taught.k, len(path.sets) + 1):
                return attempt, replace(path, sets=path.sets[:length])
            length = min(round(PATIENCE * length), taught.k)
            if len(path.sets) < length:
                path = _of_length(self.method, length, taught)

    def decide(self, fold: Fold, path: SelectionPath) -> Decision:
        """Cut a fold's path, from the evidence of its inner folds alone.

        Columns that the method proved also stay if they help by the second metric.
        """
        decision = self._cut(fold, path, MOST_LOST)
        if not (self.second and decision.picks) or self.k or path.size is not None:
            return decision
        picks = path.at(len(path.sets))
        proved = max((size for size, pick in enumerate(picks, 1) if pick.score > 0), default=0)
        if len(decision.picks) >= proved:
            return decision
        other = replace(self, metric=self.second)._cut(fold, path, MOST_LOST / 2)
        if len(other.picks) <= len(decision.picks):
            return decision
        return decision._replace(picks=path.at(min(len(other.picks), proved)))

    def _cut(self, fold: Fold, path: SelectionPath, most_lost: float) -> Decision:
        """The decision by one metric, at a cost of at most this share of the loss without skill.

        The model is the simplest that comes within noise of the best. Unless the size is given,
        it is the least within noise of that model's best, or 0 if nothing beats chance.
        """
        size, least = self.k or path.size, self._least
        inner = list(self.trials.without_outliers(fold.inner).values())
        if size is not None or not inner:
            picks = path.at(max(1 if size is None else size, least))
            return Decision(picks, self._learner_for(picks, inner))

        if not (sizes := self._sizes(len(path.sets))):
            return Decision((), NO_SKILL)
        self.prepare(inner)
        at = cache(partial(self.at, inner))
        peaks = [self._peak(_probes(sizes, one), partial(at, learner=one)) for one in self.learners]
        outcomes = [at(peak, learner=one) for peak, one in zip(peaks, self.learners, strict=True)]
        if not least and not self.beats_chance(min(outcomes, key=self.loss), inner):
            return Decision((), NO_SKILL)
        model = self._simplest(outcomes)
        learner, peak = self.learners[model], peaks[model]
        best = outcomes[model]
        affordable = self.loss(best) + most_lost * self.loss(self.at(inner, 0, NO_SKILL))

        def enough(size: int) -> bool:
            outcome = at(size, learner=learner)
            return self.loss(outcome) <= affordable and self.near(outcome, best, NOISE, peak - size)

        shorter = sizes[: sizes.index(peak)]
        if learner.name != LINEAR.name:  # A costly model's sizes are halved, not tried in turn.
            shorter = shorter[bisect_left(shorter, True, key=enough) :]
        return Decision(path.at(next(filter(enough, shorter), peak)), learner)

    def shaped(self, fold: Fold, decision: Decision) -> Decision:
        """Where trees won on a table, try curves and products of the picks, and keep what wins.

        A search in time has settled the forms already.
        """
        problem, picks = self.trials.problem, decision.picks
        numeric = problem.target.task == "regression" and problem.covariates is None
        trees_won = decision.learner is TREES and len(self.learners) > 1
        if not (problem.rows.tabular and numeric and trees_won and len(picks) <= MOST_SHAPED):
            return decision
        forms = tuple(with_forms(problem.take(self.trials.fitter.taught(fold.training)), picks))
        inner = list(self.trials.without_outliers(fold.inner).values())[:MOST_SUITING_FOLDS]
        before, after = (
            self.trials.pooled(dict.fromkeys(inner, one))
            for one in (decision, Decision(forms, LINEAR))
        )
        # The forms were found on these very rows, so they have to win outright.
        return decision if self.near(before, after, MODEL_NOISE) else Decision(forms, LINEAR)

    def _peak(self, sizes: list[int], at: Callable[[int], Pooled]) -> int:
        """The size of least loss. Past a short list, sizes are tried only while they still pay."""
        peak = paid = sizes[0]
        for size in sizes[1:]:
            if size > max(SHORT, PATIENCE * paid):
                break
            if self.loss(at(size)) < self.loss(at(peak)):
                peak = size
                paid = paid if self.near(at(paid), at(size), 0) else size
        return peak

    def prepare(self, folds: Sequence[Fold]) -> None:
        """Do most of the work of sizing by these folds, on all threads."""
        trainings = list(dict.fromkeys(fold.training for fold in folds))
        self.trials.run([self.method], trainings)
        paths = {training: self.trials.path(self.method, training) for training in trainings}
        sizes = self._sizes(max((len(path.sets) for path in paths.values()), default=0))
        sizes = sizes[: max(bisect_right(sizes, SHORT), 1)]
        self.trials.fitter.load(
            p for path in paths.values() for size in sizes for p in path.at(size)
        )

        def predict(job: tuple[Learner, Training]) -> None:
            learner, training = job
            for size in _probes(sizes, learner) if sizes else ():
                self.trials.fitter.predict(training, paths[training].at(size), learner)

        parallel(predict, product(self.learners[::-1], trainings), "Scoring on held-out rows")

    def at(self, folds: Sequence[Fold], size: int, learner: Learner) -> Pooled:
        """The predictions from each fold's own set of this size."""
        return self.trials.pooled({fold: (self.path(fold).at(size), learner) for fold in folds})

    @property
    def _least(self) -> int:
        return max(len(self.trials.problem.keep), self.trials.problem.min_k)

    def _sizes(self, most: int) -> list[int]:
        return ladder(min(max(self._least, 1), max(most, 1)), most)

    def _learner_for(self, picks: Sequence[Pick], folds: Sequence[Fold]) -> Learner:
        if not picks:
            return NO_SKILL
        if not folds or len(self.learners) == 1:
            return self.learners[0]
        # The choice needs no repeats, and in time the latest folds say most about the future.
        most = MOST_SUITING_FOLDS if self.trials.problem.rows.timeline is None else 2
        folds = folds[-min(-(-LEARNER_ROWS // len(folds[-1].test)), most) :]
        choices = [
            dict.fromkeys(folds, Decision(tuple(picks), learner)) for learner in self.learners
        ]
        return self.learners[self._simplest(parallel(self.trials.pooled, choices))]

    def loss(self, outcome: Pooled) -> float:
        return float(np.nan_to_num(outcome.losses(self.metric).mean()))

    def _simplest(self, outcomes: Sequence[Pooled]) -> int:
        """The place of the first outcome that is within noise of the best."""
        best = min(outcomes, key=self.loss)
        return [self.near(outcome, best, MODEL_NOISE) for outcome in outcomes].index(True)

    def near(self, outcome: Pooled, best: Pooled, errors: float, saved: int = 0) -> bool:
        """Whether an outcome falls short of the best by no more than so many standard errors.

        Where that is more, each column that it has `saved` may cost one row's share of the loss.
        """
        excess = np.nan_to_num(outcome.losses(self.metric) - best.losses(self.metric))
        noise = max(errors * best.error(excess), saved * self.loss(best) / best.n_distinct)
        floor = NEGLIGIBLE * self.loss(best)
        if best.truth.task != "regression":
            floor += SLIGHT
        else:  # An exact fit leaves a loss of rounding errors, whose differences mean nothing.
            guess = np.full_like(best.predictions, best.truth.values.mean())
            floor += 1e-9 * self.metric.losses(best.truth, guess).mean()
        return bool(excess.mean() <= noise + floor)

    def beats_chance(self, outcome: Pooled, folds: Sequence[Fold], settled: bool = False) -> bool:
        """Whether these predictions are better than chance would give, among so many columns.

        They are `settled` if they were not picked out as the best of several sizes.
        """
        taught = self.trials.taught  # A spectrum is fitted as a whole, so it is one attempt.
        whole = taught.rows.tabular and spectrum(taught) is not None
        # So are forward folds in a series: luck on earlier rows does not last into later ones.
        whole |= taught.rows.serial and taught.rows.forward and settled
        tests = 2 * (1 if whole else taught.record.n_columns)  # A model learns either sign.
        needed = min(NormalDist().inv_cdf(1 - FALSE_ALARM / tests), SURE)
        if self.trials.problem.rows.keys is not None:
            # The series' own means predict too. A gain in loss has half the t of its correlation.
            return not self.near(self.at(folds, 0, self.learners[0]), outcome, needed / 2)
        if outcome.evidence() < needed:
            return False
        # Accuracy may prefer to ignore a rare class, so classes are held to the evidence alone.
        guess, name = self.at(folds, 0, NO_SKILL), self.metric.name
        gain = self.metric.sign * (outcome.scores[name] - guess.scores[name])
        return outcome.truth.task != "regression" or gain > 0


def _of_length(method: Method, length: int, problem: Problem) -> SelectionPath:
    return method(problem.changed(k=length, measured=True))


def ladder(least: int, most: int) -> list[int]:
    """Sizes to try: the first twelve, then steps of about a fifth, and the last."""
    sizes = [least]
    while sizes[-1] < most:
        sizes.append(min(sizes[-1] + (1 if len(sizes) < 12 else round(sizes[-1] / 5)), most))
    return sizes if least <= most else []


def _probes(sizes: list[int], learner: Learner) -> list[int]:
    """The sizes at which a model's best is sought. For a costly model they double."""
    if learner.name == LINEAR.name:
        return sizes
    doubled = (
        bisect_right(sizes, sizes[0] - 1 + 2**n) for n in range(1, sizes[-1].bit_length() + 1)
    )
    return sorted({sizes[place - 1] for place in doubled})
