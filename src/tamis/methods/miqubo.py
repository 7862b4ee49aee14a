"""MIQUBO: the k columns of highest Σ I(Xi;Y) + Σ I(Xj;Y|Xi), chosen all at once."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tamis.data.table.table import TIE
from tamis.errors import whole_number
from tamis.methods.bins import binned
from tamis.methods.pair_shortlist import Shortlist
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.notes import Note, note
from tamis.qubo import Solution, connect, solve

WHOLE = 512  # usable columns that are searched without a shortlist
SHORTLIST = 256  # where a shortlist starts
CHALLENGED = 30  # sizes, besides the final one, at which columns off the shortlist are tried
RECRUITS = 48  # the most of those outsiders that join the shortlist at once, for one set
CONTENDERS, CONTENDERS_IF_ASKED = 700, 4000  # outsiders that may be let in to complete a proof
PROVABLE = 12  # the largest size for which that is likely to pay
ALWAYS_CHEAP = 32  # columns among which every size on the path is proved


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
        search = _Search(problem, bins, shortlist, size, quick)
        if not search.size:
            nothing = Solution(search.columns, value=0.0, bound=0.0, proven=False)
            return SelectionPath([], details=search.details(nothing))
        if shortlist is None:
            room = CONTENDERS_IF_ASKED if prove else CONTENDERS * (search.size <= PROVABLE)
            search.widen(room=0 if quick or connected is not None or prove is False else room)
        best = search.best(search.size)
        if not quick:
            if prove is None and _exceeds(search.beyond(), best.value):
                prove = False  # It could speak for the shortlist only.
            best = search.solve(
                search.size,
                start=best.indices,
                effort=float(n_best != 1),
                prove=prove,
                time_limit=time_limit,
                n_best=n_best,
                sampler=connected,
                sampler_options=sampler_options,
                penalty=penalty,
            )
    details = search.details(best)
    notes = [*_search_notes(search.shortlist, best, details), *_sampler_notes(best)]
    return SelectionPath([*map(search.picks, details["solutions"])], notes=notes, details=details)


class _Search:
    """A shortlist, its matrix, and the best set of each size that has been asked for."""

    def __init__(
        self, problem: Problem, bins: int | None, length: int | None, size: int | None, quick: bool
    ) -> None:
        self._problem, self._levels, self._quick = problem, binned(problem, bins), quick
        self.shortlist = Shortlist(problem, bins)
        if length is not None:
            self.shortlist.fill(max(whole_number("shortlist", length), problem.k))
        elif self.shortlist.outside.sum() <= WHOLE:
            self.shortlist.fill(problem.table.n_columns)
        else:
            self.shortlist.fill(max(SHORTLIST, 2 * problem.k))
        self._restart()
        self._longest = min(problem.k, len(self.columns))
        self.size = min(size or self._longest, self._longest)

    def _restart(self) -> None:
        self.columns = self.shortlist.columns()
        self._matrix = self._levels.matrix(self.columns) if len(self.columns) else np.empty((0, 0))
        self._solutions: dict[int, Solution] = {}

    def best(self, k: int) -> Solution:
        """The best k so far. Sizes that are asked for in order each start from the one before."""
        if k not in self._solutions:
            cheap = len(self.columns) <= ALWAYS_CHEAP and not self._quick
            self.solve(
                k,
                start=self._solutions[k - 1].indices if k - 1 in self._solutions else None,
                effort=float(k == self.size and not self._quick),
                prove=None if cheap else False,
            )
        return self._solutions[k]

    def solve(self, k: int, **options: Any) -> Solution:
        """Search for the best k: with the kept columns, and near-copies only for want of others."""
        n, kept = max(len(self.shortlist), k), range(min(len(self._problem.keep), k))
        seed = self._problem.random_state
        self._solutions[k] = solve(
            self._matrix[:n, :n], k, forced=kept, random_state=seed, **options
        )
        return self._solutions[k]

    def widen(self, room: int) -> None:
        """Admit outsiders until none would improve a set.

        Those that stand between the final set and its proof follow, if there is `room` for all.
        """
        shortlist = self.shortlist
        while shortlist.outside.any():
            before = len(shortlist)
            for k in sorted({*range(1, min(self._longest, CHALLENGED) + 1), self.size}):
                depth = RECRUITS if k == self.size and not self._quick else 0
                challengers = shortlist.challengers(self.columns[self.best(k).indices], depth)
                shortlist.admit(challengers, len(shortlist) + RECRUITS)
            if len(shortlist) == before:
                in_the_way = _exceeds(shortlist.ceilings(self.size), self.best(self.size).value)
                if in_the_way.sum() <= room:
                    shortlist.admit(np.flatnonzero(in_the_way), before + room)
            if len(shortlist) == before:
                return
            self._restart()

    def beyond(self) -> float:
        """A bound on the sets of the final size that have a column outside the search."""
        if len(self.shortlist) < self.size < len(self.shortlist) + len(self.shortlist.copies):
            return np.inf  # Near-copies made up the number, and the other ones were not tried.
        return float(self.shortlist.ceilings(self.size).max())

    def details(self, best: Solution) -> dict[str, Any]:
        """What is known of the final set, with claims that hold for the whole table."""
        beyond = self.beyond()
        settled = not _exceeds(beyond, best.value)
        return {
            "value": best.value,
            "bound": best.bound if settled else max(best.bound, beyond),
            "proven": best.proven and settled,
            "matrix": self._matrix,
            "matrix_columns": self.columns,
            "solutions": [self.best(k) for k in range(1, self._longest + 1)],
            "sampling": best.sampling,
        }

    def picks(self, solution: Solution) -> list[Pick]:
        """The kept columns, then the others by falling score."""
        places, n_kept = solution.indices, len(self._problem.keep)
        scores = self._matrix[np.ix_(places, places)].sum(axis=0)
        picks = [*map(Pick, self.columns[places].tolist(), scores.tolist())]
        return picks[:n_kept] + sorted(picks[n_kept:], key=lambda pick: -round(pick.score, 9))


def _exceeds(bound: Any, value: float) -> Any:
    return bound > value + TIE * abs(value)


def _search_notes(shortlist: Shortlist, best: Solution, details: dict[str, Any]) -> Iterator[Note]:
    worth = {"size": len(best.indices), "value": best.value}
    searched = len(details["matrix_columns"])
    if details["proven"]:
        yield note("methods.proved", **worth)
    elif np.isinf(details["bound"]):
        yield note("methods.worth", **worth)
    elif best.proven:
        yield note("methods.proved_on_shortlist", **worth, searched=searched)
    else:
        yield note("methods.not_proved", **worth, bound=details["bound"])
    if shortlist.outside.any():
        yield note("methods.shortlist", searched=searched)
    if shortlist.copies:
        yield note("methods.copies", count=len(shortlist.copies))


def _sampler_notes(best: Solution) -> Iterator[Note]:
    if (sampling := best.sampling) is None:
        return
    yield note(
        "methods.sampled",
        sampler=sampling.sampler,
        reads=sampling.reads,
        repaired=sampling.repaired,
        own=sampling.own_best.value if sampling.own_best else None,
        after_repair=sampling.repaired_best.value,
        polished=best.value,
    )
    if sampling.decomposed:
        yield note("methods.decomposed")
    if lengths := sampling.chain_lengths:
        broken = sampling.chain_breaks or 0
        yield note("methods.chains", count=len(lengths), longest=max(lengths), broken=broken)
    if _exceeds(sampling.local_best.value, best.value):
        yield note("methods.local_better", value=sampling.local_best.value)
