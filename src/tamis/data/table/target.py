"""The column to predict."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.table.convert import computed, is_lazy, sized
from tamis.data.table.table import Kind, Table
from tamis.errors import TamisError, unknown

Task: TypeAlias = Literal["classification", "regression"]  # those that a user can ask for

MOST_CLASSES = 50  # Numbers with more distinct values are never inferred to be classes.


@dataclass(frozen=True, eq=False)
class Target:
    """One value for each row: a number or a class code from 0 up, and NaN for a gap.

    Attributes:
        classes: The label of each code, in sorted order; empty for regression.
        events: For survival, where the values are durations: whether each ended in the event.
        together: All the targets that share one list of columns with this one, itself included.
        respelt: The labels that were taken for another spelling of a class.
        extremes: Whether values far from the rest are known to be data, and so no outliers.
    """

    name: str
    values: Floats
    classes: tuple[str, ...] = ()
    events: Bools | None = None
    together: tuple["Target", ...] = ()
    respelt: tuple[str, ...] = ()
    extremes: bool = False

    @property
    def task(self) -> Task | Literal["survival"]:
        if self.events is not None:
            return "survival"
        return "classification" if self.classes else "regression"

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def codes(self) -> Ints:
        return self.values.astype(np.int64)

    @cached_property
    def counts(self) -> Ints:
        """Rows in each class. A class may have none in a view of some rows."""
        return np.bincount(self.codes, minlength=len(self.classes))

    @cached_property
    def outputs(self) -> Floats:
        """Rows × outputs for least squares: the numbers, or an indicator for each class.

        Two classes need only the second one's indicator. Survival gives martingale residuals,
        whose product with a column is the score of Cox's model at zero.
        """
        if self.events is not None:
            return martingale_residuals(self.values, self.events)[:, None]
        if len(self.classes) <= 2:
            return self.values[:, None]
        return np.eye(len(self.classes))[self.codes]

    def take(self, rows: Ints) -> "Target":
        return replace(
            self,
            values=self.values[rows],
            events=None if self.events is None else self.events[rows],
            together=tuple(other.take(rows) for other in self.together),
        )


def martingale_residuals(durations: Floats, events: Bools) -> Floats:
    """Each row's event less its cumulative hazard, by Nelson and Aalen's estimate.

    >>> martingale_residuals(np.array([1.0, 2.0]), np.array([True, False]))
    array([ 0.5, -0.5])
    """
    time = np.unique(durations, return_inverse=True)[1]
    at_risk = np.cumsum(np.bincount(time)[::-1])[::-1]
    return events - np.cumsum(np.bincount(time, events) / at_risk)[time]


def class_key(label: str) -> str:
    """What is left of a label without case, width, spaces and a final stop.

    >>> class_key(" >50K.") == class_key(">50 k")
    True
    """
    return "".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".").casefold()


def merged_spellings(target: Target) -> Target:
    """The target with one class for labels of the same `class_key`, in its commonest spelling.

    Where that would leave a single class, as of the genotypes AA, Aa and aa, spelling is meant.
    """
    keys = [class_key(label) for label in target.classes]
    if len(set(keys)) in (1, len(keys)):
        return target
    known = target.known
    codes = target.values[known].astype(np.int64)
    spelling: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes, minlength=len(keys)), kind="stable"):
        spelling.setdefault(keys[code], target.classes[code])
    code_of = {label: code for code, label in enumerate(sorted(spelling.values()))}
    values = target.values.copy()
    values[known] = np.array([code_of[spelling[key]] for key in keys])[codes]
    respelt = tuple(label for label in target.classes if label not in code_of)
    return replace(target, values=values, classes=tuple(code_of), respelt=respelt)


def as_target(y: Any, task: Task | None = None, like: Any = None, role: str = "target") -> Target:
    """A target from a series, array or list.

    Args:
        y: One value for each row.
        task: Inferred from the values if None.
        like: The table that `y` belongs to. A pandas target is aligned with its index.
        role: What to call `y` in an error.
    """
    if y is None:
        raise TamisError("Selection requires y to be passed, but the target y is None.")
    y = aligned(computed(y), like)
    name = name_of(y)
    y = y if hasattr(y, "shape") or hasattr(y, "__arrow_c_stream__") else np.asarray(y)
    if len(shape := getattr(y, "shape", (0,))) != 1:
        if shape[1:] != (1,):
            raise TamisError(f"y should be a 1d array, one value a row; its shape is {shape}.")
        y = np.asarray(y)[:, 0]
    if like is not None and len(y) != (n_rows := length(like)):
        raise TamisError(f"The table has {n_rows:,} rows but {len(y):,} {role} values.")
    if isinstance(dtype := getattr(y, "dtype", None), np.dtype) and dtype.kind in "biuf":
        kind = Kind.BOOLEAN if dtype.kind == "b" else Kind.NUMBER
        return _target(name, np.array(y, np.float64), kind, (), task)
    from tamis.data.table.frames import as_series, recode

    values, kind, levels = recode(as_series(y).alias(name), numeric=task == "regression")
    return _target(name, values.astype(np.float64), kind, levels, task)


def name_of(target: Any) -> str:
    """The name of a target that is given by name, or as values."""
    name = target if isinstance(target, str) else getattr(target, "name", None)
    return "y" if name in (None, "") else str(name)


def column_target(table: Table, name: str, task: Task | None = None) -> Target:
    """One of a table's columns as a target."""
    column = table.position(name)
    values, kind = table.gather([column])[:, 0], Kind(table.kinds[column])
    return _target(name, values, kind, table.levels.get(name, ()), task)


