"""From a term's values to the numbers that a model reads. All is fitted on the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.table import Target
from tamis.data.table.encoding import RARE, LevelMeans
from tamis.model.terms import Term

Levels: TypeAlias = Mapping[str, Sequence[str]]

LEVEL_PRIOR = 5.0  # rows at the overall mean that are added to each level
MOST_DIRECTIONS = 4  # inputs that one category may become, however many classes there are
REACH = 2  # training ranges. A value further out is drawn in, so one spike cannot decide a score.
SUMMED_REACH = 1e6  # The sums of an inflow and an outflow grow without bound, and cancel.
CURVED_REACH = 0.5  # the same for a curve or a product, which goes wrong far sooner


@dataclass(frozen=True)
class Input:
    """A term as a standardised number without gaps: (value − centre) / scale.

    Attributes:
        fill: The value at a gap.
        low: The least value. A lower one is raised to it.
        high: The greatest.
        levels: For a category, the value of each label.
        other: The value of any other label or, without `levels`, None. If it is given without
            `levels`, it is the value of every number, so that the input marks the gaps.
    """

    term: Term
    fill: float
    low: float = 0.0
    high: float = 0.0
    centre: float = 0.0
    scale: float = 1.0
    levels: dict[str, float] | None = None
    other: float | None = None

    @property
    def marks_gaps(self) -> bool:
        return self.levels is None and self.other is not None

    def value(self, vector: Floats, labels: Sequence[Any] = ()) -> Floats:
        """The input in its own units, from the term's values and the labels of their codes."""
        gaps = np.isnan(vector)
        if self.levels is not None:
            vector, labels = (vector, labels) if len(labels) else as_codes(vector)
            table = [*(self.levels.get(str(label), self.other) for label in labels), self.fill]
            return np.array(table)[np.where(gaps, -1, vector).astype(np.int64)]
        if self.other is not None:
            return np.where(gaps, self.fill, self.other)
        values = np.minimum(np.maximum(vector, self.low), self.high)
        values[gaps] = self.fill
        return values

    def __call__(self, vector: Floats, labels: Sequence[Any] = ()) -> Floats:
        return (self.value(vector, labels) - self.centre) / self.scale


def as_codes(numbers: Floats) -> tuple[Floats, list[str]]:
    """Numbers that only name things, such as stores, as the codes and labels of a category."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    codes = np.where(np.isnan(numbers), np.nan, distinct.searchsorted(numbers))
    return codes, [f"{number:.17g}" for number in distinct.tolist()]


def standardised(inputs: Sequence[Input], vectors: Mapping[Term, Floats], levels: Levels) -> Floats:
    """Inputs × rows, from the values of their terms and the labels of each category."""
    return np.array([one(vectors[one.term], levels.get(one.term.column, ())) for one in inputs])


def fit_inputs(
    term: Term,
    vector: Floats,
    target: Target,
    labels: Sequence[Any] | None = None,
    rare: int = RARE,
) -> list[Input]:
    """The inputs that a term gives, from its values on the training rows.

    A gap takes the mean, and frequent gaps get an input of their own. A category, whose codes
    stand for `labels`, becomes its levels' mean target, and levels of fewer than `rare` rows share
    one. What does not vary gives no input.
    """
    if not len(vector):
        return []
    inputs = []
    for one in (
        _numbers(term, vector) if labels is None else _levels(term, vector, target, labels, rare)
    ):
        values = one.value(vector, labels or ())
        if width := float(values.max() - values.min()):
            centre = float(values.sum()) / len(values)
            # Divided by the width first, so that squares neither overflow nor vanish.
            scale = width * float(np.linalg.norm((values - centre) / width)) / len(values) ** 0.5
            inputs.append(replace(one, centre=centre, scale=scale))
    return inputs


def _numbers(term: Term, vector: Floats) -> list[Input]:
    known = vector[~np.isnan(vector)]
    if not len(known):
        return []
    low, high = float(known.min()), float(known.max())
    fill = min(max(float(known.sum()) / len(known), low), high)
    curved = term.basis in ("square", "reciprocal") or (
        term.times and term.basis == term.times.basis
    )
    reach = (high - low) * (
        SUMMED_REACH if term.origin is not None else CURVED_REACH if curved else REACH
    )
    frequent = len(vector) - len(known) >= max(RARE, len(vector) / 50)
    return [Input(term, fill, low - reach, high + reach), *[Input(term, 1.0, other=0.0)] * frequent]


def _levels(
    term: Term, codes: Floats, target: Target, labels: Sequence[Any], rare: int
) -> list[Input]:
    encoder = LevelMeans.fit(codes, target.outputs, LEVEL_PRIOR, rare=rare)
    seen = np.unique(codes[~np.isnan(codes)]).astype(np.int64)
    if encoder.n_levels == len(seen) == 2 and not np.isnan(codes).any():
        # Its two means may be equal while it matters beside another column.
        share = float(np.mean(codes == seen[1]))
        levels = {str(labels[code]): float(code == seen[1]) for code in seen}
        return [Input(term, share, levels=levels, other=share)]
    means = encoder(codes)
    directions = np.linalg.eigh(means.T @ means)[1][:, ::-1]
    inputs = []
    for values in (encoder.means @ directions[:, : min(encoder.n_levels - 1, MOST_DIRECTIONS)]).T:
        fill, *own, other = values.tolist()
        levels = {str(labels[code]): own[code] for code in seen if own[code] != other}
        inputs.append(Input(term, fill, levels=levels, other=other))
    return inputs


def design(
    train: Floats, test: Floats, categorical: Bools, target: Target
) -> tuple[Floats, Floats, Ints]:
    """The inputs of bare columns × rows, for a method that fits models of its own.

    Returns:
        Inputs × training rows, inputs × rows to predict, and the column that each input is from.
    """
    vectors, owners = [], []
    for column, vector in enumerate(np.hstack([train, test])):
        labels = range(int(np.nanmax(vector, initial=0)) + 1) if categorical[column] else None
        for one in fit_inputs(Term(""), vector[: train.shape[1]], target, labels):
            vectors.append(one(vector, labels or ()))
            owners.append(column)
    inputs = np.reshape(vectors, (len(vectors), train.shape[1] + test.shape[1]))
    return inputs[:, : train.shape[1]], inputs[:, train.shape[1] :], np.array(owners, np.int64)
