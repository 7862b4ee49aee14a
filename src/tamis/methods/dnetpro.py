"""DNetPRO: a signature from the network of the best pairs of columns."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from tamis.arrays import Bools, Ints
from tamis.data.table import Target
from tamis.errors import unknown
from tamis.methods.length import SHORTEST
from tamis.methods.path import SelectionPath
from tamis.methods.problem import Problem
from tamis.methods.signatures import Growth, Signature, choose, predictions
from tamis.model.learners import LINEAR, Learner, users_learner
from tamis.model.metrics import Metric, choose_metric
from tamis.network import Edge, Network
from tamis.network.best import DECIMALS
from tamis.network.pairs import Measure, settle_measure
from tamis.notes import note
from tamis.rows.folds import deal

Procedure: TypeAlias = Literal["A", "B"]

PARTS = 4  # One part of the rows scores, and in procedure B another chooses.
FOLDS = 3  # of the cross-validation that chooses in procedure A
FEWEST_ROWS = 12  # of which a part can be set aside
MOST_ROWS = 4000  # that a model learns from, or is tested on
CLEAR = 3  # standard errors above chance, which noise reaches about once in 740 times
SHARP = 0.075  # A score with a larger standard error cannot rule out a signal.


def dnetpro(
    problem: Problem,
    *,
    measure: Measure = "auto",
    procedure: Procedure = "A",
    estimator: Any = None,
    refit: bool = True,
    quick: bool = False,
) -> SelectionPath:
    """The chosen signature's columns, then the others in the order in which they join the network.

    Args:
        problem: What to solve.
        measure: How a pair is scored; see `tamis.network.top_pairs`.
        procedure: "A" chooses a signature on the rows that ranked the pairs, "B" on others.
        estimator: A scikit-learn model to score signatures. By default a linear one.
        refit: After the trial, search again with its scoring rows included.
        quick: Skip the trial, a first search without a quarter of the rows, which then score
            its candidates. It is for a caller that holds rows out itself.
    """
    if procedure not in get_args(Procedure):
        raise unknown("procedure", str(procedure), get_args(Procedure))
    target, notes = problem.target, []
    settled = settle_measure(measure, problem.table, target)
    if measure == "auto" and settled == "information" and target.classes:
        notes.append(note("methods.pairs_by_information"))
    parts = _parts(problem, PARTS)
    if len(parts) < FEWEST_ROWS or parts.max() < PARTS - 1:
        notes.append(note("methods.unscored_signature"))
        procedure, quick = "A", True
    scoring, choosing = parts == PARTS - 1, (parts == PARTS - 2) & (procedure == "B")
    learner = LINEAR if estimator is None else users_learner(estimator)
    metric = choose_metric(target, "balanced_accuracy" if target.classes else "r2")
    search, tried = _Search(problem, settled, learner, metric, choosing), []
    if not quick:
        growth, candidates = search.run(~scoring)
        tried = candidates = search.scored(candidates, scoring)
    if refit or not tried:
        # Rows that ranked the pairs reward noise, so the trial's rows limit the signature's size.
        best = max(tried, key=lambda found: (found.score, -len(found.nodes)), default=None)
        largest = None if best is None else len(best.nodes)
        growth, candidates = search.run(np.ones(len(parts), bool), largest)

    signature, reported = candidates[0] if candidates else Signature([], []), tried or candidates
    score = tried[0].score if tried else None
    picks = {pick.column: pick for pick in growth.picks}
    if len(picks) < problem.k and (choosing.any() or not refit):
        # Some columns may vary only on the rows that were set aside.
        for pick in Growth.of(problem, settled, problem.k).picks:
            picks.setdefault(pick.column, pick)
    chosen = dict.fromkeys([*problem.keep, *signature.nodes])
    size = None
    # Only independent rows give a test of chance, and information finds more than a line can see.
    if settled != "information" and problem.rows.groups is None and problem.rows.timeline is None:
        held_out = target.take(_sample(problem, scoring))
        size = _size(min(len(chosen), problem.k), score, held_out)
    network = _named(problem, Network(growth.columns, growth.edges))
    details = {
        "signature": _named(problem, signature),
        "signatures": [_named(problem, candidate) for candidate in reported],
        "score": score,
        "network": network,
        "edges": network.to_dict()["edges"],
    }
    ranking = [picks[column] for column in chosen | picks][: problem.k]
    return SelectionPath.nested(ranking, size=size, notes=notes, details=details)


@dataclass(frozen=True)
class _Search:
    """One procedure on one problem. `choosing` marks the rows that only choose, if any do."""

    problem: Problem
    measure: Measure
    learner: Learner
    metric: Metric
    choosing: Bools

    def run(self, allowed: Bools, largest: int | None = None) -> tuple[Growth, list[Signature]]:
        """The network from these rows, and its candidates up to a size, the chosen one first."""
        problem, learning = self.problem, allowed & ~self.choosing
        size = max(problem.k, SHORTEST + len(problem.keep))
        growth = Growth.of(problem.take(np.flatnonzero(learning)), self.measure, size)
        candidates = [c for c in growth.candidates() if not largest or len(c.nodes) <= largest]
        if len(candidates) < 2:
            return growth, candidates
        train = _sample(problem, learning)
        if self.choosing.any():
            splits = [(train, _sample(problem, self.choosing))]
        else:
            folds = _parts(problem.take(train), FOLDS)
            splits = [(train[folds != fold], train[folds == fold]) for fold in np.unique(folds)]
        order = choose(problem, candidates, self.learner, self.metric, splits)
        return growth, [candidates[place] for place in order]

    def scored(self, candidates: list[Signature], scoring: Bools) -> list[Signature]:
        """The candidates, with scores from these rows of models fitted on the others."""
        if not candidates:
            return []
        train, test = _sample(self.problem, ~scoring), _sample(self.problem, scoring)
        guesses = predictions(self.problem, candidates, self.learner, [(train, test)])
        truth = self.problem.target.take(test)
        return [
            replace(candidate, score=round(self.metric.score(truth, guess), DECIMALS))
            for candidate, guess in zip(candidates, guesses, strict=True)
        ]


def _parts(problem: Problem, count: int) -> Ints:
    """Each row's part. Groups stay whole, and so do stretches of time."""
    n_rows, groups = len(problem.rows), problem.rows.groups
    if problem.rows.timeline is not None:
        return np.arange(n_rows) * count // n_rows
    if groups is not None and np.ptp(groups) == 0:
        return np.arange(n_rows) % 2  # too few parts to set one aside, but enough to choose by
    return deal(problem.target, count, problem.random_state, groups)


def _sample(problem: Problem, marked: Bools) -> Ints:
    """The marked rows; of very many, a sample with equal room for each class."""
    rows, target = np.flatnonzero(marked), problem.target
    if len(rows) <= MOST_ROWS:
        return rows
    codes = target.codes[rows] if target.classes else np.zeros(len(rows), int)
    room = MOST_ROWS / np.count_nonzero(sizes := np.bincount(codes))
    draws = np.random.default_rng(problem.random_state).random(len(rows))
    return rows[draws * sizes[codes] < room]


def _size(size: int, score: float | None, held_out: Target) -> int | None:
    """`size` if the balanced accuracy clearly beats chance, 0 if it clearly fails, else None."""
    counts = held_out.counts[held_out.counts > 0]
    if score is None or len(counts) < 2:
        return None
    chance = 1 / len(counts)
    error = chance * np.sqrt(chance * (1 - chance) * (1 / counts).sum())
    if score > chance + CLEAR * error:
        return size
    return 0 if error < SHARP and score < chance + error else None


def _named(problem: Problem, network: Any) -> Any:
    names = problem.table.names
    edges = [Edge(names[first], names[second], score) for first, second, score in network.edges]
    return replace(network, nodes=[names[node] for node in network.nodes], edges=edges)
