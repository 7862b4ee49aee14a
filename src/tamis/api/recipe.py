"""What it takes to repeat a run, and to apply its answer to new data."""

import os
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tamis.api.features import names_of
from tamis.api.study import Case, Study
from tamis.data.table import Kind
from tamis.data.table.convert import computed
from tamis.data.table.outcomes import event_label
from tamis.options.bundle import given
from tamis.results.record import ColumnType, Recipe, Source, as_json
from tamis.rows.conditions import columns_in
from tamis.rows.layout import Layout
from tamis.validation.verdict import Verdict

_TYPES: dict[int, ColumnType] = {
    Kind.NUMBER: "number",
    Kind.CATEGORY: "category",
    Kind.TIME: "time",
    Kind.BOOLEAN: "boolean",
}


def recipe(
    study: Study, targets: list[str], verb: str = "select", layout: Layout | None = None, **own: Any
) -> Recipe:
    options, layout = study.options, layout or study.layout
    groups = options.selecting, options.tuning, options.timing, options.reading
    flags = [
        word for name, value in (*own.items(), *given(*groups)) for word in _flags(name, value)
    ]
    targets = study.names(options.selecting.together or ()) or targets
    return {
        "command": shlex.join(
            ["tamis", verb, *(study.files or ["FILE"]), *_flags("target", targets), *flags]
        ),
        "inputs": study.inputs,
        "reading": dict(given(options.reading)),
        "options": {name: _as_data(value) for name, value in given(*groups[:-1])},
        "time": {
            "column": next(iter(layout.time), None),
            "dates": layout.clock,
            "step": layout.step,
            "max_lag": layout.max_lag,
        }
        if layout.ordered
        else None,
    }


def source(
    study: Study, case: Case, verdict: Verdict, given: Any, watched: Iterable[str]
) -> Source:
    """All that it takes to read new data as this data was read."""
    table, target = study.as_read.table, case.problem.target
    event = study.options.selecting.event
    events = [event] if isinstance(event, str) else []
    skips = [name for condition in study.options.timing.skip for name in columns_in(condition)]
    names = [*names_of(case.problem, verdict.picks), *watched, *events, *skips, target.name]
    layout = case.layout(names)
    held = isinstance(given, str)
    places = {n: table.positions[n] for n in [*layout.columns, *names[: None if held else -1]]}
    types = {name: _TYPES[table.kinds[place]] for name, place in places.items()}
    if not held:
        kind = np.asarray(computed(given)).dtype.kind
        types[target.name] = "boolean" if kind == "b" else "number" if kind in "iuf" else "category"
    found = Source(
        settled=dict(study.as_read.settled),
        types=types,
        layout=as_json(layout),
        places=dict(places),
        target_place=places[target.name] if held else None,
        width=table.n_columns,
    )
    for name in events:
        found["event"] = name, event_label(study.column(name, "classification", "event"))
    return found


def _as_data(value: Any) -> Any:
    """An option's value, or None if it is an object or has a value for each row."""
    if isinstance(value, list | tuple):
        return value if all(isinstance(one, str) for one in value) else None
    return value if isinstance(value, str | int | float | np.number | os.PathLike) else None


def _flags(name: str, value: Any) -> Iterator[str]:
    """An option as it is typed. Python objects cannot be, and are left out."""
    flag = name.replace("_", "-")
    value = bool(value) if name == "together" else value
    for one in value if isinstance(value, list | tuple) else [value]:
        if isinstance(one, bool):
            yield f"--{flag}" if one else f"--no-{flag}"
        elif isinstance(one, str | int | float | os.PathLike):
            key = "-k" if name == "k" else f"--{flag}"
            yield from [f"{key}={one}"] if str(one).startswith("-") else [key, str(one)]
