"""Each job runs on a Parquet file of its usual size, and on one ten times as long or, for the jobs
marked *, as wide. The command is a whole process with compiled code cached, and its memory is the
peak resident size. The call is the same job in a warm process, and the selector is `Auto(10)` on
the same columns in memory, where it takes the job's options. Each runs once, and all cells read
"usual → tenfold". The seed was not used in design.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import tamis
from benchmarks.networks import flowsheet
from benchmarks.suites import predicting
from benchmarks.timing import once, whole_process

TITLE = "At ten times the size"
SEED = 500


def table(n_rows, n_columns):
    rng = np.random.default_rng(SEED)
    X = rng.standard_normal((n_rows, n_columns), np.float32)
    signal = X[:, :4] @ [1, 0.8, 0.6, 0.5] + X[:, 4] * X[:, 5]
    return pl.DataFrame(X, orient="row").with_columns(y=signal + rng.normal(size=n_rows))


def plant(behaviour, times):
    made = tamis.datasets.make_plant(8000 * times, 200, behaviour=behaviour, random_state=SEED)
    return made.frame.rename({made.target: "y"})


def panel(times):
    rows = np.arange(5000 * times)
    hours = np.datetime64("2024-01-01", "ms") + 3_600_000 * (rows % 250)
    return table(len(rows), 40).with_columns(unit=pl.Series(rows // 250).cast(str), time=hours)


def survival(times):
    frame, rng = table(200 * times, 5000), np.random.default_rng(SEED)
    return frame.with_columns(
        y=rng.exponential(np.exp(-frame["y"])), died=rng.random(frame.height) < 0.7
    )


def batches(times):
    frame = table(100, 5000 * times)
    return frame.with_columns(pl.col("y") > 0, batch=pl.Series(np.arange(100) % 4).cast(str))


def weighted(times):
    frame = table(20_000 * times, 60)
    return frame.with_columns(w=np.random.default_rng(SEED).uniform(0.2, 3, frame.height))


def steady(times):
    return predicting.plant(100_000 * times, 40)


def tags(times):
    return flowsheet(SEED, 200 * times, 5000)[0]


SELECTIONS = {
    "a table": (lambda times: table(5000 * times, 500), {}),
    "weights": (weighted, {"weights": "w"}),
    "survival": (survival, {"event": "died"}),
    "`fdr` with batches *": (batches, {"fdr": 0.1, "adjust": "batch"}),
    "series of 250 rows": (panel, {}),
    **{
        f"a plant: {behaviour}": (partial(plant, behaviour), {})
        for behaviour in ("modes", "throughput", "integrating", "alarm")
    },
}
TABLES = list(SELECTIONS)[:4]


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def fit_auto(frame, options):
    columns = {"sample_weight": options.get("weights"), "event": options.get("event")}
    columns = {keyword: name for keyword, name in columns.items() if name}
    size = {"fdr": options["fdr"], "adjust": options["adjust"]} if "fdr" in options else {"k": 10}
    X, more = frame.drop("y", *columns.values()), {k: frame[n] for k, n in columns.items()}
    return partial(tamis.Auto(**size).fit, X, frame["y"], **more)


def row(job, make, path, arguments, call, selector=None):
    """`call` takes the path, and `selector` makes a call from the frame."""
    figures = []
    for times in 1, 10:
        (frame := make(times)).write_parquet(path)
        fit = selector(frame) if selector else None
        if times == 1:  # These compile.
            call(path), fit and fit()
        command = sys.executable, "-m", "tamis", *arguments
        seconds, peak, _ = whole_process(*command, stderr=subprocess.DEVNULL)
        spent = [once(work)[0] if work else np.nan for work in (partial(call, path), fit)]
        shown = [f"{x:.2f}" if x < 10 else f"{x:.0f}" for x in (seconds, *spent)]
        figures.append(["{:,} × {:,}".format(*frame.shape), f"{peak / 1e6:,.0f}", *shown])
    labels = "Rows × columns", "Command, MB", "Command, s", "Call, s", "Selector, s"
    cells = ("–" if a == "nan" else f"{a} → {b}" for a, b in zip(*figures, strict=True))
    return {"Job": job, **dict(zip(labels, cells, strict=True))}


def run():
    with tempfile.TemporaryDirectory() as folder:
        path, saved, out, page = (
            Path(folder, name)
            for name in ("data.parquet", "saved.json", "out.parquet", "page.html")
        )
        for job, (make, options) in SELECTIONS.items():
            arguments = "select", path, "--target=y", *flags(options), "--report", page
            call = partial(tamis.select, target="y", report=page, **options)
            selector = partial(fit_auto, options=options) if job in TABLES else None
            yield row(f"`select` with its report, {job}", make, path, arguments, call, selector)
        for verb, options in ("graph", {"max_lag": 30}), ("contrast", {"bad": "4000..4299"}):
            call = partial(getattr(tamis, verb), **options)
            yield row(f"`{verb}` *", tags, path, (verb, path, *flags(options)), call)

        result = tamis.select(steady(1)[:5000], "y", save=saved)
        calls = {"predict": result.predict, "apply": result.transform, "check": result.check}
        for verb, call in calls.items():
            arguments = verb, saved, path, *(["--json"] if verb == "check" else ["--out", out])
            yield row(f"`{verb}`", steady, path, arguments, call)
