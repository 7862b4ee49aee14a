"""Where the work runs."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Resources. None of these changes a result."""

    n_jobs: int | None = None
    """Threads to use. By default, all cores."""
