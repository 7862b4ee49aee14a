"""Many targets: side by side on threads or in processes, or each on a worker of a Dask cluster."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from tamis._engine.cluster import arrivals, submit, upload
from tamis._engine.engine import LIBRARIES
from tamis._engine.processes import in_processes
from tamis.api.answer import answer
from tamis.api.journal import Journal, named_files
from tamis.api.recipe import recipe
from tamis.api.study import Study
from tamis.data.readers.paths import find_files
from tamis.data.scan import engine, parallel, using
from tamis.data.table import Table
from tamis.data.table.convert import is_lazy
from tamis.data.table.mapped import mapping_of
from tamis.data.table.streamed import StreamedSource
from tamis.errors import TamisError, listing
from tamis.notes import note
from tamis.options.bundle import Options
from tamis.options.running import RunOptions
from tamis.results.record import (
    SCHEMA,
    Failure,
    SelectionRecord,
    SelectionsRecord,
    plain_data,
    remarks,
)

Attempt: TypeAlias = SelectionRecord | Failure

ROW_BYTES = 4096  # what the work on one target takes for each row
# Rows × targets that repay a helper process, which takes some seconds to start and read the data.
ROWS_A_HELPER = 100_000


def each_target(study: Study, data: Any, names: list[str], journal: Journal) -> SelectionsRecord:
    """The record of all targets. Only those that the journal lacks are worked out."""
    found: dict[str, Attempt] = {name: kept for name in names if (kept := journal.recall(name))}
    notes = [note("verdict.resumed", count=len(found))] * bool(found)

    def finish(record: Attempt) -> None:
        found[record["target"]] = record
        if "error" not in record:  # A full disk, say, is no reason to fail next time.
            journal.keep(record)
        engine().report("Targets", len(found), len(names))

    todo = [name for name in names if name not in found]
    try:
        if _suits_workers(data, todo):
            for record in _from_workers(study, data, todo):
                finish(record)
        elif helpers := _helpers(study, data, todo):
            prepare = partial(_prepared, _Brief.of(study, data))
            with closing(in_processes(partial(_attempt, study), prepare, todo, helpers)) as records:
                for record in records:
                    finish(_with_recipe(study, record))
        else:
            _side_by_side(study.table, lambda name: finish(_attempt(study, name)), todo)
    except BaseException as error:
        if whereabouts := journal.whereabouts():
            error.add_note(whereabouts)
        raise
    attempts = [found[name] for name in names]
    return {
        "schema": SCHEMA,
        "kind": "selections",
        "selections": [one for one in attempts if "error" not in one],
        "failures": [one for one in attempts if "error" in one],
        "notes": remarks([*notes, *filter(None, [journal.trouble])]),
        "recipe": plain_data(recipe(study, names)),
    }


def _side_by_side(table: Table, work: Callable[[str], None], names: list[str]) -> None:
    """As many targets at a time as there are threads and memory for."""
    room = engine().budget // (2 * ROW_BYTES * table.n_rows)
    # On a streamed table the threads go to one target's folds, which then share their passes.
    most = 1 if isinstance(table.source, StreamedSource) else max(room, 1)
    parallel(work, names, most=most)


def _is_portable(data: Any) -> bool:
    return not is_lazy(data) and mapping_of(data) is None


def _helpers(study: Study, data: Any, names: list[str]) -> int:
    """How many more processes there are cores, memory and work for. Each holds the whole table."""
    table = study.table
    if engine().client or isinstance(table.source, StreamedSource) or not _is_portable(data):
        return 0
    if multiprocessing.current_process().daemon:  # It may have no children.
        return 0
    if any(file == "-" or Path(file).is_fifo() for file in study.files):  # read only once
        return 0
    each = LIBRARIES + table.n_rows * (ROW_BYTES + 12 * table.n_columns)  # 1.5 times as doubles
    room, work = engine().budget // each, len(names) * table.n_rows // ROWS_A_HELPER
    return max(min(engine().threads, room, work, len(names) // 2) - 1, 0)


def _suits_workers(data: Any, names: list[str]) -> bool:
    """With fewer targets than workers, it is better that all workers share each one's columns."""
    client = engine().client
    return (
        client is not None and _is_portable(data) and len(names) >= max(len(client.nthreads()), 1)
    )


def _from_workers(study: Study, data: Any, names: list[str]) -> Iterator[Attempt]:
    client = engine().client
    sent = upload(client, _Brief.of(study, data))
    for record in arrivals([submit(client, partial(_answer, name), sent) for name in names]):
        yield _with_recipe(study, record)


def _with_recipe(study: Study, record: Attempt) -> Attempt:
    """A record from another process, with the paths as the user gave them."""
    if "error" in record:
        return record
    own = plain_data(recipe(study, [record["target"]]))
    return record | {"recipe": own | {"time": record["recipe"]["time"]}}


def _attempt(study: Study, name: str) -> Attempt:
    try:
        with using(progress=lambda *_: None):  # Targets side by side would fight over one bar.
            return answer(study, name)
    except (ValueError, ArithmeticError) as error:  # ours, or those of the user's own model
        return {"target": name, "error": str(error)}


class _Brief:
    """The data and options. Each worker that gets a copy reads the data once, for all its tasks."""

    def __init__(self, data: Any, options: Options, files: dict[str, str]) -> None:
        self.data, self.options, self._files = data, options, files
        self._study: Study | None = None
        self._lock = threading.Lock()

    @classmethod
    def of(cls, study: Study, data: Any) -> "_Brief":
        data = [path.resolve() for path in find_files(study.files)] if study.files else data
        options = replace(study.options, running=RunOptions(memory=study.options.running.memory))
        return cls(data, options, named_files(options))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Brief, (self.data, self.options, self._files)

    def study(self) -> Study:
        with self._lock:
            if self._study is None:
                if unseen := dict(self._files.items() - named_files(self.options).items()):
                    raise TamisError(
                        f"A Dask worker does not see {listing(unseen)} as it is here. "
                        "Give a full path that is the same on all machines."
                    )
                self._study = Study(self.data, self.options)
            return self._study


def _prepared(brief: _Brief) -> Callable[[str], Attempt]:
    return partial(_attempt, brief.study())


def _answer(name: str, brief: _Brief) -> Attempt:
    from distributed import get_worker

    worker = get_worker()
    limit = worker.memory_manager.memory_limit  # Dask pauses a worker at 80% of this.
    memory = brief.options.running.memory or (limit // 2 if limit else None)
    with using(memory=memory, cache=worker.local_directory):
        return _attempt(brief.study(), name)
