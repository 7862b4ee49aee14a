"""Whole processes, from the shell prompt to the answer. A first run starts from an empty cache of
compiled kernels; the other times are the best of up to five runs after it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import data_folder, whole_process

TITLE = "Starting up"


def seconds(arguments, cache):
    return whole_process(
        Path(sys.executable).with_name("tamis"),
        *arguments,
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        cwd=cache,
        stderr=subprocess.DEVNULL,
    )[0]


def row(measure, time, limit):
    met = "–" if limit is None else "yes" if time < limit else "**no**"
    return {"Run": measure, "Seconds": f"{time:.2f}", "Limit": limit or "–", "Met": met}


def run():
    tables = data_folder() / "tables"
    jobs = {
        "`tamis --help`": (["--help"], None, 0.3),
        "diabetes.csv": (["select", tables / "diabetes.csv", "--target", "Outcome"], 15, 2),
        "ames.csv": (["select", tables / "ames.csv", "--target", "price"], None, None),
        "`tamis demo`": (["demo"], None, None),
    }
    for name, (arguments, first_limit, limit) in jobs.items():
        with tempfile.TemporaryDirectory() as cache:
            first = seconds(arguments, cache)
            if arguments != ["--help"]:
                yield row(f"{name}, first run", first, first_limit)
            yield row(name, min(seconds(arguments, cache) for _ in range(5 if limit else 2)), limit)
