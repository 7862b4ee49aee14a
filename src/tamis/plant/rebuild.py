"""The chosen inputs, made again from new data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tamis.arrays import Floats
from tamis.plant.axis import in_time_order
from tamis.plant.terms import Term
from tamis.plant.timeline import Timeline
from tamis.table import Table


def rebuild(
    table: Table,
    time_column: str | None,
    step: float | None,
    chosen: Mapping[str, Sequence[Sequence[Any]]],
) -> dict[str, Floats]:
    """Each term of each chosen column, on the rows of `table` in the order given.

    Gaps stay gaps, and so does a term whose past is not in the table. Categories come as codes.

    Args:
        table: New data.
        time_column: Its column of times, or None if rows follow each other a step apart.
        step: The step of the record that the terms were chosen on.
        chosen: The terms of each column, as `Term`s or as lists of their fields.

    Returns:
        One line for each `Term.label`.
    """
    terms = {name: [Term(*term) for term in forms] for name, forms in chosen.items()}
    reach = max((t.lag + t.window for forms in terms.values() for t in forms), default=0)
    order, times, _ = in_time_order(table, time_column)
    timeline = Timeline(times, step, reach)
    lines = {}
    for name, forms in terms.items():
        line = table.gather([table.position(name)])[:, 0]
        for term in forms:
            values = line.copy() if term == Term() else np.full(len(line), np.nan)
            if len(order):
                values[order] = timeline.inputs(line[order], [term], hold=False)[:, 0]
            lines[term.label(name)] = values
    return lines
