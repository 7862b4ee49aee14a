"""Drivers as real processes have them, through the search alone."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

import tamis
from tamis.api.study import Study
from tamis.datasets.behaviours import BEHAVIOURS
from tamis.datasets.plant import make_plant
from tamis.errors import TamisError
from tamis.methods.drivers import drivers
from tamis.methods.dynamics import Dynamics, dynamics
from tamis.methods.forms import with_forms
from tamis.methods.path import Pick
from tamis.methods.registry import bind
from tamis.methods.series.fit import Fit, regressions
from tamis.methods.series.review import one_of_each
from tamis.methods.series.sample import Sample
from tamis.methods.series.vessels import with_flows, with_vessel
from tamis.model.features import Features
from tamis.model.terms import Term
from tamis.options.bundle import Options
from tamis.rows.timeline import Timeline

N = 3000


def lagged(vector, dead_time, time_constant=0):
    keep = np.exp(-1 / time_constant) if time_constant else 0
    return lfilter([0] * dead_time + [1 - keep], [1, -keep], vector)


@pytest.fixture
def tags(rng):
    """Twenty tags of spread 1 with a memory of about 30 rows."""
    return {name: 7.7 * lagged(rng.standard_normal(N), 0, 30) for name in "abcdefghijklmnopqrst"}


@pytest.fixture
def noise(rng):
    return 0.1 * rng.standard_normal(N) + 0.003 * rng.standard_normal(N).cumsum()


def posed(columns, **options):
    frame = pl.DataFrame(columns)
    if "time" not in columns and not options.get("no_time"):
        frame = frame.with_columns(time=np.arange(len(frame)).astype("M8[m]").astype("M8[us]"))
    return Study(frame, Options.of(**options)).case("y").problem


def answer(problem, path=None):
    """The dynamics of each pick by name, all terms, and the R² of those terms."""
    path = path or drivers(problem)
    picks = path.at(path.size)
    terms = [term for pick in picks for term in pick.terms]
    features = Features.read(problem.record, problem.rows.timeline, terms)
    vectors = np.array([np.ones(problem.record.n_rows), *map(features, terms)]).T
    vectors, y = vectors[problem.rows.positions], problem.target.values
    known = ~np.isnan(vectors).any(axis=1)
    left = y[known] - vectors[known] @ np.linalg.lstsq(vectors[known], y[known])[0]
    names = [problem.record.names[pick.column] for pick in picks]
    return dict(zip(names, dynamics(problem, picks), strict=True)), terms, 1 - left.var() / y.var()


@pytest.mark.parametrize(
    ("form", "names"),
    [
        (lambda a, b, c: a * (b - c), "abc"),
        (lambda a, b, c: c - a**2 - b**2, "abc"),
        (lambda a, b, c: np.tanh(2 * a) + np.minimum(b, 0), "ab"),
        (lambda a, b, c: 6 * (5 + a) / (5 + b), "ab"),
    ],
    ids=["product", "optimum", "saturation", "ratio"],
)
def test_curves_and_products(tags, noise, form, names):
    delays = {"a": 4, "b": 17, "c": 9}
    y = form(*(lagged(tags[name], delay) for name, delay in delays.items())) + noise
    found, _, r2 = answer(posed({name: 1000 + vector for name, vector in tags.items()} | {"y": y}))
    assert {name: one.dead_time for name, one in found.items()} == {n: delays[n] for n in names}
    assert r2 > 0.95


@pytest.mark.parametrize("labels", [["x", "y", "z"], [101, 205, 310]])
def test_a_gain_that_changes_sign_with_the_grade(tags, noise, rng, labels):
    grades = np.tile([0, 1, 2], 7).repeat(150)[:N]
    y = np.array([1, -2, 1])[grades] * lagged(tags["a"], 6) + tags["b"] + noise
    found, terms, _ = answer(posed(tags | {"grade": np.array(labels)[grades], "y": y}))
    assert set(found) == {"a", "b", "grade"}
    assert {one.at for term in terms for one in term.factors if one.basis == "level"} == {labels[1]}


def test_a_slow_response_beyond_an_hour(tags, noise):
    y = 2 * lagged(tags["a"], 110, 60) + lagged(tags["b"], 3) + noise
    found, terms, r2 = answer(posed(tags | {"y": y}))
    assert found["b"] == (3, 0, "leads")
    assert found["a"][:2] == pytest.approx((110, 60), rel=0.1)
    assert (len(terms), r2 > 0.98) == (2, True)


def test_a_given_reach_holds_for_the_whole_response(tags, noise):
    _, terms, _ = answer(posed(tags | {"y": lagged(tags["a"], 5, 8) + noise}, max_lag=20))
    assert max(term.reach for term in terms) <= 20


def test_a_level_sums_its_flows(tags, noise):
    y = np.cumsum(lagged(tags["a"], 7) - tags["b"] + 0.05) / 30 + noise
    found, terms, r2 = answer(posed(tags | {"y": y}))
    assert set(found) == {"a", "b"}
    assert found["a"].dead_time == pytest.approx(7, abs=2)
    assert all(term.origin is not None for term in terms)
    assert r2 > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_an_inflow_and_an_outflow_that_hide_each_other(seed):
    rng = np.random.default_rng(seed)
    slow = {name: 25 * lagged(rng.standard_normal(2 * N), 0, 300) for name in "abcdefghijkl"}
    level = lagged(slow["a"] - slow["b"], 5, 1500)
    y = level / level.std() + 0.3 * rng.standard_normal(2 * N)
    problem = posed(slow | {"y": y})
    empty = Fit.of(regressions(Sample(problem))[0])
    assert with_flows(empty, ()).columns == {"a", "b"}
    assert with_flows(empty, ["a"]).columns == set()
    found, _, r2 = answer(problem)
    assert [found[name].time_constant for name in "ab"] == pytest.approx([1500] * 2, rel=0.3)
    assert r2 > 0.88


def test_slow_lags_become_one_vessel_only_if_they_are_one(tags, noise):
    guesses = [Term.first_order("a", 0, 60), Term.first_order("b", 0, 100)]
    for taus in (900, 900), (60, 100):
        level = lagged(tags["a"], 0, taus[0]) - lagged(tags["b"], 0, taus[1])
        (regression,) = regressions(Sample(posed(tags | {"y": level / level.std() + noise})))
        terms = with_vessel(Fit.of(regression, guesses)).terms
        assert sorted(term.time_constant for term in terms) == pytest.approx(taus, rel=0.3)


def test_a_twin_sensor_hands_its_curve_to_the_pick(tags, noise, rng):
    twin = 5 + 2 * tags["a"] + 0.2 * rng.standard_normal(N)
    y = tags["a"] + tags["a"] ** 2 + noise
    (regression,) = regressions(Sample(posed(tags | {"twin": twin, "y": y})))
    fit = Fit.of(regression, [Term("a"), Term("twin", basis="square", at=5.0)])
    assert one_of_each(fit, ()).columns == {"a"}
    assert one_of_each(fit, ["a", "twin"]).columns == {"a", "twin"}


def carried(values, flow, volume, longest):
    """What leaves a pipe at each step, by walking back until the flow has filled it."""
    out = np.full(len(values), np.nan)
    for t in range(longest + 1, len(values)):
        left, back = volume, 0
        while back < longest and left > flow[t - back]:
            left, back = left - flow[t - back], back + 1
        share = left / flow[t - back] if back < longest else 0
        out[t] = (1 - share) * values[t - back] + share * values[t - back - 1]
    return out


def test_a_carried_term_matches_its_twin(rng):
    x, flow = rng.normal(size=300), np.exp(3 * lagged(rng.normal(size=300), 0, 10))
    term = Term("x", 5, basis="carried", at=5.0, times=Term("flow", basis="centred", at=20.0))
    built = Features({"x": x, "flow": flow + 20}, {}, Timeline(np.arange(300.0), 1.0))(term)
    assert built[16:] == pytest.approx(carried(x, flow, 5, term.reach)[16:])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_dead_time_that_moves_with_throughput(tags, noise, rng, sign, tmp_path):
    flow = np.exp(6 * lagged(rng.standard_normal(N), 0, 200))
    y = 2 * carried(tags["a"], flow, 30, 90) + lagged(tags["b"], 8) + noise
    frame = pl.DataFrame(tags | {"flow": 100 + sign * 10 * flow, "y": y})
    result = tamis.select(frame[:2200], cv="forward", save=tmp_path / "model.json")
    picks = {pick["name"]: pick for pick in result.to_dict()["features"]}
    assert set(picks) == {"a", "b", "flow"}
    assert picks["a"]["gain"] == pytest.approx(2, rel=0.05)
    assert picks["a"]["dead_time"] == pytest.approx(30 / flow[:2200].mean(), rel=0.15)
    assert picks["b"]["dead_time"] == 8
    assert "carried(a, flow=" in result.formula
    errors = (tamis.load(tmp_path / "model.json").predict(frame) - y)[2200:]
    assert errors.var() < 0.02 * np.nanvar(y)
    with pytest.raises(TamisError, match="moves with a flow"):
        result.export("python")


def test_sums_that_grow_together_still_cancel(tags, noise):
    y = np.cumsum(tags["a"] - tags["b"]) / 30 + noise
    frame = pl.DataFrame(tags | {"y": y})
    result = tamis.select(frame[:2000], cv="forward")
    busier = frame.with_columns(pl.col("a", "b") + (np.arange(N) > 2000) * 3.0)
    assert np.abs(result.predict(busier, fallback=False) - y)[2000:].max() < 0.5 * y.std()


def test_one_alarm_gives_no_pick(tags):
    y = (np.arange(N) // 100) == 20
    path = drivers(posed(tags | {"a": tags["a"] + 15 * np.roll(y, -15), "y": y}))
    assert (path.size, path.notes[-1].facts["names"][0]) == (0, "a")


def test_a_sum_needs_its_origin_or_time_to_settle():
    def later(leak):
        term, timeline = Term("a", time_constant=leak, origin=0.0), Timeline(np.arange(5.0, 25), 1)
        return Features({"a": np.ones(20)}, {}, timeline)(term)

    assert np.isnan(later(0.0)).all()
    assert np.isnan(later(2.0)).tolist() == [True] * 8 + [False] * 12


def test_an_alarm(tags, noise):
    level = lagged(tags["a"], 12) - 0.7 * lagged(tags["b"], 3) + noise
    found, *_ = answer(posed(tags | {"y": level > np.quantile(level, 0.93)}))
    assert {name: one.dead_time for name, one in found.items()} == {"a": 12, "b": 3}


def test_an_unrelated_alarm(tags):
    for name in "abcd":
        others = {other: vector for other, vector in tags.items() if other != name}
        assert drivers(posed(others | {"y": tags[name] > 1.2})).size == 0


def test_a_follower_is_marked_and_displaces_no_driver(tags, noise):
    y = lagged(tags["a"], 10) + tags.pop("b") + noise
    problem = posed(tags | {"after": lagged(y, 3, 2), "y": y})
    assert {n: one.role for n, one in answer(problem)[0].items()} == {
        "a": "leads",
        "after": "follows",
    }
    assert set(answer(replace(problem, upstream=True))[0]) == {"a"}


def test_a_cause_that_acts_by_its_changes_is_no_follower(tags, noise):
    y = tags["a"] - 0.9 * lagged(tags["a"], 1, 5) + noise
    assert answer(posed(tags | {"y": y}, upstream=True))[0]["a"].role != "follows"


def test_feedback_is_noted(tags, rng):
    y, valve, kicks = np.zeros(N), np.zeros(N), rng.standard_normal((2, N))
    for t in range(5, N):
        y[t] = 0.5 * y[t - 1] + valve[t - 5] + kicks[0, t]
        valve[t] = kicks[1, t] - 0.3 * y[t - 1]
    path = drivers(posed(tags | {"valve": valve, "y": y}))
    assert [(note.kind, note.facts) for note in path.notes] == [
        ("search.feedback", {"names": ["valve"]})
    ]


@pytest.mark.parametrize("as_alarm", [False, True])
def test_a_single_upset_names_the_first_movers(tags, noise, as_alarm):
    for name, start in [("d", 2060), ("k", 2085)]:
        tags[name][start:2200] += 25
    upset = (np.arange(N) >= 2100) & (np.arange(N) < 2200)
    path = drivers(posed(tags | {"y": upset if as_alarm else 20 * upset + noise}))
    (note,) = (note for note in path.notes if note.kind == "search.upset")
    assert (note.facts["names"], note.facts["leads"]) == (["d", "k"], ["40 min", "15 min"])
    assert "One event proves little" in str(note)


def test_weak_evidence_gives_candidates_and_no_pick(rng):
    tags = {f"t{j}": rng.standard_normal(600) for j in range(200)}
    rest = rng.standard_normal(600)
    cause = np.roll(tags["t7"], 4)
    y = rest - cause * (cause @ rest) / (cause @ cause) + 0.19 * cause
    path = drivers(posed(tags | {"y": y}, max_lag=10))
    best = path.details["candidates"][0]
    assert (path.size, best["name"], best["lag"]) == (0, "t7", 4)
    assert 0.01 < best["p_value"] < 1


def test_shocks_in_the_target_hide_no_driver(tags, rng):
    shocks = lagged(300 * rng.standard_normal(N) * (rng.random(N) < 0.004), 0, 20)
    assert set(answer(posed(tags | {"y": 0.3 * lagged(tags["a"], 8) + shocks}))[0]) == {"a"}


def test_a_forecast_uses_nothing_later_than_its_horizon(tags, noise):
    y = lagged(tags["a"], 25) + lagged(tags["b"], 4) + 0.1 * tags.pop("c").cumsum() / 8 + noise
    found, terms, r2 = answer(posed(tags | {"y": y}, horizon=10))
    assert {"a", "y"} <= set(found) <= {"a", "b", "y"}
    assert min(one.lag for term in terms for one in term.factors) >= 10
    assert r2 > 1 - np.var(y[10:] - y[:-10]) / y.var() / 2


def test_delays_stay_within_each_series(tags, noise):
    parts = np.split(tags["a"], 10)
    y = np.concatenate([lagged(part, 9) + level for level, part in enumerate(parts)]) + noise
    times = np.tile(np.arange(N // 10), 10).astype("M8[m]").astype("M8[us]")
    columns = tags | {"y": y, "time": times, "unit": np.arange(N) * 10 // N}
    assert answer(posed(columns, groups="unit"))[0]["a"] == (9, 0, "leads")


def test_filtered_series_are_no_excuse(rng):
    def picks(width):
        vectors = gaussian_filter1d(rng.standard_normal((21, 1500)), width)
        return drivers(posed(dict(zip("abcdefghijklmnopqrsty", vectors, strict=True)))).size

    assert sum(picks(width) > 0 for width in [8, 15, 30, 50] * 3) <= 1


def test_column_order_changes_no_term(tags, noise):
    columns = tags | {"y": tags["a"] * lagged(tags["b"], 5) + lagged(tags["c"], 20, 6) + noise}
    first, second = (answer(posed(dict(order(columns.items()))))[1] for order in (list, reversed))
    assert first == second


def test_a_date_on_independent_rows_leaves_the_choice_to_the_tables_method(rng):
    columns = {f"c{j}": rng.standard_normal(800) for j in range(12)}
    columns["y"] = columns["c2"] ** 2 + columns["c4"] * columns["c5"] + columns["c7"] / 5
    dated, plain = (bind("auto")(posed(columns, no_time=flag)) for flag in (False, True))
    assert dated.at(6) == plain.at(6)


def test_forms_without_time(rng):
    columns = {name: rng.normal(3, 1, 800) for name in "abcd"}
    columns["y"] = columns["a"] * columns["b"] - columns["c"] ** 2 + rng.normal(0, 0.1, 800)
    problem = posed(columns, no_time=True)
    picks = with_forms(problem, [Pick(column, 0.0) for column in range(4)])
    labels = [[term.label for term in pick.terms] for pick in picks]
    assert labels == [["a"], ["b", "b_centred_times_a_centred"], ["c", "c_squared"], ["d"]]
    assert dynamics(problem, picks) == [Dynamics()] * 4


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_each_simulated_behaviour_is_as_described(behaviour):
    plant = make_plant(1500, 30, behaviour=behaviour, n_drivers=3, drift=0)
    y = plant.frame[plant.target].to_numpy()
    if behaviour == "alarm":
        assert y.mean() == pytest.approx(0.07, abs=0.001)
        assert plant.signal[y].min() > np.median(plant.signal)
    else:
        assert np.std(y - plant.signal) == pytest.approx(0.4, rel=0.1)
    if plant.gains:
        inputs = np.c_[plant.true_inputs(), np.ones(1500)][1000:]
        first = np.linalg.lstsq(inputs, plant.signal[1000:])[0][0]
        assert first == pytest.approx(plant.gains[plant.drivers[0].name], rel=0.15)
    assert {*plant.followers, *(driver.name for driver in plant.drivers)} <= {*plant.frame.columns}


def test_a_bad_behaviour_is_refused():
    with pytest.raises(TamisError, match="Did you mean 'product'"):
        tamis.datasets.make_plant(100, 30, behaviour="products")
    with pytest.raises(TamisError, match="3 or more"):
        tamis.datasets.make_plant(100, 30, behaviour="product", n_drivers=2)


def test_slow_noise_earns_no_further_term(tags):
    short = {name: vector[:700] for name, vector in tags.items()}
    for name in "klmnop":
        y = lagged(short["a"], 6) + 0.6 * lagged(short["b"], 2) + 0.5 * short.pop(name)
        assert {term.label for term in answer(posed(short | {"y": y}))[1]} == {"a_lag6", "b_lag2"}


@pytest.mark.parametrize("method", ["kbest", "jmi"])
def test_other_methods_keep_upstream_too(tags, noise, method):
    y = lagged(tags["a"], 10) + tags.pop("b") + noise
    problem = posed(tags | {"after": lagged(y, 3), "y": y}, upstream=True, k=3)
    names = [problem.record.names[pick.column] for pick in bind(method)(problem).at(3)]
    assert (names[0], "after" in names) == ("a", False)


def test_a_driver_that_acts_within_the_horizon_is_no_help(rng):
    a, b, noise = rng.standard_normal((3, 1000))
    columns = {"a": a, "b": b, "y": lagged(a, 5) + b + noise / 5}
    assert answer(posed(columns, horizon=3))[1] == [Term("a", 5)]


def test_more_drivers_than_one_unit_has_loops():
    assert len({driver.name for driver in make_plant(50, 500, n_drivers=100).drivers}) == 100
