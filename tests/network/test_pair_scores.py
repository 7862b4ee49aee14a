import itertools

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from tamis.errors import TamisError
from tamis.network import discriminant, top_pairs
from tamis.network.best import BestPairs


def refitted(X, y, balanced):
    """Each pair's score, from a fresh fit for each left-out row."""
    X = np.where(np.isfinite(X), X, np.nan).astype(float)
    classes = [c for c in np.unique(y) if (y == c).sum() > 1]
    least = 1e-9 * np.nanvar(X, axis=0)
    scores = np.zeros((X.shape[1],) * 2)
    for i in np.flatnonzero(np.isin(y, classes)):
        q = {}
        for c in classes:
            rest = np.ma.masked_invalid(X[(y == c) & (np.arange(len(y)) != i)])
            mean, variance = rest.mean(axis=0).filled(np.nan), rest.var(axis=0).filled(np.nan)
            q[c] = (X[i] - mean) ** 2 / np.maximum(variance, least)
        margins = np.nan_to_num([q[c] - q[y[i]] for c in classes if c != y[i]]).astype(np.float32)
        right = (margins[:, :, None] > -margins[:, None, :]).all(axis=0)
        scores += right / (len(classes) * (y == y[i]).sum()) if balanced else right
    return scores


def assert_matches_refits(X, y, measure):
    pairs = top_pairs(X, y, 1.0, measure=measure, task="classification")
    assert len(pairs) == X.shape[1] * (X.shape[1] - 1) // 2
    expected = refitted(X, y, balanced=measure == "auto")
    np.testing.assert_allclose(pairs.score, expected[pairs.first, pairs.second], atol=1e-11)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(discriminant, "TILE", 70)
    monkeypatch.setattr(discriminant, "BATCH", 1)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("measure", ["auto", "count"])
@pytest.mark.parametrize("sizes", [(20, 20), (140, 7), (9, 12, 5, 8), (10, 1, 2, 6)])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_scores_equal_a_refit_for_each_row(rng, sizes, measure, gaps):
    y = rng.permutation(np.repeat(range(len(sizes)), sizes))
    X = rng.normal(size=(len(y), 150)) + y[:, None] * rng.normal(size=150)
    holes = rng.random(X.shape) < gaps
    X[holes] = rng.choice([np.nan, np.inf], holes.sum())
    assert_matches_refits(X, y, measure)


def test_the_count_is_that_of_the_published_rule(rng):
    X, y = rng.normal(size=(30, 5)), np.arange(30) % 3
    for a, b, score in top_pairs(X, y, 10, measure="count"):
        count = 0
        for i in range(30):
            rests = [np.delete(X, i, 0)[np.delete(y, i) == c][:, [a, b]] for c in range(3)]
            q = [((X[i, [a, b]] - rest.mean(0)) ** 2 / rest.var(0)).sum() for rest in rests]
            count += np.argmin(q) == y[i]
        assert score == count


def test_a_column_without_variance_in_its_classes_is_perfect(rng):
    y = np.arange(40) % 2
    X = np.column_stack([rng.normal(size=(40, 3)), np.where(y, 0.8, 0.3)])
    assert list(top_pairs(X, y, 3)) == [(0, 3, 1), (1, 3, 1), (2, 3, 1)]


def test_constant_and_empty_columns_are_in_no_pair(rng):
    X = np.column_stack([np.full(30, 0.7), rng.normal(size=(30, 2)), np.full(30, np.nan)])
    assert [pair[:2] for pair in top_pairs(X, np.arange(30) % 2)] == [(1, 2)]
    assert not top_pairs(X[:, :2], np.arange(30) % 2)


def test_offsets_types_and_layouts_change_nothing(rng):
    y = np.arange(60) % 3
    X = rng.integers(0, 100, (60, 40)) * (rng.random((60, 40)) < 0.7)
    expected = list(top_pairs(X.astype(float), y, 200))
    forms = [X, X + 1e13, (X + 5000).astype("f4"), np.asfortranarray(X), sparse.csr_array(X)]
    for form in forms:
        assert list(top_pairs(form, y, 200)) == expected


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("measure", ["balanced", "information"])
def test_order_is_the_same_for_any_threads_and_column_order(rng, measure):
    y = rng.integers(0, 2, 300)
    frame = pl.DataFrame(rng.normal(size=(300, 150)))
    expected = list(top_pairs(frame, y, 1.0, measure=measure, n_jobs=1))
    assert expected == sorted(expected, key=lambda pair: (-pair.score, *pair[:2]))
    shuffled = frame.select(rng.permutation(frame.columns))
    for n_jobs in (1, 5, 32):
        assert list(top_pairs(shuffled, y, 500, measure=measure, n_jobs=n_jobs)) == expected[:500]


def test_information_covers_numeric_targets_and_categories(rng):
    X = rng.normal(size=(600, 8))
    pairs = top_pairs(X, X[:, 2] * X[:, 5], 3)
    assert (pairs.measure, pairs[0][:2]) == ("information", (2, 5))
    frame = pl.DataFrame({"bit": [0, 1] * 60, "kind": ["a", "b", "c"] * 40, "noise": X[:120, 0]})
    y = (frame["bit"] == 1) ^ (frame["kind"] == "b")
    assert top_pairs(frame, y, 1, correction=False)[0] == ("bit", "kind", 1)
    with pytest.raises(TamisError, match="'kind'"):
        top_pairs(frame, y, measure="count")


def test_a_share_and_rows_without_a_target(rng):
    X, y = rng.normal(size=(40, 21)), np.arange(40) % 2.0
    y[:6] = np.nan
    assert list(top_pairs(X, y, 0.1)) == list(top_pairs(X[6:], y[6:], 100)[:21])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n is 0"),
        ({"n": 2.5}, "n is 2.5"),
        ({"measure": "counts"}, "'count'"),
        ({"measure": "count", "task": "regression"}, "needs classes"),
        ({"y": [1] * 6}, "one class"),
    ],
)
def test_bad_input_is_explained(rng, options, message):
    with pytest.raises(TamisError, match=message):
        top_pairs(rng.normal(size=(6, 3)), **{"y": [0, 1] * 3, **options})


@pytest.mark.parametrize("n", [1, 7, 100, 10_000])
def test_the_best_of_tiles_are_the_best_of_all(rng, n):
    scores = rng.integers(0, 4, (30, 30)).astype(float)
    scores[rng.random((30, 30)) < 0.1] = np.nan
    rank, usable = rng.permutation(30), rng.random(30) < 0.9
    best = BestPairs(n, rank, usable)
    tiles = rng.permutation(list(itertools.product(range(0, 30, 7), repeat=2)))
    found = best.collect(best.sift(scores[i : i + 7, j : j + 7], i, j) for i, j in tiles)
    everything = sorted(
        (-scores[a, b], *sorted(rank[[a, b]]))
        for a, b in itertools.combinations(np.flatnonzero(usable), 2)
        if not np.isnan(scores[a, b])
    )
    assert [(-s, rank[a], rank[b]) for a, b, s in zip(*found, strict=True)] == everything[:n]
