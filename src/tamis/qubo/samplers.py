"""Samplers by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tamis.errors import TamisError, require, unknown


class Solver(NamedTuple):
    """Where a named sampler comes from, and whether it runs in D-Wave's cloud."""

    module: str
    factory: str
    remote: bool = False


LOCAL = "local"
OCEAN = {
    "exact": Solver("dimod", "ExactSolver"),
    "annealing": Solver("dwave.samplers", "SimulatedAnnealingSampler"),
    "tabu": Solver("dwave.samplers", "TabuSampler"),
    "kerberos": Solver("hybrid", "KerberosSampler"),
    "mock-qpu": Solver("dwave.system.testing", "MockDWaveSampler"),
    "qpu": Solver("dwave.system", "DWaveSampler", remote=True),
    "hybrid": Solver("dwave.system", "LeapHybridCQMSampler", remote=True),
}
SOLVERS = (LOCAL, *OCEAN)


def is_costly(sampler: Any) -> bool:
    """Whether this is anything but the local solver, and so is best called only once.

    Examples:
        >>> is_costly(None), is_costly("local"), is_costly("qpu")
        (False, False, True)
    """
    return not (sampler is None or (isinstance(sampler, str) and sampler == LOCAL))


@contextmanager
def connect(sampler: Any) -> Iterator[Any]:
    """The dimod sampler behind a name, for a `with` block; None for the local solver.

    A sampler object passes through and stays open. Only "qpu" and "hybrid" use the network.

    Examples:
        >>> with connect("exact") as sampler:
        ...     type(sampler).__name__
        'ExactSolver'
    """
    if not is_costly(sampler):
        yield None
    elif isinstance(sampler, str):
        opened = _open(sampler)
        try:
            yield opened
        finally:
            if OCEAN[sampler].remote:
                opened.close()
    elif isinstance(sampler, type) or not (
        hasattr(sampler, "sample") or hasattr(sampler, "sample_cqm")
    ):
        raise TamisError(
            f"The sampler is {sampler!r}. Give an instance of a dimod sampler, or one of the "
            f"names {', '.join(SOLVERS)}."
        )
    else:
        yield sampler


def _open(name: str) -> Any:
    if name not in OCEAN:
        raise unknown("solver", name, SOLVERS)
    module, factory, remote = OCEAN[name]
    make = getattr(require(module, "dwave"), factory)
    if not remote:
        return make()
    try:
        return make()
    except Exception as error:  # A missing token is a plain ValueError, and the rest share no base.
        raise TamisError(
            f"The solver {name!r} runs in D-Wave's cloud, which could not be opened: {error}. "
            "Set DWAVE_API_TOKEN to a Leap token or run `dwave config create`, "
            "or use the solver 'local', which needs neither."
        ) from error
