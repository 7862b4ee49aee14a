"""`tamis select`, `compare` and `demo`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from tamis.cli.output import deliver, progress_bars, show, tell
from tamis.errors import TamisError
from tamis.options.bundle import Options
from tamis.options.reading import ReadOptions
from tamis.options.running import RunOptions
from tamis.options.selecting import MethodOptions, SelectOptions
from tamis.options.timing import TimeOptions

if TYPE_CHECKING:
    from tamis.results.result import Result


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What to write. No output replaces an input."""

    json: bool = False
    """Print the result as JSON, and nothing else on standard output."""

    report: Path | None = None
    """Write an HTML report that needs no network."""

    save: Path | None = None
    """Save the result, for 'tamis predict', 'apply', 'check' and 'report'."""

    def check(self, inputs: list[str], *others: Path | None, table: Path | None = None) -> None:
        """Refuse bad places before the work is done."""
        from tamis.data.writing import check_outputs

        check_outputs(inputs, self.report, self.save, *others, table=table)

    def deliver(self, result: "Result") -> None:
        files = {self.save: result.save, self.report: result.report}
        deliver(files, lambda: show(result, self.json))


@dataclass(frozen=True, kw_only=True)
class _Selecting(SelectOptions):
    k: Annotated[int | None, Parameter(name="-k")] = None


@dataclass(frozen=True, kw_only=True)
class _Tuning(MethodOptions):
    distinct: Annotated[bool, Parameter(negative="--no-distinct")] = True
    correction: Annotated[bool, Parameter(negative="--no-correction")] = True
    sampler: Annotated[str | None, Parameter(alias="--solver")] = None


_GROUPS = ["Selecting", "Output", "Time and plant", "Methods", "Reading", "Running"]
_SELECTING, _OUTPUT, _TIME, _METHODS, _READING, _RUNNING = map(Group.create_ordered, _GROUPS)

Selecting = Annotated[_Selecting, Parameter(name="*", group=_SELECTING)]
Writing = Annotated[Outputs, Parameter(name="*", group=_OUTPUT)]
Timing = Annotated[TimeOptions, Parameter(name="*", group=_TIME)]
Tuning = Annotated[_Tuning, Parameter(name="*", group=_METHODS)]
Reading = Annotated[ReadOptions, Parameter(name="*", group=_READING)]
Running = Annotated[RunOptions, Parameter(name="*", group=_RUNNING)]


def select(
    *files: str,
    target: Annotated[tuple[str, ...], Parameter(group=_SELECTING)],
    selecting: Selecting = _Selecting(),
    outputs: Writing = Outputs(),
    out: Annotated[Path | None, Parameter(group=_OUTPUT)] = None,
    timing: Timing = TimeOptions(),
    tuning: Tuning = _Tuning(),
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> None:
    """Find the columns that predict a target, and test them on unseen rows.

    Example: tamis select plant.csv --target 12TI140.PV --max-lag 30min --report out.html

    Args:
        files: CSV, Parquet, Arrow or Excel files. Several are stacked by rows.
        target: The column to predict. Repeat it, or give a pattern or a file, for many.
        out: Write the chosen columns and the target, as .csv, .tsv, .parquet or .arrow.
    """
    options = Options(selecting, tuning, timing, reading, running)
    require_files(files, "select data.csv --target y")
    outputs.check(options.inputs([*files, *target]), table=out)
    from tamis.api.select import run

    with progress_bars():
        result, tidy_up = run(list(files), target[0] if len(target) == 1 else target, options, out)
    outputs.deliver(result)
    tidy_up()
    if out:
        tell(f"Wrote {out}")
    if result.stored["kind"] == "selections" and not result.stored["selections"]:
        raise TamisError("Every target failed.")


def compare(
    *files: str,
    target: Annotated[str, Parameter(group=_SELECTING)],
    methods: Annotated[tuple[str, ...], Parameter(group=_SELECTING)] = (),
    selecting: Selecting = _Selecting(),
    outputs: Writing = Outputs(),
    timing: Timing = TimeOptions(),
    tuning: Tuning = _Tuning(),
    reading: Reading = ReadOptions(),
    running: Running = RunOptions(),
) -> None:
    """Run every suitable method on the same folds.

    Args:
        files: CSV, Parquet, Arrow or Excel files. Several are stacked by rows.
        target: The column to predict.
        methods: Compare only these methods.
    """
    options = Options(selecting, tuning, timing, reading, running)
    require_files(files, "compare data.csv --target y")
    outputs.check(options.inputs(list(files)))
    from tamis.api.compare import run_comparison

    names = [name.strip() for entry in methods for name in entry.split(",")]
    with progress_bars():
        result = run_comparison(list(files), target, names, options)
    outputs.deliver(result)


def demo(
    *, report: Path = Path("tamis-demo.html"), json: bool = False, random_state: int = 0
) -> None:
    """Run the main job on a simulated plant whose true drivers are known.

    Args:
        report: Where to write the report.
        json: Print the result as JSON, and nothing else on standard output.
        random_state: The seed of the simulation.
    """
    import tamis

    outputs = Outputs(json=json, report=report)
    outputs.check([])
    with progress_bars():
        plant = tamis.datasets.make_plant(20_000, 1000, sampled_every=30, random_state=random_state)
        result = tamis.select(plant.frame, plant.target)
    result.stored["recipe"]["command"] = f"tamis demo --random-state {random_state}"
    truth = ", ".join(f"{driver.name} ({driver.delay} min)" for driver in plant.drivers)
    result.stored["notes"].append({"kind": "verdict.demo", "facts": {"drivers": truth}})
    outputs.deliver(result)


def require_files(files: tuple[str, ...], example: str) -> None:
    if not files:
        raise TamisError(f"Name a file to read, as in: tamis {example}")
