"""How a column behaved in training, and what in new data departs from that."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tamis._kernels.watching import BEYOND, MEMORY, MISSING, OK, SHIFTED, blank_memories, follow
from tamis.arrays import Array, Floats, Ints
from tamis.rows.past import Past

STATES = ("ok", "beyond", "missing", "stuck", "shifted")  # by their codes

# The lengths of gaps and rests have tails like a geometric one's. Of n such runs, the longest is
# exceeded threefold by about one later run in n³.
PATIENCE = 3
SHORTEST_FAILURE = 10  # rows. A rest or a gap as short as this says little, and costs little.
FEWEST_MOVES = 20  # A column that moved less often is a setting, and may rest for any time.
STRETCHES = 8  # of the record, whose means show how far a column drifts
SCALE = 2  # The changes of unit that leave a column within its range are by larger factors.
ENOUGH = 30  # rows of a table, for their median and spread to say anything
SAMPLE = 5000  # rows, for quantiles
TOLERATED = 0.05  # share of the rows. Flagged rows that are fewer, and over, are incidents.


@dataclass(frozen=True)
class Profile:
    """What is usual for a column.

    Attributes:
        low: Its least value.
        high: Its greatest.
        margin: How much further it may go: half its range, and more if it drifts.
        quantiles: At 5%, 50% and 95%.
        gaps: The share of its values that were missing.
        repeats: The share of its values that equal its commonest.
        labels: For a category, those that were seen.
        novelty: The share of new rows that will have another label, by Good's estimate.
        longest_gap: In rows. This and the rest are for rows in time order.
        longest_rest: The most readings in a row with one value; None for a setting or category.
        moves: The least, usual and greatest mean size of `MEMORY` moves in a row.
        jump: Its largest move.
    """

    low: float = 0.0
    high: float = 0.0
    margin: float = 0.0
    quantiles: tuple[float, float, float] = (0.0, 0.0, 0.0)
    gaps: float = 0.0
    repeats: float = 1.0
    labels: tuple[str, ...] | None = None
    novelty: float = 0.0
    longest_gap: int = 0
    longest_rest: int | None = None
    moves: tuple[float, float, float] | None = None
    jump: float = 0.0

    @classmethod
    def learn(cls, vector: Floats, labels: Sequence[Any] | None, starts: Ints | None) -> "Profile":
        """From a column's training rows. In time order, `starts` bound its series."""
        gaps = np.isnan(vector)
        known = vector[~gaps]
        own = cls(gaps=float(gaps.mean()))
        if starts is not None and gaps.any():
            own = replace(
                own,
                longest_gap=int(np.diff(np.r_[-1, np.flatnonzero(~gaps), len(vector)]).max() - 1),
            )
        if not len(known):
            return own
        sample = known if labels else known[:: len(known) // SAMPLE + 1]
        values, counts = np.unique(sample, return_counts=True)
        own = replace(own, repeats=float(counts.max() / len(sample)))
        if labels:
            seen = tuple(str(labels[int(code)]) for code in values)
            return replace(own, labels=seen, novelty=float(np.sum(counts == 1) / len(known)))
        low, high = float(known.min()), float(known.max())
        quantiles: Any = tuple(np.quantile(sample, [0.05, 0.5, 0.95]).tolist())
        own = replace(own, low=low, high=high, margin=(high - low) / 2, quantiles=quantiles)
        if starts is None:
            return own
        return own._in_time(known, np.flatnonzero(~gaps).searchsorted(starts[1:-1]))

    def _in_time(self, known: Floats, seams: Ints) -> "Profile":
        means = [part.mean() for part in np.array_split(known, min(STRETCHES, len(known)))]
        moves = np.abs(np.diff(known, prepend=np.nan))
        moves[seams[seams < len(known)]] = np.nan
        sizes = moves[moves > 0]
        own = replace(
            self,
            margin=self.margin + PATIENCE * float(np.ptp(means)),
            jump=float(sizes.max(initial=0)),
        )
        if len(sizes) < FEWEST_MOVES:
            return own
        rests = np.diff(np.flatnonzero(moves != 0), append=len(moves))
        own = replace(own, longest_rest=int(rests.max()))
        if len(sizes) < STRETCHES * MEMORY // 2:
            return own
        runs = sizes[: len(sizes) // MEMORY * MEMORY].reshape(-1, MEMORY).mean(axis=1)
        return replace(own, moves=(float(runs.min()), float(np.median(runs)), float(runs.max())))

    @property
    def limits(self) -> Floats:
        """What `follow` compares a series with."""
        least, _, most = self.moves or (0.0, 0.0, np.inf)
        gap, rest = (
            max(PATIENCE * longest, SHORTEST_FAILURE)
            for longest in (self.longest_gap, self.longest_rest or np.inf)
        )
        level = self.low, self.high, self.margin, SCALE * self.jump
        return np.array([*level, gap, rest, least / SCALE, most * SCALE])

    def states(
        self,
        vector: Floats,
        labels: Sequence[Any],
        starts: Ints | None,
        past: Past | None = None,
        key: Hashable = None,
    ) -> Array:
        """The code of each row's state. No row's depends on a later row, or in a table on any.

        In a piece of a long record, the column goes on from what `past` holds under `key`.
        """
        states = np.zeros(len(vector), np.int8)
        if self.labels is not None:  # As a number that is out of range for a new label.
            seen = set(self.labels)
            novel = np.array([*(str(label) not in seen for label in labels), np.nan])
            vector = novel[np.nan_to_num(vector, nan=-1).astype(np.int64)]
        if starts is not None:
            self._follow(_read_only(vector), starts, past, key, states)
            if self.labels is not None:
                states[states == SHIFTED] = BEYOND
            return states
        low, high = self.low - self.margin, self.high + self.margin
        if not low <= vector.min(initial=low) <= vector.max(initial=high) <= high:
            states[(vector < low) | (vector > high)] = BEYOND
            states[np.isnan(vector)] = OK if self.gaps else MISSING
        return states

    def _follow(
        self, vector: Floats, starts: Ints, past: Past | None, key: Hashable, states: Array
    ) -> None:
        memories = blank_memories(len(starts) - 1, self.moves[1] if self.moves else 0.0)
        begins = starts[:-1].copy()
        if past:
            if key in past.known:
                memories[starts.searchsorted(past.resumes)] = past.known[key]
            going_on = starts.searchsorted(past.cuts, "right") - 1
            begins[going_on] = past.cuts
            follow(vector, np.array([starts[:-1], begins]), self.limits, memories, states)
            past.reached[key] = memories[going_on]
        follow(vector, np.array([begins, starts[1:]]), self.limits, memories, states)

    def state(self, vector: Floats, states: Array, in_time: bool) -> str:
        """The state of a column as a whole: its trouble if that is common, or still going on."""
        known = vector[~np.isnan(vector)]
        # Gaps that a column with so many in training would have by a chance of one in a million.
        usual_gaps = self.gaps + 5 * (self.gaps * (1 - self.gaps) / len(vector)) ** 0.5
        if in_time:
            if not len(known) and len(vector) > self.longest_gap:
                return "missing"
            rest = max(self.longest_rest or np.inf, SHORTEST_FAILURE)
            if len(known) > rest and not np.ptp(known):
                return "stuck"
            if len(states) >= SHORTEST_FAILURE and states[-SHORTEST_FAILURE:].all():
                return STATES[states[-1]]
        elif 1 - len(known) / len(vector) > max(usual_gaps, (1 + self.gaps) / 2):
            return "missing"
        elif self.labels is None and len(known) >= ENOUGH:
            if not np.ptp(known) and self.repeats ** len(known) < 1e-6:
                return "stuck"
            if self._is_shifted(known):
                return "shifted"
        counts = np.bincount(states, minlength=len(STATES))
        counts[OK], counts[BEYOND] = 0, counts[BEYOND] - PATIENCE * self.novelty * len(vector)
        return STATES[counts.argmax()] if counts.clip(0).sum() > TOLERATED * len(vector) else "ok"

    def _is_shifted(self, known: Floats) -> bool:
        """Whether independent rows have another level or scale. Lumpy columns have no scale."""
        (first, middle, last), usual = np.quantile(known, [0.05, 0.5, 0.95]), self.quantiles
        factor = SCALE * (1 + 5 / len(known) ** 0.5)  # with room for a small sample's tails
        ratio = (last - first) / (usual[2] - usual[0]) if self.repeats < 0.5 else 1
        return not (self.low <= middle <= self.high and 1 / factor < ratio < factor)


def _read_only(vector: Floats) -> Floats:
    """A borrowed column may be so. If all are, none is copied and one kernel serves."""
    view = np.ascontiguousarray(vector, np.float64).view()
    view.flags.writeable = False
    return view
