"""What all selectors share: scikit-learn's protocol around a method."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from tamis.arrays import Bools, Ints
from tamis.data.scan import using
from tamis.data.table import Table, Target, as_table, as_target
from tamis.data.table.convert import is_frame, is_lazy, is_sparse, take_columns
from tamis.data.table.mapped import mapping_of
from tamis.data.table.names import match_columns
from tamis.data.table.outcomes import as_targets
from tamis.data.table.target import length
from tamis.errors import TamisError
from tamis.methods.adjusting import with_covariates
from tamis.methods.path import Method, Pick, SelectionPath
from tamis.methods.problem import Problem, as_seed, check_k, make_problem
from tamis.methods.registry import bind
from tamis.model.metrics import Metric, choose_metric
from tamis.notes import note, worded
from tamis.scores.weights import as_weights
from tamis.validation.procedure import Procedure
from tamis.validation.trials import Trials

_PROBE = object()


def _in_library_of(example: Any, frame: Any) -> Any:
    """A frame as pandas or Polars holds it, with the types of its columns."""
    if isinstance(frame, type(example)):
        return frame
    if not hasattr(example, "iloc"):
        from tamis.data.table.frames import as_polars

        return as_polars(frame)
    if hasattr(frame, "column_names"):
        return frame.to_pandas()
    return type(example)({column.name: column.to_numpy() for column in frame})


@dataclass(repr=False, eq=False)
class Selector(SelectorMixin, BaseEstimator):
    """The base of every Tamis selector.

    A subclass is a dataclass that adds its own parameters, and names its method in `_name`. All
    have these, except that some have no use for `distinct` or `correction`:

    Args:
        k: How many columns to choose. None takes as many as help on held-out rows.
        min_k: The fewest columns that an automatic k may take.
        max_k: The most.
        adjust: Columns that are covariates: taken out of the others and the target, never chosen.
        keep: Columns to choose whatever their score: names, patterns or positions.
        exclude: Columns never to choose.
        only: The only columns to choose from.
        task: "classification" or "regression". Inferred from the target by default.
        distinct: Take only one column from a group of near-copies.
        correction: Correct scores for the bias of few rows and many levels.
        random_state: The seed of anything random.
        n_jobs: Threads. By default all cores, or what a joblib context allows.

    Attributes:
        selected_: Positions of the chosen columns, most useful first.
        gains_: The method's score for each of them.
        path_: The positions that it would choose for each smaller or larger k that it tried.
        task_: The task that was solved.
        notes_: What the method has to say about this fit.
    """

    _name: ClassVar[str]
    distinct = correction = True  # Parameters only of the subclasses that they act on.

    k: int | None = None
    _: KW_ONLY
    min_k: int | None = None
    max_k: int | None = None
    adjust: Any = None
    keep: Any = None
    exclude: Any = None
    only: Any = None
    task: Any = None
    random_state: Any = 0
    n_jobs: int | None = None

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        event: Any = None,
    ) -> Self:
        """Choose columns of X.

        Args:
            X: Rows × columns.
            y: The target. Several columns of targets get one list together.
            groups: Rows of one group are held out together, and tested as one unit or as pairs.
            sample_weight: How much each row counts.
            event: For survival, whether each duration in `y` ended in the event. `y` may also be
                a structured array of events and durations, as in scikit-survival.
        """
        check_k(self.k, self.min_k, self.max_k, getattr(self, "fdr", None))
        table = as_table(X)
        target = self._target(table, as_targets(y, self.task, X, event))
        self._remember_columns(X, table.n_columns)
        columns, keep = self._candidates(table)
        if groups is not None:
            groups = as_target(groups, "classification", X, "group").values
        with using(n_jobs=self.n_jobs):
            problem = make_problem(
                table if len(columns) == table.n_columns else table.keep(columns),
                target,
                self.k,
                keep=keep,
                groups=groups,
                weights=as_weights(sample_weight, X),
                min_k=self.min_k,
                max_k=self.max_k,
                distinct=self.distinct,
                correction=self.correction,
                random_state=as_seed(self.random_state),
            )
            if self.adjust is not None:
                problem = with_covariates(problem, table.keep(match_columns(table, self.adjust)))
            path = self._path_of(problem)
            return self._adopt(path, self._cut(problem, path), columns, problem.target.task)

    def _target(self, table: Table, target: Target) -> Target:
        return target

    def _method(self, **more: Any) -> Method:
        """The method, with those of this selector's parameters that are its options."""
        return bind(self._name, **vars(self) | more)

    def _path_of(self, problem: Problem) -> SelectionPath:
        return self._method()(problem)

    def _candidates(self, table: Table) -> tuple[Ints, tuple[int, ...]]:
        """The columns to choose from, and the places among them of those to keep."""
        keep = match_columns(table, self.keep)
        allowed = np.full(table.n_columns, self.only is None)
        for wanted, allow in (self.only, True), (self.exclude, False), (self.adjust, False):
            if wanted is not None:
                allowed[match_columns(table, wanted)] = allow
        allowed[keep] = True
        columns = allowed.nonzero()[0]
        return columns, tuple(columns.searchsorted(keep).tolist())

    def _adopt(self, path: SelectionPath, picks: Sequence[Pick], columns: Ints, task: str) -> Self:
        """Set the fitted attributes."""
        self.selected_ = columns[[pick.column for pick in picks]]
        self.gains_ = np.array([pick.score for pick in picks])
        self._path = max(path.sets, SelectionPath.nested(picks).sets, key=len)
        self._columns = columns
        self.task_, self.notes_ = task, worded(path.notes)
        for name, value in path.details.items():
            setattr(self, f"{name}_", value)
        if self.k is not None and len(path.sets) < self.k:
            self.notes_.append(str(note("verdict.too_few", k=self.k, usable=len(path.sets))))
            warnings.warn(self.notes_[-1], stacklevel=4)
        return self

    def _cut(self, problem: Problem, path: SelectionPath) -> Sequence[Pick]:
        if (size := self.k or path.size) is not None:
            return path.at(max(size, len(problem.keep), problem.min_k))
        metric, second = choose_metric(problem.target), self._second_metric(problem.target)
        procedure = Procedure(
            Trials(problem), self._method(quick=True), None, metric, second=second
        )
        procedure, path = procedure.lengthened(path)
        return procedure.decide(procedure.trials.whole, path).picks

    def _second_metric(self, target: Target) -> Metric | None:
        """Only a method whose scores tell proved picks from guesses has a use for one."""
        return None

    @property
    def path_(self) -> list[Any]:
        return [self._columns[[pick.column for pick in picks]] for picks in self._path]

    def transform(self, X: Any) -> Any:
        """The chosen columns of X in their original order, with their gaps.

        A frame gives an array, as with scikit-learn's selectors. Under `set_output` it gives a
        frame, whose columns keep their types. Sparse matrices stay sparse, and Dask stays lazy.
        """
        check_is_fitted(self)
        if X is _PROBE:
            return np.empty((0, len(self.selected_)))
        if not (is_frame(X) or is_lazy(X)):
            if mapping_of(X) is None:  # A large one would be read through.
                as_table(X)  # for its errors
            X = X if is_sparse(X) else np.asarray(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        self._refuse_reordered(X)
        chosen = take_columns(X, sorted(self.selected_.tolist()))
        if is_lazy(X) or not is_frame(X):
            return chosen
        # scikit-learn does not tell what `set_output` asked for, but wraps every answer in it.
        if is_frame(asked := Selector.transform(self, _PROBE)):
            return _in_library_of(asked, chosen)
        return np.asarray(chosen) if len(self.selected_) else np.empty((length(X), 0))

    def _remember_columns(self, X: Any, n_columns: int) -> None:
        if isinstance(X, np.ndarray):  # The search for names would take a tenth of a small fit.
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = n_columns
        self._labels = X.columns if hasattr(X, "iloc") else None

    def _refuse_reordered(self, X: Any) -> None:
        """scikit-learn checks only names that are text, but numbers are names too."""
        fitted = getattr(self, "_labels", None)
        both = fitted is not None and hasattr(X, "iloc")
        if both and not X.columns.equals(fitted) and X.columns.isin(fitted).all():
            raise TamisError("The columns must be in the same order as in fit. Reorder them.")

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selected_] = True
        return mask

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selected_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