def length(data: Any) -> int:
    """The rows in any kind of table."""
    if isinstance(data, Table):
        return data.n_rows
    if is_lazy(data):
        return len(sized(data))
    if hasattr(type(data), "collect"):  # a Polars query
        import polars as pl

        return data.select(pl.len()).collect().item()
    return data.shape[0] if hasattr(data, "shape") else len(np.asarray(data))


def aligned(y: Any, like: Any) -> Any:
    """A pandas `y` in the row order of the pandas table `like`. Anything else is left alone."""
    if not (hasattr(y, "iloc") and hasattr(like, "iloc")):
        return y
    index = computed(like.index)
    if y.index.equals(index):
        return y
    shared = y.index.isin(index)
    # Labels that are unrelated, or that merely count the rows, say nothing of their order.
    counting = any(np.array_equal(labels, range(len(y))) for labels in (index, y.index))
    if len(y) != len(index) or not shared.any() or (counting and not shared.all()):
        return y
    if not (shared.all() and y.index.is_unique and index.is_unique):
        raise TamisError(
            "The target's index is not the table's, and its labels repeat or partly differ. "
            "Give both the same index, or pass `y.to_numpy()` to match rows by position."
        )
    return y.loc[index]


def _target(
    name: str, values: Floats, kind: Kind, levels: Sequence[str], task: Task | None
) -> Target:
    if task not in (None, *get_args(Task)):
        raise unknown("task", str(task), get_args(Task))
    known = np.isfinite(values)
    values[~known] = np.nan
    if kind == Kind.CATEGORY and task == "regression":
        raise TamisError(
            f"The target {name!r} holds text such as {levels[0]!r}, so it cannot be a regression. "
            "Use the task 'classification', or name it as numeric."
        )
    if kind == Kind.TIME:
        raise TamisError(f"The target {name!r} holds dates. Make it a number, such as days to go.")
    present = values if known.all() else values[known]
    distinct = np.unique(present[:1000]) if task != "regression" else values[:0]
    if task is None and kind != Kind.CATEGORY and len(distinct) > MOST_CLASSES:
        task = "regression"  # without sorting all of a long column
    if task != "regression" and len(present) > 1000:
        distinct = np.unique(present)
    if task == "regression" or not (task or _are_classes(distinct, len(present), kind)):
        return Target(name, values)
    if (distinct != np.arange(len(distinct))).any():
        values[known] = np.searchsorted(distinct, present)
    labels = ("False", "True") if kind == Kind.BOOLEAN else levels
    return Target(name, values, tuple(labels[int(v)] if labels else f"{v:.15g}" for v in distinct))


def _are_classes(distinct: Floats, n_rows: int, kind: Kind) -> bool:
    """Text, two values, or whole numbers that look like codes and repeat.

    Up to 10 whole numbers are codes if they are small. Up to 50 are if they count up from 0 or
    1 without a hole. Prices, ages and years are neither.
    """
    if kind in (Kind.CATEGORY, Kind.BOOLEAN) or len(distinct) <= 2:
        return True
    if len(distinct) > min(MOST_CLASSES, n_rows / 2) or (distinct != np.round(distinct)).any():
        return False
    if len(distinct) <= 10:
        return bool(np.abs(distinct).max() <= 20)
    return bool(distinct[0] in (0, 1) and (np.diff(distinct) == 1).all())
