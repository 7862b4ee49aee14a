"""Each kernel beside a slow, obvious twin."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import detrend, freqz, lfilter
from threadpoolctl import threadpool_info, threadpool_limits

from tamis._engine.blas import serial_blas
from tamis._kernels import latent, series
from tamis._kernels.lags import STRETCH, best_lags, local_gains, shifted_products
from tamis._kernels.responses import accumulate, first_order, respond
from tamis.methods.series.signals import averaged
from tamis.rows.noise import Whitener, histories
from tamis.scores.least_squares import solve


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("form", [series.LEVEL, series.RATE, 2])
def test_block_means(rng, form, width):
    vector = np.where(rng.random(60) < 0.2, np.nan, rng.integers(5, size=60))
    values = {series.LEVEL: vector, series.RATE: np.diff(vector, prepend=np.nan)}.get(form)
    values = np.where(np.isnan(vector), np.nan, vector == form) if values is None else values
    held = pd.Series(np.where(values < 0, np.nan, values)).ffill().bfill().to_numpy()
    held = held - held[0]
    expected = (held / abs(held[held != 0][0])).reshape(-1, width).mean(axis=1)
    rows = np.arange(60)
    found = averaged(vector[None], np.array([0]), np.array([form]), rows, rows, width)
    np.testing.assert_allclose(found[0], expected, atol=1e-6)


def test_glitches_are_held_and_a_lasting_leap_is_let_through(rng):
    clean = rng.standard_normal(1000).cumsum()
    clean[800:] += 1e4
    vector, expected = clean.copy(), clean.copy()
    vector[[300, 512, 513]] = 1e5
    expected[300], expected[512:514], expected[800:806] = clean[299], clean[511], clean[799]
    series.hold_glitches(vector)
    np.testing.assert_array_equal(vector, expected)


def test_octave_powers_add_up_to_the_variance(rng):
    vectors, powers = rng.standard_normal((3, 100), np.float32).cumsum(axis=1), np.empty((3, 6))
    series.octave_powers(vectors, np.array([5, 50]), np.array([25, 94]), powers)
    joined = vectors[:, np.r_[5:25, 50:94]]
    np.testing.assert_allclose(powers.sum(axis=1), joined.var(axis=1), rtol=1e-4)
    np.testing.assert_allclose(powers[:, 0], (np.diff(joined)[:, ::2] ** 2).mean(1) / 4, rtol=1e-4)


@pytest.mark.parametrize("n", [0, 37, 5000])
def test_shifted_products(rng, n):
    vectors, flat = (
        rng.standard_normal((6, 5003), np.float32),
        rng.standard_normal(5100, np.float32),
    )
    starts, out = rng.integers(100, size=8), np.zeros((8, 8))
    shifted_products(vectors, flat, starts, n, out)
    expected = [[vector[:n] @ flat[start:][:n] for start in starts] for vector in vectors]
    np.testing.assert_allclose(out[:6], expected, atol=1e-3)


def test_solve_gives_least_squares_even_with_copies_and_zeros(rng):
    vectors, targets = rng.standard_normal((5, 40)), rng.standard_normal((40, 2))
    expected = np.linalg.lstsq(vectors.T, targets)[0]
    np.testing.assert_allclose(solve(vectors @ vectors.T, vectors @ targets), expected)
    more = np.vstack([vectors, np.zeros(40), 3 * vectors[1]])
    weights = solve(more @ more.T, more @ targets[:, 0])
    np.testing.assert_allclose(weights @ more, expected[:, 0] @ vectors, atol=1e-8)


def test_best_lags(rng):
    products, keeps = rng.standard_normal((5, 12)), np.array([0, 0.5, 0.9])
    peaks, lags = np.empty((5, 3)), np.empty((5, 3), int)
    best_lags(products, 9, keeps, peaks, lags)
    for i, j in np.ndindex(5, 3):
        weights = (1 - keeps[j]) * keeps[j] ** np.arange(12)
        means = np.abs([products[i, lag:] @ weights[: 12 - lag] for lag in range(9)])
        assert (lags[i, j], peaks[i, j]) == (means.argmax(), pytest.approx(means.max()))


def test_local_gains(rng):
    vectors = rng.standard_normal((3, 5 * STRETCH + 1), np.float32)
    moves, out = rng.standard_normal((2, STRETCH, 5), np.float32), np.empty((3, 2))
    local_gains(vectors, moves, out)
    changes = np.diff(vectors).reshape(3, 5, STRETCH)
    expected = np.einsum("ist,lts->ils", changes, moves) ** 2 / (changes**2).sum(axis=2)[:, None]
    np.testing.assert_allclose(out, expected.sum(axis=2), rtol=1e-4)


def test_coarsen(rng):
    vectors, out = rng.standard_normal((3, 23), np.float32), np.empty((3, 5), np.float32)
    series.coarsen(vectors, 4, out)
    np.testing.assert_allclose(out, vectors[:, :20].reshape(3, 5, 4).mean(axis=2), atol=1e-6)


@pytest.mark.parametrize("missing", [0, 0.5, 1])
def test_at_readings(rng, missing):
    vector, rows = np.where(rng.random(40) < missing, np.nan, rng.random(40)), np.arange(1, 40, 2)
    series.at_readings(vector, rows, out := np.empty(20))
    np.testing.assert_array_equal(out, pd.Series(vector[rows]).bfill().ffill().fillna(0))


@pytest.mark.parametrize("even", [True, False])
@pytest.mark.parametrize(
    ("lag", "window", "keep"), [(3, 1, 1), (0, 7, 1), (2, 9, 0.8), (5, 99, 0.9)]
)
def test_respond(rng, even, lag, window, keep):
    vector, steps = rng.standard_normal(60), np.cumsum(rng.integers(1, 2 if even else 4, 60))
    vector[20] = 1e12 if even else np.nan
    respond(vector, steps, lag, window, float(keep), out := np.empty(60))
    for t in range(60):
        ages = steps[t] - lag - steps
        used = (ages >= 0) & (ages < window) & ~np.isnan(vector)
        mean = np.average(vector[used], weights=keep ** ages[used]) if used.any() else np.nan
        assert out[t] == pytest.approx(mean, nan_ok=True)


def test_accumulate():
    vector = np.array([1, 2, np.nan, 4, 5.0])
    accumulate(vector, np.array([0, 1, 2, 4, 104]), 0.5, 100)
    assert vector.tolist() == [1, 2.5, 1.25, 4.3125, 5]


def test_the_probit_filter_has_the_moments_of_the_exact_posterior(rng):
    truth, effect, out = np.array([1.0, 0.0]), np.array([0.3, -0.2]), np.empty((4, 2))
    likelihood = latent.probit_filter(truth, effect, np.array([0, 0.9]), 2.0, out)
    first = rng.normal(0, 2**0.5, 400_000)
    second = 0.9 * first + rng.normal(0, (2 * 0.19) ** 0.5, len(first))
    seen = 0.3 + first + rng.standard_normal(len(first)) > 0
    both = seen & (second - 0.2 + rng.standard_normal(len(first)) < 0)
    assert out[0, 1] == pytest.approx(second[seen].mean(), abs=0.01)
    assert likelihood == pytest.approx(np.log(both.mean()), abs=0.03)


def test_innovations_and_their_adjoint(rng):
    keeps, gains, roots = rng.random((3, 30))
    vector, white = rng.standard_normal((2, 30))
    expected, state = [], 0
    for x, keep, gain, root in zip(vector, keeps, gains, roots, strict=True):
        expected.append(root * (x - keep * state))
        state = (1 - gain) * keep * state + gain * x
    latent.innovations(found := vector[None].copy(), keeps, gains, roots)
    np.testing.assert_allclose(found[0], expected)
    adjoint = latent.innovations_adjoint(white, keeps, gains, roots)
    assert adjoint @ vector == pytest.approx(white @ found[0])


def test_whitening_is_a_filter_with_an_adjoint(rng):
    whitener = Whitener(np.array([1, 2, 4]), np.array([0.5, 0.1, 0.05]), np.arange(4))
    vectors = rng.standard_normal((2, 2500)).cumsum(axis=1) + 100
    filtered = lfilter([1, -0.65, -0.15, -0.05, -0.05], 1, vectors - vectors[:, :1])
    whites = whitener(vectors.copy())
    np.testing.assert_allclose(whites, np.c_[np.zeros((2, 4)), detrend(filtered[:, 4:])], atol=1e-8)
    history = histories(vectors[:1], whitener.spans, whitener.blanks)
    np.testing.assert_allclose(np.r_[1, -whitener.weights] @ history, whites[0], atol=1e-8)
    assert whitener.adjoint(whites[0]) @ vectors[1] == pytest.approx(whites[0] @ whites[1])


def test_straighten(rng):
    vectors, blanks = rng.standard_normal((2, 30)).cumsum(axis=1), np.array([0, 1, 17])
    rest, expected = np.setdiff1d(range(30), blanks), np.zeros((2, 30))
    expected[:, rest] = [y - np.polyval(np.polyfit(rest, y, 1), rest) for y in vectors[:, rest]]
    series.straighten(vectors, blanks)
    np.testing.assert_allclose(vectors, expected, atol=1e-10)


def test_the_gain_of_a_whitener():
    whitener, frequencies = Whitener(np.array([1, 4]), np.array([0.5, 0.1]), []), np.r_[0.01, 0.3]
    response = freqz([1, -0.6, -0.1, -0.1, -0.1], worN=frequencies, fs=1)[1]
    np.testing.assert_allclose(whitener.gain(frequencies), np.abs(response) ** 2)


def test_a_fitted_whitener_leaves_no_memory(rng):
    vector = rng.standard_normal(5000).cumsum() + 5 * rng.standard_normal(5000)
    white = Whitener.fit(vector, np.arange(4))(vector[None].copy())[0]
    assert max(abs(np.corrcoef(white[lag:], white[:-lag])[0, 1]) for lag in range(1, 20)) < 0.05


def test_first_order(rng):
    vector = np.r_[0, rng.standard_normal(30)].astype(np.float32)
    expected = lfilter([0.2], [1, -0.8], vector)
    first_order(vector, 0.8)
    np.testing.assert_allclose(vector, expected, atol=1e-6)


def test_blas_gets_its_threads_back_from_the_last_caller():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), serial_blas(), serial_blas()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before
