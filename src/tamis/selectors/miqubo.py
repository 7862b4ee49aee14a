"""The MIQUBO selector."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tamis.arrays import Ints
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.qubo import connect
from tamis.selectors.base import Selector


@dataclass(repr=False, eq=False, kw_only=True)
class MIQUBO(Selector):
    """Choose the whole set at once: the k columns of highest Σ I(Xi;Y) + Σ I(Xj;Y|Xi).

    The first sum is over the chosen columns, and the second over their ordered pairs.
    `MIQUBO(k, correction=False, distinct=False)` is the objective as published.

    Args:
        sampler: A dimod sampler or a name from `tamis.qubo.SOLVERS`, called for the final set
            only. By default the local solver, which needs no extra and no network.
        sampler_options: Keywords for the sampler, such as `num_reads`.
        penalty: The strength of the size constraint for a sampler. By default a safe one.
        prove: True runs branch and bound until it ends, False never, None while it is cheap.
        time_limit: The most seconds to spend on the proof.
        n_best: How many distinct sets to find; see `solutions_`.
        shortlist: Search only this many columns, or k if that is more: to fit a chip, say.
        bins: The most levels for a numeric column. By default it follows the number of rows.

    Attributes:
        value_: The objective of the chosen set, in bits. `gains_` adds up to it.
        bound_: No set of this size is worth more, near-copies apart.
        proven_: Whether the set is proved the best in the whole table, near-copies apart.
        matrix_: The matrix Q that was searched.
        matrix_columns_: The position in X of each of its rows and columns.
        solutions_: A `tamis.qubo.Solution` for each size, in terms of `matrix_` alone.
        sampling_: What the sampler did, as a `tamis.qubo.Sampling`; None without one.

    The other parameters and attributes are those of every `Selector`.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).integers(2, size=(200, 50))
        >>> selector = MIQUBO(2).fit(X, X[:, 7] ^ X[:, 30])
        >>> sorted(selector.selected_.tolist()), selector.proven_
        ([7, 30], True)
    """

    _name = "miqubo"
    matrix_columns_: Ints = field(init=False)

    sampler: Any = None
    sampler_options: Mapping[str, Any] | None = None
    penalty: float | None = None
    prove: bool | None = None
    time_limit: float | None = None
    n_best: int = 1
    shortlist: int | None = None
    bins: int | None = None
    correction: bool = True
    distinct: bool = True

    def _path_of(self, problem: Problem) -> SelectionPath:
        """Settle the size first, so that the proof and the sampler go to the set that is kept."""
        with connect(self.sampler) as sampler:
            size = self.k
            if size is None:
                draft = self._method(quick=True)(problem)
                if not (size := len(self._cut(problem, draft))):
                    empty = {"value": 0.0, "bound": 0.0, "proven": False}
                    return SelectionPath(draft.sets, 0, details={**draft.details, **empty})
            path = self._method(sampler=sampler, size=size)(problem)
        return replace(path, size=size)

    def _adopt(self, path: SelectionPath, picks: Sequence[Pick], columns: Ints, task: str) -> Self:
        super()._adopt(path, picks, columns, task)
        if "matrix_columns" in path.details:  # Several targets have no one matrix.
            self.matrix_columns_ = columns[self.matrix_columns_]
        return self

    def __sklearn_clone__(self) -> Self:
        """A clone shares the sampler and its options: an open connection cannot be copied."""
        shared = {"sampler": self.sampler, "sampler_options": self.sampler_options}
        shared = {name: shared[name] for name in shared.keys() & self.get_params(deep=False)}
        bare = copy.copy(self).set_params(**dict.fromkeys(shared))
        return super(MIQUBO, bare).__sklearn_clone__().set_params(**shared)
