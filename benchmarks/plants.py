"""Records with a known truth, and real ones among decoys, for the plant suites."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from sklearn.metrics import r2_score, roc_auc_score

import tamis
from benchmarks.timing import data_folder
from tamis.api.study import Study
from tamis.methods.registry import bind
from tamis.options.bundle import Options

# File, target by name or place, largest lag, and the columns to leave out by name or place.
REAL = [
    ("sru.txt", 5, 20, [6]),
    ("sru.txt", 5, 20, [5]),
    ("debutanizer.txt", "y", 30, []),
    ("tep.csv", "XMEAS_18", 10, []),
    ("tep.csv", "XMEAS_38", 10, []),
    ("dommel.txt", "CODtot_line2", 12, []),
    ("szorb.csv", "product_RON", 0, ["product_sulfur", "RON_loss"]),
]


class Tally(NamedTuple):
    """How one run did. Of the dead times and gains that are known, so many are right."""

    drivers: int
    found: int
    false: int
    shortfall: float
    dead_times: int = 0
    right_dead_times: int = 0
    gains: int = 0
    right_gains: int = 0


def split(frame):
    return len(frame) * 7 // 10


def score(y, guess):
    """R², or AUC for two classes. A row without a prediction gets the mean of the others."""
    guess = np.nan_to_num(guess, nan=np.nanmean(guess) if np.isfinite(guess).any() else 0)
    if y.dtype == bool:
        return roc_auc_score(y, guess) if y.any() else np.nan
    return r2_score(y, guess)


def aliases(plant):
    """The driver behind each name that measures one: itself, its twin sensor and its totaliser."""
    names = [driver.name for driver in plant.drivers]
    totalisers = {f"{name[:4]}Q{name[5:]}": name for name in names}
    return totalisers | {twin: name for name, twin in plant.twins.items()} | {n: n for n in names}


def trial(plant):
    """Select on the first part of a plant, and compare with the truth."""
    frame, cut = plant.frame, split(plant.frame)
    result, y = tamis.select(frame[:cut], plant.target), frame[plant.target].to_numpy()
    guess = result.predict_proba(frame)[:, 1] if y.dtype == bool else result.predict(frame)
    ideal = np.polyval(np.polyfit(plant.signal[:cut], y[:cut], 1), plant.signal)
    shortfall = score(y[cut:], ideal[cut:]) - score(y[cut:], guess[cut:])
    picks, behind = result.to_dict()["features"], aliases(plant)
    found = {behind[pick["name"]]: pick for pick in picks if pick["name"] in behind}
    marked = sum(pick["name"] in plant.followers and pick["role"] == "follows" for pick in picks)
    on_time = [
        abs(found[name]["dead_time"] - delay) <= max(2, delay / 10)
        for name, delay, *_ in plant.drivers
        if name in found
    ]
    on_size = [
        abs(pick["gain"] / plant.gains[pick["name"]] - 1) <= 0.1
        for pick in picks
        if pick["name"] in plant.gains
    ]
    counts = len(on_time), sum(on_time), len(on_size), sum(on_size)
    return Tally(
        len(plant.drivers), len(found), len(picks) - len(found) - marked, shortfall, *counts
    )


def autoregressive(rng, keeps, n_rows):
    """A line of spread 1 for each coefficient."""
    noise = rng.standard_normal((len(keeps), n_rows))
    for vector, keep in zip(noise, keeps, strict=True):
        vector[1:] *= np.sqrt(1 - keep**2)
        vector[:] = lfilter([1], [1, -keep], vector)
    return noise


def varied_plant(n_rows, n_tags, seed, behaviour="linear"):
    """`make_plant`, with settings that the seed draws."""
    rng = np.random.default_rng([seed, 1])
    return tamis.datasets.make_plant(
        n_rows,
        n_tags,
        behaviour=behaviour,
        n_drivers=int(rng.integers(4, 7)),
        max_delay=int(rng.integers(10, 51)),
        time_constant=rng.uniform(0, 15),
        noise=rng.uniform(0.1, 0.4),
        drift=rng.uniform(0, 0.3),
        sensor_noise=rng.uniform(0.02, 0.1),
        gaps=rng.uniform(0, 0.01),
        random_state=seed,
    )


def unrelated(n_rows, seed):
    """A slow target. By seed: a random walk, one with noise, a smooth one, and two that return."""
    rng = np.random.default_rng([seed, 3])
    steps, noise = rng.standard_normal((2, n_rows))
    return [
        steps.cumsum(),
        steps.cumsum() + 10 * noise,
        lfilter([1], [1, -0.97], steps).cumsum(),
        autoregressive(rng, [0.995], n_rows)[0],
        autoregressive(rng, [0.999], n_rows)[0] + 0.3 * noise,
    ][seed % 5]


def is_unrelated_quiet(seed):
    """Whether nothing is chosen for an unrelated target. One in six is smooth, like its tags."""
    frame = _backdrop(seed // 20)
    if seed % 6:
        frame = frame.with_columns(y=unrelated(len(frame), seed))
    else:
        rng = np.random.default_rng([seed, 5])
        vectors = gaussian_filter1d(rng.standard_normal((31, len(frame))), rng.uniform(10, 80))
        frame = pl.DataFrame(vectors[1:].T).with_columns(frame["time"], y=vectors[0])
    return not bind("auto")(Study(frame, Options.of()).case("y").problem).size


@cache
def _backdrop(seed):
    plant = varied_plant(4000, 300, seed)
    return plant.frame.drop(plant.target)


def readings(frame, target, max_lag):
    """The rows on which a target is really read, and its values there."""
    problem = Study(frame, Options.of(max_lag=max_lag)).case(target).problem
    return problem.rows.positions, problem.target.values


def among_decoys(file, left_out, seed):
    """A real record, oldest row first, and 1,000 slow series that have nothing to do with it."""
    frame = tamis.read(data_folder() / "plant" / file)
    frame = frame.drop(frame.columns[one] if isinstance(one, int) else one for one in left_out)
    times = frame.select(pl.selectors.datetime()).columns
    frame = frame.sort(times, maintain_order=True) if times else frame
    rng = np.random.default_rng(seed)
    decoys = autoregressive(rng, 1 - 10 ** rng.uniform(-3.5, -1, 1000), len(frame))
    return frame.hstack(pl.DataFrame(decoys.T, [f"decoy{j}" for j in range(1000)]))
