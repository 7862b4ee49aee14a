from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tamis.data.scan import using
from tamis.datasets.plant import make_plant
from tamis.methods.drivers import drivers
from tamis.methods.evidence import evidence, moves_with, steadiness
from tamis.methods.information import jmi
from tamis.methods.registry import bind
from tamis.methods.series import sample, signals
from tamis.methods.series.fit import Fit, regressions
from tamis.methods.series.screen import screen
from tamis.model.terms import Term


def found(problem, method=drivers, **options):
    path = method(problem, **options)
    return {problem.record.names[pick.column]: pick.terms for pick in path.at(problem.k)}


@pytest.fixture
def delayed(walks, rng):
    """Forty random walks, of which two drive y after 7 and 3 rows."""
    tags = walks(1500, 40)
    y = np.roll(tags["t5"], 7) - 0.6 * np.roll(tags["t9"], 3) + 0.5 * rng.standard_normal(1500)
    y[:7] = np.nan
    return tags | {"y": y}


TRUTH = {"t5": (Term("t5", 7),), "t9": (Term("t9", 3),)}


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_pure_delays_are_exact(problem_of, delayed, scale):
    scaled = {name: (vector + 1e6) * scale for name, vector in delayed.items()}
    assert found(problem_of(scaled, max_lag=12)) == TRUTH


def test_a_large_table_is_screened_on_block_means(problem_of, delayed, monkeypatch):
    monkeypatch.setattr(signals, "CELLS", 2**12)
    monkeypatch.setattr(signals, "FEWEST_BLOCKS", 200)
    monkeypatch.setattr(sample, "MOST_READINGS", 800)
    problem = problem_of(delayed, max_lag=12)
    assert found(problem) == TRUTH
    assert problem.shared(sample.Sample).scales[0].width == 7


def test_a_slow_pace_is_screened_on_longer_blocks(problem_of, delayed):
    (regression,) = regressions(problem_of(delayed, max_lag=24).shared(sample.Sample))
    fit = Fit.of(regression.decimated(16))
    z, exact = (
        screen(fit),
        np.sqrt(-fit.freedom * np.expm1(-fit.gains(TRUTH["t5"])[0] / fit.freedom)),
    )
    assert z[:40].argmax() == 5
    assert z[5] == pytest.approx(exact, rel=0.4)


@pytest.mark.parametrize("seed", range(3))
def test_a_simulated_plant(problem_of, seed):
    plant = make_plant(6000, 200, n_drivers=4, noise=0.1, random_state=seed)
    picks = found(problem_of(plant.frame.rename({plant.target: "y"})))
    assert set(picks) == {driver.name for driver in plant.drivers}
    for name, delay, time_constant, _ in plant.drivers:
        assert min(abs(term.typical_lag - delay) for term in picks[name]) <= 2 + 1.5 * time_constant


def test_the_simulator_is_seeded_and_as_described():
    plant = make_plant(3000, 250, random_state=4)
    with using(n_jobs=1):
        assert plant.frame.equals(make_plant(3000, 250, random_state=4).frame)
    assert plant.frame.shape == (3000, 252)
    inputs, y = np.c_[plant.true_inputs(), np.ones(3000)], plant.frame[plant.target].to_numpy()
    assert np.linalg.lstsq(inputs, y)[1][0] / 3000 / y.var() < 0.08


def test_drift_chooses_nothing(problem_of, walks):
    tags = walks(800, 100)
    targets = walks(800, 40).values()
    problems = [problem_of(tags | {"y": y}, max_lag=10) for y in targets]
    assert sum(drivers(problem).size > 0 for problem in problems) <= 2
    assert sum(bind("kbest")(problem).size != 0 for problem in problems[:10]) <= 1
    assert bind("jmi")(problems[0]).size == 0


def test_coincidences_do_not_vouch_for_each_other(problem_of, walks, rng):
    tags, drifts = walks(400, 200), walks(400, 12).values()
    targets = [tags["t0"] + drift / 4 + rng.standard_normal(400) for drift in drifts]
    picks = [set(found(problem_of(tags | {"y": y}, max_lag=10))) for y in targets]
    assert picks.count({"t0"}) >= 11


