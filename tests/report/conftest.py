import matplotlib
import numpy as np
import polars as pl
import pytest

import tamis
from tamis.datasets.plant import make_plant


@pytest.fixture
def pyplot():
    """pyplot without a screen. It has no figure beforehand or afterwards."""
    matplotlib.use("agg")
    from matplotlib import pyplot

    pyplot.close("all")
    yield pyplot
    pyplot.close("all")


@pytest.fixture(scope="session")
def plant_result():
    plant = make_plant(1500, 60, n_drivers=2, max_delay=10)
    theirs = [plant.drivers[0].name, plant.frame.columns[-1]]
    return tamis.select(plant.frame, plant.target, max_lag="15min", reference=theirs)


@pytest.fixture(scope="session")
def awkward():
    """A table in which every name and label is markup, a formula or another script."""
    rng = np.random.default_rng(0)
    first, second, noise = rng.normal(size=(3, 300))
    level = rng.integers(3, size=300)
    signal = first + second + 2 * (level == 1)
    return pl.DataFrame(
        {
            "</script><script>alert(1)</script>": first,
            "$x$ & $\\frac{": second,
            '"><img src=x onerror=alert(2)>': np.array(["<i>", "$\\no$", "温度\x01"])[level],
            "温度\x07{{ 7*7 }}": noise,
            "<b>$y$": np.where(signal > 0.7, "<u>yes", "$\\no$"),
        }
    )


@pytest.fixture(scope="session")
def awkward_result(awkward):
    return tamis.select(awkward, awkward.columns[-1], k=3, method="forward")


@pytest.fixture(scope="session")
def empty_result():
    rng = np.random.default_rng(1)
    return tamis.select(rng.normal(size=(200, 10)), rng.normal(size=200), method="kbest")


@pytest.fixture(scope="session")
def many_results():
    plant = make_plant(600, 20, n_drivers=2, max_delay=4)
    return tamis.select(plant.frame, [plant.target, *plant.frame.columns[1:4]], max_lag="5min")


@pytest.fixture(scope="session")
def chain():
    """a raises <b>, which lowers c. From row 400 on, d is higher."""
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 600))
    b = 0.5 * b + np.roll(a, 2)
    c = 0.5 * c - np.roll(b, 3)
    time = np.datetime64("2024-01-01", "ms") + np.arange(600) * np.timedelta64(1, "m")
    return pl.DataFrame({"time": time, "a": a, "<b>": b, "c": c, "d": d + 5 * (time >= time[400])})
