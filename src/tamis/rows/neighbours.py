"""Whether rows depend on their neighbours, in a table that does not say so.

Unrelated columns seem related only if both remember their past: by Bartlett's formula the variance
of their correlation is 1 + 2 Σ ρx(k) ρy(k) times that of independent rows. Sorting a table makes
neighbours alike too, but not among rows that tie on what it was sorted by.
"""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import scan
from tamis.data.table import Block, Table, Target
from tamis.rows.timeline import Timeline
from tamis.scores.ranks import centred_ranks
from tamis.scores.vectors import z_scores

FEWEST_ROWS = 40  # With fewer, `CLEAR` standard errors are an autocorrelation above 0.63.
MOST_ROWS = 2**15  # consecutive rows that are examined
PROBES = 48  # columns that stand for all
MOST_KEYS = 16  # columns that the rows may be sorted by. It bounds how many are read whole.
CLEAR = 4  # standard errors, which an autocorrelation of independent rows does not reach
SMOOTH = 0.8  # the autocorrelation from which a target is a process in time
FAINT = 0.1  # an autocorrelation that no longer matters
HARMFUL = 2  # Bartlett's factor
TIES = 8  # rows in a typical run of a sort key, for there to be anything to compare within it
FEWEST_BLOCKS = 12  # in a class, or in each half of a numeric target


@dataclass(frozen=True, eq=False)
class Dependence:
    """How rows depend on their neighbours.

    Attributes:
        blocks: If the dependence is brief, a code for each row that keeps neighbours together.
            None if the rows are a series in time.
    """

    blocks: Ints | None = None


