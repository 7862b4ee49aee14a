"""A model gives the same outputs however its rows are cut into spans."""

import numpy as np
import pytest

from tamis.model import model
from tamis.model.features import Features
from tamis.model.inputs import Input
from tamis.model.learners import Fit
from tamis.model.terms import Term
from tamis.rows.timeline import Timeline

TERMS = [
    Term("a", 3),
    Term.first_order("a", 2, 4),
    Term("b", 1, 5, rate=True),
    Term("a", 1, 6, basis="centred", at=0.3, times=Term("b", 9, rate=True), inner=True),
    Term("a", 2, basis="gap"),
    Term("a", 4, basis="carried", at=2.0, times=Term("b", rate=True, basis="centred")),
]


@pytest.mark.parametrize("sums", [[], [Term("a", 2, time_constant=30, origin=0.0)]])
@pytest.mark.parametrize("moves", [[1], [0, 1, 1, 1, 1, 1, 2, 7]])
def test_spans_match_whole_columns(rng, monkeypatch, moves, sums):
    monkeypatch.setattr(model, "ROWS_AT_ONCE", 50)
    series = np.arange(900) // 400 if len(moves) > 1 else None
    timeline = Timeline(np.r_[0.0, rng.choice(moves, 899).cumsum()], 1.0, series=series)
    columns = {"a": rng.normal(size=900), "b": rng.random(900).cumsum()}
    columns["a"][rng.random(900) < 0.1] = columns["a"][150:260] = np.nan
    features, terms = Features(columns, {}, timeline), TERMS + sums
    inputs = tuple(Input(term, 0.0, -1e9, 1e9) for term in terms)
    slopes = rng.normal(size=(len(terms), 1))
    outputs = model.Model(inputs, Fit(np.ones(1), slopes)).outputs(features, 900)
    expected = 1 + np.nan_to_num([features(term) for term in terms]).T @ slopes
    known = ~np.isnan(outputs)
    assert known.sum() > 300
    assert outputs[known] == pytest.approx(expected[known])
