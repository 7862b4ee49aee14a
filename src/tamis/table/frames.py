"""Tables over data frames. Numbers stay where they are; only other columns are recoded."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from tamis.errors import TamisError, unknown
from tamis.io.text import settle_text
from tamis.table.sources import ColumnSource, MatrixSource, float_type
from tamis.table.table import Kind, Table

# Below this many cells, one copy costs less than fetching each column on every pass.
SMALL = 2**22

_SINGLE = {pl.Float32, pl.Int8, pl.Int16, pl.UInt8, pl.UInt16}
_DOUBLE = {pl.Float64, pl.Int32, pl.Int64, pl.UInt32, pl.UInt64}


def frame_table(frame: Any, categorical: Collection[str], numeric: Collection[str]) -> Table:
    """A table over a pandas, Polars or Arrow frame."""
    if hasattr(frame, "iloc"):
        names = [str(name) for name in frame.columns.tolist()]
        if not categorical and (matrix := _pandas_matrix(frame)) is not None:
            return Table.over(MatrixSource(matrix), names)
        columns = [_from_pandas(column) for _, column in frame.items()]
    elif isinstance(frame, pl.LazyFrame):
        return frame_table(frame.collect(), categorical, numeric)
    elif isinstance(frame, pl.DataFrame):
        names, columns = frame.columns, frame.get_columns()
    else:
        names, columns = (
            frame.column_names,
            [pl.from_arrow(c, rechunk=False) for c in frame.columns],
        )
    return _table(names, columns, len(frame), categorical, numeric)


def mixed_array_table(array: Any, categorical: Collection[str], numeric: Collection[str]) -> Table:
    """A table over an array that holds text or other objects."""
    if not isinstance(array, np.ndarray):
        raise TamisError("A sparse matrix cannot hold categories. One-hot encode them first.")
    names = [f"x{position}" for position in range(array.shape[1])]
    return _table(names, [as_series(line) for line in array.T], len(array), categorical, numeric)


def as_series(values: Any) -> pl.Series:
    """One column of any library as a Polars series. Mixed objects become text."""
    if hasattr(values, "iloc"):
        values = _from_pandas(values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return pl.Series(values)
    array = np.asarray(values)
    if array.dtype.kind != "O":
        return pl.Series(array)
    # Only NaN differs from itself.
    return pl.Series([None if v is None or v != v else str(v) for v in array], dtype=pl.String)


def _pandas_matrix(frame: Any) -> Any:
    """A frame of plain numbers as one array, unless that would be a large copy."""
    types = set(frame.dtypes.tolist())
    if not types or not all(isinstance(t, np.dtype) and t.kind in "iuf" for t in types):
        return None
    if frame.size > SMALL and not np.may_share_memory(frame.iloc[:1], frame.iloc[:, 0]):
        return None
    matrix = frame.to_numpy()
    return matrix if min(matrix.strides) >= 0 and matrix.dtype != np.float16 else None


def _from_pandas(column: Any) -> Any:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return column.to_numpy()
    if dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if dtype.kind == "b":
        return pl.Series(column.to_numpy(np.float32, na_value=np.nan), nan_to_null=True) > 0
    if dtype.kind in "mM":
        return pl.Series(column.to_numpy(f"{dtype.kind}8[us]"))
    text = as_series(column.to_numpy(object, na_value=None))
    return text.cast(pl.Categorical) if dtype.name == "category" else text


def _table(
    names: Sequence[str],
    columns: list[Any],
    n_rows: int,
    categorical: Collection[str],
    numeric: Collection[str],
) -> Table:
    for name in {*categorical, *numeric}.difference(names):
        raise unknown("column", name, names)
    kinds, single, levels = np.zeros(len(names), np.int8), np.zeros(len(names), bool), {}
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        dtype = column.dtype
        if name not in categorical and isinstance(dtype, np.dtype):
            single[j] = float_type(dtype) == np.float32
        elif name not in categorical and (type(dtype) in _SINGLE or type(dtype) in _DOUBLE):
            single[j] = type(dtype) in _SINGLE
        else:
            series = as_series(column).alias(name)
            columns[j], kinds[j], labels = recode(series, name in categorical, name in numeric)
            single[j] = columns[j].dtype == np.float32
            if kinds[j] == Kind.CATEGORY:
                levels[name] = labels
    source = ColumnSource(columns, single, (n_rows, len(names)))
    if n_rows * len(names) > SMALL:
        return Table.over(source, names, kinds, levels)
    return Table.over(MatrixSource(source.read(np.arange(len(names)))), names, kinds, levels)


def recode(
    series: pl.Series, categorical: bool = False, numeric: bool = False
) -> tuple[Any, Kind, list[str]]:
    """Any column as floats, with its kind and, for a category, its labels in sorted order."""
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise TamisError(
            f"Column {series.name!r} holds {series.dtype}, not numbers or text. Drop it."
        )
    if numeric and not series.dtype.is_numeric():
        series = series.cast(pl.String)
    if series.dtype == pl.String and not categorical:
        series = settle_text(series, numeric=numeric)
    if categorical or series.dtype in (pl.String, pl.Categorical, pl.Enum):
        return _codes(series)
    if series.dtype == pl.Boolean:
        return series.cast(pl.Float32).to_numpy(), Kind.BOOLEAN, []
    if series.dtype in (pl.Date, pl.Datetime):
        return series.dt.epoch("us").to_numpy() / 1e6, Kind.TIME, []
    return series.cast(pl.Float64).to_numpy(), Kind.NUMBER, []


def _codes(series: pl.Series) -> tuple[Any, Kind, list[str]]:
    series = series.fill_nan(None) if series.dtype.is_float() else series
    series = series if series.dtype.is_numeric() else series.cast(pl.String)
    distinct = series.drop_nulls().unique().sort()
    codes = distinct.search_sorted(series).to_numpy()
    codes = codes.astype(np.float32 if len(distinct) < 2**24 else np.float64)
    codes[series.is_null().to_numpy()] = np.nan
    return codes, Kind.CATEGORY, distinct.cast(pl.String).to_list()
