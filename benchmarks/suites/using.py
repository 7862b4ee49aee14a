"""Coverage is the share of targets inside `predict_interval(level=0.9)`. A table is split at random
into 70% and 30%. A series is learnt on its first 80%, 70%, 60% or 50% of rows, and asked for
the rest, on the target's real readings: without held values and shutdowns. These series were seen
while the rule for the width in time was chosen.

A later period is the last 30% of `make_plant(4000, 40)`. Each fault strikes the most important
numeric input from the 100th row of that period on, and R² is taken from the 200th.
"""

import numpy as np
import polars as pl
from sklearn.metrics import r2_score

import tamis
from benchmarks.plants import REAL, among_decoys, readings
from benchmarks.timing import data_folder, goal

TITLE = "Intervals and checks"
TABLES = {
    "tables/ames.csv": "price",
    "mixed/503_wind.tsv.gz": "target",
    "mixed/225_puma8NH.tsv.gz": "target",
}
FAULTS = {
    "none": lambda x: x,
    "dead": lambda x: None,
    "stuck": lambda x: x.get(100),
    "zero": lambda x: 0.0,
    "× 1.8 + 32": lambda x: 1.8 * x + 32,
    "÷ 1,000": lambda x: x / 1000,
}
PLANTS = range(100, 110)


def coverage(result, frame, y):
    low, high = result.predict_interval(frame).T
    return np.mean(((low <= y) & (y <= high))[~np.isnan(low + y)])


def table_coverage(file, target):
    frame = tamis.read(data_folder() / file).sample(fraction=1, shuffle=True, seed=0)
    old, new = frame[: len(frame) * 7 // 10], frame[len(frame) * 7 // 10 :]
    return coverage(tamis.select(old, target, max_k=8, no_time=True), new, new[target].to_numpy())


def real_series():
    for file, target, max_lag, left_out in REAL:
        frame = among_decoys(file, left_out, 0).drop("^decoy.*$")
        yield file, frame, frame.columns[target] if isinstance(target, int) else target, max_lag


def series_coverage(frame, target, max_lag, tenths):
    cut, y = len(frame) * tenths // 10, np.full(len(frame), np.nan)
    rows, values = readings(frame, target, max_lag)
    y[rows] = values
    return coverage(tamis.select(frame[:cut], target, max_lag=max_lag), frame[cut:], y[cut:])


def faults(seed):
    """For each fault: whether the inputs are in trouble, and R² with and without the fallback."""
    plant = tamis.datasets.make_plant(4000, 40, random_state=seed)
    result, later = tamis.select(plant.frame[:2800], plant.target), plant.frame[2800:]
    numeric = [pick for pick in result.to_dict()["features"] if pick["gain"] is not None]
    name = max(numeric, key=lambda pick: pick["importance"])["name"]
    for fault in FAULTS.values():
        struck = pl.when(pl.int_range(pl.len()) < 100).then(pl.col(name))
        new = later.with_columns(struck.otherwise(fault(pl.col(name))))
        check, y = result.check(new), new[plant.target][200:]
        scores = (r2_score(y, result.predict(new, fallback=on)[200:]) for on in (True, False))
        yield [set(check.states.values()) != {"ok"}, not check.holds, *scores]


def run():
    for file, target in TABLES.items():
        share = table_coverage(file, target)
        yield goal(f"Coverage, {file}", f"{share:.1%}", "87% to 93%", 0.87 <= share <= 0.93)
    for file, frame, target, max_lag in real_series():
        shares = [series_coverage(frame, target, max_lag, tenths) for tenths in (8, 7, 6, 5)]
        measure = f"Coverage, {file}, {target}, after 80% to 50%"
        yield goal(measure, ", ".join(map("{:.0%}".format, shares)), "80%", min(shares) >= 0.8)
    trials = np.array([list(faults(seed)) for seed in PLANTS])
    for fault, (troubled, failed, mended, raw) in zip(
        FAULTS, trials.transpose(1, 2, 0), strict=True
    ):
        yield {
            "Fault": fault,
            "An input is in trouble": f"{troubled.sum():.0f} of {len(PLANTS)}",
            "The check fails": f"{failed.sum():.0f} of {len(PLANTS)}",
            "Median R²": f"{np.median(mended):.2f}",
            "Without the fallback": f"{np.median(raw):.2f}",
        }
