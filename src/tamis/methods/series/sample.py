"""The readings of one fit, and any term's values at those readings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import chdtrc

from tamis._kernels.series import CODES, LEVEL, RATE, at_readings, hold_glitches, octave_powers
from tamis.arrays import Bools, Floats, Ints, runs_of
from tamis.data.scan import parallel
from tamis.methods.problem import Problem
from tamis.methods.series.signals import (
    FINE_LAGS,
    Overview,
    level_counts,
    totalises,
    without_early_glitches,
)
from tamis.model.features import Features, indicators
from tamis.model.terms import Term, columns_of
from tamis.rows.noise import Whitener, without_past
from tamis.rows.outliers import outliers
from tamis.rows.shutdowns import trips
from tamis.rows.timeline import APART, Timeline
from tamis.scores.association import orthonormal

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_READINGS = 60_000  # More are summed in groups, which bounds the memory of a fit.
INTERVALS = 128  # the fewest over which two tags are compared
TIED = 4.0  # the z value of a correlation that one in 15,000 unrelated tags reaches
KNOTS = (0.15, 0.35, 0.5, 0.65, 0.85)  # quantiles
HOLE = 4  # usual spacings between readings, beyond which the series is taken to start afresh
RETAINED = 2**22  # cells
CHUNK = 2**22  # cells that one thread takes at a time
FELT = 0.01  # the chance that a lone glitch passes for a real spike. Several must show more.
MOST_EVENTS = 256  # spikes, which are ample for that test
COARSE_LAGS = 32  # on each scale but the finest, half a block apart


class Scale(NamedTuple):
    """Signals as means of `width` steps, with the power in each octave on a fit's rows.

    Attributes:
        reach: The steps of delay that are screened on this scale.
    """

    means: Floats
    powers: Floats
    width: int
    reach: int


class Usual(NamedTuple):
    """A signal's mean, some quantiles, and whether it could be a divisor."""

    mean: float
    knots: list[float]
    divides: bool


