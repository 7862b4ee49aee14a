"""Tables over data frames. Numbers stay where they are; only other columns are recoded."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from tamis.data.readers.narrowing import needed
from tamis.data.readers.plan import Plan
from tamis.data.readers.values.columns import as_seconds, settle_text
from tamis.data.table.convert import is_gap, take_columns
from tamis.data.table.sources import ColumnSource, MatrixSource, float_type, is_sparse
from tamis.data.table.table import Kind, Table, refuse_repeats
from tamis.errors import TamisError

# Below this many cells, one copy costs less than fetching each column on every pass.
SMALL = 2**22

_SINGLE = {pl.Float32, pl.Int8, pl.Int16, pl.UInt8, pl.UInt16}
_DOUBLE = {pl.Float64, pl.Int32, pl.Int64, pl.UInt32, pl.UInt64}


def frame_table(frame: Any) -> Table:
    """A table over a pandas, Polars or Arrow frame, or an array that holds text."""
    if hasattr(frame, "iloc") and (matrix := _pandas_matrix(frame)) is not None:
        kind = Kind.BOOLEAN if matrix.dtype == bool else Kind.NUMBER
        return Table.over(MatrixSource(matrix), list(map(str, frame.columns.tolist())), kind)
    names, columns = _columns(frame)
    kinds, single, levels = np.zeros(len(names), np.int8), np.zeros(len(names), bool), {}
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        dtype = column.dtype
        if isinstance(dtype, np.dtype):
            single[j] = float_type(dtype) == np.float32
            kinds[j] = Kind.BOOLEAN if dtype.kind == "b" else Kind.NUMBER
        elif isinstance(dtype, pl.Boolean) and not column.has_nulls():
            columns[j], kinds[j], single[j] = column.to_numpy(), Kind.BOOLEAN, True
        elif type(dtype) in _SINGLE or type(dtype) in _DOUBLE:
            single[j] = type(dtype) in _SINGLE
            if column.n_chunks() == 1 and not column.has_nulls():
                columns[j] = column.to_numpy()  # a view, which every pass would make anew
        else:
            columns[j], kinds[j], labels = recode(column.alias(name))
            single[j] = columns[j].dtype == np.float32
            if kinds[j] == Kind.CATEGORY:
                levels[name] = labels
    source = ColumnSource(columns, single, (len(columns[0]) if columns else 0, len(names)))
    if source.shape[0] * len(names) > SMALL:
        return Table.over(source, names, kinds, levels)
    return Table.over(MatrixSource(source.read(np.arange(len(names)))), names, kinds, levels)


def sparse_table(matrix: Any, names: list[str], others: list[pl.Series]) -> Table:
    """A table over a sparse matrix and a few other columns of any type, which join it as codes."""
    from scipy import sparse

    if not others:
        return Table.over(MatrixSource(matrix), names)
    beside = frame_table(pl.DataFrame(others))
    codes = sparse.csc_array(beside.gather(range(beside.n_columns)))
    kinds = np.append(np.full(len(names), Kind.NUMBER), beside.kinds)
    source = MatrixSource(sparse.hstack([matrix, codes], "csc"))
    return Table.over(source, [*names, *beside.names], kinds, beside.levels)


def as_polars(data: Any) -> pl.DataFrame:
    """Any frame or dense array as a Polars frame."""
    if is_sparse(data):
        raise TamisError("Reading options, such as missing, do not apply to a sparse matrix.")
    names, columns = _columns(data)
    refuse_repeats(sorted(names))
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def needed_part(data: Any, plan: Plan) -> tuple[Any, tuple[str, ...]]:
    """The columns of a frame that a plan needs, and all its names if that is only some."""
    if plan.wanted is None or plan.every or plan.earlier.get("layout") == "paired":
        return data, ()
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        names = data.collect_schema().names()
    else:
        names = list(map(str, getattr(data, "column_names", None) or data.columns))
    if plan.transpose or not (some := set(needed(names, [], [], plan) or ())):
        return data, ()
    return take_columns(data, [j for j, name in enumerate(names) if name in some]), tuple(names)


def _columns(data: Any) -> tuple[list[str], list[Any]]:
    """Names, and each column as a Polars series or a NumPy array of numbers."""
    if hasattr(data, "iloc"):
        return list(map(str, data.columns.tolist())), _pandas_columns(data)
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(data, "column_names"):
        refuse_repeats(sorted(data.column_names))
        return data.column_names, list(pl.from_arrow(data, rechunk=False))
    if isinstance(data, pl.DataFrame):
        return data.columns, data.get_columns()
    vectors = np.asarray(data).T
    return [f"x{position}" for position in range(len(vectors))], [as_series(c) for c in vectors]


def as_series(values: Any) -> pl.Series:
    """One column of any library as a Polars series. Mixed objects become text."""
    if hasattr(values, "iloc"):
        values = _from_pandas(values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return pl.Series(values)
    array = np.asarray(values)
    if array.dtype.kind != "O":
        return pl.Series(array)
    if set(map(type, array)) <= {float, int}:
        return pl.Series(array.astype(np.float64), nan_to_null=True)
    return pl.Series([None if is_gap(v) else str(v) for v in array], dtype=pl.String)


def _pandas_matrix(frame: Any) -> Any:
    """A frame of plain numbers as one array, unless that would be a large copy."""
    types = set(frame.dtypes.tolist())
    if not types or not all(map(_is_plain, types)) or (len(types) > 1 and np.dtype(bool) in types):
        return None
    if frame.size > SMALL and not np.may_share_memory(frame.iloc[:1], frame.iloc[:, 0]):
        return None
    matrix = frame.to_numpy()
    return matrix if min(matrix.strides) >= 0 and matrix.dtype != np.float16 else None


def _pandas_columns(frame: Any) -> list[Any]:
    """Taking out a column is slow, so those of a small frame come a type at a time."""
    if frame.size > SMALL:
        return [_from_pandas(column) for _, column in frame.items()]
    places, columns = defaultdict[Any, list[int]](list), {}
    for j, dtype in enumerate(frame.dtypes.tolist()):
        if _is_plain(dtype):
            places[dtype].append(j)
        else:
            columns[j] = _from_pandas(frame.iloc[:, j])
    for some in places.values():
        columns.update(zip(some, frame.iloc[:, some].to_numpy().T, strict=True))
    return [columns[j] for j in range(len(columns))]


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _from_pandas(column: Any) -> Any:
    dtype = column.dtype
    if _is_plain(dtype):
        return column.to_numpy()
    if dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if dtype.kind == "b":
        return pl.Series(column.to_numpy(np.float32, na_value=np.nan), nan_to_null=True) > 0
    if str(dtype).startswith("period["):
        return _from_pandas(column.dt.to_timestamp())
    if dtype.kind in "mM":
        return pl.Series(column.to_numpy(f"{dtype.kind}8[us]"))
    if hasattr(dtype, "__from_arrow__") and getattr(dtype, "storage", "") == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    try:
        codes, labels = column.factorize()  # so that Python looks at each label once, not each row
    except TypeError as error:
        raise TamisError(
            f"Column {str(column.name)!r} holds lists or the like, not numbers or text. Drop it."
        ) from error
    text = pl.Series([*map(str, labels), None], dtype=pl.String)
    return (text.cast(pl.Categorical) if dtype.name == "category" else text).gather(codes)


def recode(series: pl.Series, numeric: bool = False) -> tuple[Any, Kind, list[str]]:
    """Any column as floats, with its kind and, for a category, its labels in sorted order."""
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise TamisError(
            f"Column {series.name!r} holds {series.dtype}, not numbers or text. Drop it."
        )
    if numeric and not series.dtype.is_numeric():
        series = series.cast(pl.String)
    if series.dtype == pl.String:
        series = settle_text(series, numeric=numeric)
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        return _codes(series)
    if series.dtype == pl.Boolean:
        return series.cast(pl.Float32).to_numpy(), Kind.BOOLEAN, []
    if series.dtype in (pl.Date, pl.Datetime):
        return series.dt.epoch("us").to_numpy() / 1e6, Kind.TIME, []
    if series.dtype in (pl.Time, pl.Duration):
        series = as_seconds(series.cast(pl.Duration("us")))
    return series.cast(pl.Float64).to_numpy(), Kind.NUMBER, []


def _codes(series: pl.Series) -> tuple[Any, Kind, list[str]]:
    labels = series.drop_nulls().unique().cast(pl.String).sort()
    codes = series.cast(pl.Enum(labels)).to_physical()
    codes = codes.cast(pl.Float32 if len(labels) < 2**24 else pl.Float64)
    return codes.to_numpy(), Kind.CATEGORY, labels.to_list()
