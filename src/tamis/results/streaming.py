"""Work on new data a piece at a time, where its rows do not fit in memory."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tamis.arrays import Floats, Ints
from tamis.data.scan import using
from tamis.data.table.loading import plan_of
from tamis.data.table.pieces import NeedsAllRowsError, Pieces, in_a_piece
from tamis.model.terms import Term, columns_of
from tamis.model.watch import series_starts
from tamis.options.bundle import Options
from tamis.results.new_data import NewData, layout_of, needs_past, what_to_read
from tamis.results.record import Source
from tamis.rows.layout import Arranged
from tamis.rows.past import Past
from tamis.rows.steps import moves_within

R = TypeVar("R")

MARGIN = 2  # steps beyond a term's reach: one for a rise, and one that shows a hole before it


@dataclass(frozen=True, eq=False)
class Stream:
    """New data that is gone through once, with the same outcome whatever the memory.

    Attributes:
        terms: Those that will be built.
        recursive: Whether a row's outcome can depend on earlier rows even if no term does.
        unused: The columns of the `source` that need not be read.
        on_whole: Hears why data that does not fit was read whole all the same.
    """

    source: Source
    data: Any
    reading: dict[str, Any]
    terms: Sequence[Term]
    recursive: bool = False
    unused: Collection[str] = ()
    on_whole: Callable[[str], object] | None = None

    def map(self, work: Callable[[NewData], Any], gather: Callable[[Iterator[Any]], R]) -> R:
        """What `gather` makes of the arrays or frames from `work`, which have a row for each row.

        If the pieces prove to be of no use, `gather` is called afresh, on the whole.
        """
        with using(**vars(Options.of(**self.reading).running)):
            return self._mapped(work, gather)

    def _mapped(self, work: Callable[[NewData], Any], gather: Callable[[Iterator[Any]], R]) -> R:
        options, known = what_to_read(self.source, self.reading, self.unused)
        cause = None
        try:
            if pieces := Pieces.of(self.data, plan_of(options, **known)):
                return gather(self._worked(pieces, work))
        except NeedsAllRowsError as error:
            cause, pieces = str(error), None
        whole = work(NewData.read(self.source, self.data, self.reading, self.unused))
        if cause and self.on_whole:
            self.on_whole(cause)
        return gather(iter([whole]))

    def _worked(self, pieces: Pieces, work: Callable[[NewData], Any]) -> Iterator[Any]:
        layout, lead = layout_of(self.source), Lead()
        linked = layout.ordered and (self.recursive or needs_past(self.terms))
        reaches = (sum(factor.reach for factor in term.factors) for term in self.terms)
        reach = max(reaches, default=0) + MARGIN
        while loaded := pieces.below(lead.frame):
            new, n_repeated = NewData(loaded, layout), lead.frame.height
            new.require([*columns_of(self.terms), *layout.columns * needs_past(self.terms)])
            if linked and set(layout.columns) <= loaded.table.positions.keys():
                if not layout.interpolated.keys().isdisjoint(loaded.table.positions):
                    raise NeedsAllRowsError("an interpolated column's samples are sought in all")
                with in_a_piece():
                    new, lead = lead.joined(new, layout.arrange(loaded.table), reach)
            yield work(new)[n_repeated:]
            del loaded, new  # before the next piece is read


@dataclass(frozen=True, eq=False)
class Lead:
    """The last rows of each series so far, which the next piece repeats.

    Attributes:
        offsets: How many rows of its series come before each in the lead.
        times: The time of each.
        reached: What recursions had reached on the first row of each series.
        twins: Whether rows of one time were merged, once there have been any.
    """

    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    offsets: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    times: Floats = field(default_factory=lambda: np.zeros(0))
    reached: Mapping[Hashable, Floats] = field(default_factory=dict)
    twins: bool | None = None

    def joined(self, new: NewData, arranged: Arranged, reach: int) -> tuple[NewData, "Lead"]:
        """A piece that starts with this lead, set to go on from it, and the lead of the next."""
        timeline, places = arranged.timeline, arranged.places[: len(self.offsets)]
        assert timeline
        if not len(timeline.times):
            return new, self
        starts = series_starts(timeline)
        in_place = np.isin(places - self.offsets, starts[:-1]).all()
        if not in_place or (new.layout.times and (timeline.times[places] != self.times).any()):
            raise NeedsAllRowsError("its rows are not in the order of time, oldest first")
        merged = bool(np.count_nonzero(arranged.places >= 0) > len(timeline.times))
        shared = merged or (moves_within(timeline.times, timeline.series) == 0).any()
        twins = merged if shared else self.twins
        if self.twins not in (None, twins):
            raise NeedsAllRowsError("only some of its rows that share a time repeat each other")
        starts = starts[-2:] if new.layout.stacked else starts  # The others have ended.
        ends, steps = starts[1:], timeline.steps
        cuts = np.maximum(steps.searchsorted(steps[ends - 1] - reach, "right") - 1, starts[:-1])
        lengths = ends - cuts
        offsets = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        rows = np.repeat(cuts, lengths) + offsets
        past = Past(places[self.offsets == 0], self.reached, cuts)
        frame = new.loaded.frame[arranged.order[rows]]
        following = Lead(frame, offsets, timeline.times[rows], past.reached, twins)
        resumed = replace(arranged, timeline=replace(timeline, past=past))
        return replace(new, resumed=resumed), following
