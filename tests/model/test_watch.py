import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import tamis
from tamis._kernels.watching import (
    BEYOND,
    MEMORY,
    MISSING,
    OK,
    SHIFTED,
    STUCK,
    blank_memories,
    follow,
)
from tamis.model.profiles import Profile
from tamis.model.watch import added_variance, imputed


def slow_states(vector, low, high, margin, jump, longest_gap, longest_rest, least, usual, most):
    """Each row's state, worked out afresh from all the rows up to it."""
    for t in range(len(vector)):
        seen = np.flatnonzero(~np.isnan(vector[: t + 1]))
        if t - seen.max(initial=-1) > longest_gap or not len(seen):
            yield MISSING if t - seen.max(initial=-1) > longest_gap else OK
            continue
        x = vector[seen]
        moves, size = np.abs(np.diff(x, prepend=np.inf)), usual
        for move in moves[1:][moves[1:] > 0]:
            size += (min(move, 2 * most) - size) / MEMORY
        far = (x < low - margin) | (x > high + margin)
        left = np.flatnonzero((low <= x) & (x <= high)).max(initial=-1) + 1
        if len(x) - np.flatnonzero(moves)[-1] > longest_rest:
            yield STUCK
        elif (far & (moves > jump))[left:].any() or not least <= size <= most:
            yield SHIFTED
        else:
            yield BEYOND if far[-1] else OK


def test_the_kernel_agrees_with_its_slow_twin(rng):
    vector = rng.normal(size=400) / 2
    vector[:2], vector[30:40], vector[60:70], vector[100:110] = (
        np.nan,
        np.nan,
        0.5,
        vector[100:110] + 9,
    )
    vector[120:150], vector[200:260] = np.linspace(0, 6, 30), vector[200:260] / 100
    vector[300:360] *= 6
    vector[rng.random(400) < 0.05] = np.nan
    limits, states = np.array([-2, 2, 1, 4, 3, 4, 0.2, 0.55, 1.2]), np.zeros(400, np.int8)
    spans, memories = np.array([[0, 105], [105, 400]]), blank_memories(2, limits[7])
    follow(vector, spans, np.delete(limits, 7), memories, states)
    assert states.tolist() == [
        *slow_states(vector[:105], *limits),
        *slow_states(vector[105:], *limits),
    ]
    assert set(states) == {OK, BEYOND, MISSING, STUCK, SHIFTED}


def state_of(old, new, in_time=True):
    starts = [np.array([0, len(vector)]) if in_time else None for vector in (old, new)]
    profile = Profile.learn(old, None, starts[0])
    return profile.state(new, profile.states(new, (), starts[1]), in_time)


@pytest.mark.parametrize("keep", [0, 0.9, 0.999, 1])
def test_drift_is_no_trouble(rng, keep):
    vectors = lfilter([1], [1, -keep], rng.normal(size=(200, 3000)))
    assert np.mean([state_of(vector[:2100], vector[2100:]) == "ok" for vector in vectors]) >= 0.99


@pytest.mark.parametrize("in_time", [True, False])
@pytest.mark.parametrize(
    ("state", "damage"),
    [
        ("missing", lambda x: x * np.nan),
        ("stuck", lambda x: x * 0 + x[0]),
        ("stuck", lambda x: x * 0),
        ("shifted", lambda x: x * 1.8 + 32),
        ("shifted", lambda x: x / 1000),
        ("shifted", lambda x: (x - 50) / 10 + 50),
        ("shifted", lambda x: (x - 50) * 10 + 50),
    ],
)
def test_a_failed_sensor_is_named(rng, in_time, state, damage):
    vector = 50 + lfilter([1], [1, -0.9 * in_time], rng.normal(size=2000))
    assert state_of(vector[:1500], damage(vector[1500:]), in_time) == state


