"""From files with too many rows to tables of consecutive rows, and from those to one output."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from tamis._engine.scratch import Scratch, packed
from tamis.data.readers.large.rows import by_rows, rows_at_once
from tamis.data.readers.paths import find_files
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.table.convert import as_table
from tamis.data.table.loading import Loaded, paths_in
from tamis.errors import TamisError


class NeedsAllRowsError(Exception):
    """Pieces would not give what the whole record gives. The message says why."""


@contextmanager
def in_a_piece() -> Iterator[None]:
    """What is wrong with a piece, such as dates that read two ways, may be settled by the rest."""
    try:
        yield
    except TamisError as error:
        raise NeedsAllRowsError(f"a part of it could not be read alone ({error})") from None


class Pieces:
    """The rows of some files in turn. Labels keep their codes from one piece to the next."""

    def __init__(self, first: Reading, others: Iterator[Reading], length: int) -> None:
        self._waiting, self._others, self._length = [first], others, length
        self._levels: Mapping[str, Sequence[str]] = {}
        self._types = pl.DataFrame()
        self._choices: dict[str, Any] = {}

    @classmethod
    def of(cls, data: Any, plan: Plan) -> "Pieces | None":
        """None unless `data` names files whose wanted columns do not fit in memory."""
        failure = None
        for attempt in plan.attempts(from_files=True) if paths_in(data) else ():
            try:
                with in_a_piece():
                    readings = by_rows(find_files(data), attempt)
                    first = readings and next(readings, None)
            except NeedsAllRowsError as error:
                failure = error
                continue
            if readings and first and plan.finds(first.frame.columns):
                return cls(first, readings, rows_at_once(plan))
            if not readings:
                return None
        if failure:
            raise failure
        return None

    def below(self, lead: pl.DataFrame) -> Loaded | None:
        """The next rows, below a `lead` of earlier ones, or None at the end."""
        frames, n_rows = [], 0
        # With no fewer rows than the lead, at most half of the work is done twice.
        while n_rows < max(self._length / 2, lead.height) and (reading := self._next()):
            frames.append(reading.frame)
            n_rows += reading.frame.height
        if not frames:
            return None
        frames = [lead, *frames] if lead.height else frames
        # A held value may come from further back than the lead, so a type never narrows.
        schema = _common_schema([self._types, *map(_types_shown, frames)], frames[0])
        frame = pl.concat([one[list(schema)].cast(schema) for one in frames], rechunk=True)
        self._types = pl.concat([self._types, _types_shown(frame)], how="diagonal_relaxed")
        table = as_table(frame)
        if table.levels:
            self._levels = {
                name: list(dict.fromkeys([*self._levels.get(name, ()), *labels]))
                for name, labels in table.levels.items()
            }
            codes = (frame[n].cast(pl.Enum(own)).to_physical() for n, own in self._levels.items())
            coded = as_table(frame.with_columns(codes))
            table = replace(coded, kinds=table.kinds, levels=self._levels)
        return Loaded(table, frame=frame)

    def _next(self) -> Reading | None:
        """A piece must be a wide table by itself, and be read as the others were."""
        with in_a_piece():
            reading = self._waiting.pop() if self._waiting else next(self._others, None)
        if reading is None:
            return None
        carried = any(said.kind == "reading.date_carried" for said in reading.notes)
        if carried or reading.settled["layout"] != "wide":
            raise NeedsAllRowsError("its rows complete each other")
        types = _types_shown(reading.frame).schema.items()
        choices: dict[str, Any] = {
            f"the type of {name!r}": dtype.is_numeric() or dtype for name, dtype in types
        }
        choices |= {
            "their columns": set(reading.frame.columns),
            "which columns hold a quality": [reading.settled.get("not_quality")],
            "the order of dates": reading.settled.get("date_order"),
            "the decimal mark": reading.settled.get("decimal"),
        }
        for subject, choice in choices.items():
            if choice and self._choices.setdefault(subject, choice) != choice:
                raise NeedsAllRowsError(f"its parts differ in {subject}")
        return reading


class Stack:
    """Frames with the same columns, which come back in the same types. All but one wait on disk."""

    def __init__(self, frames: Iterator[pl.DataFrame]) -> None:
        self._first, self._others = next(frames), []
        shown, scratch = [_types_shown(self._first)], None
        for frame in frames:
            scratch = scratch or Scratch()
            self._others.append(scratch.put(packed(frame)))
            shown.append(_types_shown(frame))
        self._schema = _common_schema(shown, self._first)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        yield self._first.cast(self._schema)
        for stowed in self._others:
            yield stowed.fetch().cast(self._schema)


def _types_shown(frame: pl.DataFrame) -> pl.DataFrame:
    """Without rows, and without the columns that have no value to show their type."""
    return pl.DataFrame([column.clear() for column in frame if column.count()])


def _common_schema(shown: Iterable[pl.DataFrame], first: pl.DataFrame) -> pl.Schema:
    return pl.Schema({**first.schema, **pl.concat(shown, how="diagonal_relaxed").schema})
