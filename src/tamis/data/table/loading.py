"""From files or data in memory to a table."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tamis._engine.engine import engine
from tamis._engine.memory import spell_size
from tamis.data.readers.plan import Plan, as_settled
from tamis.data.table.convert import as_table, computed, is_frame, is_lazy, take_columns
from tamis.data.table.sources import MatrixSource
from tamis.data.table.streamed import stream
from tamis.data.table.table import Kind, Table
from tamis.errors import TamisError
from tamis.notes import Note, note
from tamis.options.reading import ReadOptions

if TYPE_CHECKING:
    from tamis.data.readers.large.groups import Columns
    from tamis.data.readers.reading import Reading


class Loaded(NamedTuple):
    """A table, and what its reader has to say.

    Attributes:
        frame: The Polars frame that the reader made, if any.
        settled: Every choice of the reader and of its user, as plain data for a later `load`.
    """

    table: Table
    notes: tuple[Note, ...] = ()
    frame: Any = None
    settled: Mapping[str, Any] = {}


def paths_in(data: Any) -> list[str]:
    """The paths that `data` names; none if it is data itself."""
    entries = data if isinstance(data, list | tuple) else [data]
    named = all(isinstance(entry, str | os.PathLike) for entry in entries)
    return [os.fspath(entry) for entry in entries] if named else []


def plan_of(
    reading: ReadOptions,
    *,
    settled: Mapping[str, Any] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    columns: Iterable[str] | None = None,
    series: str | None = None,
) -> Plan:
    """How to read some data, from the user's options and what is known beforehand.

    Args:
        reading: The options that the user gives for this data.
        settled: That of an earlier `Loaded`, for whatever this data cannot settle by itself.
        kinds: The types that named columns had there, and keep.
        columns: Read only these, of those that exist. An array has no names, and stays whole.
        series: The column that tells series apart, should they be put on a grid.
    """
    kinds = kinds or {}
    return Plan.of(
        reading,
        earlier=settled or {},
        known_labels=frozenset(name for name in kinds if kinds[name] == Kind.CATEGORY),
        known_numbers=frozenset(name for name in kinds if kinds[name] == Kind.NUMBER),
        wanted=None if columns is None else frozenset(columns),
        series=(series,) if series and reading.every else (),
    )


def load(data: Any, reading: ReadOptions, **known: Any) -> Loaded:
    """Read paths, or borrow a frame or array. The options, and `plan_of`'s, apply to both."""
    plan = plan_of(reading, **known)
    from_files = bool(paths_in(data))
    if from_files:
        from tamis.data.readers.paths import find_files

        data = find_files(data)
    *alike, afresh = plan.attempts(from_files)
    loaded = None
    for attempt in alike:
        with suppress(TamisError):
            loaded = _from_files(data, attempt)
    if loaded is None or not plan.finds(loaded.table.positions):
        loaded = _from_files(data, afresh) if from_files else _from_memory(data, afresh)
    return loaded._replace(settled=as_settled(reading, loaded.settled))


def _from_memory(data: Any, plan: Plan) -> Loaded:
    data = data if plan.transpose else _with_dated_index(data)
    if not is_frame(data):
        plan = replace(plan, known_labels=frozenset(), known_numbers=frozenset(), wanted=None)
        plan = replace(plan, earlier={"given": plan.earlier.get("given", {})})
    if replace(plan, earlier={}) == Plan() and not (is_frame(data) and plan.earlier):
        table = as_table(data)
        return Loaded(table, settled=_choices_of(data, table))
    from tamis.data.readers.files import tidy
    from tamis.data.table.frames import as_polars, needed_part

    if plan.earlier or plan.wanted is not None:  # A frame is reshaped only if the old data was.
        plan = replace(plan, earlier={"layout": "wide", **plan.earlier})
    data, source_names = needed_part(data, plan)
    return _of_reading(tidy(as_polars(computed(data)), plan, source_names))


def _choices_of(data: Any, table: Table) -> dict[str, Any]:
    """What the text in a frame settled, such as the order of its dates."""
    dated = np.flatnonzero(table.kinds == Kind.TIME).tolist()
    if not dated or not is_frame(data) or is_lazy(data):
        return {}
    from tamis.data.readers.typed.frames import settle_frame
    from tamis.data.table.frames import as_polars

    return dict(settle_frame(as_polars(take_columns(data, dated[:1])), Plan()).settled)


