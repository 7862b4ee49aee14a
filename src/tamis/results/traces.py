"""Long records made short enough to draw, with no peak or trough lost."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tamis.arrays import Floats, Ints
from tamis.results.exhibits import Numbers, Trace

MOST_ROWS = 10_000  # Ten to a pixel: a plot can be zoomed tenfold before thinning shows.
DIGITS = 4  # beyond the size of a series' usual variation


def extremes(vectors: Sequence[Floats], most: int) -> Ints:
    """At most `most` rows, among which each vector has its lowest and highest in every stretch.

    >>> extremes([np.array([1.0, 9, 2, 0, 3, 4, 8, 5])], 4).tolist()
    [1, 3, 4, 6]
    """
    n_rows = len(vectors[0])
    if n_rows <= most:
        return np.arange(n_rows)
    length = -(-n_rows // max(most // (2 * len(vectors)), 1))
    starts, found = np.arange(0, n_rows, length), []
    for vector in vectors:
        stretches = np.pad(vector, (0, -n_rows % length), "edge").reshape(-1, length)
        gaps = np.isnan(stretches)
        found.append(starts + np.where(gaps, np.inf, stretches).argmin(axis=1))
        found.append(starts + np.where(gaps, -np.inf, stretches).argmax(axis=1))
    return np.unique(found)


def rounded(values: ArrayLike | Numbers) -> Numbers:
    """With only the digits that a plot can show, and None for gaps.

    >>> rounded([1000.123456, 1001.5, np.nan])
    [1000.12346, 1001.5, None]
    """
    vector = np.array(values, np.float64)
    known = np.isfinite(vector)
    if known.any():
        low, high = np.quantile(vector[known], [0.25, 0.75])
        spread = high - low or np.ptp(vector[known])
        if 1e-15 < spread < 1e15:
            vector = vector.round(max(DIGITS - int(np.floor(np.log10(spread))), 0))
    cells = vector.astype(object)
    cells[~known] = None
    return cells.tolist()


def trace(
    at: Floats,
    *,
    actual: Floats | None = None,
    predicted: Floats | None = None,
    inputs: Mapping[str, Floats],
    levels: Mapping[str, Sequence[str] | None] | None = None,
    keep: ArrayLike = (),
    most: int = MOST_ROWS,
) -> Trace:
    """Vectors that have a value for each of `at`, on about `most` rows and those to `keep`.

    The target, its prediction and the error share half of the rows, and the inputs the rest.
    """
    main = [vector for vector in (actual, predicted) if vector is not None]
    main += [main[0] - main[1]] if len(main) == 2 else []
    groups = [vectors for vectors in (main, list(inputs.values())) if vectors]
    rows = np.arange(len(at))
    if len(at) > most:
        found = [extremes(vectors, most // len(groups)) for vectors in groups]
        rows = np.unique(np.concatenate([*found, rows[[0, -1]], np.array(keep, np.int64)]))
    rows = rows[np.argsort(at[rows], kind="stable")]  # Clocks may have been put back.
    labels = {name: list(some) for name, some in (levels or {}).items() if some and name in inputs}
    made: Trace = {
        "rows": len(at),
        "at": at[rows].tolist(),
        "inputs": [
            {"name": name, "values": rounded(vector[rows]), "levels": labels.get(name)}
            for name, vector in inputs.items()
        ],
    }
    if actual is not None:
        made["actual"] = rounded(actual[rows])
    if predicted is not None:
        made["predicted"] = rounded(predicted[rows])
    return made


def shortened(whole: Trace, most: int, most_inputs: int, keep: Sequence[float] = ()) -> Trace:
    """A trace thinned further, for a page that has many. It keeps the places `keep`."""
    at, inputs = np.array(whole["at"]), whole["inputs"][:most_inputs]
    short = trace(
        at,
        actual=np.array(whole["actual"], np.float64),
        predicted=np.array(whole["predicted"], np.float64),
        inputs={one["name"]: np.array(one["values"], np.float64) for one in inputs},
        levels={one["name"]: one["levels"] for one in inputs},
        keep=np.flatnonzero(np.isin(at, keep)),
        most=most,
    )
    if "times" in whole:
        short["times"] = [whole["times"][row] for row in at.searchsorted(short["at"])]
    short["rows"] = whole["rows"]
    return whole | short