class Sample:
    """A problem's readings on the grid of time steps. Nothing after the last one is ever read.

    Attributes:
        n_shutdown: How many readings were left out for lying in a trip or shutdown.
        places: Each reading's place among the problem's rows.
        rows: Its row of the record.
        slots: Its place on the grid.
        spacing: The usual number of steps between readings.
        breaks: The readings that follow a hole, or start a series.
        starts: Those that start a series, but for the first.
        decimation: How many readings are summed into one, at the least.
        n_signals: How many numbers and categories there are to choose from.
        longest: The most steps of the past that a term may use, unless it integrates.
    """

    def __init__(self, problem: Problem) -> None:
        # A copy, since the problem holds this sample, and a cycle would keep both in memory.
        self.problem, self.record = replace(problem), problem.record
        timeline, positions = problem.rows.timeline, problem.rows.positions
        self.timeline = timeline or Timeline(np.arange(float(self.record.n_rows)), None)
        self.max_lag = self.timeline.max_lag
        self.longest = np.inf if self.timeline.open_ended else self.max_lag
        if self.timeline.open_ended and (series := self.timeline.series) is not None:
            rows_each = np.bincount(series[positions])[series[positions]]
            self.longest = max(self.max_lag, int(np.median(rows_each)) // 2)
        running = np.ones(len(positions), bool)
        if timeline:
            lead_in = min(self.max_lag, FINE_LAGS)
            running = ~trips(
                self.record, positions, problem.target, timeline.slots[positions], lead_in
            )
        self.n_shutdown = int((~running).sum())
        places = np.flatnonzero(running & ~outliers(problem.target))
        moves = np.diff(self.timeline.steps[positions[places]])
        self.spacing = max(float(np.median(moves)), 1) if len(moves) else 1.0
        slots = self.timeline.slots[positions[places]]
        breaks = np.flatnonzero(moves > HOLE * self.spacing) + 1
        self._stretches = slots[np.r_[0, breaks]], slots[np.r_[breaks - 1, -1]] + 1
        self.places = places[self._with_history(slots, breaks)]
        self.rows = positions[self.places]
        self.slots = self.timeline.slots[self.rows]
        self.breaks = (
            np.flatnonzero(np.diff(self.timeline.steps[self.rows]) > HOLE * self.spacing) + 1
        )
        self.starts = np.flatnonzero(np.diff(self.timeline.steps[self.rows]) >= APART) + 1
        self.decimation = -(-len(self) // MOST_READINGS)
        self.n_signals = int(np.maximum(level_counts(self.record), 1).sum())
        self._usual: dict[tuple[str, bool], Usual] = {}
        self._tied: dict[frozenset[str], frozenset[str]] = {}
        self._columns: dict[str, Floats] = {}
        self._gridded: dict[Term, tuple[Floats, Floats]] = {}
        self._features = Features(
            self._columns, self.record.levels, self.timeline.part(slice(self.rows[-1] + 1))
        )

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, term: Term) -> int:
        return self.record.positions[term.column]

    def vectors(self, terms: Sequence[Term], stride: int = 1) -> Floats:
        """Terms × readings. A value whose past is missing takes the next one that is known."""
        self._load(columns_of(terms))
        rows = np.ascontiguousarray(self.rows[::stride])
        out = np.empty((len(terms), len(rows)))
        for term, vector in zip(terms, out, strict=True):
            at_readings(self._features(term), rows, vector)
        return out

    def on_grid(self, signals: Sequence[Term]) -> Scale:
        """These signals at every step, measured from their first values."""
        self._load(columns_of(signals))
        grid = self.timeline.grid[: self.slots[-1] + 1]
        for signal in signals:
            if signal not in self._gridded:
                vector = np.empty(len(grid))
                at_readings(self._features(signal), grid, vector)
                vector -= vector[0]
                means = (vector / (np.abs(vector).max() or 1)).astype(np.float32)
                if signal.rate:
                    means *= totalises(self._columns[signal.column][self.rows[0] :])
                self._gridded[signal] = means, self._powers(1, means[None])[0]
        vectors, powers = zip(*(self._gridded[signal] for signal in signals), strict=True)
        return Scale(np.array(vectors), np.array(powers), 1, self.max_lag)

    def signals(self, places: Iterable[int]) -> list[Term]:
        """The terms that stand for these signals of the overview."""
        found = [(self.record.names[self.owners[i]], self._overview.forms[i]) for i in places]
        self._load([name for name, _ in found])
        return [self._signal(name, form) for name, form in found]

    def signals_of(self, columns: Iterable[int]) -> list[Term]:
        return self.signals(int(i) for one in columns for i in np.flatnonzero(self.owners == one))

    def usual(self, term: Term) -> Usual:
        """Where the values of a term's column, or of its rate, lie."""
        if (key := (term.column, term.rate)) not in self._usual:
            vector = self.vectors([Term(term.column, rate=term.rate)])[0]
            knots = np.quantile(vector[:: len(vector) // 512 + 1], KNOTS, method="lower")
            # So far from 0 that new values will not reach it, and near enough for 1/x to bend.
            divides = bool(vector.mean() < 4 * vector.min() and vector.mean() < 10 * vector.std())
            self._usual[key] = Usual(float(vector.mean()), np.unique(knots).tolist(), divides)
        return self._usual[key]

    def curves(self, term: Term) -> list[Term]:
        """The term as a parabola for an optimum, hinges for a limit, and a reciprocal."""
        mean, knots, divides = self.usual(term)
        return [
            replace(term, basis="square", at=mean),
            *(replace(term, basis="hinge", at=knot) for knot in knots),
            *[replace(term, basis="reciprocal", at=0.0)] * divides,
        ]

    def levels_of(self, name: str) -> list[Term]:
        """An indicator for each level of a category, or for each value of a grade."""
        return indicators(name, self._columns[name][self.rows], self.record.levels.get(name), CODES)

    def expanded(self, terms: Iterable[Term]) -> list[Term]:
        """These terms, with each plain category as an indicator for each of its levels."""
        found = []
        for term in terms:
            if self._features.is_category(term):
                self._load([term.column])
                levels = self.levels_of(term.column) or [Term(term.column, basis="level", at="")]
                found += [replace(level, lag=term.lag) for level in levels[1:] or levels]
            else:
                found.append(term)
        return list(dict.fromkeys(found))

    @cached_property
    def covariates(self) -> Floats:
        """Vectors × readings that span the covariates, each with mean 0 and variance 1."""
        if (values := self.problem.covariates) is None:
            return np.empty((0, len(self)))
        values = values[self.places] - values[self.places[0]]
        return orthonormal(values - values.mean(axis=0)).T * len(self) ** 0.5

    @cached_property
    def owners(self) -> Ints:
        """The column of each signal of the overview, or −1 if it is no candidate."""
        place = np.full(self.record.source.shape[1], -1)
        place[self.record.columns] = np.arange(self.record.n_columns)
        if self.timeline.horizon:  # The target's own past joins once its drivers are known.
            place[self.record.columns[self.record.names == self.problem.target.name]] = -1
        return place[self._overview.columns]

    @property
    def forms(self) -> Ints:
        return self._overview.forms

    @cached_property
    def scales(self) -> list[Scale]:
        """All signals on ever longer blocks, so that every delay costs about as much to screen."""
        overview = self._overview
        powers = np.concatenate(
            parallel(partial(self._powers, overview.width), chunks(overview.means))
        )
        scales = [Scale(overview.means, powers, overview.width, FINE_LAGS)]
        for octaves in range(3 if overview.width == 1 else 2, powers.shape[1] - 4, 2):
            width = overview.width << octaves
            reach = COARSE_LAGS * width // 2
            scales.append(Scale(overview.coarser(octaves), powers[:, octaves:], width, reach))
        return scales

    @cached_property
    def changes(self) -> Floats:
        """The overview's signals × a few hundred intervals: their changes, with length 1."""
        blocks = np.maximum((self.slots + 1) // self._overview.width - 1, 0)
        stride = 1 << max(int((blocks[-1] - blocks[0]) // INTERVALS).bit_length() - 1, 0)
        changes = np.diff(self._overview.thinned(stride)[np.unique(blocks // stride)], axis=0)
        return (changes / np.maximum(np.sqrt(np.einsum("ij,ij->j", changes, changes)), 1e-18)).T

    @cached_property
    def seams(self) -> "csr_array":
        """Starts × readings: the weights that give the jump from each series to the next.

        Its error offsets a whole series. So it is from the last reading to the first only if the
        target's neighbours differ less than the halves of its series do, and else between means.
        """
        from scipy.sparse import csr_array

        lengths = np.diff(np.r_[0, self.starts, len(self)])
        series = np.repeat(np.arange(len(lengths)), lengths)
        place, length = np.arange(len(self)) - np.r_[0, self.starts][series], lengths[series]
        target = self.problem.target.outputs[self.places, 0].astype(float)
        steps = np.diff(target, prepend=target[0]) * (place > 0)
        halves = np.bincount(series, np.sign(2 * place + 1 - length) * target * 2 / length)
        # Whole series are twice as far apart as halves, and so have drifted twice as much.
        width = np.ones(len(self)) if np.mean(steps**2) < 2 * np.mean(halves**2) else length
        head, tail = (
            csr_array((1 / width[some], (series[some], some)), (len(lengths), len(self)))
            for some in map(np.flatnonzero, [place < width, length - place <= width])
        )
        return head[1:] - tail[:-1]

    def tied_to(self, names: Collection[str]) -> frozenset[str]:
        """The columns whose changes clearly go with those of any of these."""
        key = frozenset(names)
        if key not in self._tied:
            own = self.changes[np.isin(self.owners, [self.record.positions[name] for name in key])]
            z = np.abs(self.changes @ own.T).max(axis=1, initial=0) * np.sqrt(own.shape[1])
            tied = self.owners[(z > TIED) & (self.owners >= 0)]
            self._tied[key] = frozenset(self.record.names[tied])
        return self._tied[key]

    def responds(self, far: Bools, lags: Ints) -> bool:
        """Whether the target jumps at one of these lags after the marked rows of the record.

        They are then data, and no glitches. The test is Fisher's, over the runs of such rows.
        """
        steps, events = self.timeline.steps, runs_of(far)[:MOST_EVENTS, 0]
        felt = steps[self.problem.rows.positions].searchsorted(steps[events] + lags[:, None])
        sums = np.append(self._surprises, 1)[felt].sum(axis=1)
        return bool(chdtrc(2 * len(events), 2 * sums.max()) * len(lags) * len(events) < FELT)

    @cached_property
    def _surprises(self) -> Floats:
        """For each of the problem's rows, −log of the share that their past foretold as badly."""
        outputs = np.array(self.problem.target.outputs.T, float, order="C")
        blanks = without_past(outputs.shape[1], np.arange(0))
        errors = np.sum([Whitener.fit(y, blanks)(y[None])[0] ** 2 for y in outputs], axis=0)
        return -np.log(1 - np.sort(errors).searchsorted(errors) / len(errors))

    def retain(self, names: Collection[str] = ()) -> None:
        """Free the memory of all other columns, if they take much."""
        if len(self._columns) * self.rows[-1] > RETAINED:
            for name in self._columns.keys() - names:
                del self._columns[name]
            self._gridded = {s: kept for s, kept in self._gridded.items() if s.column in names}

    @cached_property
    def _overview(self) -> Overview:
        record, whole = self.record, self.timeline.table
        shared = whole is not None and whole.source is record.source
        if whole is not None and shared and record.n_columns >= whole.n_columns / 8:
            return self.timeline.shared(Overview, partial(Overview.of, whole, self.timeline))
        return Overview.of(record, self.timeline)

    def _signal(self, name: str, form: int) -> Term:
        if form in (LEVEL, RATE):
            return Term(name, rate=bool(form == RATE))
        vector = self._columns[name]
        values, counts = np.unique(vector[vector % CODES == form], return_counts=True)
        value = float(values[counts.argmax()] if len(values) else form)
        labels = self.record.levels.get(name)
        return Term(name, basis="level", at=labels[int(value)] if labels else value)

    def _load(self, names: Sequence[str]) -> None:
        """Read columns, with gaps and glitches at the last good value. Real spikes stay."""
        new = [name for name in dict.fromkeys(names) if name not in self._columns]
        count = max(RETAINED // 2 // self.record.n_rows, 1)
        for start in range(0, len(new), count):
            some = new[start : start + count]
            vectors = self.record.gather([self.record.positions[name] for name in some]).T
            for name, vector in zip(some, self.timeline.without_outages(vectors), strict=True):
                self._columns[name] = self._cleaned(name, vector[: self.rows[-1] + 1].copy())

    def _cleaned(self, name: str, vector: Floats) -> Floats:
        if name in self.record.levels or totalises(vector[:1024]) or not self.timeline.step:
            return vector
        calm = without_early_glitches(own := vector[None])
        recorded = self._filled(vector)
        hold_glitches(held := recorded.copy() if calm is own else self._filled(calm[0]))
        far = held != recorded
        return recorded if far.any() and self.responds(far, np.arange(self.max_lag + 1)) else held

    def _filled(self, vector: Floats) -> Floats:
        filled = np.empty(len(vector))
        at_readings(self._features.held(vector), np.arange(len(vector)), filled)
        return filled

    def _powers(self, width: int, means: Floats) -> Floats:
        """Signals × octaves, without the breaks between readings, where shutdowns lie."""
        starts, stops = self._stretches
        starts = starts // width
        starts[0] = max(self._stretches[0][0] - self.max_lag, 0) // width
        stops = np.maximum(stops // width, starts)
        powers = np.empty((len(means), max(int((stops - starts).sum()).bit_length() - 1, 1)))
        octave_powers(means, starts, stops, powers)
        # Haar's wavelet leaks slow power into faster octaves, which would count against slow tags.
        powers[:, :-1] = np.maximum(powers[:, :-1] - powers[:, 1:] / 4, powers[:, :-1] / 4) / 0.875
        return powers

    def _with_history(self, slots: Ints, breaks: Ints) -> Ints:
        """The readings whose lags reach neither before the record nor into a break in it.

        If that would cost over a quarter of them, readings nearer to a break are let in. The
        default reach is far longer than most delays, so it may cost only half as many.
        """
        resumed = np.zeros(len(slots), np.int64)
        resumed[breaks] = slots[breaks]
        history = slots - np.maximum.accumulate(resumed)
        affordable = np.sort(history)[len(slots) // (8 if self.timeline.open_ended else 4)]
        return np.flatnonzero(history >= min(self.max_lag, affordable))


def chunks(means: Floats) -> list[Floats]:
    """Signals × blocks, in parts for the threads."""
    height = max(CHUNK // max(means.shape[1], 1), 64) // 4 * 4
    return [means[start : start + height] for start in range(0, len(means), height)]
