"""Writing outputs: whole or not at all, and never over an input."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from tamis._engine.interrupts import unfinished_file
from tamis.errors import TamisError, listing

Location = str | os.PathLike[str]

TABLE_ENDINGS = (".csv", ".tsv", ".parquet", ".arrow")
LINES_AT_ONCE = 2**16

# Text that a spreadsheet would run as a formula.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def check_output(path: Location, inputs: Iterable[Location] = ()) -> None:
    """Refuse a place that cannot or must not be written. Call it before long work."""
    path = Path(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise TamisError(f"{path} is not a regular file. Give the name of a file to write.")
    if not os.path.isdir(path.parent):
        raise TamisError(f"The folder {path.parent} does not exist. Make it, or write elsewhere.")
    try:  # Only trying tells: a folder may be read-only, or a name too long.
        tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
        with suppress(FileNotFoundError):
            os.close(os.open(path, os.O_WRONLY))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TamisError(f"Cannot write {path}: {cause}. Write elsewhere.") from None
    if path.exists() and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise TamisError(f"{path} is an input, and would be lost. Write to another name.")


def check_outputs(
    inputs: Sequence[Location], *others: Location | None, table: Location | None = None
) -> None:
    """The same for all the outputs of a run, of which one may be a table."""
    paths = [Path(path) for path in (*others, table) if path]
    for path in paths:
        check_output(path, inputs)
    if len({path.resolve() for path in paths}) < len(paths):
        raise TamisError("Two outputs have the same name. Give each its own.")
    if table:
        check_table_name(table)


def check_table_name(path: Location) -> None:
    if Path(path).suffix.lower() not in TABLE_ENDINGS:
        raise TamisError(f"Cannot write {path}. End its name with {listing(TABLE_ENDINGS, 'or')}.")


@contextmanager
def replacing(path: Location, inputs: Iterable[Location] = ()) -> Iterator[Path]:
    """A temporary path, which takes the place of `path` only if the block succeeds."""
    check_output(path, inputs)
    final = Path(path).resolve()
    temporary = final.with_name(f".tamis-{uuid.uuid4().hex}{final.suffix}")
    try:
        with unfinished_file:
            try:
                if final.exists():
                    _inherit_access(final, temporary)
                yield temporary
                temporary.replace(final)
            finally:
                temporary.unlink(missing_ok=True)
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TamisError(
            f"Could not write {path}: {cause}. Any earlier file of that name is unchanged."
        ) from error


def _inherit_access(old: Path, new: Path) -> None:
    """Create a file that is no more open than the one it replaces, before anything is in it."""
    new.touch(0o600)
    for owner in ({"group": old.stat().st_gid}, {"user": old.stat().st_uid}):
        with suppress(PermissionError, AttributeError):  # Not ours to give, or Windows.
            shutil.chown(new, **owner)
    shutil.copystat(old, new)


def write_text(text: str, path: Location, inputs: Iterable[Location] = ()) -> None:
    with replacing(path, inputs) as temporary:
        temporary.write_text(text, "utf-8")


def write_table(
    frames: Iterable[pl.DataFrame], path: Location, inputs: Iterable[Location] = ()
) -> None:
    """Write the rows of frames that have one schema, in the format that the name's ending gives."""
    check_table_name(path)
    ending = Path(path).suffix.lower()
    with replacing(path, inputs) as temporary:
        if ending in (".csv", ".tsv"):
            with temporary.open("w", encoding="utf-8", newline="") as file:
                file.writelines(as_text(frames, "\t" if ending == ".tsv" else ","))
            return
        rows = register_io_source(lambda *_: iter(frames), schema=next(iter(frames)).schema)
        if ending == ".parquet":
            rows.sink_parquet(temporary)
        else:
            rows.sink_ipc(temporary)


def as_text(frames: Iterable[pl.DataFrame], separator: str = ",") -> Iterator[str]:
    """One header and all the rows, as delimited text, some lines at a time."""
    for n, frame in enumerate(frames):
        for start in range(0, max(frame.height, not n), LINES_AT_ONCE):
            some = inert(frame.slice(start, LINES_AT_ONCE))
            yield some.write_csv(include_header=not (n or start), separator=separator)


def inert(frame: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before any name or text that a spreadsheet would take for a formula."""

    def quoted(text: pl.Series) -> pl.Series:
        return text.cast(pl.String).str.replace(_FORMULA, "'${1}")

    return pl.DataFrame(
        (quoted(c) if c.dtype in (pl.String, pl.Categorical, pl.Enum) else c).alias(name)
        for c, name in zip(frame.get_columns(), quoted(pl.Series(frame.columns)), strict=True)
    )
