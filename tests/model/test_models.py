import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from tamis._kernels.forest import SPLIT_ROWS, apply_trees, grow_trees
from tamis._kernels.singles import WIDTH
from tamis.data.table import as_target
from tamis.model.inputs import design
from tamis.model.learners import LINEAR, TREES, users_learner
from tamis.model.metrics import measure
from tamis.rows.folds import deal


def predict(learner, X, y, n_train):
    target = as_target(y)
    known = target.take(np.arange(n_train))
    train, test, _ = design(X[:n_train].T, X[n_train:].T, np.zeros(X.shape[1], bool), known)
    return target.take(np.arange(n_train, len(y))), learner.predict(train, known, test)


def test_ridge_is_least_squares_when_rows_abound(rng):
    X = rng.normal(size=(3000, 4)) + 5000
    y = X @ [1, 2, 3, 4] + rng.normal(size=3000)
    expected = LinearRegression().fit(X[:2000], y[:2000]).predict(X[2000:])
    assert predict(LINEAR, X, y, 2000)[1][:, 0] == pytest.approx(expected, abs=0.02)


def test_discriminant_matches_scikit_learn(rng):
    y = np.arange(3000) % 3
    X = rng.normal(size=(3000, 3)) @ rng.normal(size=(3, 3)) + y[:, None] * 0.2
    expected = LinearDiscriminantAnalysis().fit(X[:2700], y[:2700]).predict_proba(X[2700:])
    assert np.abs(predict(LINEAR, X, y, 2700)[1] - expected).mean() < 0.01


def test_trees_are_about_as_good_as_scikit_learns(rng):
    X = rng.uniform(-2, 2, size=(2000, 4))
    y = X[:, 0] * X[:, 1] + X[:, 2] ** 2 + rng.normal(size=2000) / 2
    rival = ExtraTreesRegressor(32, random_state=0).fit(X[:1500], y[:1500])
    assert measure(*predict(TREES, X, y, 1500))["r2"] > rival.score(X[1500:], y[1500:]) - 0.05


@pytest.mark.parametrize("learner", [LINEAR, TREES, users_learner(LogisticRegression())])
def test_a_rare_class_is_not_ignored(rng, learner):
    y = rng.random(4000) < 0.05
    X = rng.normal(size=(4000, 2)) + 1.5 * y[:, None]
    assert measure(*predict(learner, X, y, 3000))["balanced_accuracy"] > 0.75


@pytest.mark.parametrize("n_slots", [1, 3])
def test_a_tree_matches_its_recursive_twin(rng, n_slots):
    cells = rng.normal(size=(SPLIT_ROWS, 3 + WIDTH)).astype(np.float32)
    slots = rng.integers(n_slots, size=SPLIT_ROWS).astype(np.uint32)
    weights = rng.uniform(0.5, 2, SPLIT_ROWS)
    amounts, draws = weights * rng.normal(size=SPLIT_ROWS), rng.integers(2**31, size=9000)
    outputs = np.eye(n_slots)[slots] * (amounts / weights)[:, None]
    unused, expected = iter(draws.tolist()), np.zeros_like(outputs)

    def mean(rows):
        return np.average(outputs[rows], axis=0, weights=weights[rows])

    def error(rows):
        return weights[rows] @ ((outputs[rows] - mean(rows)) ** 2).sum(axis=1)

    def random_split(rows, vector):
        first, second = (next(unused) * len(rows) >> 31 for _ in range(2))
        second = (second + (second == first)) % len(rows)
        threshold = (float(vector[rows[first]]) + float(vector[rows[second]])) / 2
        rows, middle = list(rows), 0
        for i in range(len(rows)):
            rows[i], rows[middle] = rows[middle], rows[i]
            middle += bool(vector[rows[middle]] <= threshold)
        return rows[:middle], rows[middle:]

    def grow(rows):
        expected[rows], column = mean(rows), next(unused) * 3 >> 31
        if len(rows) >= 30:
            splits = [random_split(rows, cells[:, column + j]) for j in range(4)]
            low, high = min(splits, key=lambda split: error(split[0]) + error(split[1]))
            grow(high)
            grow(low)

    grow(list(range(SPLIT_ROWS)))
    predictions = np.zeros_like(outputs)
    rows = np.arange(SPLIT_ROWS, dtype=np.uint32)
    columns, cuts = np.empty(2 * SPLIT_ROWS, np.int64), np.empty(2 * SPLIT_ROWS)
    data = cells, slots, np.float32(amounts), np.float32(weights), rows[None].copy(), draws
    sums, waiting = np.empty((n_slots + 2, WIDTH), np.float32), np.empty(SPLIT_ROWS, np.int64)
    size = grow_trees(*data, 4, 30, sums, waiting, columns, cuts)
    twice = np.tile(columns[:size], 2), np.tile(cuts[:size], 2)
    apply_trees(*twice, cells, rows, waiting, predictions)
    assert predictions / 2 == pytest.approx(expected, abs=1e-5)


def test_design_learns_nothing_from_the_rows_to_predict(rng):
    vectors = np.array([rng.normal(size=100), rng.integers(4, size=100)], float)
    vectors[0, ::7] = np.nan
    target, categorical = as_target(rng.normal(size=60)), np.array([False, True])
    before = design(vectors[:, :60], vectors[:, 60:], categorical, target)[0]
    assert design(vectors[:, :60], vectors[:, 60:] * 9, categorical, target)[0] == pytest.approx(
        before
    )


def test_folds_are_stratified_and_keep_groups_whole(rng):
    y, groups = np.arange(200) < 20, rng.integers(30, size=200)
    assert np.bincount(deal(as_target(y), 5, 0)[y]).tolist() == [4] * 5
    folds = deal(as_target(y), 5, 0, groups)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
