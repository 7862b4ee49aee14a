"""The parts of the search: its fits, its tuning, its review and its checks."""

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from tamis.methods.copies import copies_in_time
from tamis.methods.series import checks
from tamis.methods.series.bars import needed, strictest
from tamis.methods.series.cycles import cycle_basis
from tamis.methods.series.fit import Fit, regressions
from tamis.methods.series.prediction import for_prediction
from tamis.methods.series.review import best_twins, proxy
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import profiles, varying_gains
from tamis.methods.series.search import Search
from tamis.methods.series.tuning import tuned
from tamis.model.terms import Term

N = 2000
BLANKS = np.arange(4)


@pytest.fixture
def fit_of(problem_of):
    def build(columns, *terms, max_lag=40):
        return Fit.of(regressions(problem_of(columns, max_lag=max_lag).shared(Sample))[0], terms)

    return build


@pytest.fixture
def plant(walks, rng):
    """y follows t0 after 6 steps with a time constant of 4, and t1 after 2."""
    tags, keep = walks(N, 6), np.exp(-1 / 4)
    y = lfilter([0] * 6 + [1 - keep], [1, -keep], tags["t0"]) - np.roll(tags["t1"], 2)
    return tags | {"y": y + 0.2 * rng.standard_normal(N)}


TRUE = Term.first_order("t0", 6, 4), Term("t1", 2)


@pytest.mark.parametrize("leaving", [None, TRUE[1]])
def test_gains_are_those_of_refitting(fit_of, plant, leaving):
    fit, tried = fit_of(plant, Term("t0", 8), TRUE[1]), [TRUE[0], Term("t3"), Term("t1", 3)]
    base = fit.with_terms([term for term in fit.terms if term != leaving], refit=False)
    lefts = [base.with_terms([*base.terms, term], refit=False).left for term in tried]
    expected = fit.freedom * np.log(base.left / np.array(lefts))
    np.testing.assert_allclose(fit.gains(tried, leaving), expected, atol=1e-4)
    assert fit.gains([fit.terms[0]]) == 0


def test_a_profile_comes_near_the_exact_evidence(fit_of, plant):
    fit = fit_of(plant | {"y": plant["t5"] + 0.3 * np.roll(plant["t1"], 11)})
    (profile,) = profiles(fit, [Term("t1")])
    assert profile.term == Term("t1", 11)
    assert profile.z == pytest.approx(np.sqrt(fit.gains([profile.term])[0]), rel=0.2)


@pytest.mark.parametrize("start", [Term("t0", 9), Term.first_order("t0", 0, 10), Term("t0", 4, 9)])
def test_tuning_finds_the_response(fit_of, plant, start):
    term, _ = tuned(fit_of(plant, TRUE[1], start), start, instead_of=start)
    assert (term.lag, term.time_constant) == (6, pytest.approx(4, rel=0.15))


def test_a_factor_of_a_product_has_a_varying_gain(fit_of, walks):
    tags = walks(N, 20)
    fit = fit_of(tags | {"y": np.roll(tags["t3"], 5) * np.sin(np.arange(N) / 20)})
    z, lags, _ = varying_gains(fit)
    assert (z[:20].argmax(), lags[3]) == (3, 5)


def test_the_search_drops_what_later_picks_make_spare(fit_of, plant, rng):
    blend = plant["t0"] - plant["t1"] + rng.standard_normal(N).cumsum() / 3
    y = plant["y"] + rng.standard_normal(N)
    fit = Search(fit_of(plant | {"blend": blend, "y": y}, Term("blend", 2))).run()
    assert fit.columns == {"t0", "t1"}


def test_settled_columns_and_frozen_terms_stay(fit_of, plant):
    start = Term("t4"), Term("t1", 3)
    assert set(start) < set(Search(fit_of(plant, *start), ["t4", "t1"], start).run().terms)


