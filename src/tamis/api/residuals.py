"""Where held-out predictions go wrong: in which periods, on which rows, between which classes."""

from collections.abc import Mapping

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.model.metrics import predicted_classes
from tamis.results.exhibits import MOST_CLASSES, Period
from tamis.rows.rows import Rows
from tamis.validation.pooled import Pooled

MOST_PERIODS = 8
FEWEST_ROWS = 30  # in a period, for its scores to mean something
MOST_SERIES = 20
ONE_EVENT = 0.01  # Misses closer than this share of the held-out rows are told as one.


def guesses(outcome: Pooled) -> Floats:
    """Predicted numbers or class codes."""
    if outcome.truth.classes:
        return predicted_classes(outcome.truth, outcome.predictions).astype(np.float64)
    return outcome.predictions[:, 0]


def errors(outcome: Pooled) -> Floats:
    """The size of each error. For a wrong class, the chance that was given to wrong classes."""
    truth, predictions = outcome.truth, outcome.predictions
    if not truth.classes:
        return np.abs(truth.values - predictions[:, 0])
    wrong = predicted_classes(truth, predictions) != truth.codes
    return wrong * (1 - predictions[np.arange(len(wrong)), truth.codes])


def largest_misses(outcome: Pooled, most: int, in_time: bool) -> list[int]:
    """Places among the predictions, the worst first, and one for each row or event."""
    left, found = np.nan_to_num(errors(outcome)), list[int]()
    reach = ONE_EVENT * len(left) * in_time
    while len(found) < most and left.max() > 0:
        found.append(int(left.argmax()))
        left[np.abs(outcome.rows - outcome.rows[found[-1]]) <= reach] = 0
    return found


def periods(outcome: Pooled, rows: Rows, at: Floats, series: Mapping[str, int]) -> list[Period]:
    """Scores in stretches of equally many rows, or in the series that are predicted worst.

    Args:
        outcome: The held-out predictions.
        rows: The rows of their problem.
        at: Where each row of the table is drawn.
        series: The first row of each series of a panel.
    """
    order = np.argsort(outcome.rows, kind="stable")
    positions = rows.positions[outcome.rows]
    parts: list[tuple[str | None, Ints]]
    if series:
        pieces = np.split(order, positions[order].searchsorted(list(series.values())))[1:]
        parts = [(name, part) for name, part in zip(series, pieces, strict=True) if len(part)]
        sizes = errors(outcome)
        parts = sorted(parts, key=lambda named: -sizes[named[1]].mean())[:MOST_SERIES]
    else:
        count = np.clip(len(order) // FEWEST_ROWS, 1, MOST_PERIODS)
        parts = [(None, part) for part in np.array_split(order, count)]

    def period(name: str | None, part: Ints) -> Period:
        own = outcome.take(part)
        misses = own.predictions[:, 0] - own.truth.values
        return {
            "start": at[positions[part]].min(),
            "end": at[positions[part]].max(),
            "series": name,
            "rows": len(part),
            "scores": dict(own.scores),
            "bias": None if own.truth.classes else np.average(misses, weights=own.weights),
        }

    return [period(name, part) for name, part in parts]


def confusion(outcome: Pooled) -> list[list[int]]:
    """For each actual class, how many rows were given each class. Empty for many classes."""
    truth, first = outcome.truth, np.unique(outcome.rows, return_index=True)[1]
    if (size := len(truth.classes)) > MOST_CLASSES:
        return []
    cells = size * truth.codes + predicted_classes(truth, outcome.predictions)
    return np.bincount(cells[first], minlength=size**2).reshape(size, size).tolist()
