"""`tamis network`: the core of any ranked edge list."""

import json as json_format
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from tamis.cli.output import tell
from tamis.errors import TamisError, counted, listing
from tamis.options.reading import ReadOptions
from tamis.results.report.text import plain

if TYPE_CHECKING:
    import polars as pl


def network(
    edges: str,
    *,
    min_size: int,
    by: str | None = None,
    ascending: bool = False,
    pruning: Annotated[bool, Parameter(negative="--no-pruning")] = True,
    merging: Annotated[bool, Parameter(negative="--no-merging")] = True,
    graphml: Path | None = None,
    json: bool = False,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> None:
    """Grow a network from ranked edges, and print the nodes of its core.

    Args:
        edges: A file with an edge on each row, best first. Its first two columns are the nodes.
        min_size: Stop adding edges once the core has this many nodes.
        by: Sort by this column of scores, highest first. Its name, or its number from 1.
        ascending: Lowest scores first.
        pruning: Hide nodes with fewer than two neighbours, repeatedly.
        merging: Count all components together, not only the largest.
        graphml: Write the core to this file, for Cytoscape.
        json: Print the nodes and edges as JSON.
        header: The line that holds the column names, counted from 1, or 0 if there is none.
        separator: The character between fields, or 'tab', or 'space' for runs of spaces.
        encoding: The encoding of a text file, such as cp1252.
    """
    from tamis.data.writing import check_output, write_text
    from tamis.network.growth import grow, shortfall

    if graphml is not None:
        check_output(graphml, [edges])
    if ascending and by is None:
        raise TamisError("--ascending needs scores. Name their column with --by.")
    options = ReadOptions(
        categorical=("*",), layout="wide", header=header, separator=separator, encoding=encoding
    )
    frame, by, notes = _read(edges, options, by)
    core = grow(frame, min_size, pruning, merging, by=by, ascending=ascending)
    if len(core.nodes) < min_size:
        notes.append(shortfall(len(core.nodes), min_size, pruning))
    if graphml is not None:
        write_text(core.to_graphml(), graphml, [edges])
    summary = (
        f"The core has {counted(len(core.nodes), 'node')} and {counted(len(core.edges), 'edge')}."
    )
    for note in [*notes, summary]:
        tell(note)
    if json:
        complete = len(core.nodes) >= min_size
        print(json_format.dumps({**core.to_dict(), "complete": complete, "notes": notes}))
    elif core.nodes:
        print("\n".join(plain(node).plain for node in core.nodes))


def _read(
    path: str, options: ReadOptions, by: str | None
) -> tuple["pl.DataFrame", str | None, list[str]]:
    """The edges with their labels as text, the name of the column of scores, and notes."""
    from tamis.data.readers.files import read_files

    reading = read_files(path, options)
    if (frame := reading.frame).width < 2:
        raise TamisError(f"{path} has one column, and an edge needs two. Check --separator.")
    nodes, notes = frame.columns[:2], list[str]()
    if options.header is None and reading.facts.get("Header") == "line 1" and _all_words(frame):
        # An edge between words looks like a header, unless they turn up again below.
        if any(frame[side].cast(str).is_in(nodes).any() for side in nodes):
            frame, by, notes = _read(path, replace(options, header=0), by)
            return frame, by, ["Read line 1 as an edge. If it is a header, use --header 1.", *notes]
        notes.append(f"Read {listing(nodes)} as column names. If they are an edge, use --header 0.")
    if by is not None:
        if by not in frame.columns and by.isdecimal() and 1 <= int(by) <= frame.width:
            by = frame.columns[int(by) - 1]
        reading = read_files(path, replace(options, numeric=(by,)))
    return reading.frame, by, [*notes, *map(str, reading.notes)]


def _all_words(frame: "pl.DataFrame") -> bool:
    """Whether no column starts with numbers, above which a name would stand out."""
    return all(column.cast(str).cast(float, strict=False).has_nulls() for column in frame.head())