def test_a_tag_that_cancels_sensor_noise_is_a_proxy(fit_of, plant, rng):
    noisy = {name: plant["t1"] + 0.5 * rng.standard_normal(N) for name in ("t1", "echo")}
    noisy["echo"] += rng.standard_normal(N).cumsum() / 4
    fit = fit_of(plant | noisy, *TRUE, Term("echo", 2))
    assert proxy(fit, ()) == "echo"
    assert proxy(fit, ["echo"]) != "echo"
    assert proxy(fit_of(plant, *TRUE), ()) is None


def test_a_better_twin_takes_over_with_its_own_delay(fit_of, plant, rng):
    late = np.roll(plant["t1"], 2) + rng.standard_normal(N).cumsum() / 5
    fit = fit_of(plant | {"late": late}, TRUE[0], Term("late"))
    assert best_twins(fit, ()).terms == TRUE
    assert best_twins(fit, ["late"]).columns == {"t0", "late"}


def test_a_curve_that_does_not_predict_is_trimmed(fit_of, plant):
    fit = fit_of(plant, *TRUE, Term("t1", 2, basis="square"))
    assert for_prediction(fit) == list(TRUE)


def test_the_bar_falls_for_relatives_and_rises_with_the_lag(fit_of, plant, walks):
    others = {f"u{name}": vector for name, vector in walks(N, 100).items()}
    fit = fit_of(plant | others | {"kin": plant["t0"] + plant["t4"]}, TRUE[0])
    near, far, late = (
        needed(fit, t, [t.column]) for t in (Term("kin"), Term("t3"), Term("t3", 40))
    )
    assert near < far < min(late, strictest(fit.regression))


def test_thresholds_are_those_of_chi_squared():
    assert checks.threshold(1e-7) == pytest.approx(stats.chi2.isf(1e-7, 1))
    assert checks.chance(3.0) == pytest.approx(stats.chi2.sf(9, 1))


@pytest.mark.parametrize("tails", [30, 2.5])
def test_support_between_unrelated_walks_is_no_more_than_chi_squared(rng, tails):
    pairs = rng.standard_t(tails, (200, 2, 400)).cumsum(axis=2)
    z2 = np.array([checks.support(y, x, 0.0, 0, BLANKS) for y, x in pairs])
    assert 0.5 < z2.mean() < 1.4
    assert np.mean(z2 > stats.chi2.isf(0.02, 1)) <= 0.05


def test_one_event_or_one_cycle_is_discounted(rng):
    spike, wave = 100.0 * (np.arange(N) == 700), 2 * np.sin(np.arange(N) / 5)
    for shared, holds in [(spike, False), (wave, False), (rng.standard_normal(N), True)]:
        white, target = shared + rng.standard_normal((2, N))
        share = 1 - np.corrcoef(white, target)[0, 1] ** 2
        assert share < 0.9
        assert (checks.discounted(share, white, target, 0) > 20) == holds


def test_near_copies_repeat_unless_their_difference_matters(rng):
    vector, other = rng.standard_normal((2, N)).cumsum(axis=1)
    vectors = np.array([vector, vector + other / 20])
    assert copies_in_time(vectors, np.array([1, 1]))
    assert not copies_in_time(vectors, np.array([1, -1]))
    assert not copies_in_time(np.array([vector, other]) + np.arange(N), np.array([1, 1]))


def test_cycles_are_found_and_drift_has_none(rng):
    walk, wave = rng.standard_normal(N).cumsum(), 8 * np.sin(np.arange(N) / 11.3)
    basis = cycle_basis(walk + wave, np.arange(N))
    assert np.std(wave - wave @ basis.T @ basis) < 0.05 * wave.std()
    assert cycle_basis(walk, np.arange(N)) is None


def test_the_probit_of_independent_rows_has_the_true_slope(fit_of, rng):
    a, noise = rng.standard_normal((2, 4000))
    probit = fit_of({"a": a, "y": 0.8 * a + noise > 0.5}, Term("a"), max_lag=0).regression
    assert probit.slopes[Term("a")] / np.hypot(1, probit.noise.spread) == pytest.approx(
        0.8, rel=0.1
    )
