"""Standard output for answers; standard error for progress, notes and complaints."""

import itertools
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from tamis.errors import TamisError
from tamis.results.report.text import plain

if TYPE_CHECKING:
    import polars as pl

    from tamis.results.result import Result

PIPED_WIDTH = 120


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the process with a failure."""
        raise BrokenPipeError


def console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return _Console(stderr=stderr, width=None if stream.isatty() else PIPED_WIDTH, highlight=False)


def complain(message: str) -> None:
    console(stderr=True).print(plain("Error:", "red"), plain(message), soft_wrap=True)


def tell(message: str) -> None:
    console(stderr=True).print(plain(message, "dim"), soft_wrap=True)


def restore_terminal() -> None:
    """For an exit that skips the progress bars' own tidying up."""
    console(stderr=True).show_cursor()


def deliver(
    files: Mapping[Path | None, Callable[[Any], object]],
    display: Callable[[], object] | None = None,
) -> None:
    """Write the files that have a path, and only then print, which a closed pipe may cut short.

    A file that cannot be written costs neither the others nor the printed answer.
    """
    written, failures = [], []
    for path, write in files.items():
        try:
            if path is not None:
                write(path)
                written.append(path)
        except TamisError as error:
            failures.append(str(error))
    try:
        if display:
            display()
        for path in written:
            tell(f"Wrote {path}")
    finally:
        if failures:
            raise TamisError(" ".join(failures))


def print_json(content: Any) -> None:
    """As ASCII, in which every control character is escaped."""
    print(json.dumps(content, indent=2, allow_nan=False))


def print_text(text: str) -> None:
    """In UTF-8 for a pipe, and with control characters spelled out for a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(text.encode())
        return
    for line in text.removesuffix("\n").split("\n"):
        print("\t".join(plain(cell).plain for cell in line.split("\t")))


def print_table(frames: Iterable["pl.DataFrame"]) -> None:
    """As CSV: in UTF-8 for a pipe, and with control characters spelled out for a terminal."""
    from tamis.data.writing import as_text

    for text in as_text(frames):
        if not sys.stdout.isatty():
            sys.stdout.buffer.write(text.encode())
            continue
        for line in text.removesuffix("\n").split("\n"):
            print(plain(line).plain)


def show(result: "Result", as_json: bool = False) -> None:
    from tamis.results.report import terminal

    if as_json:
        print_json(result.to_dict())
    else:
        console().print(terminal.layout(result.stored))
    console(stderr=True).print(terminal.notes(result.stored))


@contextmanager
def _telling_notes() -> Iterator[None]:
    """Pass on what interrupted work has to add, such as how to resume it."""
    try:
        yield
    except BaseException as error:
        for note in getattr(error, "__notes__", ()):
            tell(note)
        raise


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the library's progress on a terminal, and leave no trace of it."""
    from rich.progress import (
        BarColumn,
        Progress,
        SpinnerColumn,
        TaskID,
        TimeElapsedColumn,
    )

    from tamis._kernels.compile import on_compiling
    from tamis.data.scan import using

    screen, tasks = console(stderr=True), dict[str, TaskID]()
    columns = SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal)
    with _telling_notes(), bars:
        bars.add_task("Working", total=None)

        def update(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            words = f"{label} ({done:,} of {total:,})"
            bars.update(
                tasks[label], description=words, completed=done, total=total, visible=done < total
            )

        compiling, begun = bars.add_task("", total=None, visible=False), itertools.count(1)

        def show_compiling(under_way: bool) -> None:
            words = f"Compiling kernel {next(begun)}, on a first run only" if under_way else None
            bars.update(compiling, description=words, visible=under_way, refresh=under_way)

        with using(progress=update), on_compiling(show_compiling):
            yield
