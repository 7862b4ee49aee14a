"""Parquet and Arrow files, alone or in the folders that Spark, Hive and Delta Lake write."""

import functools
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from tamis.data.readers.archives import is_packed, whole
from tamis.data.readers.names import TIME, check_width, is_called
from tamis.data.readers.narrowing import known_to_be_needed, needed
from tamis.data.readers.paths import partition_keys
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.readers.typed.frames import explaining
from tamis.errors import TamisError, require

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def read_arrow(path: Path, form: str, options: Plan) -> Reading:
    with explaining(path, form):
        lazy = scan_once(path, form)
        _remembered.cache_clear()
        return read_rows(lazy, path, options)


def read_rows(lazy: pl.LazyFrame, path: Path, options: Plan) -> Reading:
    """The needed columns of a scan, which may be of only some of a file's rows."""
    # At 11,000 columns, to list them all takes longer than to read a few.
    if (some := known_to_be_needed(options)) and (frame := taken(lazy, some)).width == len(some):
        return Reading(frame, source_names=tuple(frame.columns))
    schema = lazy.collect_schema()
    check_width(len(schema), path)
    if names := needed_of(schema, options):
        return Reading(taken(lazy, names), source_names=tuple(schema))
    return Reading(_collected(lazy, schema))


def height_of(lazy: pl.LazyFrame) -> int:
    return lazy.select(pl.len()).collect().item()


def taken(lazy: pl.LazyFrame, names: Collection[str]) -> pl.DataFrame:
    """Those of these columns that exist, in the file's order."""
    lazy = lazy.select(pl.selectors.all() & pl.selectors.by_name(names, require_all=False))
    return _collected(lazy, lazy.collect_schema())


def _collected(lazy: pl.LazyFrame, schema: pl.Schema) -> pl.DataFrame:
    """Polars cannot decode decimals past 38 digits. As bytes, they are set aside with a note."""
    wide = [n for n, t in schema.items() if isinstance(t, pl.Decimal) and t.precision > 38]
    blanks = [pl.lit(None, pl.Binary).alias(name) for name in wide]
    return (lazy.with_columns(blanks) if wide else lazy).collect()


def needed_of(schema: Mapping[str, Any], options: Plan) -> list[str] | None:
    """The columns to read, or None for all."""
    if options.wanted is None or options.transpose:
        return None
    kinds = list(map(type, schema.values()))
    dates = [
        j
        for j, name in enumerate(schema)
        if kinds[j] in (pl.Date, pl.Datetime) or (kinds[j] is pl.String and is_called(name, TIME))
    ]
    clocks = [j for j, kind in enumerate(kinds) if kind in (pl.Time, pl.Duration)]
    return needed(list(schema), dates, clocks, options)


def scan(path: Path, form: str) -> pl.LazyFrame:
    """A file or a Delta Lake table, with nothing read yet where its format allows."""
    if form == "Delta Lake":
        library = require("deltalake", "delta")
        try:
            table = library.DeltaTable(path.resolve())
            if any("://" in uri.removeprefix("file://") for uri in table.file_uris()):
                raise TamisError(f"{path} points to remote files. Tamis reads local files only.")
            return pl.scan_delta(table)
        except library.exceptions.DeltaError as error:
            raise pl.exceptions.ComputeError(str(error)) from None
    if form == "Arrow stream":
        return pl.read_ipc_stream(whole(path)).lazy()
    source = whole(path) if is_packed(path) else path.resolve()
    open_file = pl.scan_parquet if form == "Parquet" else pl.scan_ipc
    return _with_partitions(open_file(source, glob=False, hive_partitioning=False), path)


def scan_once(path: Path, form: str) -> pl.LazyFrame:
    """The same, but a look at a file's size and the reading of it share one parse of its footer."""
    if path.is_dir():
        return scan(path, form)
    status = path.stat()
    return _remembered(path, form, (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(1)
def _remembered(path: Path, form: str, version: object) -> pl.LazyFrame:
    return scan(path, form)


def _with_partitions(lazy: pl.LazyFrame, path: Path) -> pl.LazyFrame:
    """With a column for each folder such as `site=A`, unless the file has that column itself."""
    if not (keys := partition_keys(path)):
        return lazy
    own = lazy.collect_schema()
    return lazy.with_columns(
        pl.lit(None if value == _HIVE_NULL else unquote(value), pl.String).alias(key)
        for key, value in keys.items()
        if key not in own
    )
