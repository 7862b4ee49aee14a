"""Each kernel and shortcut beside the slow, obvious way."""

import numpy as np
import pytest
from scipy.signal import lfilter

from tamis._kernels.crosslags import lagged_products, recursive_filter, window_peaks
from tamis._kernels.regression import squares_left
from tamis._kernels.shifts import shift_scores
from tamis.methods.links.inputs import Inputs, shapes
from tamis.methods.links.regression import Regression, jackknifed


@pytest.mark.parametrize("n_lags", [1, 4, 7])
def test_lagged_products(rng, n_lags):
    vectors, vector, out = rng.normal(size=(3, 2500)), rng.normal(size=2490), np.empty((3, n_lags))
    lagged_products(vectors, vector, out)
    expected = [vectors[:, 10 - lag : 2500 - lag] @ vector for lag in range(n_lags)]
    np.testing.assert_allclose(out, np.transpose(expected))


@pytest.mark.parametrize("n_lags", [1, 5, 8])
def test_window_peaks(rng, n_lags):
    r, out = rng.normal(size=(n_lags, 6)).astype(np.float32), np.empty(6, np.float32)
    runs = [(start, n) for n in (1, 2, 4, 8) for start in range(0, n_lags, n)]
    expected = np.max([r[start : start + n].sum(axis=0) ** 2 / n for start, n in runs], axis=0)
    window_peaks(r, out)
    np.testing.assert_allclose(out, expected, rtol=1e-5)


def test_recursive_filter(rng):
    vectors, taps = rng.normal(size=(2, 50)), np.array([0, 0.5, 0, -0.3])
    expected = lfilter([1], np.r_[1, -taps[1:]], vectors)
    recursive_filter(vectors, taps)
    np.testing.assert_allclose(vectors, expected)


def test_squares_left(rng):
    vectors, target, chosen = rng.standard_normal((5, 30)), rng.standard_normal(30), [3, 1]
    gram, out = vectors @ vectors.T, np.empty((3, 6))
    squares_left(
        gram[chosen], np.array(chosen), np.diag(gram).copy(), vectors @ target, target @ target, out
    )
    for i, j in np.ndindex(3, 6):
        kept = chosen[:i] + chosen[i + 1 :]
        used = vectors[kept + [j] * (j < 5)]
        expected = np.inf if j in kept else np.linalg.lstsq(used.T, target)[1][0]
        assert out[i, j] == pytest.approx(expected)


def test_shift_scores(rng):
    errors, heights, out = rng.normal(size=20), rng.normal(size=4), np.empty((4, 20))
    shift_scores(errors, heights, out)
    shape, padded = np.repeat(heights, [1, 1, 2, 4]), np.pad(errors, (0, 8))
    for k, n in enumerate([1, 2, 4, 8]):
        sums = [padded[t : t + n] @ shape[:n] for t in range(20)]
        np.testing.assert_allclose(out[k], sums / np.linalg.norm(shape[:n]))


@pytest.mark.parametrize("max_lag", [1, 3, 17])
def test_inputs_know_their_products_without_being_built(rng, max_lag):
    vectors = rng.normal(size=(3, 200)).cumsum(axis=1)
    counted = rng.random(200 - max_lag - 1) < 0.8
    inputs, weights = Inputs(vectors, counted, max_lag), shapes(max_lag).weights
    inputs.add_products(np.array([1, len(weights) + 1]))
    past = np.array([vectors[:, max_lag + 1 - lag : 200 - lag] for lag in range(max_lag + 2)])
    built = np.einsum("il,ljt->jit", weights, past).reshape(-1, len(counted)) * counted
    a, b = built[[1, len(weights) + 1]]
    built, vector = np.vstack([built, a * a, a * b, b * b]), rng.normal(size=len(counted)) * counted
    np.testing.assert_allclose([inputs.vector(i) for i in range(len(built))], built, atol=1e-9)
    np.testing.assert_allclose(inputs.squares, (built**2).sum(axis=1))
    products = np.r_[inputs.linear_products(vector), inputs.curved_products(vector)]
    np.testing.assert_allclose(products, built @ vector, atol=1e-8)


def test_the_regression_ends_at_least_squares_on_the_true_inputs(rng):
    vectors, counted = rng.normal(size=(4, 506)), np.ones(500, bool)
    design = np.array([np.ones(500), vectors[1, 4:-2], vectors[3, 1:-5]])
    target = np.array([3, 1, -0.5]) @ design + rng.normal(0, 0.5, 500)
    inputs = Inputs(vectors, counted, 5)
    regression = Regression(inputs, target, design[:1], 500)
    regression.descend(np.full(len(inputs.lags), 10.0), np.array([0, 10, 10, 10]))
    assert [(inputs.first[i], inputs.lags[i]) for i in regression.chosen] == [(1, 2), (3, 5)]
    np.testing.assert_allclose(regression.fitted.slopes, np.linalg.lstsq(design.T, target)[0][1:])


def test_one_shared_event_is_no_evidence(rng):
    vector, target = rng.normal(size=(2, 1000))
    vector[400] = target[400] = 200
    part = vector * (vector @ target) / (vector @ vector)
    assert part @ part / np.var(target - part) > 1000
    assert jackknifed(part, target - part) < 2
