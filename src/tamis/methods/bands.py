"""Spectra: columns that sample a smooth curve, in the order of the numbers in their names."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from tamis.arrays import Floats, Ints, spaced
from tamis.data.table import Table
from tamis.methods.problem import Problem
from tamis.scores.vectors import safe_unit_vector

# A narrower table is never a spectrum, since a few similar sensors look as smooth.
FEWEST_COLUMNS = 30
ROWS = 64  # enough to tell a correlation of 0.95 from one of 0.5
FIRST_LOOK = 16  # pairs of neighbours, which show that most tables are no spectrum
SMOOTH = 0.95  # the median correlation of neighbours
BREAK = 0.5  # Neighbours that correlate less belong to different curves.
MOST_BREAKS = 0.02  # Groups of near-copies have many breaks; a spectrum with a few extras has not.
GAP = 0.01  # of the spectrum's length. Picks that are this close are one band.


def spectrum(problem: Problem) -> Ints | None:
    """The columns in the order of their wavelengths, if they are a spectrum."""
    return problem.shared(_spectrum)


def bands(problem: Problem, columns: Iterable[int]) -> list[dict[str, Any]]:
    """These columns as stretches of the spectrum, by name. Empty if the table is no spectrum."""
    if problem.rows.timeline is not None or (order := spectrum(problem)) is None:
        return []
    places = np.flatnonzero(np.isin(order, list(columns)))
    runs = np.split(places, np.flatnonzero(np.diff(places) > max(GAP * len(order), 1)) + 1)
    names = [problem.table.names[order[run]].tolist() for run in runs if len(run)]
    return [{"first": run[0], "last": run[-1], "columns": run} for run in names]


def _spectrum(problem: Problem) -> Ints | None:
    table = problem.table
    if table.n_columns < FEWEST_COLUMNS:
        return None
    table = table.take(spaced(table.n_rows, ROWS))
    order = np.argsort(table.precedence)  # In alphabetical order most neighbours are right already.
    firsts = np.linspace(0, len(order) - 2, FIRST_LOOK).astype(np.int64)
    if np.median(_neighbours(table, order[np.c_[firsts, firsts + 1].ravel()])[::2]) < BREAK:
        return None
    if table.given_names is not None:
        order = np.array(sorted(order, key=lambda column: _natural(str(table.names[column]))))
    likeness = _neighbours(table, order)
    smooth = np.median(likeness) >= SMOOTH and np.mean(likeness < BREAK) <= MOST_BREAKS
    return order if smooth else None


def _neighbours(table: Table, columns: Ints) -> Floats:
    """The correlation of each of these columns with the next."""
    vectors = safe_unit_vector(table.gather(columns).T)
    return np.vecdot(vectors[:-1], vectors[1:])


def _natural(name: str) -> list[str | float]:
    """A key that sorts `998 nm` before `1000 nm`."""
    parts = re.split(r"(\d+(?:\.\d+)?)", name)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]
