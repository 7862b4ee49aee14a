"""Rows that are nearly the same, such as several measurements of one sample.

Among points that fill D dimensions, the distance to neighbour j + 1 exceeds r times that to
neighbour j with chance r^(−Dj). A step far beyond that sets a row's replicates off from the rest.
"""

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table import Table, Target

FEWEST_ROWS = 30  # A fifth of the rows are searched as neighbours, so this leaves six.
MOST_CELLS, MOST_COLUMNS = 2**21, 256  # that are compared
FEWEST_MEASURED = 3  # columns. Coded ones serve only if there are ten times as many.
ASKED = 128  # rows that show whether there are any replicates
MOST_NEIGHBOURS = 64  # of a row that are searched. A larger set of replicates is not found.
SURPRISE = 7  # −log of the chance of a step, which is about one in a thousand
LEAST_STEP = 1.3  # Real data is too uneven for the formula to hold in very many dimensions.
HARMLESS = 0.04  # share of rows
FEWEST_GROUPS = 4  # in a class. With fewer, the likeness is that of the class itself.
EXACTLY = 10_000  # rows, above which neighbours are sought among a few principal components


def near_replicates(table: Table, target: Target) -> Ints | None:
    """A code for each row that it shares with its replicates. None if they leak nothing.

    They leak the target if theirs agree far better than those of the next neighbours.
    """
    if table.n_rows < FEWEST_ROWS or (points := _points(table)) is None:
        return None
    n_rows, count = len(points), min(MOST_NEIGHBOURS, len(points) // 5)
    asked = np.random.default_rng(0).permutation(n_rows)[:ASKED]
    distances, neighbours = _nearest(points, asked, count)
    spread = np.median(np.log(distances[:, -1] / distances[:, count // 2 - 1]))
    dimension = min(np.log(2) / max(spread, 1e-9), points.shape[1])
    sizes = _replicates(distances, dimension)
    some = np.flatnonzero(sizes)
    if len(some) <= HARMLESS * len(asked):
        return None
    own, following = neighbours[some, 0], neighbours[some, sizes[some]]
    if not 2 * _discord(target, asked[some], own) < _discord(target, asked[some], following):
        return None

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    distances, neighbours = _all_nearest(points, min(count, 2 * int(sizes.max()) + 2))
    rows, ranks = np.nonzero(
        np.arange(distances.shape[1]) < _replicates(distances, dimension)[:, None]
    )
    links = coo_array((np.ones(len(rows), bool), (rows, neighbours[rows, ranks])), (n_rows, n_rows))
    groups = connected_components(links, directed=False)[1].astype(np.int64)
    for code in range(len(target.classes)):
        members = np.flatnonzero(target.codes == code)
        if len(np.unique(groups[members])) < FEWEST_GROUPS:
            groups[members] = n_rows + members
    return groups if 2 * FEWEST_GROUPS <= len(np.unique(groups)) < n_rows else None


def _points(table: Table) -> Floats | None:
    """Rows × some standardised columns. Not dummies or a few codes, which coincide by design."""
    numeric = np.flatnonzero(~table.categorical)
    numeric = numeric[table.precedence[numeric].argsort()]
    most = int(np.clip(MOST_CELLS // table.n_rows, 32, MOST_COLUMNS))
    values = table.gather(numeric[:: max(-(-len(numeric) // most), 1)])
    sample = np.sort(values[:: -(-len(values) // 512)], axis=0)
    known = np.count_nonzero(~np.isnan(sample), axis=0)
    low, middle, high = (sample[known * q // 10, np.arange(len(known))] for q in (1, 5, 9))
    varied = (low < high) & (2 * known > len(sample))
    measured = varied & (np.count_nonzero(np.diff(sample, axis=0) > 0, axis=0) >= 16)
    if measured.sum() < FEWEST_MEASURED and varied.sum() < 10 * FEWEST_MEASURED:
        return None
    used = measured if measured.sum() >= FEWEST_MEASURED else varied
    # Tails are drawn in, so that a wild cell does not part a row from its replicates.
    scaled = np.arcsinh((values[:, used] - middle[used]) / (high - low)[used])
    return np.nan_to_num(scaled, copy=False).astype(np.float32)


def _nearest(points: Floats, asked: Ints, count: int) -> tuple[Floats, Ints]:
    """For a few rows, the distances to their nearest others and which those are, nearest first."""
    squares = np.einsum("ij,ij->i", points, points) - 2 * points[asked] @ points.T
    squares[np.arange(len(asked)), asked] = np.inf
    return _ranked(points, asked, np.argpartition(squares, count, axis=1)[:, :count])


def _all_nearest(points: Floats, count: int) -> tuple[Floats, Ints]:
    from sklearn.neighbors import NearestNeighbors

    space = points
    if len(points) > EXACTLY:
        space = points @ np.linalg.eigh(np.cov(points.T))[1][:, -8:]
    found = NearestNeighbors(n_neighbors=count).fit(space).kneighbors(return_distance=False)
    parts = np.array_split(np.arange(len(points)), len(points) // ASKED + 1)
    distances, neighbours = zip(
        *(_ranked(points, part, found[part]) for part in parts), strict=True
    )
    return np.concatenate(distances), np.concatenate(neighbours)


def _ranked(points: Floats, rows: Ints, neighbours: Ints) -> tuple[Floats, Ints]:
    """Distances from differences, since those from products lose the small ones to rounding."""
    distances = np.linalg.norm(points[neighbours] - points[rows, None], axis=2) + 1e-6
    order = np.lexsort((neighbours, distances), axis=1)
    return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbours, order, 1)


def _replicates(distances: Floats, dimension: float) -> Ints:
    """For each row, how many neighbours come before its greatest surprising step. Perhaps 0."""
    steps = np.diff(np.log(distances), axis=1)
    ranks = np.arange(1, distances.shape[1])
    steps[steps < np.maximum(SURPRISE / (dimension * ranks), np.log(LEAST_STEP))] = 0
    return np.where(steps.any(axis=1), steps.argmax(axis=1) + 1, 0)


def _discord(target: Target, rows: Ints, others: Ints) -> float:
    differences = np.abs(target.values[rows] - target.values[others])
    return float(np.mean(differences > 0 if target.classes else differences))
