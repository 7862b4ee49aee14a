"""Where the work runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Resources. None of these changes a result."""

    n_jobs: int | None = None
    """Threads to use. By default, all cores."""

    memory: str | None = None
    """Memory to work within, such as 2GB; by default 2/3 of what is free. Larger tables stream."""

    cache: Path | None = None
    """The folder for a streamed table's temporary copy, and for an unfinished run's targets."""

    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers read the files and do the work."""


@dataclass(frozen=True, kw_only=True)
class PythonRunOptions(RunOptions):
    """The same, with what cannot be typed on a command line."""

    client: Any = None
    """A `dask.distributed.Client`, in place of `scheduler`."""