def test_what_training_showed_is_no_failure(rng):
    laboratory, setting = np.repeat(rng.normal(size=60), 80), np.repeat([1.0, 2, 1, 2, 2, 2], 800)
    assert state_of(laboratory[:3200], laboratory[3200:]) == "ok"
    assert state_of(laboratory[:3200], np.ones(400) * laboratory[0]) == "stuck"
    assert state_of(setting[:2400], np.full(5000, 2.0)) == "ok"
    laboratory[np.arange(4800) % 80 > 0] = np.nan
    assert state_of(laboratory[:3200], laboratory[3200:]) == "ok"


def test_a_spike_is_an_incident_and_a_late_failure_is_not(rng):
    old, spiked, late = rng.normal(size=(3, 2000))
    spiked[700], late[-30:] = 1e6, np.nan
    assert (state_of(old, spiked), state_of(old, late)) == ("ok", "missing")
    assert state_of(old, old + np.linspace(0, 20, 2000)) == "beyond"


def test_the_conditional_mean_equals_a_refit(rng):
    inputs = rng.normal(size=(4, 4)) @ rng.normal(size=(4, 300))
    y, lost = rng.normal(size=4) @ inputs + rng.normal(size=300), rng.random((4, 300)) < 0.3
    slopes, precision = np.linalg.lstsq(inputs.T, y)[0], np.linalg.inv(inputs @ inputs.T)
    refits = [
        inputs[kept, t] @ np.linalg.lstsq(inputs[kept].T, y)[0] for t, kept in enumerate(~lost.T)
    ]
    np.testing.assert_allclose(slopes @ imputed(inputs.copy(), lost, precision), refits, atol=1e-8)


def test_a_label_in_another_spelling_is_the_same_label(rng):
    mode = rng.choice(["Auto", "Manual"], 300)
    frame = pl.DataFrame({"mode": mode, "x": rng.normal(size=300)})
    result = tamis.select(frame, 5.0 * (mode == "Auto") + rng.normal(size=300) / 9)
    spelt = ["Auto", "AUTO", "Auto.", "\uff21\uff55\uff54\uff4f"]
    assert np.ptp(result.predict(pl.DataFrame({"mode": spelt, "x": 0.0}))) == 0


def test_day_numbers_in_place_of_dates_are_named():
    plant = tamis.datasets.make_plant(1500, 20, n_drivers=3, max_delay=10)
    result, seconds = tamis.select(plant.frame, plant.target), pl.col("time").dt.epoch("s")
    counted = result.predict(plant.frame.with_columns(seconds))
    np.testing.assert_array_equal(counted, result.predict(plant.frame))
    with pytest.raises(tamis.TamisError, match="--date-format excel"):
        result.predict(plant.frame.with_columns(seconds / 86_400 + 25_569))


def test_the_variance_of_lost_inputs_is_their_conditional_one(rng):
    covariance, slopes = np.cov(rng.normal(size=(4, 9))), rng.normal(size=(4, 1))
    lost = np.array([[True, False], [False, False], [True, False], [False, False]])
    gone, kept = [0, 2], [1, 3]
    across = covariance[np.ix_(gone, kept)]
    left = covariance[np.ix_(gone, gone)]
    left = left - across @ np.linalg.inv(covariance[np.ix_(kept, kept)]) @ across.T
    inputs, precision = rng.normal(size=(4, 2)), np.linalg.inv(covariance)
    found = added_variance(lambda x: x.T @ slopes, precision, inputs, lost)
    np.testing.assert_allclose(found[:, 0], [(slopes[gone].T @ left @ slopes[gone]).item(), 0])


@pytest.mark.parametrize("estimator", ["linear", "trees"])
def test_intervals_still_cover_where_an_input_is_lost(rng, estimator):
    X = rng.normal(size=(4000, 5))
    y = 2 * X[:, 0] + X[:, 1] + rng.normal(size=4000) / 2
    result, new = tamis.select(X[:2000], y[:2000], estimator=estimator), X[2000:].copy()
    new[:1000, 0] = np.nan
    low, high = result.predict_interval(new).T
    shares = ((low <= y[2000:]) & (y[2000:] <= high)).reshape(2, -1).mean(axis=1)
    np.testing.assert_allclose(shares, 0.9, atol=0.04)
