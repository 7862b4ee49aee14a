"""The one builder of inputs from terms, for the search, the verdict, `transform` and `predict`."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from tamis._kernels.responses import accumulate, hold, respond
from tamis._kernels.series import LONGEST_GLITCH
from tamis.arrays import Bools, Floats, commonest
from tamis.data.scan import parallel
from tamis.data.table import Table
from tamis.model.terms import SETTLED, SLOWEST_FLOW, Term, columns_of
from tamis.rows.timeline import APART, Timeline

LONG = 2**17  # rows, of which a column is worth reading by itself, since that may need no copy


@dataclass(frozen=True)
class Features:
    """Some columns as they were recorded, from which any term of them can be built.

    Attributes:
        columns: Each column on every row, with NaN for gaps and codes for categories.
        levels: The labels behind the codes of each category.
        timeline: When the rows were recorded. At a regular step a gap holds the last value.
    """

    columns: Mapping[str, Floats]
    levels: Mapping[str, Sequence[str]]
    timeline: Timeline | None = None
    _recent: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def read(cls, table: Table, timeline: Timeline | None, terms: Iterable[Term]) -> "Features":
        """What these terms need of a table whose rows are those of the timeline."""
        names = columns_of(terms)
        places = [table.position(name) for name in names]
        values = (
            parallel(partial(_vector, table), places)
            if table.n_rows > LONG
            else table.gather(places).T
        )
        values = [timeline.without_outages(vector) for vector in values] if timeline else values
        return cls(dict(zip(names, values, strict=True)), table.levels, timeline)

    def __call__(self, term: Term) -> Floats:
        """The term on every row, from that row and earlier ones. Do not write to it.

        It is NaN at a gap that nothing fills, and where all of its window lies before the record
        or in a hole. A plain term of a category gives codes.
        """
        values = self._signal(term)
        if term.basis == "carried":
            return self._response(self._carried(values, term), replace(term, lag=0))
        if term.inner:
            return self._response(self._shape(values, term), term)
        return self._shape(self._response(values, term), term)

    def in_parts(self, terms: Sequence[Term], spans: Iterable[slice]) -> Iterator["Part"]:
        """For each span of rows, what gives these terms on it without a look at all the others.

        A sum has no bound on its past, so it is right only on a span that starts with the record.
        """
        factors = {_signal_key(factor): factor for term in terms for factor in term.factors}
        signals = dict(zip(factors, parallel(self._signal, factors.values()), strict=True))
        reach = max(term.reach for term in terms)
        for span in spans:
            start, timeline = span.start, self.timeline
            if timeline:
                start = max(int(timeline.steps.searchsorted(timeline.steps[start] - reach)) - 1, 0)
                timeline = timeline.part(slice(start, span.stop))
            own = {key: values[start : span.stop] for key, values in signals.items()}
            yield Part({}, self.levels, timeline, own, span.start - start)

    def glitches(self, term: Term, key: Hashable = None) -> Bools:
        """The first few rows of each run outside a term's bounds. What lasts longer is real."""
        values = self.columns[term.column]
        if term.bounds is None or self.timeline is None:
            return np.zeros(len(values), bool)
        far, steps = (values < term.bounds[0]) | (values > term.bounds[1]), self.timeline.steps

        def count(x: Floats) -> None:
            sums, afresh = np.cumsum(x), (x == 0) | (np.diff(steps, prepend=-APART) >= APART)
            x[:] = sums - np.maximum.accumulate((sums - x) * afresh)

        return far & (self.timeline.recur((term.column, key), far * 1.0, count) <= LONGEST_GLITCH)

    def _signal(self, term: Term) -> Floats:
        values = self.columns[term.column]
        values = np.where(self.glitches(term), np.nan, values) if term.bounds else values
        values = self.rise(values) if term.rate else values
        return values if term.basis == "gap" else self.held(values, _signal_key(term))

    def held(self, values: Floats, key: Hashable = None) -> Floats:
        """With each gap at the last value of its series, if rows come at a regular step.

        `key` tells these values from others that are held, from one piece of a record to the next.
        """
        timeline = self.timeline
        if not (timeline and timeline.step and (timeline.past or np.isnan(values).any())):
            return values
        return timeline.recur(key, values.copy(), lambda x: hold(x, timeline.steps, APART))

    def is_category(self, term: Term) -> bool:
        return term.basis == "plain" and term.column in self.levels

    def rise(self, values: Floats) -> Floats:
        """What a totaliser gained in each step. A reset, or the row after a hole, is a gap."""
        assert self.timeline
        rise, steps = np.diff(values, prepend=np.nan), self.timeline.steps
        return np.where((rise >= 0) & (np.diff(steps, prepend=steps[:1]) == 1), rise, np.nan)

    def _response(self, values: Floats, term: Term) -> Floats:
        keep = math.exp(-1 / term.time_constant) if term.time_constant else 1.0
        if term.origin is not None:
            values = self._integral(values, term, term.origin, keep)
        if (term.lag, term.window) == (0, 1):
            return values
        assert self.timeline
        if term.window == 1 and self.timeline.unbroken:
            return np.concatenate([np.full(term.lag, np.nan), values])[: len(values)]
        out = np.empty(len(values))
        respond(
            np.require(values, "f8", ["C", "W"]),
            self.timeline.steps,
            term.lag,
            term.window,
            keep,
            out,
        )
        return out

    def _carried(self, values: Floats, term: Term) -> Floats:
        """The values of when that which leaves a pipe now went in. The flow does not mix."""
        assert self.timeline
        assert term.times
        steps, longest = self.timeline.steps, SLOWEST_FLOW * term.lag
        elapsed = np.minimum(np.diff(steps, prepend=steps[0]), longest + 1)
        passed = np.cumsum(np.fmax(self(term.times) / float(term.at), 0) * elapsed)  # in pipefuls
        entered = np.interp(passed - 1, passed, steps, left=-np.inf)
        return np.interp(np.clip(entered, steps - longest, steps), steps, values, left=np.nan)

    def _integral(self, values: Floats, term: Term, origin: float, keep: float) -> Floats:
        """The leaky sum since the origin, or since the start of a series once that is forgotten."""
        key = replace(term, lag=0)
        last, sums = self._recent.get("sum", (None, values))  # Dead times are tried in a row.
        if last == key:
            return sums
        timeline, ages, sums = self.timeline, self._ages(origin), values - float(term.at)
        assert timeline
        sums[ages < 0] = 0
        timeline.recur(key, sums, lambda x: accumulate(x, timeline.steps, keep, APART))
        sums[ages < (SETTLED * term.time_constant or np.inf)] = np.nan
        self._recent["sum"] = key, sums
        return sums

    def _ages(self, origin: float) -> Floats:
        """Steps since a series began: infinite if that was by the origin, and −1 before it."""
        if (key := ("ages", origin)) not in self._recent:
            assert self.timeline
            times, steps = self.timeline.times, self.timeline.steps
            moves = np.diff(steps, prepend=-APART)
            ages = np.where(moves < APART, moves, np.where(times <= origin, np.inf, 0.0))
            self.timeline.recur(key, ages, lambda x: accumulate(x, steps, 1.0, APART))
            self._recent[key] = np.where(times < origin, -1, ages)
        return self._recent[key]

    def _shape(self, x: Floats, term: Term) -> Floats:
        if term.per:
            x = x / (1 + sum(np.fmax(self(Term(name)), 0) for name in term.per))
        match term.basis:
            case "centred":
                x = x - float(term.at)
            case "square":
                x = (x - float(term.at)) ** 2
            case "hinge":
                x = np.maximum(x - float(term.at), 0)
            case "reciprocal":
                x = 1 / np.where(x == 0, np.nan, x)
            case "gap":
                x = np.isnan(x) * 1.0
            case "level" if term.column not in self.levels:
                x = np.where(np.isnan(x), np.nan, x == term.at)
            case "level":
                labels = list(self.levels[term.column])
                code = labels.index(str(term.at)) if term.at in labels else -1
                x = np.where(np.isnan(x), np.nan, x == code)
        return x * self(term.times) if term.times else x


@dataclass(frozen=True)
class Part(Features):
    """Some rows of other features, after a `lead` of rows that only supply their past."""

    signals: Mapping[Hashable, Floats] = field(default_factory=dict)
    lead: int = 0

    def _signal(self, term: Term) -> Floats:
        return self.signals[_signal_key(term)]


def _signal_key(term: Term) -> Hashable:
    return term.column, term.rate, term.basis == "gap", term.bounds


def indicators(name: str, values: Floats, labels: Sequence[str] | None, most: int) -> list[Term]:
    """A term for each of a column's commonest values, which are codes if it has `labels`."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    common = distinct[commonest(counts, most)].tolist()
    return [Term(name, basis="level", at=labels[int(v)] if labels else v) for v in common]


def _vector(table: Table, place: int) -> Floats:
    """A column in float64 with NaN for gaps. It may be the user's own array."""
    vector = table.block(slice(place, place + 1)).vectors()[0].astype(np.float64, copy=False)
    return np.where(infinite, np.nan, vector) if (infinite := np.isinf(vector)).any() else vector
