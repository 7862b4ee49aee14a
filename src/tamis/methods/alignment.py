"""Kernel alignment as a selector: learn a scale for each column, and rank by it."""

from functools import partial

import numpy as np

from tamis.arrays import Bools, Floats, Ints, merged
from tamis.errors import TamisError, whole_number
from tamis.methods.alignment_inputs import (
    distinct_columns,
    draw_rows,
    ranked_target,
    screen,
    standard_vectors,
)
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.notes import Note, note
from tamis.quantum.checks import ENTRY_BYTES, check_memory
from tamis.quantum.circuit import Linearised
from tamis.quantum.fidelity import FidelityKernel
from tamis.quantum.losses import LossName, make_loss
from tamis.quantum.maps import PauliMap, ZMap
from tamis.quantum.rbf import rbf_kernel
from tamis.quantum.scales import Kernel, learn_scales

BATCHES = 8  # samples of rows that the steps take in turn, when one cannot hold them all
TOLERANCE = 0.05  # of the SVM's margins; a step needs only the gradient's direction


def alignment(
    problem: Problem,
    *,
    kernel: str | PauliMap = "rbf",
    loss: LossName = "ratio",
    C: float = 2.0,
    max_iter: int = 24,
    shortlist: int = 100,
    max_rows: int = 1000,
) -> SelectionPath:
    """Rank columns by the scales that align a kernel with the target.

    The options are those of `KernelAlignment`. A pick's score is its scale. `details` has
    `scales`, with 0 for a column that took no part, `loss_history` and `n_iter`.
    """
    if not (isinstance(kernel, PauliMap) or kernel in ("rbf", "quantum")):
        raise TamisError(f"kernel is {kernel!r}. Give 'rbf', 'quantum', or a Z, ZZ or Pauli map.")
    whole_number("max_iter", max_iter, 2)
    whole_number("shortlist", shortlist)
    table, rng = problem.table, np.random.default_rng(problem.random_state)
    size = min(whole_number("max_rows", max_rows, 2), table.n_rows)
    check_memory(ENTRY_BYTES * size**2, f"Aligning on {size:,} rows", "Lower max_rows.")
    samples = draw_rows(problem.target, size, BATCHES, rng)
    losses = [make_loss(loss, ranked_target(problem.target.take(s)), C, TOLERANCE) for s in samples]
    ranking = screen(problem, rng)
    columns = distinct_columns(problem, ranking, max(shortlist, problem.k))
    rows, places = np.unique(samples, return_inverse=True)
    vectors = standard_vectors(problem.take(rows), columns, rng)
    scales, history = np.zeros(table.n_columns), list[float]()

    def learn(linearise: Kernel, playing: Bools, guess: Floats | None = None) -> Ints:
        """Set the scales with these places of the shortlist in the kernel, and rank those."""
        batches = list(zip(vectors[playing].T[places], losses, strict=True))
        scales.fill(0)
        scales[columns[playing]], history[:] = learn_scales(linearise, batches, max_iter, guess)
        return table.ranking(scales)[: playing.sum()]

    order, varying = columns[:0], np.count_nonzero(vectors, axis=1) > 0
    notes = _notes(problem, len(ranking), len(columns), shortlist, size)
    if kernel == "quantum" and varying.any():
        order = learn(FidelityKernel(ZMap(varying.sum(), reps=1)).linearise, varying)
    elif varying.any():
        order = learn(rbf_kernel, varying)
        if isinstance(kernel, PauliMap):  # A deep map misleads a descent that starts blind.
            best, rbf_loss = np.isin(columns, order[: kernel.n_features]), min(history)
            padded = partial(_padded, FidelityKernel(kernel))
            order = merged(learn(padded, best, scales[columns[best]]), order)
            if min(history) > 2 * rbf_loss:
                reached = {"loss": min(history), "rbf": rbf_loss}
                notes.append(note("methods.poor_kernel", kernel=str(kernel), **reached))

    chosen = merged(problem.keep, order, columns, ranking)[: problem.k]
    return SelectionPath.nested(
        [Pick(column, float(scales[column])) for column in chosen.tolist()],
        notes=notes,
        details={"scales": scales, "loss_history": history, "n_iter": len(history)},
    )


def _padded(kernel: FidelityKernel, X: Floats, theta: Floats) -> Linearised:
    """The kernel of a map that may have more qubits than X has columns."""
    spare = (0, kernel.feature_map.n_features - len(theta))
    K, pullback = kernel.linearise(np.pad(X, [(0, 0), spare]), np.pad(theta, spare))
    return K, lambda weights: pullback(weights)[: len(theta)]


def _notes(problem: Problem, usable: int, listed: int, shortlist: int, size: int) -> list[Note]:
    notes = []
    if shortlist <= listed < usable:
        notes.append(note("methods.aligned_columns", listed=listed, usable=usable))
    if size < (rows := len(problem.rows)):
        notes.append(note("methods.aligned_rows", batches=BATCHES, size=size, rows=rows))
    return notes
