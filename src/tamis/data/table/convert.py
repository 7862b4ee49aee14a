"""From whatever the user holds to a `Table`. Types and category codes are settled here, once."""

from typing import Any

import numpy as np

from tamis._engine.engine import engine
from tamis.data.table.mapped import mapped_table, mapping_of
from tamis.data.table.sources import MatrixSource, SparseRowSource, as_matrix, is_sparse
from tamis.data.table.table import Table


def as_table(data: Any) -> Table:
    """Borrow an array, a sparse matrix, or a pandas, Polars, Arrow or Dask table."""
    if isinstance(data, Table):
        return data
    if is_lazy(data):
        from tamis.data.table.lazy import lazy_table

        return lazy_table(sized(data)) or as_table(data.compute())
    if _is_large_mapping(data):
        return mapped_table(data)
    if is_sparse(data) and data.format == "csr" and data.ndim == 2 and data.dtype.kind in "biuf":
        return Table.over(SparseRowSource(data))
    if not is_frame(data):
        data = as_matrix(data)
        if data.dtype.kind in "biuf":
            return Table.over(MatrixSource(data))
    from tamis.data.table.frames import frame_table  # Arrays should not wait for Polars to load.

    return frame_table(data)


def take_columns(data: Any, positions: list[int]) -> Any:
    """Some columns of the user's data, in its own kind of table, with their types and gaps."""
    if hasattr(data, "iloc"):
        return data.iloc[:, positions]
    if is_lazy(data):
        return data[:, positions]
    if not is_frame(data):
        return (data.tocsr() if is_sparse(data) else np.asarray(data))[:, positions]
    if hasattr(data, "column_names"):
        return data.select(positions)
    names = data.collect_schema().names()
    wanted = [names[position] for position in positions]
    if hasattr(data, "collect"):
        import polars.selectors

        return data.select(polars.selectors.by_name(wanted)).collect()
    return data[wanted]


def is_gap(value: Any) -> bool:
    """Whether an object is a missing value. The text tells, since pandas' NA cannot be compared."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "<NA>", "NaT")


def is_frame(data: Any) -> bool:
    return hasattr(type(data), "columns") and not isinstance(data, Table)


def is_lazy(data: Any) -> bool:
    """Whether it is a Dask frame, series or array."""
    return hasattr(type(data), "__dask_graph__")


def sized(lazy: Any) -> Any:
    """The same, with its rows counted if it is an array that does not know them."""
    unknown = not is_frame(lazy) and np.isnan(lazy.size)
    return lazy.copy().compute_chunk_sizes() if unknown else lazy


def computed(data: Any) -> Any:
    return data.compute() if is_lazy(data) else data


def _is_large_mapping(data: Any) -> bool:
    if mapping_of(data) is None or data.ndim != 2 or data.dtype.kind not in "biuf":
        return False
    return not engine().fits(data.nbytes)
