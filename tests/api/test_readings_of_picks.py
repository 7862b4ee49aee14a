"""Counts are read relative to their depth, and tags without their glitches."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import r2_score, roc_auc_score

import tamis
from tamis.methods import depth
from tamis.rows.outliers import glitch_bounds


@pytest.fixture
def sequenced(rng):
    """Counts of 300 genes, of which the first few differ. Cases may lie 2.7 times as deep."""
    levels = rng.normal(0, 1.5, 300)

    def draw(n_rows, confounded, n_true=0, level=3):
        y = np.arange(n_rows) % 2
        sizes = (y if confounded else 0.5) + rng.normal(size=n_rows) / 4
        means = np.exp(level + levels + sizes[:, None])
        means[:, :n_true] *= 1 + 0.7 * y[:, None]
        counts = rng.poisson(means * rng.gamma(10, 0.1, means.shape))
        return pd.DataFrame(counts).add_prefix("g").assign(y=y)

    return draw


@pytest.mark.parametrize(("method", "level"), [("auto", 3), ("auto", 0), ("forward", 3)])
def test_depth_alone_scores_as_chance(sequenced, method, level):
    result = tamis.select(sequenced(120, True, level=level), "y", k=5, method=method)
    verdict = result.to_dict()["verdict"]
    assert verdict["held_out"]["auc"] < 0.65
    assert verdict["baselines"]["all_columns"]["auc"] < 0.7


def test_a_signature_keeps_its_score_at_other_depths(sequenced, tmp_path):
    tamis.select(sequenced(160, True, 4), "y", save=tmp_path / "saved.json")
    result, new = tamis.load(tmp_path / "saved.json"), sequenced(600, False, 4)
    assert set(result.features) <= {"g0", "g1", "g2", "g3"}
    auc = roc_auc_score(new.y, result.predict_proba(new)[:, 1])
    assert auc > 0.85
    assert result.to_dict()["verdict"]["held_out"]["auc"] == pytest.approx(auc, abs=0.06)
    assert "per_depth(x) = x / (1 + g" in result.formula
    assert list(result.transform(new).columns) == result.features


def test_references_may_have_gaps_and_new_rows_another_depth(sequenced):
    result, new = tamis.select(sequenced(160, True, 4), "y"), sequenced(600, False, 4)
    spare = next(name for name in result.model.columns if name not in result.features)
    assert roc_auc_score(new.y, result.predict_proba(new.assign(**{spare: np.nan}))[:, 1]) > 0.85
    assert set(result.check(sequenced(600, False, 4, level=4)).states.values()) == {"ok"}


def test_whole_numbers_that_ignore_depth_are_not_divided_by_it(sequenced, rng):
    frame = sequenced(120, True).assign(age=rng.integers(40, 70, 120))
    assert tamis.select(frame, "y", fdr=0.01).features == []
    result = tamis.select(frame, "y", keep=["age"], k=1)
    assert result.to_dict()["verdict"]["held_out"]["auc"] < 0.65


def test_depth_is_allowed_for_in_a_table_that_is_tested_on_a_sample(sequenced, monkeypatch):
    monkeypatch.setattr(depth, "MOST_TESTED", 1000)
    for n_true in 0, 1:
        frame = sequenced(700, True, n_true)
        assert tamis.select(frame, "y", max_k=3).features == ["g0"] * n_true


def plant(rng, spikes, real=False):
    """Two drivers, with spikes at these rows that the target either feels or does not."""
    tags = lfilter([0.3], [1, -0.95], rng.normal(size=(8, 3000)))
    read = tags.copy()
    read[:2, spikes] += 40 * rng.uniform(1, 9, (2, len(spikes))) * [[1], [-1]]
    a, b = (read if real else tags)[:2]
    y = np.roll(a, 3) + lfilter([0.2], [1, -0.8], b) + rng.normal(size=3000) / 3
    return pd.DataFrame(50 + read.T).add_prefix("t").assign(y=y)


@pytest.mark.parametrize("spikes", [[40, 700, 701, 1500, 2600], [1900, 2600]])
def test_glitches_cost_neither_the_verdict_nor_the_predictions(rng, spikes):
    frame = plant(rng, spikes)
    result = tamis.select(frame[:2200], "y", max_lag=30)
    record = result.to_dict()
    assert [pick["gain"] for pick in record["features"]] == pytest.approx([1, 1], abs=0.1)
    assert record["verdict"]["held_out"]["r2"] > 0.88
    assert r2_score(frame.y[2300:], result.predict(frame[2200:])[100:]) > 0.88


def test_a_lasting_leap_of_a_tag_with_glitches_is_flagged(rng):
    frame = plant(rng, [700, 1500])
    result = tamis.select(frame[:2200], "y", max_lag=30)
    frame.loc[2600:, "t0"] += 30
    states = {one["name"]: one["state"] for one in result.check(frame[2200:]).to_dict()["inputs"]}
    assert states == {"t0": "shifted", "t1": "ok"}
    assert all(result.flags(frame)[2604:2700])
    as_read = result.predict(frame, fallback=False)
    assert (as_read - frame.y)[2620:].mean() > 10 > abs(as_read - frame.y)[2600:2606].max()


def test_spikes_that_the_target_feels_are_data(rng):
    frame = plant(rng, [300, 700, 1100, 1500, 1900, 2600], real=True)
    result = tamis.select(frame[:2200], "y", max_lag=30)
    assert {p["name"]: p["dead_time"] for p in result.to_dict()["features"]} == {"t0": 3, "t1": 0}
    assert not any(term.bounds for term in result.model.terms)


def test_only_brief_far_readings_are_glitches(rng):
    values = rng.normal(size=2000)
    assert glitch_bounds(values) is None
    values[500:510] = -100
    assert glitch_bounds(values) is None
    values[900] = 1000
    low, high = glitch_bounds(values)
    assert low < -100 < values[:500].max() < high < 1000
    assert glitch_bounds(np.arange(2000) % 500 // 499 * 1.0) is None


def test_gaps_in_every_count_leave_the_signature_its_score(sequenced, rng):
    def with_gaps(frame):
        return frame.mask((rng.random(frame.shape) < 0.05) & (frame.columns != "y"))

    result, new = tamis.select(with_gaps(sequenced(160, True, 4)), "y"), sequenced(600, False, 4)
    assert roc_auc_score(new.y, result.predict_proba(with_gaps(new))[:, 1]) > 0.8