def test_a_laboratory_target(problem_of):
    plant = make_plant(8000, 100, n_drivers=3, sampled_every=20)
    assert plant.frame[plant.target].is_not_nan().sum() == 400
    picks = found(problem_of(plant.frame.rename({plant.target: "y"})))
    loops = {twin: driver for driver, twin in plant.twins.items()}
    assert {loops.get(name, name) for name in picks} == {driver.name for driver in plant.drivers}


def test_one_shared_spike_is_no_evidence(problem_of, walks):
    tags = walks(1000, 5)
    tags["t0"][500] = tags["t1"][500] = 1e4
    assert found(problem_of(tags | {"y": tags.pop("t0")}, max_lag=5)) == {}


def test_a_shared_daily_cycle_is_no_evidence(problem_of, walks, rng):
    angles = 2 * np.pi * np.arange(3000) / 96
    day = 12 * np.sin(angles) + 6 * np.sin(2 * angles) + 4 * np.sin(3 * angles)
    tags = {
        name: vector + np.roll(day, rng.integers(9)) for name, vector in walks(3000, 30).items()
    }
    assert found(problem_of(tags | {"y": tags.pop("t0")}, max_lag=10)) == {}


def test_glitches_hide_no_driver(problem_of, delayed):
    for name, start in [("t5", 400), ("t5", 900), ("t9", 700)]:
        delayed[name][start : start + 3] = -9999
    assert found(problem_of(delayed, max_lag=12)) == TRUTH


def test_a_shutdown_hides_no_driver(problem_of, delayed, rng):
    for vector in delayed.values():
        vector[600:680] = rng.normal(-1000, 0.1, 80)
    problem = problem_of(delayed, max_lag=12)
    assert found(problem) == TRUTH
    assert "left out 92 readings" in str(drivers(problem).notes[0])


def test_pulses_that_only_the_target_follows_are_kept(problem_of, rng):
    tags = {f"t{j}": rng.standard_normal(2000) for j in range(20)}
    tags["t3"][150::200] += 100
    y = np.roll(tags["t3"], 2) + 10 * rng.standard_normal(2000)
    assert found(problem_of(tags | {"y": y}, max_lag=5)) == {"t3": (Term("t3", 2),)}


def test_held_out_rows_change_nothing(problem_of, delayed, rng):
    spoiled = {name: np.r_[x[:1007], 1e9 * rng.random(493).cumsum()] for name, x in delayed.items()}
    first, second = (problem_of(c, k=4, max_lag=12).take(range(1000)) for c in (delayed, spoiled))
    assert drivers(first).at(4) == drivers(second).at(4)


def test_copies_and_column_order(problem_of, delayed, rng):
    tags = delayed | {"a": delayed["t9"], "n": delayed["t5"] + 0.5 * rng.standard_normal(1500)}
    for names in (list(tags), list(tags)[::-1]):
        assert set(found(problem_of({n: tags[n] for n in names}, max_lag=12))) == {"a", "t5"}


def test_a_near_tie_goes_to_the_own_unit_but_evidence_wins(problem_of, delayed, rng):
    for noise, winner in [(0, "u"), (0.01, "u"), (0.5, "t5")]:
        twin = delayed["t5"] + noise * rng.standard_normal(1500)
        problem = problem_of(delayed | {"u": twin}, max_lag=12)
        assert set(found(replace(problem, near={"u"}))) == {winner, "t9"}


def test_the_difference_of_two_similar_tags(problem_of, walks, rng):
    tags = walks(1500, 10)
    tags["t1"] = tags["t0"] + 0.2 * rng.standard_normal(1500)
    y = tags["t1"] - 0.9 * tags["t0"] + 0.05 * rng.standard_normal(1500)
    assert set(found(problem_of(tags | {"y": y}, max_lag=5))) == {"t0", "t1"}


def test_totalisers_categories_and_gaps(problem_of, walks, rng):
    flow, modes = 5 + rng.random(2000), np.repeat(rng.integers(3, size=100), 20)
    tags = walks(2000, 10)
    y = 4 * np.roll(flow, 2) + np.roll(modes == 1, 4) + tags["t0"] / 5 + rng.normal(0, 0.1, 2000)
    tags["t0"][rng.random(2000) < 0.1] = np.inf
    tags |= {"total": np.cumsum(flow) % 4000, "mode": np.array(["a", "b", "c"])[modes], "y": y}
    picks = found(problem_of(tags, max_lag=6))
    assert set(picks) == {"total", "mode", "t0"}
    assert (picks["total"], picks["mode"]) == ((Term("total", 2, rate=True),), (Term("mode", 4),))


