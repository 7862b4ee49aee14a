"""Forward selection as a scikit-learn selector."""

from dataclasses import dataclass

from tamis.selectors.base import Selector


@dataclass(repr=False, eq=False, kw_only=True)
class Forward(Selector):
    """Adds the column that explains most of what a linear model has left unexplained.

    Each step lowers ‖y − Xw‖² + ridge ‖w‖² as far as one more column can, on centred columns of
    length 1. Classes become indicator columns. `gains_` holds the share of the target's variance
    that each pick gained. The other parameters and attributes are those of `Selector`.

    Args:
        ridge: 0 is plain least squares. About 1 overfits less when columns outnumber rows.

    Example:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(200, 10))
        >>> Forward(k=2).fit(X, X[:, 3] + 2 * X[:, 7]).selected_
        array([7, 3])
    """

    _name = "forward"

    ridge: float = 0.0
    distinct: bool = True
    correction: bool = True
