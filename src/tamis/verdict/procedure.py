"""From a path to a decision: how many columns, and which model judges them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tamis.judging import LINEAR, NO_SKILL, TREES, Judge, Metric
from tamis.methods.path import Method, Pick, SelectionPath
from tamis.scan import parallel
from tamis.verdict.plan import Fold, Training
from tamis.verdict.pooled import Pooled
from tamis.verdict.trials import Trials

NOISE = 1.5  # standard errors of the difference between two scores on the same rows
NEGLIGIBLE = 0.005  # share of the loss
SLIGHT = 0.002  # of AUC or accuracy
LUCK = 0.02  # the chance, for all columns together, that noise passes as a signal
SURE = 3.5  # Among very many columns, noise is not picked steadily enough to reach this t value.


class Decision(NamedTuple):
    """The picks of one fold, and the model that suits them."""

    picks: tuple[Pick, ...]
    judge: Judge


@dataclass(frozen=True)
class Procedure:
    """All that is done to choose columns. The verdict repeats it in each fold.

    Attributes:
        method: The method as it runs inside folds.
        k: The size that the user wants, if any.
        judges: The models to choose from, the simplest first.
    """

    trials: Trials
    method: Method
    k: int | None
    metric: Metric
    judges: Sequence[Judge] = (LINEAR, TREES)

    def path(self, fold: Fold) -> SelectionPath:
        return self.trials.path(self.method, fold.training)

    def decide(self, fold: Fold, path: SelectionPath) -> Decision:
        """Cut a fold's path, from the evidence of its inner folds alone.

        The model is the simplest that comes within noise of the best. Unless the size is given,
        it is the least within noise of that model's best, or 0 if nothing beats chance.
        """
        size, least = self.k or path.size, len(self.trials.problem.keep)
        if size is not None or not fold.inner:
            picks = path.at(max(1 if size is None else size, least))
            return Decision(picks, self._suiting(picks, fold.inner))

        self.prepare(fold.inner)
        if not (sizes := self._sizes(len(path.sets))):
            return Decision((), NO_SKILL)
        curves = [[self.at(fold.inner, size, judge) for size in sizes] for judge in self.judges]
        peaks = [self._compare(curve) for curve in curves]
        bests = [curve[best] for curve, (best, _) in zip(curves, peaks, strict=True)]
        best, model = self._compare(bests)
        if not least and not self.beats_chance(bests[best], fold.inner):
            return Decision((), NO_SKILL)
        return Decision(path.at(sizes[peaks[model][1]]), self.judges[model])

    def prepare(self, folds: Sequence[Fold]) -> None:
        """Do the work of sizing by these folds on all threads."""
        trainings = list(dict.fromkeys(fold.training for fold in folds))
        self.trials.run([self.method], trainings)
        paths = {training: self.trials.path(self.method, training) for training in trainings}
        sizes = self._sizes(self.trials.problem.k)
        self.trials.load(p for path in paths.values() for size in sizes for p in path.at(size))

        def predict_all(training: Training) -> None:
            for size in sizes:
                for judge in self.judges:
                    self.trials.predict(training, paths[training].at(size), judge)

        parallel(predict_all, trainings, "Scoring on held-out rows")

    def at(self, folds: Sequence[Fold], size: int, judge: Judge) -> Pooled:
        """The predictions from each fold's own set of this size."""
        return self.trials.pooled({fold: (self.path(fold).at(size), judge) for fold in folds})

    def _sizes(self, most: int) -> list[int]:
        return ladder(max(len(self.trials.problem.keep), 1), most)

    def _suiting(self, picks: Sequence[Pick], folds: Sequence[Fold]) -> Judge:
        if not picks:
            return NO_SKILL
        if not folds or len(self.judges) == 1:
            return self.judges[0]
        folds = folds[-5:]  # The choice between two models needs no repeats.
        choices = [dict.fromkeys(folds, Decision(tuple(picks), judge)) for judge in self.judges]
        outcomes = [self.trials.pooled(choice) for choice in choices]
        return self.judges[self._compare(outcomes)[1]]

    def _compare(self, outcomes: Sequence[Pooled]) -> tuple[int, int]:
        """The best outcome, and the first that is within noise of it."""
        truth = outcomes[0].truth
        losses = [np.nan_to_num(self.metric.losses(truth, o.predictions)) for o in outcomes]
        best = int(np.argmin([loss.mean() for loss in losses]))
        # An exact fit leaves a loss of rounding errors, whose differences mean nothing.
        floor = NEGLIGIBLE * losses[best].mean() + 1e-9 * max(loss.mean() for loss in losses)
        floor += SLIGHT * bool(truth.classes)
        return best, next(
            place
            for place, loss in enumerate(losses)
            if (excess := loss - losses[best]).mean() <= NOISE * outcomes[0].error(excess) + floor
        )

    def beats_chance(self, outcome: Pooled, folds: Sequence[Fold]) -> bool:
        """Whether these predictions are better than luck would give, among so many columns."""
        needed = min(NormalDist().inv_cdf(1 - LUCK / self.trials.problem.record.n_columns), SURE)
        if outcome.evidence() < needed:
            return False
        # Accuracy may prefer to ignore a rare class, so classes are held to the evidence alone.
        guess, name = self.at(folds, 0, NO_SKILL), self.metric.name
        gain = self.metric.sign * (outcome.scores[name] - guess.scores[name])
        return bool(outcome.truth.classes) or gain > 0


def ladder(least: int, most: int) -> list[int]:
    """Sizes to try: the first twelve, then steps of about a fifth, and the last."""
    sizes = [least]
    while sizes[-1] < most:
        sizes.append(min(sizes[-1] + (1 if len(sizes) < 12 else round(sizes[-1] / 5)), most))
    return sizes if least <= most else []
