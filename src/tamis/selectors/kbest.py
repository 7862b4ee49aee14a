"""Ranking by a score of each column alone, as a scikit-learn selector."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from tamis.arrays import Floats, Ints
from tamis.data.scan import using
from tamis.data.table import as_table, as_target
from tamis.data.table.target import Task
from tamis.methods.kbest import FROM_MOMENTS, moment_scores, ranked, with_task
from tamis.methods.linear import linear
from tamis.methods.path import Method, Pick, SelectionPath
from tamis.methods.problem import Problem, check_k
from tamis.notes import note
from tamis.rows.rows import Rows
from tamis.scores.custom import meant_task
from tamis.scores.running import Batches, Running
from tamis.scores.significance import adjust
from tamis.scores.weights import as_weights
from tamis.selectors.base import Selector

if TYPE_CHECKING:
    import polars as pl

DEFAULT_FDR = 0.05


@dataclass(repr=False, eq=False, kw_only=True)
class KBest(Selector):
    """Ranks the columns by a score of each one alone, and keeps the best, near-copies and all.

    The other parameters and attributes are those of `Selector`.

    Args:
        k: How many to keep. With `fdr` too, the most to keep. With neither, `fdr` is 0.05, except
            that "knn" and functions other than F keep as many as help on held-out rows.
        score_func: "f", "pearson", "spearman", "chi2", "mi", "knn", "kl", or a function of X and
            y that returns scores, or scores and p-values. Higher is better. Information is in bits.
        fdr: Keep the columns that pass Benjamini and Hochberg's test at this false discovery rate.
        power: Score clearly skewed columns after a power transform. `transform` is not affected.

    Attributes:
        scores_: One for each column of X: 0 if it is constant or empty, NaN if it was left out.
        pvalues_: Likewise, or None if the score has no test.
        adjusted_pvalues_: The least `fdr` at which each column would be kept.
        correlations_: Pearson's r with the target, or the correlation ratio where the column is a
            category or there are three or more classes.
        powers_: With `power`, each column's power; 1 if it was left as it is.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(200, 10))
        >>> KBest(fdr=0.001).fit(X, X[:, 3] + 2 * X[:, 7]).selected_
        array([7, 3])
    """

    scores_: Floats = field(init=False)
    pvalues_: Floats | None = field(init=False)
    correlations_: Floats = field(init=False)
    _name = "kbest"
    _batches: Batches | None = field(default=None, init=False)

    score_func: Any = "f"
    fdr: float | None = None
    power: bool = False
    correction: bool = True

    @property
    def adjusted_pvalues_(self) -> Floats | None:
        """They need a sort of all the columns, which would be a quarter of a sparse fit."""
        return None if self.pvalues_ is None else self._of_all(adjust(self._tests), 1)

    def _of_all(self, values: Floats, blank: float) -> Floats:
        """The candidates' values among all columns, with `blank` for those that do not vary."""
        values = np.where(np.isnan(values), blank, values)
        if len(values) == self.n_features_in_:
            return values
        whole = np.full(self.n_features_in_, np.nan)
        whole[self._columns] = values
        return whole

    def _from_moments(self) -> bool:
        if (
            self.power
            or self.adjust
            or not (self.score_func in FROM_MOMENTS or meant_task(self.score_func))
        ):
            raise AttributeError(
                "partial_fit needs the score 'f' or 'pearson', no power or adjust."
            )
        return True

    @available_if(_from_moments)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add a batch of rows. The scores are those of one `fit` on all the rows so far."""
        check_k(self.k)
        table, target = as_table(X), as_target(y, self.task, like=X)
        if self._batches is None:
            self._remember_columns(X, table.n_columns)
            task = meant_task(self.score_func) or self.task
            self._batches = Batches({t: Running() for t in ([task] if task else get_args(Task))})
        validate_data(self, X, reset=False, skip_check_array=True)
        columns, keep = self._candidates(table)
        table, batches = table.keep(columns), self._batches
        with using(n_jobs=self.n_jobs):
            batches.add(table, y, as_weights(sample_weight, X), like=X)
            if not batches.n_rows:
                return self
            moments, freedom = batches.by_task[batches.task].result()
        scores = moment_scores("pearson" if self.score_func == "pearson" else "f", moments, freedom)
        problem = Problem(
            table, Rows(np.arange(table.n_rows)), target, self.k or len(columns), keep
        )
        path = ranked(problem, scores, moments.strength, self._rate())
        return self._adopt(path, self._cut(problem, path), columns, batches.task)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each column of X: name, score, p-values, correlation and `selected`."""
        import polars as pl

        check_is_fitted(self)
        names = [f"x{position}" for position in range(self.n_features_in_)]
        blank = np.full(len(names), np.nan)
        columns = {
            "name": list(getattr(self, "feature_names_in_", names)),
            "score": self.scores_,
            "pvalue": blank if self.pvalues_ is None else self.pvalues_,
            "adjusted_pvalue": blank if self.adjusted_pvalues_ is None else self.adjusted_pvalues_,
            "correlation": self.correlations_,
            "selected": self.get_support(),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def _method(self, **more: Any) -> Method:
        return super()._method(score=self.score_func, fdr=self._rate(), **more)

    def _rate(self) -> float | None:
        """The false discovery rate in force."""
        tested = (
            meant_task(self.score_func) if callable(self.score_func) else self.score_func != "knn"
        )
        unsized = (self.k, self.fdr, self.min_k, self.max_k) == (None,) * 4
        return DEFAULT_FDR if unsized and tested else self.fdr

    def _path_of(self, problem: Problem) -> SelectionPath:
        """The path. Its rows are also the first batch, should `partial_fit` follow."""
        if task := meant_task(self.score_func):
            problem = with_task(problem, task)
        path = self._method()(problem)
        self._batches = None
        if hasattr(self, "partial_fit") and not (
            problem.target.together or problem.target.task == "survival"
        ):
            running, weights = Running(), problem.rows.weights
            moments = linear(problem).moments if weights is None else None
            running.add(problem.table, problem.target, weights, moments)
            self._batches = Batches({problem.target.task: running}, problem.table.n_rows)
        return path

    def _cut(self, problem: Problem, path: SelectionPath) -> Sequence[Pick]:
        if path.size is not None and self._rate():
            return path.at(min(path.size, self.k or path.size))
        return super()._cut(problem, path)

    def _adopt(self, path: SelectionPath, picks: Sequence[Pick], columns: Ints, task: str) -> Self:
        self._columns, self._tests = columns, path.details.get("pvalues", np.nan)
        details: dict[str, Any] = {
            name: self._of_all(values, name == "pvalues") for name, values in path.details.items()
        }
        if np.isnan(self._tests).all():
            details["pvalues"] = None
        notes = list(path.notes)
        if path.size is not None and self._rate():
            notes.append(note("lists.fdr_keeps", rate=self._rate(), count=path.size))
        return super()._adopt(replace(path, details=details, notes=notes), picks, columns, task)