def _of_reading(reading: "Reading") -> Loaded:
    frame = reading.frame
    table = as_table(frame) if frame.width else Table.over(MatrixSource(np.empty(frame.shape)), [])
    return Loaded(table, reading.notes, frame, reading.settled)


def _with_dated_index(data: Any) -> Any:
    """A pandas or Dask frame with its index as last columns, if only that holds any times.

    The other levels of such an index name the series.
    """
    if not (is_frame(data) and hasattr(data, "iloc")):
        return data
    index, height = data.index, data.columns.nlevels
    parts = {index.name or "index": index}
    if getattr(index, "nlevels", 1) > 1:
        parts = {n or f"level_{j}": index.get_level_values(j) for j, n in enumerate(index.names)}
    parts = {
        n: part.to_timestamp() if _is_period(part.dtype) else part for n, part in parts.items()
    }
    if not any(part.dtype.kind == "M" and name not in data.columns for name, part in parts.items()):
        return data
    if any(dtype.kind == "M" for dtype in data.dtypes):
        return data
    data = data.copy(deep=False)
    with warnings.catch_warnings():  # that a frame made column by column is slow to add to
        warnings.filterwarnings("ignore", "DataFrame is highly fragmented")
        for name in [name for name in parts if name not in data.columns]:
            data[name if height == 1 else (name, *[""] * (height - 1))] = parts[name]
    return data


def _is_period(dtype: Any) -> bool:
    return str(dtype).startswith("period[")


def _from_files(files: list[Path], options: Plan) -> Loaded:
    """In memory if the files fit, and else on Dask's workers or in a cache on disk."""
    from tamis.data.readers.files import read_files
    from tamis.data.readers.formats import MATRIX_FORMATS, format_of
    from tamis.data.readers.large.files import large_columns

    if len(files) == 1 and (form := format_of(files[0])) in MATRIX_FORMATS:
        return _from_matrix(files[0], form, options)
    if columns := large_columns(files, options):
        return _from_columns(columns, options)
    reading = read_files(files, options)
    if not engine().fits(n_bytes := int(reading.frame.estimated_size())):
        reading = reading.noting(note("reading.read_whole", size=spell_size(n_bytes)))
    return _of_reading(reading)


def _from_matrix(path: Path, form: str, options: Plan) -> Loaded:
    """A sparse matrix stays sparse if it would not fit otherwise, and no option needs a frame."""
    from tamis.data.readers.files import finished_typed
    from tamis.data.readers.typed.matrices import as_reading, open_matrix

    matrix = open_matrix(path, form, options)
    plain = replace(options, sheet=None, transpose=False) == Plan()
    if not (plain and matrix.is_sparse) or engine().fits(matrix.dense_bytes):
        return _of_reading(finished_typed(as_reading(matrix, path), form, options))
    from tamis.data.table.frames import sparse_table

    return Loaded(sparse_table(matrix.values, matrix.names, matrix.others), matrix.notes)


def _from_columns(columns: "Columns", options: Plan) -> Loaded:
    from tamis._engine.cluster import submit
    from tamis.data.readers.large.groups import in_groups
    from tamis.data.readers.notes import as_notes
    from tamis.data.table.shards import read_shard, shard_bytes, spread

    client, n_bytes = engine().client if columns.portable else None, sum(columns.sizes)
    size = engine().piece if client is None else shard_bytes(client, n_bytes)
    groups = [partial(_as_group, read) for read in in_groups(columns, options, size)]
    if client is None:
        table, remarks = stream(groups, n_bytes)
    else:
        table, remarks = spread(client, [submit(client, partial(read_shard, g)) for g in groups])
    settled: dict[str, Any] = {}
    for name, choice in (entry for one in remarks for entry in one.settled.items()):
        is_list = isinstance(choice, list)
        settled[name] = sorted({*settled.get(name, ()), *choice}) if is_list else choice
    return Loaded(table, as_notes(remarks), settled=settled)


def _as_group(read: Callable[[], tuple[Any, Any]]) -> tuple[Table, Any]:
    frame, remarks = read()
    return as_table(frame), remarks
