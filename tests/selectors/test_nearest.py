"""The nearest-neighbour smoother, and what it adds to the default method."""

import numpy as np
import pytest
from scipy.optimize import brentq

import tamis
from tamis._kernels.singles import WIDTH
from tamis._kernels.smoothing import add_errors, nearest_rows
from tamis.methods.nearest import _padded


def lists(vectors, groups, room):
    rows = np.empty((40, room), np.int32)
    distances = np.empty((40, room), np.float32)
    vectors, groups = _padded(vectors), _padded(groups)
    nearest_rows(vectors, groups, 5, np.empty_like(groups), rows, distances)
    return rows, distances


@pytest.mark.parametrize("n_rows", [61, 403, 3000])
def test_lists_hold_the_nearest_rows_of_other_groups(rng, n_rows):
    vectors = rng.normal(size=(3, n_rows)).astype(np.float32)
    groups = (np.arange(n_rows) // 3).astype(np.int32)
    for own, (rows, distances) in enumerate(zip(*lists(vectors, groups, 128), strict=True), 5):
        squares = ((vectors - vectors[:, [own]]) ** 2).sum(axis=0)
        squares[groups == groups[own]] = np.inf
        found = rows[rows >= 0]
        assert len(found) >= 30
        assert distances[: len(found)] == pytest.approx(squares[found], rel=1e-5)
        if len(found) < 128:
            assert set(found) == set(np.argsort(squares)[: len(found)])


@pytest.mark.parametrize("n_slots", [1, 3])
def test_errors_match_a_plain_kernel_smoother(rng, n_slots):
    vectors, candidates = (
        np.float32(rng.normal(size=(2, 300))),
        np.float32(rng.normal(size=(300, WIDTH))),
    )
    slots, weights = rng.integers(n_slots, size=300), np.float32(rng.uniform(0.5, 2, 300))
    amounts = np.float32(rng.normal(size=300))
    outputs = np.eye(n_slots)[slots] * amounts[:, None]
    rows, distances = lists(vectors, np.arange(300, dtype=np.int32), 64)
    expected = np.zeros(4)
    for i, j in np.ndindex(40, 4):
        near, own = rows[i][rows[i] >= 0], 5 + i
        d = distances[i, : len(near)] + (candidates[near, j] - candidates[own, j]) ** 2
        h = brentq(lambda h, d=d: (1 - d / h).clip(0).sum() - 6, 1e-6, 1e3)
        guess = np.average(outputs[near], 0, weights[near] * (1 - d / h).clip(0))
        expected[j] += weights[own] * ((guess - outputs[own]) ** 2).sum()
    errors, room = np.zeros(WIDTH, "f4"), (np.empty((n, WIDTH), "f4") for n in (64, n_slots))
    add_errors(candidates, slots, amounts, weights, 5, rows, distances, 6.0, *room, errors)
    assert errors[:4] == pytest.approx(expected, rel=0.01)


def test_a_column_that_only_straightens_a_curve_comes_after_a_new_one(rng):
    X = rng.normal(size=(2000, 6))
    bent = np.tanh(4 * X[:, 0]) + np.sin(3 * X[:, 0])
    y = 2 * X[:, 0] + bent + 0.45 * X[:, 2] + rng.normal(size=2000) / 10
    X[:, 1] = bent + X[:, 1] / 2
    assert sorted(tamis.Forward(2).fit(X, y).selected_) == [0, 1]
    assert sorted(tamis.Auto(2).fit(X, y).selected_) == [0, 2]
