"""Choosing columns to imitate a ridge regression on all of them.

Its fitted values hold less noise than the target, so forward selection overfits them less (Paul,
Bair, Hastie and Tibshirani, 2008). That suits a signal which is spread over correlated columns.
"""

from dataclasses import dataclass, replace

import numpy as np

from tamis.arrays import Floats
from tamis.data.table.encoding import encode_categories
from tamis.methods.greedy import greedy
from tamis.methods.length import SHORTEST
from tamis.methods.path import Pick
from tamis.methods.problem import Problem
from tamis.methods.residuals import Residuals
from tamis.scores.vectors import unit_vector

MOST_ROWS = 1000  # The fit takes time in proportion to the cube of the rows.
MOST_CELLS = 2**24  # that the fit holds in memory: 128 MB
PENALTIES = np.logspace(-6, 3, 28)  # on columns of length 1


@dataclass(frozen=True, eq=False)
class FullRidge:
    """Ridge regression on all columns, at the penalty of least leave-one-out error.

    Attributes:
        skill: The leave-one-out R².
        cross: Outputs × columns: their products with the fitted values, both of length 1.
        sizes: The length of each column's coefficients.
    """

    penalty: float
    skill: float
    cross: Floats
    sizes: Floats

    @classmethod
    def fit(cls, problem: Problem) -> "FullRidge":
        table, outputs = problem.table, problem.target.outputs
        vectors = table.gather(range(table.n_columns)).T
        vectors = unit_vector(encode_categories(vectors, table.categorical, outputs)[0])
        outputs = outputs - outputs.mean(axis=0)
        outputs /= np.linalg.norm(outputs)
        spectrum, basis = np.linalg.eigh(vectors.T @ vectors)
        # The intercept is not penalised, so its direction is taken out of the residual's inverse.
        centred, rotated = basis - basis.mean(axis=0), basis.T @ outputs

        def duals(penalty: float) -> tuple[Floats, float]:
            inverse = 1 / (spectrum.clip(0) + penalty)
            dual = centred @ (inverse[:, None] * rotated)
            return dual, float(((dual / (centred**2 @ inverse)[:, None]) ** 2).sum())

        penalty = min(PENALTIES, key=lambda penalty: duals(penalty)[1])
        dual, error = duals(penalty)
        fitted = outputs - penalty * dual
        cross = (vectors @ fitted).T / max(np.linalg.norm(fitted), 1e-100)
        return cls(penalty, 1 - error, cross, np.linalg.norm(vectors @ dual, axis=1))


def affordable(problem: Problem) -> int:
    """How many rows the full fit may take."""
    return max(min(MOST_ROWS, MOST_CELLS // problem.table.n_columns), 50)


def along_spectrum(problem: Problem) -> list[Pick] | None:
    """The wavelengths of a spectrum, or None if even all together they predict nothing.

    Near-copies are welcome: their differences carry the signal, and their mean has less noise.
    The first picks imitate the full fit best, and the rest follow by the size of their coefficient
    in it. So ever longer lists fill out its bands, and come ever closer to it.
    """
    sample = replace(problem.sampled(affordable(problem)), distinct=False)
    full = FullRidge.fit(sample)
    if full.skill <= 0:
        return None
    start = sample.shortened(SHORTEST + len(problem.keep))
    picks = greedy(start, Residuals(start, full.penalty, full.cross)).at(start.k)
    taken = {pick.column for pick in picks}
    ranking = problem.table.ranking(full.sizes)[: np.count_nonzero(full.sizes)].tolist()
    rest = [column for column in ranking if column not in taken]
    return [*picks, *(Pick(column, 0.0) for column in rest)][: problem.k]
