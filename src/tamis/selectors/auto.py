"""The default selector."""

from collections.abc import Sequence
from dataclasses import dataclass

from tamis.data.table import Table, Target
from tamis.methods.amounts import as_amounts
from tamis.methods.bands import bands
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.model.metrics import Metric, second_metric
from tamis.selectors.base import Selector


@dataclass(repr=False, eq=False, kw_only=True)
class Auto(Selector):
    """Chooses columns with nothing to tune. It finds linear, curved and pairwise effects.

    Args:
        k: How many columns to choose. None takes as many as help on held-out rows.
        fdr: Instead of a short list, every column that carries signal by itself, with at most
            this share of false discoveries expected.

    Attributes:
        bands_: For a spectrum, the picks as stretches: `first`, `last` and `columns`, by name.
        effects_: With `fdr`, each pick's `effect`, `direction`, `p_value` and `q_value`, by name.
        volcano_: With `fdr`, the same for all candidates, as arrays, and the effect's `measure`.

    The other parameters and attributes are those of every `Selector`.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(500, 200))
        >>> sorted(Auto().fit(X, X[:, 4] * X[:, 9] > 0).selected_.tolist())
        [4, 9]
    """

    _name = "auto"

    fdr: float | None = None
    distinct: bool = True

    def _target(self, table: Table, target: Target) -> Target:
        """Counts are numbers. A few whole numbers are otherwise taken for classes."""
        inferred = self.task is None and not target.together
        return (as_amounts(table, target) if inferred else None) or target

    def _second_metric(self, target: Target) -> Metric | None:
        return second_metric(target)

    def _cut(self, problem: Problem, path: SelectionPath) -> Sequence[Pick]:
        picks = super()._cut(problem, path)
        self.bands_ = bands(problem, [pick.column for pick in picks])
        return picks
