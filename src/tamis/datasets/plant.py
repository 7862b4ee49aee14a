"""A simulated process plant whose target has known drivers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Floats
from tamis.data.scan import parallel
from tamis.datasets.behaviours import BEHAVIOURS, Cause, response, wander
from tamis.errors import TamisError, unknown

TIME, TARGET = "time", "110AI900.PV"
ALARM = 0.07  # the share of rows on which an alarm stands
DAY = 1440  # rows, a minute apart
SETTLING = 300  # rows that are simulated before the record starts
UNIT_SIZE = 100  # tags


class Driver(NamedTuple):
    """A tag that moves the target: after `delay` rows, towards `gain` times its own change.

    The gain is in standard deviations of both. `time_constant` is in rows, and 0 for a pure delay.
    """

    name: str
    delay: int
    time_constant: float
    gain: float


@dataclass(frozen=True)
class Plant:
    """A simulated record and the truth about it.

    Attributes:
        frame: A Polars table: the column `time`, then the target and the tags as float32.
        target: The name of the analyser to be explained.
        drivers: Its causes, strongest first.
        twins: For a driver that has one, the second sensor of its loop.
        signal: What the drivers make of the analyser, without its noise and drift.
        gains: Where the target is linear in its drivers, its change for one unit of each.
        followers: The instruments downstream of the target.
    """

    frame: Any
    target: str
    drivers: tuple[Driver, ...]
    twins: dict[str, str]
    signal: Floats
    gains: dict[str, float]
    followers: tuple[str, ...]

    def true_inputs(self) -> Floats:
        """Rows × drivers: each recorded driver, but a grade, after its true delay and response."""
        drivers = [d for d in self.drivers if self.frame[d.name].dtype.is_numeric()]
        filled = self.frame.select(d.name for d in drivers).fill_nan(None)
        filled = filled.fill_null(strategy="forward").fill_null(strategy="backward")
        responses = [response(filled[d.name].to_numpy(), d.delay, d.time_constant) for d in drivers]
        return np.array(responses).reshape(-1, len(self.frame)).T


def make_plant(
    n_rows: int = 10_000,
    n_tags: int = 1_000,
    *,
    behaviour: str = "linear",
    n_drivers: int = 6,
    max_delay: int = 40,
    time_constant: float = 8.0,
    noise: float = 0.2,
    drift: float = 0.15,
    sensor_noise: float = 0.05,
    gaps: float = 0.001,
    sampled_every: int = 1,
    random_state: int = 0,
) -> Plant:
    """Simulate a plant, a row a minute, with an analyser that a few of its tags drive.

    Units of 100 tags share the plant's load and a daily cycle, and each has disturbances of its
    own. Loops have a measurement (`.PV`), and some a controller output (`.OP`), a setpoint
    (`.SP`), a twin sensor or a totaliser. A quarter of the loops only follow others with a
    delay. Sensors add noise and drift, and the target answers to the process, not to the sensor.
    A third of the drivers lie in other units than the target.

    Args:
        n_rows: The length of the record.
        n_tags: The number of tags, without the target.
        behaviour: How the first drivers a, b and c act; the others act linearly.
            `linear`; `product`, a·(b − c); `ratio`, a / b; `optimum`, −a² − b²; `saturation`;
            `modes`, gains that change with the added column `grade`; `slow`, with five times the
            dead times and 25 times the time constants; `integrating`, a level fed by a − b;
            `throughput`, delays that shorten as a rises; `followers`, with six added instruments
            downstream of the target; `alarm`, a target that is true for its highest 7%.
        n_drivers: How many tags drive the target. With 0 it is unrelated to the plant.
        max_delay: The longest dead time, in rows.
        time_constant: The longest first-order response, in rows. A third of the drivers have none.
        noise: The spread of the target's white noise, beside 1 for its drivers together.
        drift: The spread of its random walk, which no tag records.
        sensor_noise: The typical spread of a sensor's noise, beside 1 for its signal.
        gaps: The share of tag values that are missing, in short stretches.
        sampled_every: The rows from one reading of the target to the next, as from a laboratory.
            It is missing in between.
        random_state: The seed.

    Example:
        >>> plant = make_plant(500, 40, n_drivers=2)
        >>> plant.frame.shape, plant.target, len(plant.drivers)
        ((500, 42), '110AI900.PV', 2)
    """
    import polars as pl

    if n_rows < 2 or n_tags < max(5 * n_drivers, 1) or n_drivers < 0:
        raise TamisError(
            f"Cannot simulate {n_rows} rows of {n_tags} tags with {n_drivers} drivers. "
            "Give at least 2 rows, and 5 tags for each driver."
        )
    if sampled_every < 1:
        raise TamisError(f"sampled_every is {sampled_every}. Give a number of rows from 1 up.")
    if behaviour not in BEHAVIOURS:
        raise unknown("behaviour", behaviour, BEHAVIOURS)
    if behaviour != "linear" and n_drivers < 3:
        raise TamisError(
            f"n_drivers is {n_drivers}. Give 3 or more for the behaviour {behaviour!r}."
        )
    if behaviour == "slow":
        max_delay, time_constant = 5 * max_delay, 25 * time_constant
    n_units = -(-n_tags // UNIT_SIZE)
    rng, *streams = np.random.default_rng(random_state).spawn(n_units + 1)
    length = n_rows + max(SETTLING, int(4 * time_constant)) + max_delay
    load = wander(rng, [1000.0], length)[0]
    units = parallel(
        lambda u: _Unit(streams[u], 110 + u, load, n_rows, sensor_noise, gaps).fill(
            len(range(u, n_tags, n_units)), n_drivers
        ),
        range(n_units),
    )
    homes = np.where(np.arange(n_drivers) % 3 == 2, rng.integers(n_units, size=n_drivers), 0)
    gains = np.geomspace(1, 0.25, n_drivers) * rng.choice([-1, 1], n_drivers)
    names, causes = [], []
    for place, (home, gain) in enumerate(zip(homes, gains, strict=True)):
        name, process = next(unit for unit in (units[home], *units) if unit.causes).causes.pop(0)
        slow = rng.uniform(0, time_constant) if place % 3 else 0.0
        names.append(name)
        causes.append(Cause(process, int(rng.integers(max_delay + 1)), slow, float(gain)))
    effect = BEHAVIOURS[behaviour](causes, rng)
    signal = np.zeros(n_rows) + effect.signal[-n_rows:]
    spread = signal.std() or 1.0
    walk = np.cumsum(rng.standard_normal(n_rows))
    quality = signal / spread + drift * walk / walk.std()
    readings = 50 + 2 * (quality + noise * rng.standard_normal(n_rows))
    target = pl.Series(readings.astype(np.float32))
    target = target > np.quantile(readings, 1 - ALARM) if behaviour == "alarm" else target
    if sampled_every > 1:
        unread = np.flatnonzero(np.arange(n_rows) % sampled_every)
        target = target.scatter(unread, None if behaviour == "alarm" else np.nan)

    times = np.datetime64("2024-01-01", "us") + np.arange(n_rows) * np.timedelta64(1, "m")
    tags = {name: vector for unit in units for name, vector in sorted(unit.tags.items())}
    added = {} if effect.grades is None else {"grade": effect.grades[-n_rows:]}
    followers = units[0].downstream(quality) if behaviour == "followers" else {}
    twins = {name: twin for unit in units for name, twin in unit.twins.items()}
    scales = {name: scale for unit in units for name, scale in unit.scales.items()}
    drivers = [
        Driver(name, cause.delay, cause.time_constant, float(cause.gain / spread))
        for name, cause in zip(names, causes, strict=True)
    ]
    return Plant(
        pl.DataFrame({TIME: times, TARGET: target, **tags, **added, **followers}),
        TARGET,
        (*drivers, *(Driver(name, 0, 0.0, np.nan) for name in added)),
        {name: twins[name] for name in names if name in twins},
        50 + 2 * signal / spread,
        {d.name: 2 * d.gain / scales[d.name] for d in drivers if effect.linear},
        tuple(followers),
    )


class _Unit:
    """The tags of one unit.

    Attributes:
        causes: Some measurements that could drive the target, with the process behind each.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        number: int,
        load: Floats,
        n_rows: int,
        noise: float,
        gaps: float,
    ) -> None:
        self.rng, self.number, self.n_rows, self.noise, self.gaps = rng, number, n_rows, noise, gaps
        self.tags: dict[str, Floats] = {}
        self.twins: dict[str, str] = {}
        self.scales: dict[str, float] = {}
        self.causes: list[tuple[str, Floats]] = []
        day = np.sin(2 * np.pi * (np.arange(len(load)) / DAY + rng.uniform(0, 0.15)))
        felt = response(load, int(rng.integers(30)), rng.uniform(0, 30))
        local = wander(rng, 10 ** rng.uniform(1.5, 3, 3), len(load))
        self.shared = np.vstack([felt, day, local]).astype(np.float32)

    def fill(self, n_tags: int, n_causes: int) -> "_Unit":
        rng = self.rng
        processes: list[Floats] = []
        for loop in range(101, 101 + n_tags):
            follows = loop > 102 and rng.random() < 0.25 and len(self.causes) >= n_causes
            process = self._process(processes[rng.integers(len(processes))] if follows else None)
            processes.append(process)
            stem, controlled = f"{self.number}{rng.choice(list('FFTTPL'))}", rng.random() < 0.4
            name = f"{stem}{'C' if controlled else 'I'}{loop}"
            tags = {f"{name}.PV": self._sensor(process, name=f"{name}.PV")}
            if controlled:
                disturbance = self._process(None)
                tags[f"{name}.OP"] = self._sensor(process + rng.uniform(0.4, 1) * disturbance)
                if rng.random() < 0.3:
                    tags[f"{name}.SP"] = self._setpoint(process)
            if rng.random() < 0.3:
                self.twins[f"{name}.PV"] = twin = f"{stem}T{loop}.PV"
                tags[twin] = self._sensor(process, 3)
            if stem.endswith("F") and rng.random() < 0.1:
                flow = self._sensor(process, 3)
                tags[f"{stem}Q{loop}.PV"] = np.nancumsum(np.abs(flow), dtype=float).astype("f4")
            if len(self.causes) < n_causes:
                self.causes.append((f"{name}.PV", process))
            self.tags.update(list(tags.items())[: n_tags - len(self.tags)])
            if len(self.tags) == n_tags:
                break
        self.twins = {name: twin for name, twin in self.twins.items() if twin in self.tags}
        return self

    def downstream(self, quality: Floats) -> dict[str, Floats]:
        """Six instruments that see the target's quality later."""
        delays, lags = self.rng.integers(2, 30, 6), self.rng.uniform(0, 10, 6)
        return {
            f"{self.number}AI{901 + place}.PV": self._sensor(response(quality, delay, lag))
            for place, (delay, lag) in enumerate(zip(delays, lags, strict=True))
        }

    def _process(self, leader: Floats | None) -> Floats:
        """A quantity of spread 1: a mix of what the unit shares, or an echo of another loop."""
        rng = self.rng
        own = wander(rng, [10 ** rng.uniform(0.7, 3)], self.shared.shape[1])[0]
        if leader is None:
            weights = rng.normal([0.6, 0, 0, 0, 0], [0.3, 0.3, 0.35, 0.35, 0.35])
            vector = weights.astype(np.float32) @ self.shared + rng.uniform(0.4, 1) * own
        else:
            echo = response(leader, int(rng.integers(20)), rng.uniform(0, 10))
            vector = echo + rng.uniform(0.2, 0.7) * own
        return (vector - vector.mean()) / vector.std()

    def _sensor(self, process: Floats, roughness: float = 1.0, name: str = "") -> Floats:
        """The record of a process, in engineering units, with noise, drift and gaps."""
        rng, n_rows = self.rng, self.n_rows
        vector = rng.standard_normal(n_rows, np.float32)
        vector *= self.noise * roughness * rng.uniform(0.6, 1.4)
        vector += process[-n_rows:] + np.linspace(0, rng.normal(0, self.noise), n_rows, dtype="f4")
        scale = self.scales[name] = 10 ** rng.uniform(-1, 1.5)
        vector = vector * scale + scale * rng.uniform(8, 100)
        for start in rng.integers(n_rows, size=rng.poisson(self.gaps * n_rows / 5)):
            vector[start : start + rng.integers(1, 10)] = np.nan
        return vector

    def _setpoint(self, process: Floats) -> Floats:
        """Steps, a few hours apart, that follow where the process has been."""
        moves = np.where(self.rng.random(self.n_rows) < 1 / 300, np.arange(self.n_rows), 0)
        return np.round(50 + 5 * process[-self.n_rows :][np.maximum.accumulate(moves)], 1)
