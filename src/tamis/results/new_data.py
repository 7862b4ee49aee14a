"""New data, read and arranged as the data of a run was."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from tamis.data.table import Kind, Table
from tamis.data.table.loading import Loaded, load
from tamis.errors import TamisError, listing
from tamis.model.features import Features
from tamis.model.terms import Term, columns_of
from tamis.options.bundle import Options, given
from tamis.options.reading import ReadOptions
from tamis.results.record import Source
from tamis.rows.layout import Arranged, Layout


@dataclass(frozen=True, eq=False)
class NewData:
    """The columns of some data that a result has a use for.

    Attributes:
        loaded: Those columns on the rows as given, under the names that the run knew.
        resumed: For a piece of a long record, its rows in order, to go on from the piece before.
    """

    loaded: Loaded
    layout: Layout = field(default_factory=Layout)
    resumed: Arranged | None = None

    @classmethod
    def read(
        cls, source: Source, data: Any, reading: dict[str, Any], unused: Collection[str] = ()
    ) -> "NewData":
        """Read data as `select` takes it. `reading` overrides the options of the old data."""
        options, known = what_to_read(source, reading, unused)
        loaded = load(data, options, **known)
        if loaded.table.given_names is None:
            loaded = loaded._replace(table=_named(loaded.table, source), frame=None)
        return cls(loaded, layout_of(source))

    @property
    def table(self) -> Table:
        return self.loaded.table

    def require(self, names: Collection[str]) -> None:
        if lacking := [name for name in names if name not in self.table.positions]:
            raise TamisError(
                f"The new data lacks the column{'s' * (len(lacking) > 1)} "
                f"{listing(lacking)}. Give data with the columns that were chosen, "
                "under the same names and in the same letter case."
            )

    def features(self, terms: Sequence[Term]) -> tuple[Features, Arranged]:
        """What these terms are built from, and the order that their rows are in."""
        self.require(columns_of(terms))
        arranged = self.arranged(terms)
        return Features.read(arranged.table, arranged.timeline, terms), arranged

    def arranged(self, terms: Sequence[Term]) -> Arranged:
        """The rows in order. For terms that need no past, rows without a time will do."""
        if self.resumed:
            return self.resumed
        try:
            self.require(self.layout.columns)
            return self.layout.arrange(self.table)
        except TamisError:
            if needs_past(terms):
                raise
            return self.layout.unordered().arrange(self.table)


def what_to_read(
    source: Source, reading: dict[str, Any], unused: Collection[str]
) -> tuple[ReadOptions, dict[str, Any]]:
    """The options for new data, and what is known of it, as `load` takes them."""
    asked = Options.of(**reading)
    if idle := dict(given(asked.selecting, asked.tuning, asked.timing)):
        raise TamisError(
            f"{listing(idle)} cannot be given with new data, which takes only the options for "
            "reading and running. To change anything else, select again."
        )
    # Rows that are put on a grid depend on which tags are read, so then all are.
    gridded = asked.reading.every or "grid" in source["settled"]
    return asked.reading, {
        "settled": source["settled"],
        "kinds": {name: Kind[kind.upper()] for name, kind in source["types"].items()},
        "columns": [name for name in source["places"] if gridded or name not in unused],
    }


def layout_of(source: Source) -> Layout:
    return msgspec.convert(source["layout"], Layout)


def needs_past(terms: Sequence[Term]) -> bool:
    return any(t.reach or t.origin is not None for term in terms for t in term.factors)


def places_in(width: int, source: Source) -> dict[str, int]:
    """Where the columns stand in an array, which may have left out the target."""
    places = {name: place for name, place in source["places"].items() if place is not None}
    target = source["target_place"]
    if width == source["width"]:
        return places
    if target is None or width != source["width"] - 1:
        raise TamisError(
            f"The array has {width:,} columns, but the selection was made among "
            f"{source['width']:,}. Give the same columns, or a frame with their names."
        )
    return {name: place - (place > target) for name, place in places.items() if place != target}


def _named(table: Table, source: Source) -> Table:
    places = places_in(table.n_columns, source)
    table = table.keep(list(places.values()))
    pairs = zip(places, table.names, strict=True)
    levels = {name: table.levels[own] for name, own in pairs if own in table.levels}
    return replace(table, given_names=np.array(list(places), object), levels=levels)
