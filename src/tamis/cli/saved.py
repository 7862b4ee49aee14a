"""`tamis predict`, `apply` and `report`: using a saved result."""

import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tamis.cli.output import deliver, print_table, print_text, show, tell
from tamis.cli.select import Outputs, Reading, Running, Writing
from tamis.errors import TamisError, counted
from tamis.options.bundle import Options, given
from tamis.options.reading import ReadOptions
from tamis.options.running import RunOptions

if TYPE_CHECKING:
    import polars as pl

    from tamis.results.selection import Selection


def predict(
    saved: Path,
    /,
    *files: str,
    out: Path | None = None,
    interval: float | None = None,
    no_fallback: bool = False,
    target: str | None = None,
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> None:
    """Predict the target for new data, with the model of a saved selection.

    Args:
        saved: A file that --save wrote.
        files: The new data. It gets the reading options of the old, unless others are given.
        out: Where to write, as .csv, .tsv, .parquet or .arrow. By default CSV is printed.
        interval: Add the bounds that hold this share of targets, such as 0.9.
        no_fallback: Use each input as it is, even where it is flagged as stuck or shifted.
        target: Which selection to use, if the file holds several.
    """
    from tamis.data.table.pieces import Stack
    from tamis.results.predicting import check_interval

    result, inputs = open_selection("predict", saved, files, target, reading, out)
    if interval is not None:
        check_interval(result.stored, interval)
    frames = result.predicted(
        list(files),
        dict(given(reading, running)),
        lambda made: made.to_frame(interval),
        not no_fallback,
        Stack,
        _tell_whole,
    )
    _deliver_table(frames, out, inputs)
    if flagged := sum(frame["flags"].count() for frame in frames):
        tell(
            f"Flagged {counted(flagged, 'row')} with an input in trouble. 'tamis check' says more."
        )


def check(
    saved: Path,
    /,
    *files: str,
    target: str | None = None,
    outputs: Writing = Outputs(),
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> int:
    """See whether a saved model still holds on new data. The exit status is 1 if it does not.

    Args:
        saved: A file that --save wrote.
        files: The new data. Without the target, only the model's inputs are checked.
        target: Which selection to check, if the file holds several.
    """
    result, inputs = open_selection("check", saved, files, target, reading)
    outputs.check(inputs)
    checked = result.check(list(files), **dict(given(reading, running)))
    recipe = checked.stored["recipe"]
    named = shlex.join([str(saved), *([f"--target={target}"] if target else [])])
    recipe["command"] = recipe["command"].replace("SAVED", named, 1)
    with suppress(BrokenPipeError):  # A reader that has seen enough must not hide the trouble.
        outputs.deliver(checked)
    return int(not checked.holds)


def apply(
    saved: Path,
    /,
    *files: str,
    out: Path | None = None,
    target: str | None = None,
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> None:
    """Take a saved selection's columns, lags included, from new data.

    Args:
        saved: A file that --save wrote.
        files: The new data. It gets the reading options of the old, unless others are given.
        out: Where to write, as .csv, .tsv, .parquet or .arrow. By default CSV is printed.
        target: Which selection to apply, if the file holds several.
    """
    from tamis.data.table.pieces import Stack
    from tamis.results.applying import reduced_table, terms_of
    from tamis.results.streaming import Stream

    result, inputs = open_selection("apply", saved, files, target, reading, out)
    record, options = result.stored, dict(given(reading, running))
    stream = Stream(record["source"], list(files), options, terms_of(record), on_whole=_tell_whole)
    _deliver_table(stream.map(lambda new: reduced_table([record], new), Stack), out, inputs)


def export(
    saved: Path,
    language: Literal["python", "sql", "spreadsheet"],
    *,
    out: Path | None = None,
    target: str | None = None,
) -> None:
    """Write a saved linear model as Python, SQL or spreadsheet formulas.

    Args:
        saved: A file that --save wrote.
        language: What to write it as.
        out: Where to write. By default it is printed.
        target: Which selection to use, if the file holds several.
    """
    from tamis.data.writing import check_outputs, write_text

    check_outputs([str(saved)], out)
    text = _selection_in(saved, target).export(language)
    deliver({out: lambda path: write_text(text, path, [saved])})
    if out is None:
        print_text(text)


def report(saved: Path, out: Path | None = None, *, target: str | None = None) -> None:
    """Show a saved result again, and draw its report.

    Args:
        saved: A file that --save wrote.
        out: Where to write the report. By default beside the saved file, ending in .html.
        target: Of a file with many targets, the one to show in full.
    """
    from tamis.data.writing import check_output
    from tamis.results.saved import load

    result, out = load(saved), out or saved.with_suffix(".html")
    check_output(out, [saved])
    if target is not None and result.stored["kind"] == "selections":
        result = result.one(target)
    deliver({out: result.report}, lambda: show(result))


def open_selection(
    verb: str,
    saved: Path,
    files: tuple[str, ...],
    target: str | None,
    reading: ReadOptions,
    out: Path | None = None,
) -> tuple["Selection", list[str]]:
    """The selection that a command is to use, and the files that no output may replace."""
    from tamis.data.writing import check_outputs

    inputs = Options(reading=reading).inputs([str(saved), *files])
    check_outputs(inputs, table=out)
    if not files:
        raise TamisError(f"Give a saved selection and new data: tamis {verb} saved.json new.csv")
    return _selection_in(saved, target), inputs


def _selection_in(saved: Path, target: str | None) -> "Selection":
    from tamis.results.saved import load

    result = load(saved)
    if (kind := result.stored["kind"]) not in ("selection", "selections"):
        raise TamisError(f"{saved} holds a {kind}. Give a saved selection, from tamis select.")
    return result.one(target) if kind == "selections" else result


def _tell_whole(cause: str) -> None:
    tell(f"The data was read whole, and may have taken more than --memory, because {cause}.")


def _deliver_table(frames: Iterable["pl.DataFrame"], out: Path | None, inputs: list[str]) -> None:
    from tamis.data.writing import write_table

    deliver({out: lambda path: write_table(frames, path, inputs)})
    if out is None:
        print_table(frames)
