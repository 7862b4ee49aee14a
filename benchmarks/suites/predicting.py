"""`result.predict(path)` with a linear model of 8 delayed tags, against `pl.read_parquet` or
`pl.read_csv` of those columns and the time, both in a warm process. The tags are AR(1) series in
float32, written to CSV with four decimals. Memory is the peak resident size of the whole command,
with `--memory 500MB`.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import tamis
from benchmarks.plants import autoregressive
from benchmarks.timing import goal, warm_time, whole_process

TITLE = "Predicting"
SHAPES = (1_000_000, 12), (10_000_000, 12), (20_000, 11_000)
READERS = {"parquet": pl.read_parquet, "csv": partial(pl.read_csv, try_parse_dates=True)}


def plant(n_rows, n_tags):
    """Tags beyond the first 12 repeat them."""
    rng = np.random.default_rng(0)
    tags = autoregressive(rng, np.full(12, 0.9), n_rows).astype(np.float32)
    y = sum(np.roll(tags[j], j + 1) for j in range(8)) + rng.normal(size=n_rows) / 2
    time = np.datetime64("2024-01-01", "ms") + 60_000 * np.arange(n_rows)
    frame = pl.DataFrame({"time": time, "y": y} | {f"tag{j}": tags[j] for j in range(12)})
    return frame.with_columns(frame[f"tag{j % 12}"].alias(f"tag{j}") for j in range(12, n_tags))


def predict_afresh(result, path):
    path.touch()  # so that nothing is remembered of the file
    return result.predict(path)


def run():
    with tempfile.TemporaryDirectory() as folder:
        saved, out = Path(folder, "model.json"), Path(folder, "out.parquet")
        result = tamis.select(plant(3000, 12), "y", k=8, max_lag=10, estimator="linear")
        result.save(saved)
        for shape in SHAPES:
            frame = plant(*shape)
            frame.write_parquet(Path(folder, "new.parquet"))
            frame.write_csv(Path(folder, "new.csv"), float_precision=4)
            for ending, read in READERS.items():
                path, job = Path(folder, f"new.{ending}"), "{:,} × {:,}, ".format(*shape) + ending
                ours = warm_time(partial(predict_afresh, result, path))[0]
                theirs = warm_time(partial(read, path, columns=["time", *result.features]))[0]
                measured = f"{ours / theirs:.1f}× ({ours:.2g} s against {theirs:.2g} s)"
                yield goal(f"Time beside Polars, {job}", measured, "1.5×", ours <= 1.5 * theirs)
                for verb in ("predict", "apply"):
                    command = sys.executable, "-m", "tamis", verb, saved, path, "--out", out
                    peak = whole_process(*command, "--memory", "500MB")[1] / 1e6
                    yield goal(f"Memory of {verb}, {job}", f"{peak:.0f} MB", "500 MB", peak <= 500)
