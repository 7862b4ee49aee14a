"""What the questions about a whole plant share: its tags, their time axis, and the options."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tamis.api.study import Study
from tamis.arrays import Bools
from tamis.data.table import Table
from tamis.data.table.streamed import streaming_notes
from tamis.errors import TamisError, listing
from tamis.notes import Note, note
from tamis.options.bundle import Options, given
from tamis.results.graph import Tag
from tamis.results.record import Remark, remarks
from tamis.rows.axis import Axis
from tamis.rows.conditions import satisfying

_APPLY = {"only", "exclude", "groups", "real"}
_APPLY |= {"time", "max_lag", "skip", "scope", "tag_pattern", "tags"}


@dataclass(frozen=True, eq=False)
class Plant:
    """The tags of a record, in time order.

    Attributes:
        table: The columns that are asked about, which are numbers or have two states.
        usable: The rows that no option leaves out.
        excluded: The reason for each column that cannot be asked about.
    """

    study: Study
    axis: Axis
    table: Table
    usable: Bools
    excluded: dict[str, str]
    notes: list[Note]

    @classmethod
    def read(cls, data: Any, options: Options, verb: str, *also: str) -> "Plant":
        """Read data for a command, to which the options `also` apply beside the common ones."""
        asked = dict(given(options.selecting, options.tuning, options.timing))
        if idle := sorted(asked.keys() - _APPLY - {*also}):
            flags = [f"--{name.replace('_', '-')}" for name in idle]
            raise TamisError(f"{listing(flags)} can have no effect on {verb}. Leave that out.")
        study = Study(data, options)
        axis, notes = study.axis or study.by_row, [*study.notes]
        notes += [] if study.axis else [note("plant.in_order"), *axis.notes]
        table, usable = axis.table, np.ones(axis.table.n_rows, bool)
        for condition in options.timing.skip:
            skipped = usable & satisfying(table, condition)
            notes.append(note("rows.skipped", count=int(skipped.sum()), condition=condition))
            usable &= ~skipped
        if "unit" in options.timing.scope:
            raise TamisError(f"--scope unit means a target's own, and {verb} has none. Name one.")
        asked_about = {*study.tags.pool("")} - {*study.unasked, *axis.layout.columns}
        labels = {name: "more than two categories" for name, own in table.levels.items() if own[2:]}
        excluded = {n: why for n, why in (labels | study.unfit).items() if n in asked_about}
        asked_about -= excluded.keys()
        table = table.keep([j for j, name in enumerate(table.names) if name in asked_about])
        return cls(study, axis, table, usable, excluded, notes)

    def require(self, count: int) -> None:
        if self.table.n_columns < count:
            aside = listing(f"{name} ({why})" for name, why in self.excluded.items())
            raise TamisError(
                f"This needs at least {count} tags whose values change, and there are "
                f"{self.table.n_columns}. Set aside: {aside or 'none'}."
            )

    def tag(self, name: str) -> Tag:
        place = self.study.tags[name]
        return {"name": name, "unit": place.unit, "description": place.description}

    def remarks(self, own: list[Note]) -> list[Remark]:
        """The notes on the data, with a command's own."""
        return remarks([*self.notes, *own, *streaming_notes(self.study.table)])
