"""Kernel alignment as a selector: learn a scale for each column, and rank by it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.errors import TamisError, counted
from tamis.methods.bins import binned
from tamis.methods.copies import NearCopies
from tamis.methods.lines import dimensions, linear, relevance
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.quantum.checks import ENTRY_BYTES, check_count, check_memory
from tamis.quantum.circuit import Linearised
from tamis.quantum.fidelity import FidelityKernel
from tamis.quantum.losses import LossName, make_loss
from tamis.quantum.maps import PauliMap, ZMap
from tamis.quantum.rbf import rbf_kernel
from tamis.quantum.scales import learn_scales
from tamis.table import Target
from tamis.table.encoding import LevelMeans, encode_categories, mid_ranks

BATCHES = 8  # samples of rows that the steps take in turn, when one cannot hold them all
SCREENED_CELLS = 2**24  # values that are binned for the shortlist
FEW_LEVELS = 5
TOLERANCE = 0.05  # of the SVM's margins; a step needs only the gradient's direction


def alignment(
    problem: Problem,
    *,
    kernel: str | PauliMap = "rbf",
    loss: LossName = "svm",
    C: float = 1.0,
    max_iter: int = 24,
    shortlist: int = 100,
    max_rows: int = 1000,
) -> SelectionPath:
    """Rank columns by the scales that align a kernel with the target.

    The options are those of `KernelAlignment`. A pick's score is its scale. `details` has
    `scales`, with 0 for a column that took no part, and `loss_history`.
    """
    if not (isinstance(kernel, PauliMap) or kernel in ("rbf", "quantum")):
        raise TamisError(f"kernel is {kernel!r}. Give 'rbf', 'quantum', or a Z, ZZ or Pauli map.")
    check_count("max_iter", max_iter, 2)
    table, rng = problem.table, np.random.default_rng(problem.random_state)
    size = min(check_count("max_rows", max_rows, 2), table.n_rows)
    check_memory(ENTRY_BYTES * size**2, f"Aligning on {size:,} rows", "Lower max_rows.")
    samples = _draw(problem.target, size, BATCHES, rng)
    losses = [make_loss(loss, _ranked(problem.target.take(s)), C, TOLERANCE) for s in samples]
    ranking = _screen(problem, rng)
    columns = _distinct(problem, ranking, max(check_count("shortlist", shortlist), problem.k))
    rows, places = np.unique(samples, return_inverse=True)
    lines = _standard_lines(problem.take(rows), columns, rng)

    scales, history = np.zeros(table.n_columns), list[float]()
    contenders, order = np.flatnonzero(lines.any(axis=1)), columns
    for linearise, width in _stages(kernel, len(contenders)):
        contenders = contenders[np.isin(columns[contenders], order[:width])]
        batches = [(lines[contenders].T[s], f) for s, f in zip(places, losses, strict=True)]
        scales.fill(0)
        scales[columns[contenders]], history = learn_scales(linearise, batches, max_iter)
        best = table.ranking(scales)[: len(contenders)]
        order = _merged(problem.keep, best, order)

    chosen = _merged(problem.keep, order, ranking)[: problem.k]
    return SelectionPath.nested(
        [Pick(column, float(scales[column])) for column in chosen.tolist()],
        notes=_notes(problem, len(ranking), len(columns), shortlist, size),
        details={"scales": scales, "loss_history": history},
    )


def _stages(
    kernel: str | PauliMap, n_columns: int
) -> list[tuple[Callable[[Floats, Floats], Linearised], int | None]]:
    """Each kernel to align, and how many of the best columns so far it takes."""
    if not n_columns:
        return []
    if kernel == "rbf":
        return [(rbf_kernel, None)]
    if isinstance(kernel, str):
        return [(FidelityKernel(ZMap(n_columns, reps=1)).linearise, None)]
    quantum, width = FidelityKernel(kernel), kernel.n_features

    def padded(X: Floats, theta: Floats) -> Linearised:
        spare = (0, width - len(theta))
        K, pullback = quantum.linearise(np.pad(X, [(0, 0), spare]), np.pad(theta, spare))
        return K, lambda weights: pullback(weights)[: len(theta)]

    return [(padded, None)] if n_columns <= width else [(rbf_kernel, None), (padded, width)]


def _draw(target: Target, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Samples × rows, with classes as even as their sizes allow. One sample if it holds all."""
    everyone = np.arange(len(target.values))
    if size >= len(everyone):
        return everyone[None]
    strata = [everyone]
    if target.classes:
        strata = sorted((everyone[target.codes == c] for c in range(len(target.classes))), key=len)
    parts = []
    for place, members in enumerate(strata):
        quota = min(len(members), size // (len(strata) - place))
        parts.append([rng.choice(members, quota, replace=False) for _ in range(count)])
        size -= quota
    return np.sort(np.hstack(parts), axis=1)


def _screen(problem: Problem, rng: np.random.Generator) -> Ints:
    """The usable columns, taken in turn from the best by R² and by mutual information."""
    table, fitted = problem.table, linear(problem)
    chance = fitted.freedom * dimensions(problem) / table.n_rows
    size = max(SCREENED_CELLS // table.n_columns, 1000)
    some = problem if size >= table.n_rows else problem.take(_draw(problem.target, size, 1, rng)[0])
    scores = (relevance(problem) ** 2).sum(axis=1) - chance, binned(some).relevance
    ranking = _merged(np.column_stack([table.ranking(score) for score in scores]).ravel())
    return ranking[fitted.usable[ranking]]


def _distinct(problem: Problem, ranking: Ints, count: int) -> Ints:
    """The kept columns, then the best that repeat no better one. Copies would share a scale."""
    copies, chosen = NearCopies(problem), []
    candidates = _merged(problem.keep, ranking)[: 10 * count].tolist()
    for place, column in enumerate(candidates):
        if place % count == 0 and problem.distinct:
            copies.load(candidates[place : place + count])
        if column in problem.keep or copies.original(column) is None:
            copies.add(column)
            chosen.append(column)
        if len(chosen) == count:
            break
    return np.array(chosen, np.int64)


def _standard_lines(problem: Problem, columns: Ints, rng: np.random.Generator) -> Floats:
    """Columns × rows of standardised ranks, so that neither units nor outliers count."""
    lines, outputs = problem.table.gather(columns).T, _ranked(problem.target).outputs
    categorical = problem.table.categorical[columns]
    encoded, freedom = encode_categories(lines, categorical, outputs)
    folds = rng.permutation(len(outputs)) % 5
    for j, line in enumerate(encoded):
        many = freedom[j] >= FEW_LEVELS
        ranks = mid_ranks(_held_out_means(lines[j], outputs, folds) if many else line)
        centred = np.nan_to_num(ranks - (np.count_nonzero(~np.isnan(ranks)) + 1) / 2)
        lines[j] = centred / (centred.std() or 1)
    return lines.clip(-3, 3)


def _held_out_means(codes: Floats, outputs: Floats, folds: Ints) -> Floats:
    """A category as level means from other rows: its own would hand the kernel the answer."""
    means = np.empty(outputs.shape)
    for own in folds == np.unique(folds)[:, None]:
        means[own] = LevelMeans.fit(codes[~own], outputs[~own], prior=5)(codes[own])
    return means @ np.linalg.eigh(means.T @ means)[1][:, -1]


def _ranked(target: Target) -> Target:
    return target if target.classes else replace(target, values=mid_ranks(target.values))


def _merged(*rankings: Any) -> Ints:
    """One after the other, each column where it first appears."""
    columns = np.concatenate(rankings).astype(np.int64)
    return columns[np.sort(np.unique(columns, return_index=True)[1])]


def _notes(problem: Problem, n_usable: int, n_listed: int, shortlist: int, size: int) -> list[str]:
    notes = []
    if shortlist <= n_listed < n_usable:
        notes.append(
            f"Alignment saw the {counted(n_listed, 'column')} of {n_usable:,} that do best alone, "
            "so it may miss others that matter only together. Raise `shortlist` to see more."
        )
    if size < problem.table.n_rows:
        notes.append(
            f"Alignment learned from {BATCHES} random samples of {size:,} of the "
            f"{problem.table.n_rows:,} rows."
        )
    return notes
