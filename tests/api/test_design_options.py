"""Designs as `select` takes them."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import r2_score

import tamis


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.normal(size=(300, 8))).add_prefix("c")
    return frame.assign(y=frame.c0 + rng.normal(size=300) / 2)


def task_of(frame, y, **options):
    return tamis.select(frame.assign(y=y), "y", k=1, **options).to_dict()["task"]


def test_counts_are_numbers_and_codes_are_classes(frame, rng):
    counts = rng.poisson(np.exp(0.3 - 0.5 * frame.c1)).clip(0, 6)
    assert task_of(frame, counts) == "regression"
    assert task_of(frame, rng.poisson(2, 300)) == "regression"
    assert task_of(frame, counts, task="classification") == "classification"
    assert task_of(frame, frame.to_numpy()[:, :6].argmax(axis=1)) == "classification"
    shuffled = np.array([3, 0, 4, 1, 2])[pd.qcut(frame.c1, 5, labels=False)]
    assert task_of(frame, shuffled) == "classification"


def test_spellings_of_a_label_are_one_class(frame, rng):
    spelt = [rng.choice(words, 300) for words in (["Low", "Low", "low."], ["A b", "A b", " a B"])]
    record = tamis.select(frame.assign(y=np.where(frame.y > 0, *spelt)), "y", k=1).to_dict()
    assert record["classes"] == ["A b", "Low"]
    assert "from another label of 'y'" in " ".join(record["notes"])
    genotypes = frame.assign(y=np.where(frame.y > 0, "AA", "Aa"))
    assert tamis.select(genotypes, "y", k=1).to_dict()["classes"] == ["AA", "Aa"]


def test_targets_together_share_a_list_and_have_a_score_each(frame, rng):
    frame["z"] = np.where(frame.c3 + rng.normal(size=300) / 3 > 0, "on", "off")
    frame.loc[:9, "y"] = np.nan
    first, second = tamis.select(frame, ["y", "z"], together=True).to_dict()["selections"]
    names = [[pick["name"] for pick in one["features"]] for one in (first, second)]
    assert names[0] == names[1]
    assert sorted(names[0]) == ["c0", "c3"]
    assert first["verdict"]["held_out"]["r2"] > 0.7
    assert second["verdict"]["held_out"]["auc"] > 0.9
    assert "--target y --target z --together" in first["recipe"]["command"]


@pytest.mark.parametrize("method", ["auto", "kbest"])
def test_discoveries_have_a_direction_and_a_q_value(frame, rng, method):
    death, leaving = rng.exponential(np.exp(frame.c2)), rng.exponential(2, 300)
    frame = frame.assign(y=np.minimum(death, leaving), died=death < leaving)
    record = tamis.select(frame, event="died", fdr=0.001, method=method).to_dict()
    (pick,) = record["features"]
    assert (pick["name"], pick["direction"]) == ("c2", "down")
    assert pick["effect"] < -0.5
    assert pick["p_value"] < pick["q_value"] < 1e-6
    assert record["verdict"]["held_out"]["concordance"] > 0.65


def test_weights_decide_the_list(frame, rng):
    heavy = np.arange(300) % 3 == 0
    frame = frame.assign(y=frame.y.where(~heavy, frame.c5), w=np.where(heavy, 1.5, 0.01))
    assert tamis.select(frame, "y", k=1, weights="w").features == ["c5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "t", "event": "three"}, "'three' holds '0', '1' and '2'. Give two values"),
        ({"target": "t", "event": "words"}, "'words' holds 'a' and 'b'"),
        ({"target": "t", "event": "never"}, "'never' holds '0'"),
        ({"event": "flag"}, "The duration 'y' is -"),
        ({"weights": "c1"}, "The weight 'c1' is -"),
        ({"adjust": ["y"]}, "'y' is both the target and a covariate"),
        ({"adjust": ["twice"]}, "'y' follows exactly from 'twice'"),
        ({"adjust": ["key"]}, "299 coefficients"),
        ({"together": True}, "two or more targets"),
        ({"min_k": 4, "max_k": 2}, "min_k is 4, which is above max_k"),
        ({"k": 3, "max_k": 5}, "max_k bounds an automatic k"),
        ({"max_k": 0}, "max_k is 0"),
    ],
)
def test_bad_designs_are_refused(frame, options, message):
    place = np.arange(300)
    frame = frame.assign(
        t=frame.y.abs(),
        three=place % 3,
        words=np.where(place % 2, "a", "b"),
        never=0,
        flag=place % 2,
        twice=2 * frame.y + 1,
        key=[f"k{i}" for i in place],
    )
    with pytest.raises(tamis.TamisError, match=message):
        tamis.select(frame, **options)


def drifting(rng, n_rows):
    tags = lfilter([0.3], [1, -0.95], rng.normal(size=(12, n_rows)))
    return pd.DataFrame(tags.T).add_prefix("t")


@pytest.mark.parametrize("stretch", [1, 150])
def test_weights_steer_the_search_for_a_class_in_time(rng, stretch):
    tags, heavy = drifting(rng, 2400), np.arange(2400) // stretch % 4 == 0
    y = np.where(heavy, np.roll(tags.t1, 3), np.roll(tags.t4, 5)) + rng.normal(size=2400) / 3 > 0
    frame = tags.assign(y=y, w=np.where(heavy, 2.5, 0.01))
    assert tamis.select(frame, "y", max_lag=8, weights="w").features == ["t1"]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_in_time_no_proxy_of_a_covariate_is_a_driver(rng, n_classes):
    tags = drifting(rng, 2000)
    load, drift = tags.pop("t10"), tags.pop("t11")
    tags["t0"] = 0.7 * (tags.t0 + load)
    for name in "t1", "t2", "t3":
        tags[name] = load + 0.3 * tags[name]
    y = 2 * load + np.roll(tags.t0, 3) + 0.3 * (drift + rng.normal(size=2000))
    y = pd.qcut(y, n_classes, labels=list("bca")[:n_classes]) if n_classes else y
    result = tamis.select(tags.assign(y=y, load=load), "y", max_lag=8, adjust=["load"])
    assert not {"t1", "t2", "t3"} & set(result.features)
    pick = result.to_dict()["features"][0]
    assert (pick["name"], pick["dead_time"]) == ("t0", 3)
    assert n_classes or pick["gain"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("method", ["auto", "forward", "jmi"])
def test_a_category_that_repeats_a_covariate_is_not_picked_for_three_classes(rng, method):
    (age, x, *noise), site = rng.normal(size=(4, 600)), rng.integers(4, size=600)
    hidden = 2 * age + x + np.array([0, 1.2, -1.2, 0])[site] + noise[0] / 3
    frame = pd.DataFrame({"age": age, "x": x, "site": np.array(list("klmn"))[site]}).assign(
        band=pd.qcut(age + noise[1] / 4, 4, labels=list("pqrs")),
        code=rng.choice(list("abcdefghijklmnopqrst"), 600),
        y=pd.qcut(hidden, 3, labels=list("abc")),
    )
    result = tamis.select(frame, "y", k=2, adjust=["age"], method=method)
    assert sorted(result.features) == ["site", "x"]


def test_check_weighs_rows_as_the_verdict_did(frame, tmp_path):
    heavy = np.arange(300) % 3 == 0
    frame = frame.assign(y=frame.y.where(~heavy, frame.c5), w=np.where(heavy, 1.5, 0.01))
    tamis.select(frame, "y", k=1, weights="w", save=tmp_path / "saved.json")
    result = tamis.load(tmp_path / "saved.json")
    frame.loc[0, "w"], frame.loc[1, "w"] = 0, np.nan
    frame.to_csv(tmp_path / "new.csv", index=False)
    check, predicted = result.check(tmp_path / "new.csv"), result.predict(frame)
    expected = r2_score(frame.y, predicted, sample_weight=frame.w.fillna(0))
    assert check.to_dict()["scores"]["r2"] == pytest.approx(expected)
    assert check.holds
    alike = result.check(frame.drop(columns="w")).to_dict()["scores"]["r2"]
    assert alike == pytest.approx(r2_score(frame.y, predicted))
    with pytest.raises(tamis.TamisError, match="The weight 'w' goes down to -1"):
        result.check(frame.assign(w=-1.0))
