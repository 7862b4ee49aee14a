"""MIQUBO: the k columns of highest Σ I(Xi;Y) + Σ I(Xj;Y|Xi), chosen all at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.errors import counted
from tamis.methods.bins import binned
from tamis.methods.pair_shortlist import Shortlist
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.qubo import Sampling, Solution, connect, solve
from tamis.qubo.objective import whole_number
from tamis.table.table import TIE

WHOLE = 512  # usable columns that are searched without a shortlist
SHORTLIST = 256  # where a shortlist starts
RECRUITS = 48  # the most outsiders that are let in at once for one set
CONTENDERS, CONTENDERS_IF_ASKED = 700, 4000  # outsiders that are let in to complete a proof
ALWAYS_CHEAP = 32  # columns among which every size on the path is proved
CHALLENGED = 30  # the sizes, besides the final one, that outsiders may try to improve

_NOTHING = {
    "value": 0.0,
    "bound": 0.0,
    "proven": False,
    "matrix": np.empty((0, 0)),
    "matrix_columns": np.empty(0, np.int64),
    "solutions": (),
    "sampling": None,
}


def miqubo(
    problem: Problem,
    *,
    sampler: Any = None,
    sampler_options: Mapping[str, Any] | None = None,
    penalty: float | None = None,
    prove: bool | None = None,
    time_limit: float | None = None,
    n_best: int = 1,
    shortlist: int | None = None,
    bins: int | None = None,
    size: int | None = None,
    quick: bool = False,
) -> SelectionPath:
    """The best set for each k, all from one matrix Q. A pick's score is its column's sum in Q.

    Only the set of `size` columns, by default the largest, gets the long search, the proof and
    the sampler; the notes and details describe it. With `quick`, which is meant for folds, no set
    does, and the sampler is never opened. See `tamis.MIQUBO` for the other options.
    """
    with connect(None if quick else sampler) as connected:  # first, so that a bad one fails early
        candidates = _first_candidates(problem, bins, shortlist)
        if not (longest := len(candidates.columns())):
            return SelectionPath([], details=_NOTHING)
        size = min(size or longest, problem.k, longest)
        room = 0
        if not (quick or connected is not None or prove is False):
            room = CONTENDERS_IF_ASKED if prove else CONTENDERS
        search = _Search.of(problem, bins, candidates, size, quick)
        while shortlist is None and search.recruit(size, 0 if quick else RECRUITS, room):
            search = _Search.of(problem, bins, candidates, size, quick)

        beyond = float(candidates.ceilings(size).max())
        best = search.solutions[size - 1]
        if not quick:
            if prove is None and _exceeds(beyond, best.value):
                prove = False  # It could speak for the shortlist only.
            best = search.solutions[size - 1] = search.solve(
                size,
                start=best.indices,
                effort=float(n_best != 1),
                prove=prove,
                time_limit=time_limit,
                n_best=n_best,
                sampler=connected,
                sampler_options=sampler_options,
                penalty=penalty,
            )
    open_question = _exceeds(beyond, best.value)
    details = {
        "value": best.value,
        "bound": max(best.bound, beyond) if open_question else best.bound,
        "proven": best.proven and not open_question,
        "matrix": search.matrix,
        "matrix_columns": search.columns,
        "solutions": search.solutions,
        "sampling": best.sampling,
    }
    notes = [*_search_notes(candidates, best, details), *_sampler_notes(best.sampling, best.value)]
    return SelectionPath([*map(search.picks, search.solutions)], notes=notes, details=details)


def _first_candidates(problem: Problem, bins: int | None, shortlist: int | None) -> Shortlist:
    candidates = Shortlist(problem, bins)
    if shortlist is not None:
        candidates.fill(max(whole_number(shortlist, "shortlist", 1), problem.k))
    elif candidates.outside.sum() <= WHOLE:
        candidates.fill(problem.table.n_columns)
    else:
        candidates.fill(max(SHORTLIST, 2 * problem.k))
    return candidates


@dataclass(frozen=True)
class _Search:
    """The matrix of the candidates as they stand, and a solution on it for each size."""

    problem: Problem
    candidates: Shortlist
    columns: Ints
    matrix: Floats
    solutions: list[Solution]

    @classmethod
    def of(
        cls, problem: Problem, bins: int | None, candidates: Shortlist, size: int, quick: bool
    ) -> "_Search":
        columns = candidates.columns()
        search = cls(problem, candidates, columns, binned(problem, bins).matrix(columns), [])
        prove, start = None if len(columns) <= ALWAYS_CHEAP and not quick else False, None
        for k in range(1, min(problem.k, len(columns)) + 1):
            effort = float(k == size and not quick)
            search.solutions.append(search.solve(k, start=start, effort=effort, prove=prove))
            start = search.solutions[-1].indices
        return search

    def solve(self, k: int, **options: Any) -> Solution:
        """The best k, with the kept columns, and with near-copies only for want of others."""
        n, kept = max(len(self.candidates), k), range(min(len(self.problem.keep), k))
        seed = self.problem.random_state
        return solve(self.matrix[:n, :n], k, forced=kept, random_state=seed, **options)

    def recruit(self, size: int, depth: int, room: int) -> bool:
        """Admit outsiders that improve a set, or else up to `room` that stand between the set of
        `size` and its proof. Returns whether the list grew."""
        candidates, before = self.candidates, len(self.candidates)
        for k in [size, *range(1, min(len(self.solutions), CHALLENGED) + 1)]:
            chosen = self.columns[self.solutions[k - 1].indices]
            challengers = candidates.challengers(chosen, depth if k == size else 0)
            candidates.admit(challengers, len(candidates) + RECRUITS)
        if len(candidates) == before:
            value = self.solutions[size - 1].value
            contenders = np.flatnonzero(_exceeds(candidates.ceilings(size), value))
            if len(contenders) <= room:
                candidates.admit(contenders, before + room)
        return len(candidates) > before

    def picks(self, solution: Solution) -> list[Pick]:
        """The kept columns, then the others by falling score."""
        places, n_kept = solution.indices, len(self.problem.keep)
        scores = self.matrix[np.ix_(places, places)].sum(axis=0)
        picks = [*map(Pick, self.columns[places].tolist(), scores.tolist())]
        return picks[:n_kept] + sorted(picks[n_kept:], key=lambda pick: -round(pick.score, 9))


def _exceeds(bound: Any, value: float) -> Any:
    return bound > value + TIE * abs(value)


def _search_notes(candidates: Shortlist, best: Solution, details: dict[str, Any]) -> Iterator[str]:
    chosen = f"The set of {len(best.indices)} is worth {best.value:.6g} bits"
    searched = counted(len(details["matrix_columns"]), "column")
    if details["proven"]:
        yield f"{chosen}, and is proved the best."
    elif best.proven:
        yield f"{chosen}. It is proved the best among the {searched} on the shortlist only."
    else:
        yield f"{chosen}. It is not proved the best, but none exceeds {details['bound']:.6g}."
    if candidates.outside.any():
        yield f"Every pair of columns was scored, and a shortlist of {searched} was searched."
    if candidates.copies:
        yield (
            f"The search and its bound leave out {counted(len(candidates.copies), 'column')} "
            "found to be near-copies of others, except to make up the number."
        )


def _sampler_notes(sampling: Sampling | None, value: float) -> Iterator[str]:
    if sampling is None:
        return
    own = f"{sampling.own_best.value:.6g} bits" if sampling.own_best else "missing"
    yield (
        f"{sampling.sampler} returned {counted(sampling.reads, 'sample')}, of which "
        f"{sampling.repaired:,} had the wrong number of columns and needed repair. Its own best "
        f"set is {own}; repair gives {sampling.repaired_best.value:.6g}, and polishing {value:.6g}."
    )
    if sampling.decomposed:
        yield "Kerberos split the problem: it sampled parts, beside its own classical searches."
    if lengths := sampling.chain_lengths:
        yield (
            f"The embedding has {counted(len(lengths), 'chain')} of up to "
            f"{counted(max(lengths), 'qubit')}; {sampling.chain_breaks or 0:.1%} broke when read."
        )
    if _exceeds(sampling.local_best.value, value):
        yield f"The local solver finds a better set, worth {sampling.local_best.value:.6g} bits."