def test_a_sparse_target_on_a_record_with_holes(problem_of, delayed, minutes):
    frame = pl.DataFrame(delayed | {"time": minutes(range(1500))})
    frame = frame.with_columns(y=pl.when(pl.int_range(1500) % 8 == 0).then("y"))
    frame = frame.filter(~pl.int_range(1500).is_between(400, 600) & (pl.int_range(1500) % 97 > 0))
    assert found(problem_of(frame, max_lag=12)) == TRUTH


@pytest.mark.parametrize("n_classes", [2, 4])
def test_classes(problem_of, rng, n_classes):
    tags = {f"t{j}": rng.standard_normal(1000) for j in range(20)}
    y = np.digitize(np.roll(tags["t3"], 2), np.linspace(-1, 1, n_classes - 1)).astype(str)
    picks = found(problem_of(tags | {"y": np.char.add("c", y)}, max_lag=5))
    assert {(term.column, term.lag, term.window) for term in picks.pop("t3")} == {("t3", 2, 1)}
    assert not picks


def test_keep_and_fill(problem_of, delayed):
    tags = delayed | {"flat": np.ones(1500), "empty": np.full(1500, np.nan)}
    kept = found(problem_of(tags, keep=["t1", "flat", "t9"], max_lag=12))
    assert list(kept) == ["t1", "flat", "t9", "t5"]
    assert kept["t9"] == TRUTH["t9"]
    path = drivers(problem_of(tags, k=42, max_lag=12))
    assert (path.size, len(path.sets)) == (2, 40)
    assert len(found(problem_of(tags, k=1, max_lag=12))) == 1


@pytest.mark.parametrize("n_rows", [2, 3, 5, 13, 40])
def test_tiny_records(problem_of, walks, n_rows):
    problem = problem_of(walks(n_rows, 3) | {"y": np.arange(n_rows) ** 1.5}, k=2, max_lag=1)
    assert len(drivers(problem).sets) == 2
    assert steadiness(problem, drivers(problem).at(2)).shape == (2, 4)
    assert drivers(replace(problem, rows=problem.rows.detached())).size == 0


def test_independent_rows_go_to_the_other_method(problem_of, delayed, rng):
    tags = {f"t{j}": rng.standard_normal(500) for j in range(5)}
    curved = problem_of(tags | {"y": tags["t2"] ** 2}, k=1, max_lag=5)
    assert set(found(curved, otherwise=jmi)) == set(found(curved, bind("jmi"))) == {"t2"}
    assert found(problem_of(delayed, max_lag=12), otherwise=jmi) == TRUTH


def test_other_methods_get_each_tag_at_its_delay(problem_of, delayed):
    problem = problem_of(delayed, max_lag=12)
    assert found(problem, bind("jmi")) == found(problem, bind("kbest")) == TRUTH
    assert len(found(replace(problem, k=5, fill=True), bind("jmi"))) == 5


def test_evidence_alone_and_beside_the_picks(problem_of, delayed, rng):
    problem = problem_of(delayed | {"twin": delayed["t5"] + rng.normal(0, 0.5, 1500)}, max_lag=12)
    alone, beside = evidence(problem), evidence(problem, drivers(problem).at(2))
    assert set(problem.record.names[alone.significant]) == {"t5", "t9", "twin"}
    assert (alone.rank[5], alone.terms[5]) == (1, Term("t5", 7))
    assert not beside.significant.any()
    assert moves_with(problem, 5, [40, 0, 9]).tolist() == [True, False, False]


def test_steadiness_shows_an_effect_that_ends(problem_of, rng):
    a, b, noise = rng.standard_normal((3, 2000))
    problem = problem_of({"a": a, "b": b, "y": a + b * (np.arange(2000) < 1000) + noise}, max_lag=2)
    holds = steadiness(problem, drivers(problem).at(2)) > 3
    assert holds.tolist() == [[True] * 4, [True, True, False, False]]
