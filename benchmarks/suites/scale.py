"""Simulated plants of float32 tags, in Snappy-compressed Parquet. In those of 11,000
tags, nine in ten are copies of the others, far shifted in time. The main job is the whole
`tamis select` process, with lags to 60 rows, automatic k and the verdict. Memory is its peak
resident size. Files and the temporary cache lie in the system's page cache as far as it has room.
Dask runs on a `LocalCluster` of one-thread processes, which share the cores with its scheduler and
client; bytes moved are all that crossed the loopback interface. The files are kept between
runs if `TAMIS_SCALE_DATA` names a folder.
"""

import json
import os
import sys
import tempfile
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import parquet

import tamis
from benchmarks.timing import best_time, goal, warm_time, whole_process

TITLE = "Scale"
TARGET = "110AI900.PV"
SMALL, LARGE = (20_000, 1_100), (200_000, 11_000)


def write_plant(path, n_rows, n_tags):
    """Tags beyond the first 1,100 are those again, turned round in time by a tenth or more."""
    frame = tamis.datasets.make_plant(n_rows, SMALL[1]).frame.to_arrow()
    tags, step = frame.drop_columns(["time", TARGET]), n_rows // 10
    turned = [
        pa.concat_tables([tags[turn * step :], tags[: turn * step]]).rename_columns(
            [f"{turn}{name}" for name in tags.column_names]
        )
        for turn in range(1, n_tags // SMALL[1])
    ]
    columns = {name: part[name] for part in (frame, *turned) for name in part.column_names}
    parquet.write_table(pa.table(columns), path, row_group_size=20_000, use_dictionary=False)


def plant(folder, n_rows, n_tags):
    """Written by another process, since a child's peak memory starts from its parent's."""
    path = Path(folder, f"plant-{n_rows}-{n_tags}.parquet")
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as writer:
            writer.submit(write_plant, path, n_rows, n_tags).result()
    return path


def select(path, memory, *flags):
    command = "-m", "tamis", "select", path, "--target", TARGET, "--json", "--memory", memory
    seconds, peak, output = whole_process(sys.executable, *command, *flags)
    return seconds, peak, json.loads(output)


def picks(result):
    return [(feature["name"], feature["lags"]) for feature in result["features"]]


def main_job(folder):
    path = plant(folder, *LARGE)
    select(plant(folder, *SMALL), "100MB")  # to compile
    whole, held, expected = select(path, "100GB")
    seconds, peak, result = select(path, "2GB")
    assert picks(result) == picks(expected)
    job = f"Main job on {path.stat().st_size / 1e9:.1f} GB of Parquet, {LARGE[0]:,} × {LARGE[1]:,}"
    measured = f"{peak / 1e9:.2f} GB, against {held / 1e9:.1f} GB in memory"
    yield goal(f"{job}, `--memory 2GB`", measured, "under 2 GB", peak < 2e9)
    passes = result["notes"][-1].rpartition(", in ")[2].rstrip(".")
    measured = f"{seconds:.1f} s in {passes}, against {whole:.1f} s: {seconds / whole:.2f}×"
    yield goal("Its time, against loading it whole", measured, "3× at most", seconds <= 3 * whole)


def growth(folder):
    def streamed(flags, shape):
        return select(plant(folder, *shape), "160MB", *flags)[:2]

    def pair_scan(shape):
        X = np.random.default_rng(0).standard_normal(shape, np.float32)
        work = partial(tamis.network.top_pairs, X, np.arange(len(X)) % 2, 1000)
        seconds = best_time(work)[0]
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak + X.nbytes

    jmi = "--no-time", "--method", "jmi", "-k", "10"
    select(plant(folder, *SMALL), "160MB", *jmi), pair_scan((20, 20))  # to compile
    for job, measure, (n_rows, n_columns) in [
        ("Main job, `--memory 160MB`", partial(streamed, ()), SMALL),
        ("JMI and its verdict, `--memory 160MB`", partial(streamed, jmi), SMALL),
        ("Pair scan in memory (arrays only)", pair_scan, (192, 3_000)),
    ]:
        shapes = (n_rows, n_columns), (10 * n_rows, n_columns), (n_rows, 10 * n_columns)
        (seconds, peak), *grown = map(measure, shapes)
        tall, wide = (
            f"{s:.3g} s ({s / seconds:.1f}×), {p / 1e6:,.0f} MB ({p / peak:.1f}×)" for s, p in grown
        )
        yield {
            "Job": job,
            "Rows × columns": f"{n_rows:,} × {n_columns:,}",
            "As it is": f"{seconds:.3g} s, {peak / 1e6:,.0f} MB",
            "10× the rows": tall,
            "10× the columns": wide,
        }


@contextmanager
def cluster(n_workers):
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=n_workers, processes=True, **settings) as local,
        Client(local) as client,
        tamis.using(client=client),
    ):
        yield


def loopback_bytes():
    counters = psutil.net_io_counters(pernic=True)
    return next(one.bytes_sent for name, one in counters.items() if name.lower().startswith("lo"))


def on_dask(folder):
    genes = tamis.datasets.make_gene_pairs(n_samples=400, n_genes=20_000)
    X, path = genes.X.astype(np.float32), plant(folder, *SMALL)
    pair_scan = partial(tamis.network.top_pairs, X, genes.y, 1000)
    with cluster(1):
        one, expected = warm_time(pair_scan, budget=8)
    with cluster(2):
        two, found = warm_time(pair_scan, budget=8)
        assert list(found) == list(expected)
        measured = f"{one:.2f} s against {two:.2f} s: {one / two:.2f}×"
        job = f"Pair scan of {X.shape[0]:,} × {X.shape[1]:,}, one Dask worker against two"
        yield goal(job, measured, "1.6×", one >= 1.6 * two)

        size, shape = 4 * SMALL[0] * SMALL[1], f"{SMALL[0]:,} × {SMALL[1]:,} Parquet"
        jobs = [(f"Main job, {shape}", size, partial(tamis.select, path, TARGET))]
        for method in "kbest", "forward", "jmi", "miqubo":
            work = partial(tamis.select, path, TARGET, 10, method, no_time=True)
            jobs.append((f"`{method}`, k = 10, with its verdict, the same file", size, work))
        for job, size, work in [*jobs, ("The pair scan, from an array", X.nbytes, pair_scan)]:
            before = loopback_bytes()
            work()
            moved = loopback_bytes() - before
            yield {
                "On two Dask workers": job,
                "Table, MB": f"{size / 1e6:.0f}",
                "Moved, MB": f"{moved / 1e6:.0f}",
            }


def run():
    with tempfile.TemporaryDirectory() as temporary:
        folder = os.environ.get("TAMIS_SCALE_DATA", temporary)
        yield from main_job(folder)
        yield from growth(folder)
        yield from on_dask(folder)
