"""Where work runs, and who hears of its progress."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import numba

from tamis.errors import TamisError


@dataclass(frozen=True)
class Engine:
    """The settings of the work under way.

    Attributes:
        n_jobs: Threads, counted as joblib does. None follows a joblib context, else all cores.
        progress: Called with a label, the steps done and the steps in all.
        stop: Set when the work is abandoned, so that other threads leave it too.
    """

    n_jobs: int | None = None
    progress: Callable[[str, int, int], None] | None = None
    stop: threading.Event | None = None

    @property
    def threads(self) -> int:
        n_jobs = self.n_jobs
        if n_jobs is None and "joblib" in sys.modules:
            n_jobs = sys.modules["joblib"].parallel.get_active_backend()[1]
        if n_jobs == 0:
            raise TamisError("n_jobs is 0. Give a number of threads, or -1 for all cores.")
        # Numba's figure follows CPU affinity, and the limit that joblib sets in its workers.
        cores = vars(numba.config)["NUMBA_NUM_THREADS"]
        n_jobs = n_jobs or -1
        return n_jobs if n_jobs > 0 else max(cores + 1 + n_jobs, 1)


_current: ContextVar[Engine] = ContextVar("engine")
_DEFAULT = Engine()


def engine() -> Engine:
    """The settings in force in this thread."""
    return _current.get(_DEFAULT)


@contextmanager
def using(**settings: Any) -> Iterator[None]:
    """Change the engine for a `with` block. A setting of None changes nothing."""
    changes = {name: value for name, value in settings.items() if value is not None}
    token = _current.set(replace(engine(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
