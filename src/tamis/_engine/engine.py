"""Where work runs, and who hears of its progress."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from tamis._engine.memory import free_memory

Progress = Callable[[str, int, int], None]

SMALL = 2**26  # Bytes that any machine can spare, so that small work need not ask.
LIBRARIES = 350_000_000  # bytes that Python, Numba and Polars take before there is any data


@dataclass(frozen=True)
class Engine:
    """The settings of the work under way. See `using`."""

    n_jobs: int | None = None
    memory: int | None = None
    cache: str | os.PathLike[str] | None = None
    client: Any = None
    progress: Progress | None = None
    stops: tuple[threading.Event, ...] = ()

    def check(self) -> None:
        """End the work here if it, or any work that it is a part of, has been abandoned."""
        if any(stop.is_set() for stop in self.stops):
            raise CancelledError

    def report(self, label: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(label, done, total)

    @property
    def threads(self) -> int:
        import numba  # Reading a file should not wait for it to load.

        n_jobs = self.n_jobs
        if n_jobs is None and "joblib" in sys.modules:
            n_jobs = sys.modules["joblib"].parallel.get_active_backend()[1]
        # Numba's figure follows CPU affinity, and the limit that joblib sets in its workers.
        cores = vars(numba.config)["NUMBA_NUM_THREADS"]
        n_jobs = n_jobs or -1
        return n_jobs if n_jobs > 0 else max(cores + 1 + n_jobs, 1)

    @property
    def budget(self) -> int:
        """The bytes that data may take: by default, two thirds of what is free."""
        if self.memory is None:
            return max(free_memory() * 2 // 3, SMALL)
        return max(self.memory - LIBRARIES, self.memory // 2)

    @property
    def piece(self) -> int:
        """The bytes to decode at a time. Two pieces are in hand at once, each in a few forms."""
        return min(self.budget // 20, 2**27)

    def fits(self, n_bytes: float) -> bool:
        """Whether a table of this size leaves as much again to work in."""
        return (self.memory is None and n_bytes <= SMALL) or 2 * n_bytes <= self.budget


_current: ContextVar[Engine] = ContextVar("engine")
_DEFAULT = Engine()


def engine() -> Engine:
    """The settings in force in this thread."""
    return _current.get(_DEFAULT)


@contextmanager
def override(**settings: Any) -> Iterator[None]:
    """Change fields of the engine for a `with` block. A setting of None changes nothing."""
    changes = {name: value for name, value in settings.items() if value is not None}
    token = _current.set(replace(engine(), **changes) if changes else engine())
    try:
        yield
    finally:
        _current.reset(token)
