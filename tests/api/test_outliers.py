"""A wild value or two in the target must not hide what drives the rest."""

import numpy as np
import polars as pl
import pytest

import tamis
from tamis.data.table import Target
from tamis.rows.outliers import outliers


def slow_strays(values):
    """Start without the 2% of values at each end, and take back any that is within reach."""
    ordered = sorted(values)
    inside, waiting = ordered[6:-6], ordered[:6] + ordered[-6:]
    for _ in range(10):
        low, high = min(inside), max(inside)
        inside += [v for v in waiting if low - 2 * (high - low) <= v <= high + 2 * (high - low)]
    return ~np.isin(values, inside)


def test_strays_agree_with_their_slow_twin(rng):
    samples = rng.standard_cauchy((100, 300))
    found = np.array([outliers(Target("y", values)) for values in samples])
    np.testing.assert_array_equal(found, list(map(slow_strays, samples)))
    assert 0 < found.any(axis=1).mean() < 1


def test_ordinary_targets_have_none(rng):
    event = rng.normal(size=1000) + 1000 * (np.arange(1000) < 21)
    mostly_zero = np.r_[np.zeros(995), 1, 2, 5, 100, 1e4]
    for values in rng.normal(size=1000), rng.exponential(size=1000), event, mostly_zero:
        assert not outliers(Target("y", values)).any()


@pytest.mark.parametrize("wild", [[1e6], [-9876, -9876, 1e12]])
def test_the_picks_survive_and_the_scores_stay_honest(houses, wild):
    price = houses["price"].to_numpy().copy()
    price[: len(wild)] = wild
    houses = houses.with_columns(pl.Series("price", price))
    result = tamis.select(houses, "price")
    assert result.features == ["area", "age", "zone"]
    assert result.verdict["held_out"]["r2"] < 0.01
    (caution,) = (one for one in result.to_dict()["cautions"] if "lies far" in one)
    assert f"{wild[0]:.0f}" in caution
    assert "Elsewhere the held-out R² is 0.9" in caution
    assert sorted(tamis.Auto().fit(houses.drop("price"), price).selected_) == [20, 21, 22]


def test_a_stray_does_not_get_a_column_chosen_that_peaks_beside_it(rng):
    X, y = rng.lognormal(sigma=2, size=(100, 500)), rng.normal(size=100)
    y[0] = 1e4
    assert "no single column" in tamis.Auto(3).fit(X, y).notes_[0]
