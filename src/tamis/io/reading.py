"""A clean frame, and what was learned on the way to it."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True, eq=False)
class Reading:
    """A frame of numbers, booleans, datetimes and categories, with notes for its user."""

    frame: pl.DataFrame
    notes: tuple[str, ...] = ()
