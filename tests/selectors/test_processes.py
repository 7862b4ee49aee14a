"""Threads, forks, worker processes and odd installs."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import tamis

X = np.random.default_rng(0).normal(size=(300, 400))
y = X[:, 5] + X[:, 9] > 0
X.flags.writeable = y.flags.writeable = False  # So any change to an input is an error.


def picks(selector):
    return selector(3, n_jobs=2).fit(X, y).selected_.tolist()


def python(code, **variables):
    command, environment = [sys.executable, "-c", code], os.environ | variables
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout


def test_fits_from_many_threads_at_once(selector):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(picks, [selector] * 4)) == [picks(selector)] * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_after_a_fork(selector):
    expected, context = picks(selector), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: sys.exit(picks(selector) != expected))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_a_grid_search_on_two_processes():
    model = Pipeline([("select", "passthrough"), ("fit", LogisticRegression())])
    grid = {"select": [tamis.Auto(), tamis.JMI()], "select__k": [1, 2]}
    search = GridSearchCV(model, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [5, 9]


def test_hash_seeds_change_nothing():
    code = """
import numpy as np, tamis
rng = np.random.default_rng(0)
X = np.repeat(rng.normal(size=(200, 10)), 2, axis=1)
result = tamis.select(X, X[:, 0] * X[:, 2] + X[:, 4] + rng.normal(size=200) / 3)
print(result.features, ascii(result))
"""
    first, second = (python(code, PYTHONHASHSEED=seed) for seed in "12")
    assert first == second
    assert first.startswith(b"['x4', 'x0', 'x2']")


def test_kernels_compile_where_no_folder_can_hold_their_cache():
    """Numba finds no place for a cache in a read-only install without a home."""
    code = """
import numba.core.caching
numba.core.caching.CacheImpl._locator_classes = []
from tamis.scores import r_regression
print(r_regression([[1.0], [2.0], [3.0]], [6, 4, 2]).round(6))
"""
    assert python(code).strip() == b"[-1.]"
