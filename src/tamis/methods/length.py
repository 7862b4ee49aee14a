"""How far a path goes when k is automatic. Held-out rows then decide where to cut it."""

from tamis.arrays import Floats
from tamis.methods.greedy import greedy
from tamis.methods.problem import Problem
from tamis.methods.residuals import Residuals

SHORTEST = 30  # columns beyond the kept ones: room for effects that no test can prove
RATE = 0.2  # false discoveries among the steps. It is lenient, since a longer path only costs time.
MARGIN = 1.5  # Other criteria may need this many columns for each that least squares needs.


def with_length(problem: Problem) -> Problem:
    """The problem with k lowered to what the rows can support, unless all k are wanted."""
    least = max(SHORTEST + len(problem.keep), problem.min_k)
    if problem.fill or problem.measured or problem.k <= least:
        return problem
    return problem.shortened(max(least, round(MARGIN * _significant_steps(problem))))


def _significant_steps(problem: Problem) -> int:
    """Past a third of the rows, the steps fit so much noise that their tests mean nothing."""
    steps = problem.changed(keep=(), distinct=False).shortened(int(problem.effective_rows / 3))
    if MARGIN * steps.k <= SHORTEST:
        return 0
    return len(greedy(steps, _Lenient(steps, ridge=0.0)).sets)


class _Lenient(Residuals):
    """Forward selection that goes on while step i of p has a p-value under `RATE` × i / p.

    That is Benjamini and Gavrilov's rule. Its bar drops as steps pass, so it follows a signal that
    is spread over hundreds of columns, and on noise it stops at once.
    """

    def gains(self) -> Floats:
        return self.significant(RATE * (self.rank + 1) / len(self._gains))
