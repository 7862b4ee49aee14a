"""The ways in which the drivers of a simulated plant act on its target."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tamis._kernels.responses import first_order
from tamis.arrays import Array, Floats

CAMPAIGN = 300  # rows for which one grade is made
RESIDENCE = 3000  # rows in which a tank's level would drain by itself


class Cause(NamedTuple):
    """A quantity of mean 0 and spread 1, and the dynamics with which it acts."""

    process: Floats
    delay: int
    time_constant: float
    gain: float

    @property
    def felt(self) -> Floats:
        return response(self.process, self.delay, self.time_constant)


class Effect(NamedTuple):
    """The target's signal, whether it is linear in the causes, and the grade of each row."""

    signal: Floats
    linear: bool = False
    grades: Array | None = None


def wander(rng: np.random.Generator, time_constants: Any, length: int) -> Floats:
    """Stationary first-order noise of spread 1, a vector for each time constant."""
    vectors = rng.standard_normal((len(time_constants), length), np.float32)
    for vector, time_constant in zip(vectors, time_constants, strict=True):
        keep = np.exp(-1 / time_constant)
        vector[1:] *= np.sqrt((1 + keep) / (1 - keep))
        first_order(vector, keep)
    return vectors


def response(vector: Floats, delay: int, time_constant: float) -> Floats:
    """A dead time followed by a first-order lag."""
    delayed = np.r_[np.full(delay, vector[0]), vector][: len(vector)].astype(np.float32)
    first_order(delayed, np.exp(-1 / time_constant) if time_constant else 0.0)
    return delayed


def _sum(causes: Sequence[Cause]) -> Floats:
    return sum((cause.gain * cause.felt for cause in causes), np.zeros(1))


def _linear(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    return Effect(_sum(causes), linear=True)


def _product(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    a, b, c = (cause.felt for cause in causes[:3])
    return Effect(a * (b - c) + _sum(causes[3:]))


def _ratio(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    a, b = (np.maximum(5 + cause.felt, 1) for cause in causes[:2])
    return Effect(4 * a / b + _sum(causes[2:]))


def _optimum(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    return Effect(_sum(causes[2:]) - sum(abs(one.gain) * one.felt**2 for one in causes[:2]))


def _saturation(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    a, b = causes[:2]
    limited = a.gain * np.tanh(2 * a.felt) + b.gain * np.minimum(b.felt, 0.3)
    return Effect(limited + _sum(causes[2:]))


def _modes(causes: Sequence[Cause], rng: np.random.Generator) -> Effect:
    length = len(causes[0].process)
    grades = rng.integers(3, size=length // CAMPAIGN + 1).repeat(CAMPAIGN)[:length]
    varying = sum(rng.permutation([-1, 0.2, 1])[grades] * _sum([one]) for one in causes[:2])
    return Effect(varying + _sum(causes[2:]), grades=np.array(list("ABC"))[grades])


def _integrating(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    a, b = (response(cause.process, cause.delay, 0) for cause in causes[:2])
    level = response(np.r_[0, a - b], 0, RESIDENCE)[1:]
    return Effect(1.5 * level / level.std() + _sum(causes[2:]))


def _throughput(causes: Sequence[Cause], _: np.random.Generator) -> Effect:
    flow, *carried = causes
    passed = np.cumsum(np.exp(0.2 * flow.process), dtype=float)
    moved = (one.gain * np.interp(passed - one.delay, passed, one.process) for one in carried)
    return Effect(_sum([flow]) + sum(moved))


BEHAVIOURS: dict[str, Callable[[Sequence[Cause], np.random.Generator], Effect]] = {
    "linear": _linear,
    "product": _product,
    "ratio": _ratio,
    "optimum": _optimum,
    "saturation": _saturation,
    "modes": _modes,
    "slow": _linear,
    "integrating": _integrating,
    "throughput": _throughput,
    "followers": _linear,
    "alarm": lambda causes, _: Effect(_sum(causes)),
}
