"""The finished targets of a run, kept on disk so that an interrupted run can resume."""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import tamis
from tamis.api.study import Study
from tamis.arrays import Array
from tamis.data.scan import engine, scan
from tamis.data.table import Block
from tamis.data.writing import write_text
from tamis.errors import TamisError, counted
from tamis.notes import Note, note
from tamis.options.bundle import Options, given
from tamis.results.record import SelectionRecord

KEPT_DAYS = 30  # A run that has not been resumed by then never will be.
PREFIX = "tamis-targets-"


class Journal:
    """A folder with a JSON file for each target. Its name is a digest of the data and options.

    Attributes:
        trouble: Why targets are not being kept, if they are not. The run goes on without.
    """

    def __init__(self, study: Study) -> None:
        import platformdirs

        self._own_home = None if engine().cache else platformdirs.user_cache_path("tamis")
        home = self._own_home or Path(engine().cache or "")
        identity = _identity(study)
        self.trouble: Note | None = None
        self._folder = home / f"{PREFIX}{identity}" if identity else None
        with suppress(OSError):
            for folder in home.glob(f"{PREFIX}{'[0-9a-f]' * 64}"):
                if time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400:
                    shutil.rmtree(folder)

    def recall(self, target: str) -> SelectionRecord | None:
        """What an earlier run found. A file that is missing or damaged only costs a repeat."""
        with suppress(OSError, ValueError):
            record: Any = self._folder and json.loads(self._file(target).read_bytes())
            if msgspec.convert(record, SelectionRecord)["target"] == target:
                return record
        return None

    def keep(self, record: SelectionRecord) -> None:
        if self._folder:
            try:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)  # Records hold samples.
                write_text(json.dumps(record), self._file(record["target"]))
            except (OSError, TamisError) as error:
                self.trouble = note("verdict.not_resumable", cause=str(error))

    def forget(self, targets: list[str]) -> None:
        """Tidy up, but leave what belongs to an unfinished run on other targets."""
        if self._folder:
            with suppress(OSError):
                for target in targets:
                    self._file(target).unlink(missing_ok=True)
                self._folder.rmdir()
                if self._own_home:
                    self._own_home.rmdir()

    def whereabouts(self) -> str:
        """What an unfinished run leaves behind, if anything, for its user to hear."""
        kept = len(list(self._folder.glob("[!.]*.json"))) if self._folder else 0
        if not kept:
            return ""
        return (
            f"Kept {counted(kept, 'finished target')} in {self._folder}. "
            f"Run the same again within {KEPT_DAYS} days to resume, or delete that folder."
        )

    def _file(self, target: str) -> Path:
        return Path(self._folder or "", f"{_digest(target.encode())}.json")


def named_files(options: Options) -> dict[str, str]:
    """A digest of each file that an option names, such as a list of columns."""
    return {path: _digest(Path(path).read_bytes()) for path in options.inputs([])}


def _identity(study: Study) -> str | None:
    """A digest of all that an answer depends on. None if an option is a model or the like."""
    options, table = study.options, study.as_read.table
    settings = dict(given(options.selecting, options.tuning, options.timing, options.reading))
    try:
        spelled = json.dumps(settings, default=_spelled)
    except (TypeError, ValueError):
        return None
    values = _digest(scan(table, _column_digests).tobytes())
    columns = table.names.tolist(), table.kinds.tolist(), table.precedence.tolist(), table.levels
    facts = tamis.__version__, study.files, spelled, named_files(options), values, columns
    return _digest(repr([*facts, *sorted(map(str, study.notes))]).encode())


def _spelled(value: Any) -> Any:
    if isinstance(value, os.PathLike | date | timedelta):
        return str(value)
    if hasattr(value, "__array__") and np.ndim(value) <= 1 and not hasattr(value, "index"):
        return np.asarray(value).tolist()
    raise TypeError


def _column_digests(block: Block) -> Array:
    # In float64, because whether a column is read as float32 depends on its neighbours.
    vectors = (one.astype(np.float64) for one in block.vectors())
    return np.array([hashlib.sha256(one.data).digest() for one in vectors], "V32")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
