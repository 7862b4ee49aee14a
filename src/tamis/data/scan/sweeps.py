"""Passes over a streamed table, which jobs that run side by side make together."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from tamis._engine.engine import engine
from tamis._engine.threads import parallel
from tamis._engine.using import using
from tamis.data.table import Block, Table
from tamis.data.table.streamed import StreamedSource

R = TypeVar("R")

CELL_BYTES = 32  # what a value takes, in all its forms, while a block is worked on
ROW_BYTES = 1024  # what a job takes for each row: a hundred or so whole columns
MOST_AT_ONCE = 16  # jobs that share a pass over a streamed table, each on a thread of its own
DISK_SPEED = 10**9  # bytes a second


@dataclass(eq=False)
class Request:
    """One pass, and the result for each of its blocks."""

    table: Table
    work: Callable[[Block], Any]
    spans: Sequence[slice]
    results: Future[list[Any]] = field(default_factory=Future)


def block_cells(source: StreamedSource) -> int:
    """The most values in a block. Four such blocks take a quarter of the budget."""
    return source.budget // (16 * CELL_BYTES)


def sweep(table: Table, work: Callable[[Block], R], spans: Sequence[slice]) -> list[R]:
    """`work` on each block of a streamed table."""
    request, shared = Request(table, work, spans), _shared.get(None)
    if shared and shared.source is table.source and 4 * table.n_columns > table.source.shape[1]:
        shared.join(request)
    else:
        _serve([request], engine().threads)
    return request.results.result()


def sharing_passes(
    table: Table, jobs: Sequence[Callable[[], R]], label: str, n_rows: int
) -> list[R]:
    """Run as many jobs side by side as the memory allows, and let them share their passes."""
    source = table.source
    assert isinstance(source, StreamedSource)
    room = source.budget // (2 * ROW_BYTES * n_rows)
    at_once = max(min(room, len(jobs), 1 if engine().n_jobs == 1 else MOST_AT_ONCE), 1)
    shared = _SharedPasses(source, at_once, len(jobs), engine().threads)
    with using(n_jobs=at_once):
        return parallel(shared.run, jobs, label)


class _SharedPasses:
    """Holds back each job's pass until the others want one too."""

    def __init__(self, source: StreamedSource, at_once: int, n_jobs: int, threads: int) -> None:
        self.source, self._at_once, self._unfinished = source, at_once, n_jobs
        self._threads = threads
        self._waiting: list[Request] = []
        self._changed = threading.Condition()

    def run(self, job: Callable[[], R]) -> R:
        token = _shared.set(self)
        try:
            with using(n_jobs=max(self._threads // self._at_once, 1)):
                return job()
        finally:
            _shared.reset(token)
            with self._changed:
                self._unfinished -= 1
                self._changed.notify_all()

    def join(self, request: Request) -> None:
        """Return once this request is served, or another thread has set out to serve it."""

        def ready() -> bool:
            complete = len(self._waiting) >= min(self._at_once, self._unfinished)
            return complete or request not in self._waiting

        with self._changed:
            self._waiting.append(request)
            # Another job may be waiting for this one's result. So wait no longer than a pass.
            self._changed.wait_for(ready, max(self.source.n_bytes / DISK_SPEED, 0.2))
            if request not in self._waiting:
                return
            batch, self._waiting = self._waiting, []
            self._changed.notify_all()
        _serve(batch, self._threads)


_shared: ContextVar[_SharedPasses] = ContextVar("shared passes")


def _serve(batch: Sequence[Request], threads: int) -> None:
    """Go through the source once, reading each block once for all who want it."""
    source = batch[0].table.source
    assert isinstance(source, StreamedSource)
    found: dict[Request, list[Any]] = {request: [None] * len(request.spans) for request in batch}
    wanted: dict[tuple[int, ...], list[tuple[Request, int]]] = {}
    for request in batch:
        for index, span in enumerate(request.spans):
            columns = tuple(request.table.columns[span].tolist())
            wanted.setdefault(columns, []).append((request, index))

    def serve(columns: tuple[int, ...]) -> None:
        stored = source.read(np.array(columns, np.int64))
        for request, index in wanted[columns]:
            table, span = request.table, request.spans[index]
            block = Block(stored, table.rows, span, table.categorical[span])
            found[request][index] = request.work(block)

    cells = max(map(len, wanted)) * source.shape[0]
    try:
        with using(n_jobs=threads):
            parallel(serve, sorted(wanted), most=max(4 * block_cells(source) // max(cells, 1), 1))
    except BaseException as error:
        for request in batch:
            request.results.set_exception(error)
        raise
    for request in batch:
        request.results.set_result(found[request])
