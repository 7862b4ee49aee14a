"""`tamis inspect`: how a file is read, and what is wrong with its columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from tamis.cli.output import console, print_json, tell
from tamis.cli.select import Reading
from tamis.errors import counted
from tamis.options.reading import ReadOptions
from tamis.options.timing import TimeOptions
from tamis.results.report.text import plain

if TYPE_CHECKING:
    from rich.console import RenderableType

    from tamis.api.inspection import FlatRun, Inspection

_MOST_SHOWN = 10


def inspect(
    *files: str,
    time: str | None = None,
    tag_pattern: str | None = None,
    tags: Path | None = None,
    every_column: Annotated[bool, Parameter(name="--all")] = False,
    json: bool = False,
    reading: Reading = ReadOptions(),
) -> None:
    """Show how files are read, their time range and units, and the columns that need a look.

    Args:
        files: Files or patterns. Their rows are stacked.
        time: The column of times, if it is not the only one of dates.
        tag_pattern: A regular expression that finds (?P<unit>...) in a tag name.
        tags: A file with the columns tag and unit.
        every_column: List every column with its type, and shorten no list.
        json: Print everything as JSON.
    """
    from tamis.api.inspection import inspect_files

    timing = TimeOptions(time=time, tag_pattern=tag_pattern, tags=tags)
    found = inspect_files(files, reading, timing)
    if json:
        print_json(found)
    else:
        for part in _layout(found, every_column):
            console().print(part)
        console().print()
    for note in found["notes"]:
        tell(note)


def _layout(found: "Inspection", every_column: bool) -> Iterator["RenderableType"]:
    columns, n_rows = found["columns"], found["rows"]
    most = None if every_column else _MOST_SHOWN
    yield _table((), _summary(found), None)
    gappy = sorted((c for c in columns if 0 < c["gaps"] < n_rows), key=lambda c: -c["gaps"])
    flat = [(c["name"], c["flat"]) for c in columns if c["flat"]]
    sections: dict[tuple[str, ...], Sequence[Sequence[str]]] = {
        ("Column", "Type", "Unit"): [
            (c["name"], c["type"], c["unit"] or "") for c in columns if every_column
        ],
        ("No values in", "Causes"): [
            (c["name"], _causes(c["causes"])) for c in columns if c["gaps"] == n_rows
        ],
        ("Gaps in", "Rows", "Share", "Causes"): [
            (c["name"], f"{c['gaps']:,}", _share(c["gaps"] / n_rows), _causes(c["causes"]))
            for c in gappy
        ],
        ("Flat in", "Rows", "Value", "From"): [
            (name, f"{run['rows']:,}", f"{run['value']:g}", _start(run))
            for name, run in sorted(flat, key=lambda pair: -pair[1]["rows"])
        ],
        ("Likely sentinel in", "Option"): [
            (c["name"], f"--missing={c['stand_in']:.10g}") for c in columns if c["stand_in"]
        ],
    }
    for heads, rows in sections.items():
        if rows:
            yield ""
            yield _table(heads, rows, most)
    if not any(list(sections.values())[1:]):
        yield "\nNo column has gaps, flat stretches or likely sentinels."


def _summary(found: "Inspection") -> Iterator[tuple[str, str]]:
    files, columns = found["files"], found["columns"]
    yield "File", files[0] + (f" and {len(files) - 1:,} more" if files[1:] else "")
    for subject, fact in found["read_as"].items():
        yield subject.replace("_", " ").capitalize(), fact
    yield "Size", f"{counted(found['rows'], 'row')} × {counted(len(columns), 'column')}"
    yield "Types", _tally(Counter(column["type"] for column in columns))
    if time := found["time"]:
        yield "Time", f"{time['column']}, from {time['first']} to {time['last']}"
        faults = [(time["holes"], "hole"), (time["repeats"], "repeated time")]
        yield "Step", ", ".join([time["step_text"], *(counted(n, noun) for n, noun in faults if n)])
    if units := {f"unit {unit}": len(tags) for unit, tags in found["units"].items()}:
        yield "Tags", _tally(units, 6)
    if measures := Counter(column["unit"] for column in columns if column["unit"]):
        yield "Measured in", _tally(measures)


def _tally(counts: dict[str, int], most: int = 12) -> str:
    ranked = Counter(counts).most_common()
    words = [f"{name} ({count:,})" for name, count in ranked[:most]]
    return ", ".join(words + ([f"{len(ranked) - most:,} more"] if ranked[most:] else []))


def _causes(counts: dict[str, int]) -> str:
    """A lone cause needs no count. On a grid, a gap may have none but the lack of a reading."""
    words = {
        {"(empty)": "empty cells", "(infinite)": "infinities"}.get(text, text): n
        for text, n in counts.items()
    }
    return _tally(words, 3) if len(words) > 1 else next(iter(words), "no recent reading")


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "<0.1%"


def _start(run: "FlatRun") -> str:
    return run["from_time"] or f"row {run['from_row']:,}"


def _table(
    heads: Sequence[str], rows: Iterable[Sequence[str]], most: int | None
) -> "RenderableType":
    from rich.table import Column, Table

    rows = list(rows)
    columns = (
        Column(head, justify="right" if head in ("Rows", "Share") else "left", overflow="fold")
        for head in heads or ("", "")
    )
    table = Table(*columns, box=None, pad_edge=False, show_header=bool(heads))
    for row in rows[:most]:
        table.add_row(*map(plain, row))
    if most and rows[most:]:
        table.add_row(plain(f"and {len(rows) - most:,} more (--all)", "dim"))
    return table
