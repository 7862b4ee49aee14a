"""Selectors that add one column at a time by mutual information."""

from dataclasses import dataclass

from tamis.methods.information import Dependence
from tamis.selectors.base import Selector


@dataclass(repr=False, eq=False, kw_only=True)
class _BinnedSelector(Selector):
    bins: int | None = None
    distinct: bool = True
    correction: bool = True


class JMI(_BinnedSelector):
    """Joint mutual information: add the column X of highest Σ I(X,Xs;Y) over the chosen Xs.

    The first is the column of highest I(X;Y). `gains_` holds these values, in bits.

    Args:
        bins: The most levels for a column of numbers. By default it follows the rows.

    The other parameters and the attributes are those of `Selector`.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(500, 20))
        >>> JMI(k=2).fit(X, 2 * X[:, 7] + X[:, 3] > 0).selected_
        array([7, 3])
    """

    _name = "jmi"


class CMIM(_BinnedSelector):
    """Conditional mutual information: add the column X of highest min I(X;Y|Xs) over the chosen Xs.

    The first is the column of highest I(X;Y). `gains_` holds these values, in bits.

    Args:
        bins: The most levels for a column of numbers. By default it follows the rows.

    The other parameters and the attributes are those of `Selector`.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(500, 20))
        >>> CMIM(k=2).fit(X, 2 * X[:, 7] + X[:, 3] > 0).selected_
        array([7, 3])
    """

    _name = "cmim"


@dataclass(repr=False, eq=False, kw_only=True)
class MRMR(_BinnedSelector):
    """Minimum redundancy, maximum relevance: add the column X of highest I(X;Y) − mean I(X;Xs).

    The first is the column of highest I(X;Y). `gains_` holds these values, in bits.

    Args:
        measure: "information", or "correlation" for the linear form: F / mean |r|.
        bins: The most levels for a column of numbers. By default it follows the rows.

    The other parameters and the attributes are those of `Selector`.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(500, 20))
        >>> MRMR(k=2).fit(X, 2 * X[:, 7] + X[:, 3] > 0).selected_
        array([7, 3])
    """

    _name = "mrmr"

    measure: Dependence = "information"
