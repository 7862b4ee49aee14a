"""A method's runs on training sets, and the predictions that follow. Each is made once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.scan import together
from tamis.methods.path import Method, Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.model.learners import Learner
from tamis.rows.outliers import outliers
from tamis.validation.fitting import Fitter
from tamis.validation.plan import Fold, Training, plan, sampled_rows
from tamis.validation.pooled import Pooled
from tamis.validation.replicates import grouping_repeats


class Trials:
    """Runs methods and learners on the training sets of one problem.

    Attributes:
        plan: The folds.
        whole: The fold of the whole run.
        taught: The problem on its training rows: all but those of a stated test period.
        n_repeats: The rows that are copies of others, and are held out with them.
    """

    def __init__(self, problem: Problem, test: Ints | None = None) -> None:
        self.n_repeats = 0
        if problem.rows.groups is None and not problem.rows.serial:
            problem, self.n_repeats = grouping_repeats(problem, sampled_rows(problem))
        self.problem = problem
        self.plan = plan(problem, test)
        self.whole = self.plan.whole
        self.taught = problem if test is None else problem.take(self.whole.training.rows)
        self._paths: dict[tuple[Method, Training], SelectionPath] = {}
        self.fitter = Fitter(problem, self.taught)

    def run(self, methods: Sequence[Method], trainings: Iterable[Training]) -> None:
        """Run each method on each training set, unless that has been done."""
        todo = {
            training: partial(self._run, missing, training)
            for training in trainings
            if (missing := [m for m in methods if (m, training) not in self._paths])
        }
        if todo:
            label = "Selecting in folds" if len(todo) > 1 else ""
            longest = max(len(training.rows) for training in todo)
            together(self.problem.record, list(todo.values()), label, longest)

    def path(self, method: Method, training: Training) -> SelectionPath:
        if (method, training) not in self._paths:
            self._run([method], training)
        return self._paths[method, training]

    def _run(self, methods: Sequence[Method], training: Training) -> None:
        part = self.problem.take(training.rows)  # Methods share its bins, which then go.
        if all(training is not fold.training for fold in (self.whole, *self.whole.inner)):
            part = replace(part, sizing=True)
        learnable = len(part.rows) > 1 and np.ptp(part.target.values) > 0
        for method in methods:
            path = method(part) if learnable else SelectionPath([], size=0)
            self._paths[method, training] = replace(path, details={})

    def without_outliers(self, folds: Sequence[Fold]) -> dict[Fold, Fold]:
        """Each fold, and the same without the test rows whose error would drown all others."""
        rows = np.unique(np.concatenate([np.arange(0), *(fold.test for fold in folds)]))
        outlying = rows[outliers(self.problem.target.take(rows))]
        tests = {fold: fold.test[~np.isin(fold.test, outlying)] for fold in folds}
        return {fold: replace(fold, test=test) for fold, test in tests.items() if len(test)}

    def pooled(self, choices: Mapping[Fold, tuple[Sequence[Pick], Learner]]) -> Pooled:
        """Each fold's predictions for its test rows, from its picks and learner."""
        parts = []
        for fold, (picks, learner) in choices.items():
            predictions = self.fitter.predict(fold.training, picks, learner)
            if len(fold.test) < len(predictions):
                predictions = predictions[fold.training.asked.searchsorted(fold.test)]
            parts.append(predictions)
        return self.pool(list(choices), np.vstack(parts))

    def pool(self, folds: Sequence[Fold], predictions: Floats) -> Pooled:
        rows = np.concatenate([fold.test for fold in folds])
        which = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        return Pooled(
            self.problem.target.take(rows),
            predictions,
            rows,
            which,
            self.problem.rows.clusters[rows],
            None if self.problem.rows.weights is None else self.problem.rows.weights[rows],
        )
