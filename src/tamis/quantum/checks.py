"""Refusing bad arguments, and jobs that are too large, before any work is done."""

from typing import Any

import numpy as np

from tamis._engine.memory import check_free
from tamis.arrays import Floats
from tamis.data.table import as_table
from tamis.errors import TamisError, counted
from tamis.quantum.circuit import FeatureMap

SMALL = 2**28  # bytes: not worth asking the system about
ENTRY_BYTES = 48  # a kernel entry and the scratch that goes with it


def check_rows(feature_map: FeatureMap, X: Any, name: str = "X") -> Floats:
    """Rows × features as finite float64. A flat sequence is one row."""
    table = as_table([X] if np.ndim(X) == 1 else X)
    if table.n_columns != feature_map.n_features:
        raise TamisError(
            f"{name} has {counted(table.n_columns, 'column')}, but the feature map takes "
            f"{feature_map.n_features}. Select that many, or build a map of this width."
        )
    if not table.n_rows:
        raise TamisError(f"{name} has no rows. Give at least one.")
    rows = table.gather(range(table.n_columns))
    for flaw, columns in ("text", table.categorical), ("NaN or inf", np.isnan(rows).any(axis=0)):
        if columns.any():
            raise TamisError(
                f"Column {table.names[columns.argmax()]!r} of {name} holds {flaw}. "
                "Every value becomes an angle, so replace it with finite numbers."
            )
    return rows


def check_theta(feature_map: FeatureMap, theta: Any) -> Floats:
    """θ as a vector: one value for each parameter, or one for all."""
    size = feature_map.n_parameters
    values = np.atleast_1d(feature_map.default_theta if theta is None else theta)
    fits = values.shape in ((size,), (min(size, 1),)) and values.dtype.kind in "iuf"
    if not (fits and np.isfinite(values).all()):
        raise TamisError(
            f"theta is {theta!r}, but the feature map has {counted(size, 'parameter')}. "
            "Give one finite number for each, or one for all."
        )
    return values.astype(np.float64)


def check_memory(n_bytes: int, job: str, remedy: str = "Use fewer rows.") -> None:
    if n_bytes > SMALL:
        check_free(n_bytes, job, remedy)
