"""From paths to one clean frame."""

from pathlib import Path
from typing import Any

import polars as pl

from tamis.io.reading import Reading
from tamis.io.text import settle_text
from tamis.options.reading import ReadOptions


def read(paths: Any, **options: Any) -> pl.DataFrame:
    """Read files into one clean frame."""
    return read_files(paths, ReadOptions(**options)).frame


def read_files(paths: Any, options: ReadOptions) -> Reading:
    """Read files and stack their rows."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    return tidy(pl.concat([_read(Path(path), options) for path in paths]), options)


def tidy(frame: pl.DataFrame, options: ReadOptions) -> Reading:
    """Settle the text of a frame."""
    return Reading(frame.with_columns(settle_text(c) for c in frame if c.dtype == pl.String))


def _read(path: Path, options: ReadOptions) -> pl.DataFrame:
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    return pl.read_csv(
        path, separator=options.separator or ",", infer_schema_length=None, try_parse_dates=True
    )
