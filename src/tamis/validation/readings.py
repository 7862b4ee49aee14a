"""How a model reads a pick's columns: counts relative to depth, and tags without glitches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.methods.depth import depth, references, testable
from tamis.methods.problem import Problem
from tamis.methods.series.sample import Sample
from tamis.model.features import Features
from tamis.model.terms import Term, columns_of
from tamis.rows.outliers import glitch_bounds

NEAR = 8  # steps by which a dead time may be off


class Reader:
    """Settles both once for all folds, on the rows that the answer learns from."""

    def __init__(self, taught: Problem) -> None:
        self._taught = taught

    @cached_property
    def references(self) -> tuple[str, ...]:
        """The columns whose sum divides each count, if depth goes with the target."""
        return references(testable(self._taught)) if self._taught.rows.tabular else ()

    def are_counts(self, vectors: Floats) -> Bools:
        """Which of these columns × the record's rows are to be divided by that sum."""
        sample = testable(self._taught)
        found = depth(sample)
        assert found
        return found.are_counts(vectors[:, sample.rows.positions])

    def __call__(self, terms: Sequence[Term], features: Features) -> Sequence[Term]:
        """A pick's terms as the model is to have them."""
        names = [name for name in columns_of(terms) if name not in features.levels]
        if self.references and names and list(terms) == [Term(names[0])]:
            counts = self.are_counts(features.columns[names[0]][None])[0]
            return [Term(names[0], per=self.references * int(counts))]
        timeline, rows = self._taught.rows.timeline, self._taught.rows.positions
        for name in names if timeline and timeline.step and self._taught.rows.serial else ():
            values = features.columns[name][: rows[-1] + 1]
            if bounds := glitch_bounds(values):
                far = (values < bounds[0]) | (values > bounds[1])
                lags = [f.lag for term in terms for f in term.factors if f.column == name]
                near = np.arange(max(min(lags) - NEAR, 0), max(lags) + NEAR + 1)
                if not self._taught.shared(Sample).responds(far, near):
                    terms = [_bounded(term, name, bounds) for term in terms]
        return terms


def _bounded(term: Term, name: str, bounds: tuple[float, float]) -> Term:
    own = term.column == name and not term.rate and term.basis not in ("level", "gap")
    times = term.times and _bounded(term.times, name, bounds)
    return replace(term, times=times, bounds=bounds if own else term.bounds)
