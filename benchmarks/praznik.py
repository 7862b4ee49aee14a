"""Times the R package praznik. `Rscript` must be on the PATH."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

SCRIPT = """
library(praznik)
X <- as.data.frame(matrix(readBin("X", "double", {rows} * {columns}), {rows}))
if ({whole}) X[] <- lapply(X, as.integer)
Y <- factor(readBin("Y", "double", {rows}))
times <- c()
while (length(times) < 7 && sum(times) < {budget}) {{
    times <- c(times, system.time(answer <- {call})[["elapsed"]])
}}
writeBin(as.double(c(min(times), answer)), "answer")
"""


def run(call, X, y, budget=1.0):
    """The least seconds of an R expression on the data frame `X` and the factor `Y`, and its value.

    The value comes flat, in R's column order; positions count from 1, and information is in nats.
    Starting R and loading the data are not timed. praznik uses all cores, takes integers as levels,
    and cuts floats into up to 10 bins of equal width.

    For example: `run("JMI(X, Y, 50)$selection", X, y)`.
    """
    whole = "TRUE" if X.dtype.kind in "biu" else "FALSE"
    script = SCRIPT.format(rows=len(X), columns=X.shape[1], whole=whole, budget=budget, call=call)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.T.astype(np.float64, order="C").tofile(folder / "X")
        np.unique(y, return_inverse=True)[1].astype(np.float64).tofile(folder / "Y")
        (folder / "script.R").write_text(script, "utf-8")
        subprocess.run(["Rscript", "script.R"], cwd=folder, check=True)
        values = np.fromfile(folder / "answer")
    return values[0], values[1:]
