"""Records with a known truth, and real ones among decoys, for the plant suites."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.signal import lfilter

import tamis
from benchmarks.timing import data_folder

# File, target, largest lag, columns to leave out, and the best R² of nine prototypes.
REAL = [
    ("debutanizer.txt", "y", 30, [], 0.47),
    ("tep.csv", "XMEAS_18", 10, [], 1.00),
    ("tep.csv", "XMEAS_38", 10, [], 0.58),
    ("dommel.txt", "CODtot_line2", 12, [], 0.94),
    ("szorb.csv", "product_RON", 0, ["product_sulfur", "RON_loss"], 0.94),
]


class Simulation(NamedTuple):
    """A record, its target, the true inputs as rows × drivers, and the driver behind each name."""

    frame: pl.DataFrame
    target: str
    inputs: np.ndarray
    drivers: dict[str, str]


def autoregressive(rng, keeps, n_rows):
    """A line of spread 1 for each coefficient."""
    noise = rng.standard_normal((len(keeps), n_rows))
    for line, keep in zip(noise, keeps, strict=True):
        line[1:] *= np.sqrt(1 - keep**2)
        line[:] = lfilter([1], [1, -keep], line)
    return noise


def varied_plant(n_rows, n_tags, seed):
    """`make_plant`, with settings that the seed draws."""
    rng = np.random.default_rng([seed, 1])
    plant = tamis.datasets.make_plant(
        n_rows,
        n_tags,
        n_drivers=int(rng.integers(3, 9)),
        max_delay=int(rng.integers(10, 51)),
        time_constant=rng.uniform(0, 15),
        noise=rng.uniform(0.1, 0.4),
        drift=rng.uniform(0, 0.3),
        sensor_noise=rng.uniform(0.02, 0.1),
        gaps=rng.uniform(0, 0.01),
        random_state=seed,
    )
    drivers = {driver.name: driver.name for driver in plant.drivers}
    twins = {twin: driver for driver, twin in plant.twins.items()}
    return Simulation(plant.frame, plant.target, plant.true_inputs(), drivers | twins)


def plain_plant(n_rows, n_tags, seed, walks=False, held=1, holes=0):
    """A second simulator: tags that share a load and a unit's disturbance, and pure dead times.

    With `walks` each tag's own part is a random walk. The target is read every `held` rows and
    holds its value. `holes` stretches of up to 2% of the rows each are cut out of the record.
    """
    rng, length = np.random.default_rng([seed, 2]), n_rows + 40
    if walks:
        tags = rng.standard_normal((n_tags, length)).cumsum(axis=1) / np.sqrt(length / 6)
    else:
        tags = autoregressive(rng, 1 - 10 ** rng.uniform(-3, -1, n_tags), length)
    load, *units = autoregressive(rng, [0.999] + [0.995] * (n_tags // 50 + 1), length)
    for place, line in enumerate(tags):
        line += rng.uniform(0, 1.2) * load + rng.normal(0, 0.6) * units[place // 50]
        line += 0.05 * rng.standard_normal(length)
    causes, delays = rng.choice(n_tags, 5, replace=False), rng.integers(41, size=5)
    inputs = np.array([tags[c, 40 - d :][:n_rows] for c, d in zip(causes, delays, strict=True)]).T
    y = inputs @ (rng.uniform(0.4, 1, 5) * rng.choice([-1, 1], 5))
    y += 0.15 * y.std() * autoregressive(rng, [0, 0.98], n_rows).sum(axis=0)
    rows, kept = np.arange(n_rows), np.ones(n_rows, bool)
    for start in rng.integers(n_rows, size=holes):
        kept[start : start + rng.integers(n_rows // 50)] = False
    frame = pl.DataFrame(tags[:, 40:].T.astype(np.float32), [f"tag{j}" for j in range(n_tags)])
    times = np.datetime64("2024-01-01", "us") + rows.astype("m8[m]")
    frame = frame.with_columns(time=times, y=y[rows // held * held]).filter(kept)
    return Simulation(frame, "y", inputs[kept], {f"tag{c}": f"tag{c}" for c in causes})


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


def among_decoys(file, left_out, seed):
    """A real record, oldest row first, and 1,000 slow series that have nothing to do with it."""
    frame = tamis.read(data_folder() / "plant" / file).drop(left_out)
    times = frame.select(pl.selectors.datetime()).columns
    frame = frame.sort(times, maintain_order=True) if times else frame
    rng = np.random.default_rng(seed)
    decoys = autoregressive(rng, 1 - 10 ** rng.uniform(-3.5, -1, 1000), len(frame))
    return frame.hstack(pl.DataFrame(decoys.T, [f"decoy{j}" for j in range(1000)]))