def dependence(inputs: Table, target: Target, sortable: bool = True) -> Dependence | None:
    """The dependence among the rows that have a target, or None if they are as good as shuffled.

    Unless they are `sortable`, the rows are known to be in the order of time.
    """
    known = np.flatnonzero(target.known)
    rows = known[:MOST_ROWS]
    if len(rows) < FEWEST_ROWS or not inputs.n_columns:
        return None
    values, n = target.values[rows], len(rows)
    if not _remembers(own := _own(values)):
        return None

    inputs = inputs.take(rows)
    probes = inputs.precedence.argsort()[:: -(-inputs.n_columns // PROBES)]
    vectors = np.array([_standard(vector) for vector in inputs.gather(probes).T])
    by_target = sortable and _is_sort_key(values, bool(target.classes))
    if sortable:
        keys = [*inputs.gather(np.flatnonzero(scan(inputs, _sort_keys))[:MOST_KEYS]).T]
        if (keys := keys + [values] * by_target) and _merely_sorted(keys, values, vectors):
            return None

    if target.classes:  # Rows of one class are alike for a good reason.
        codes = values.astype(np.int64)
        vectors = np.array([_centred(vector, codes) for vector in vectors])
        vectors /= np.maximum(vectors.std(axis=1, keepdims=True), 1e-3)
    # The columns with the longest memory are the ones that a search would be fooled by.
    theirs = _autocorrelations(vectors)
    theirs = theirs[np.argsort(-theirs @ own)[: -(-len(vectors) // 10)]].mean(axis=0)
    if target.classes:
        series = not by_target and min(own[0], theirs[0] ** 2) >= SMOOTH
    else:
        # A value that stands for several rows, as for the visits of a patient, counts once.
        changes = values[np.diff(values, prepend=np.nan) != 0]
        smooth = _own(changes)[0] if len(changes) >= FEWEST_ROWS else 0
        lasting = min(own[n // 40 : n // 20].mean(), theirs[n // 40 : n // 20].mean())
        smooth = max(smooth, min(own[0], theirs[0] ** 2))
        series = smooth >= SMOOTH or lasting > max(FAINT, CLEAR / n**0.5)
    if series:
        return Dependence()
    if theirs[0] < CLEAR / n**0.5 or 1 + 2 * own @ theirs < HARMFUL:
        return None
    memory = 1 + np.argmax(np.r_[own * theirs, 0] < FAINT**2)
    rows_each = len(known) // max(len(target.classes), 2)
    length = max(min(4 * int(memory), rows_each // FEWEST_BLOCKS), 2)
    return Dependence(np.cumsum(target.known) // length)


def is_series(inputs: Table, target: Target, timeline: Timeline) -> bool:
    """Whether rows that have times carry on from each other. With too few to tell, they may."""
    if target.known.sum() < FEWEST_ROWS:
        return True
    if timeline.step:  # The search for delays tests the memory itself, so a hint is enough.
        return _remembers(_own(target.values[target.known][:MOST_ROWS]))
    found = dependence(inputs, target, sortable=False)
    return found is not None and found.blocks is None


def _own(values: Floats) -> Floats:
    return _autocorrelations(_standard(values)[None])[0]


def _remembers(own: Floats) -> bool:
    """Whether the first autocorrelation, or the mean of the first half, is clearly above 0."""
    half = own[: len(own) // 2]
    return bool(max(own[0], half.mean() * len(half) ** 0.5) >= CLEAR / (10 * len(own)) ** 0.5)


def _merely_sorted(keys: list[Floats], values: Floats, vectors: Floats) -> bool:
    """Whether neighbours are no more alike than the keys that the rows are sorted by explain."""
    n = len(values)
    cuts = np.zeros(n, bool)
    for key in keys:
        changes = np.r_[False, np.diff(np.nan_to_num(key)) != 0]
        if TIES * changes.sum() <= n:
            cuts |= changes
        else:  # A key without ties: compare rows whose keys are nearly equal.
            cuts[:: max(n // 50, 2 * TIES)] = True
            vectors = vectors[np.abs(vectors @ _standard(key)) < SMOOTH * n]
    runs, noise = np.cumsum(cuts), CLEAR / n**0.5
    theirs = max((_within(vector, runs) for vector in vectors), default=0)
    if keys[-1] is values:
        return theirs < SMOOTH
    return min(theirs, _within(_standard(values), runs)) < max(2 * FAINT, noise)


def _within(vector: Floats, runs: Ints) -> float:
    """The autocorrelation within runs: how much closer neighbours are than any two rows."""
    centred, same = _centred(vector, runs), np.diff(runs) == 0
    squares = centred @ centred
    return float(1 - (np.diff(vector)[same] ** 2).sum() / (2 * squares)) if squares > 1e-6 else 0.0


def _centred(vector: Floats, codes: Ints) -> Floats:
    return vector - (np.bincount(codes, vector) / np.maximum(np.bincount(codes), 1))[codes]


def _sort_keys(block: Block) -> Bools:
    vectors = block.vectors()
    rises, falls = (
        np.count_nonzero(compare(vectors[:, 1:], vectors[:, :-1], dtype=bool), axis=1)
        for compare in (np.greater, np.less)
    )
    one_way = 10 * np.minimum(rises, falls) < rises + falls
    keys = one_way | (2 * (rises + falls) < vectors.shape[1])
    keys[keys] = list(map(_is_sort_key, vectors[keys], block.categorical[keys]))
    return keys


def _is_sort_key(vector: Floats, labels: bool) -> bool:
    """Whether rows were sorted by a column, perhaps within the values of another.

    It was if it nearly always moves one way, or if equal values stand together. A row counter
    records the order and does not make it.
    """
    vector = vector[np.isfinite(vector)]
    moves = np.diff(vector)
    moves = moves[moves != 0]
    if not len(moves) or (len(moves) == len(vector) - 1 and np.ptp(moves) == 0):
        return False
    if 10 * min((moves > 0).sum(), (moves < 0).sum()) < len(moves):
        return True
    whole = labels or bool((vector == np.round(vector)).all())
    return whole and 2 * len(moves) < len(vector) and len(moves) < len(np.unique(vector))


def _standard(vector: Floats) -> Floats:
    """Ranks with mean 0 and variance 1, and 0 for gaps."""
    return z_scores(centred_ranks(vector))


def _autocorrelations(vectors: Floats) -> Floats:
    """Of standardised vectors, at the lags from 1 to a tenth of their length."""
    n = vectors.shape[1]
    spectra = np.fft.rfft(vectors, 1 << (n + n // 10).bit_length())
    return np.fft.irfft(spectra.real**2 + spectra.imag**2)[:, 1 : n // 10 + 1] / n
