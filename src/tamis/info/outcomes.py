"""Samples or a probability table as one thing: weighted outcomes with a code for each variable."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.data.table import Table, as_table
from tamis.data.table.convert import is_frame, is_sparse
from tamis.data.table.target import aligned
from tamis.errors import TamisError
from tamis.info.levels import Binning, Strategy


@dataclass(frozen=True)
class Outcomes:
    """The joint distribution of some named variables.

    Attributes:
        columns: For each variable, the codes of each of its columns. It may have none.
        weights: The probability of each outcome, or None where each is one row of a sample.
    """

    columns: Mapping[str, list[Ints]]
    n_outcomes: int
    weights: Floats | None = None

    @classmethod
    def sampled(
        cls, variables: Mapping[str, Any], bins: int | None, strategy: Strategy
    ) -> "Outcomes":
        """From rows. Each variable is one column, several, or None."""
        if variables["x"] is None:
            raise TamisError("x is None. Give samples, or a probability table as `table=`.")
        tables = {
            name: [_as_table(aligned(part, variables["x"])) for part in _parts(values)]
            for name, values in variables.items()
        }
        n_rows = tables["x"][0].n_rows
        if not n_rows:
            raise TamisError("x has no rows. Give at least one sample.")
        binning = Binning.choose(n_rows, 1, bins, strategy=strategy)
        columns: dict[str, list[Ints]] = {name: [] for name in variables}
        for name, parts in tables.items():
            for table in parts:
                if table.n_rows != n_rows:
                    raise TamisError(
                        f"x has {n_rows:,} rows but {name} has {table.n_rows:,}. "
                        "Give one row for each sample in all of them."
                    )
                block = table.block(slice(0, table.n_columns))
                columns[name].extend(binning.levels(block.vectors(), block.categorical))
        return cls(columns, n_rows)

    @classmethod
    def tabulated(cls, variables: Mapping[str, Any], table: Any) -> "Outcomes":
        """From a table of probabilities or counts. Each variable is an axis, several, or None.

        If x is None, it is all the axes that no other variable takes.
        """
        shares = np.atleast_1d(normalised(table, "table"))
        axes = {name: _axes(name, given, shares.ndim) for name, given in variables.items()}
        if variables["x"] is None:
            axes["x"] = list(set(range(shares.ndim)).difference(*axes.values()))
        cells: tuple[Ints, ...] = np.nonzero(shares)
        columns = {name: [cells[axis] for axis in some] for name, some in axes.items()}
        return cls(columns, len(cells[0]), shares[cells])

    def counts(self, *variables: str) -> Array:
        """The rows, or the probability, of each combination that occurs."""
        codes, height = np.zeros(self.n_outcomes, np.int64), 1
        for column in (column for name in variables for column in self.columns[name]):
            levels = int(column.max()) + 1
            codes *= levels
            codes += column
            height *= levels
            if height > max(self.n_outcomes, 2**12):  # Never a dense cube.
                distinct, codes = np.unique(codes, return_inverse=True)
                height = len(distinct)
        counts = np.bincount(codes, self.weights)
        return counts[counts > 0]


def normalised(values: Any, name: str, smoothing: float = 0.0) -> Floats:
    """Probabilities or counts, with `smoothing` added to each, scaled to a sum of 1."""
    try:
        weights = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise TamisError(f"{name} must be an array of probabilities or counts: {error}") from error
    if (bad := weights[~(np.isfinite(weights) & (weights >= 0))]).size:
        raise TamisError(f"{name} holds {bad[0]:g}. Give finite probabilities or counts from 0 up.")
    weights = weights + smoothing
    if not weights.any():
        raise TamisError(f"{name} sums to 0. Give at least one positive entry.")
    weights /= weights.max()  # The sum must not overflow.
    return weights / weights.sum()


def _parts(values: Any) -> list[Any]:
    """A list of arrays or series is a list of columns; any other list is one of rows."""
    if isinstance(values, list | tuple) and values and getattr(values[0], "shape", ()):
        return list(values)
    return [] if values is None else [values]


def _as_table(values: Any) -> Table:
    if hasattr(values, "to_frame"):
        return as_table(values.to_frame())
    if is_frame(values) or is_sparse(values):
        return as_table(values)
    array = np.asanyarray(values)
    if not array.ndim:
        raise TamisError(f"Expected samples, got {values!r}. Axis numbers need `table=`.")
    return as_table(array[:, None] if array.ndim == 1 else array)


def _axes(name: str, given: Any, n_axes: int) -> list[int]:
    axes = [] if given is None else np.ravel(given).tolist()
    for axis in axes:
        if not isinstance(axis, numbers.Integral) or not -n_axes <= int(axis) < n_axes:
            raise TamisError(
                f"{name} names axis {axis!r}. With `table=`, give axes from 0 to {n_axes - 1}."
            )
    return [axis % n_axes for axis in axes]
