"""What to select, and how to judge it."""

from dataclasses import dataclass
from typing import Any

METHODS = ("auto", "kbest", "forward", "mrmr", "jmi", "cmim", "miqubo", "dnetpro", "alignment")


@dataclass(frozen=True, kw_only=True)
class SelectOptions:
    """The question that is asked. Columns are given by name, pattern or a file of names."""

    k: int | None = None
    """How many columns to choose. By default, as many as help."""

    method: str = "auto"
    """auto, kbest, forward, mrmr, jmi, cmim, miqubo, dnetpro or alignment."""

    fdr: float | None = None
    """List every column that carries signal instead, at this false discovery rate."""

    task: str | None = None
    """classification or regression. By default the target's values decide."""

    keep: tuple[str, ...] = ()
    """Columns to choose whatever their score: names, patterns or a file of names."""

    exclude: tuple[str, ...] = ()
    """Columns never to choose."""

    only: tuple[str, ...] = ()
    """The only columns to choose from."""

    reference: tuple[str, ...] = ()
    """Your own list of columns, to be scored on the same rows."""

    groups: str | None = None
    """A column, such as patient or batch, whose rows are held out together."""

    metric: str | None = None
    """What to choose by: rmse (default), mae, r2; auc (default), accuracy, balanced_accuracy."""

    estimator: Any = None
    """The judging model, linear or trees. By default, whichever suits the picks."""

    random_state: int = 0
    """The seed of folds and searches."""


@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    """Settings of the methods themselves."""

    distinct: bool = True
    """Take only one column from a group of near-copies."""

    correction: bool = True
    """Correct information for the bias of few rows and many levels."""

    score: Any = None
    """For kbest: f (default), pearson, spearman, chi2, mi, knn or kl."""

    power: bool = False
    """For kbest: power-transform columns that are far from normal."""

    weights: str | None = None
    """For kbest: a column of row weights."""

    ridge: float | None = None
    """For forward: a ridge penalty, on columns of length 1."""

    measure: str | None = None
    """For mrmr: information (default) or correlation."""

    bins: int | None = None
    """For mrmr, jmi, cmim and miqubo: the number of bins. By default it fits the rows."""

    solver: Any = None
    """For miqubo: local, exact, annealing, tabu, kerberos, mock-qpu; qpu, hybrid (cloud)."""

    shortlist: int | None = None
    """For miqubo: search only this many of the most promising columns."""

    prove: bool = False
    """For miqubo: go on until the best set is proved, or the time limit."""

    time_limit: float | None = None
    """For miqubo: the seconds that its search may take."""

    procedure: str | None = None
    """For dnetpro: A chooses a signature on the training rows, B on separate ones."""

    kernel: Any = None
    """For alignment: rbf (default) or a quantum map."""
