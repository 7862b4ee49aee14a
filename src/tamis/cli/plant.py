"""`tamis graph` and `contrast`: questions about a whole plant."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from tamis.cli.output import deliver, progress_bars, show
from tamis.cli.select import Outputs, Reading, Running, Writing, require_files
from tamis.options.bundle import Options, given
from tamis.options.reading import ReadOptions
from tamis.options.running import RunOptions


@dataclass(frozen=True, kw_only=True)
class TagOptions:
    """The options of `select` that say which tags and rows are meant."""

    time: str | None = None
    """The column of times. Without one, rows are steps in time, counted from 0."""

    max_lag: str | None = None
    """The longest delay to search: a duration such as 30min, or a number of rows."""

    only: tuple[str, ...] = ()
    """Look only at these columns: names, patterns or a file of names."""

    exclude: tuple[str, ...] = ()
    """Leave out these columns."""

    scope: tuple[str, ...] = ()
    """Look only at these units."""

    skip: tuple[str, ...] = ()
    """Leave out rows where a condition holds, such as '12FC135.PV < 5 or MODE == OFF'."""

    groups: str | None = None
    """The column that tells machines or batches apart, if the table has many series."""

    real: tuple[str, ...] = ()
    """A value such as -9999 that is a reading, and no code for a gap."""

    tag_pattern: str | None = None
    """A regular expression that finds the group (?P<unit>...) in a tag name."""

    tags: Path | None = None
    """A file with the columns tag and any of unit, loop and description."""


Tagging = Annotated[TagOptions, Parameter(name="*", group=Group.create_ordered("Tags and rows"))]


def graph(
    *files: str,
    upstream: str | None = None,
    train: str | None = None,
    graphml: Path | None = None,
    tagging: Tagging = TagOptions(),
    outputs: Writing = Outputs(),
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> None:
    """Find what drives what: the direct links among all tags.

    Example: tamis graph plant.csv --scope 410 --max-lag 30min --report map.html

    Args:
        files: Any that 'tamis select' reads. Several are stacked by rows.
        upstream: Show the paths that lead to this tag.
        train: The period to learn from, such as 2024-01..2024-03-15.
        graphml: Write the links as GraphML.
    """
    require_files(files, "graph plant.csv")
    options = _options(tagging, reading, running, train=train)
    outputs.check(options.inputs(list(files)), graphml)
    from tamis.api.graph import run_graph

    with progress_bars():
        result = run_graph(list(files), options, upstream)
    written = {outputs.save: result.save, outputs.report: result.report, graphml: result.to_graphml}
    deliver(written, lambda: show(result, outputs.json))


def contrast(
    *files: str,
    bad: str,
    good: str | None = None,
    model: Path | None = None,
    tagging: Tagging = TagOptions(),
    outputs: Writing = Outputs(),
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> None:
    """Find what was different in a bad period, and what moved first.

    Example: tamis contrast plant.csv --bad '2024-03-12 08:00..2024-03-12 14:00'

    Args:
        files: Any that 'tamis select' reads. Several are stacked by rows.
        bad: The period to explain: START..END, or one day. Either end may be left open.
        good: A period to compare it with. By default, all other rows.
        model: A saved selection, whose target's change is to be split among its drivers.
    """
    require_files(files, "contrast plant.csv --bad 2024-03-12")
    options = _options(tagging, reading, running)
    outputs.check(options.inputs([*files, str(model or "")]))
    from tamis.api.contrast import run_contrast

    with progress_bars():
        result = run_contrast(list(files), bad, good, model, options)
    outputs.deliver(result)


def _options(
    tagging: TagOptions, reading: ReadOptions, running: RunOptions, **more: str | None
) -> Options:
    return replace(Options.of(**dict(given(tagging)), **more), reading=reading, running=running)
