"""Lists of hundreds of columns."""

import numpy as np

import tamis
from tamis.methods.path import Pick, SelectionPath
from tamis.validation.procedure import FIRST_LENGTH


def test_a_list_outgrows_the_first_paths_of_its_folds(rng):
    X = rng.normal(size=(1500, 260))
    y = X[:, :150].sum(axis=1) + rng.normal(size=1500)
    result = tamis.select(X, y, method="forward", estimator="linear")
    assert len(result.features) > 1.4 * FIRST_LENGTH
    assert result.verdict["held_out"]["r2"] > 0.97


def test_widening_a_ranking_changes_each_pick_once():
    changed = []
    path = SelectionPath.nested([Pick(j, 0.0) for j in range(300)])
    path.with_each(lambda pick: changed.append(pick) or pick)
    assert len(changed) == 300
    assert [pick.column for pick in path.widened(np.arange(300)[::-1]).at(2)] == [299, 298]


def test_a_marker_among_counts_is_no_leak(rng):
    y = np.arange(400) % 2
    counts = rng.poisson(rng.lognormal(0, 0.6, (400, 1)) * rng.lognormal(0, 1, 80))
    counts[:, 0] = y * (rng.random(400) < 0.6) * rng.poisson(20, 400)
    (first, *_) = tamis.select(counts, y, k=2).to_dict()["features"]
    assert (first["name"], first["mark"]) == ("x0", None)
