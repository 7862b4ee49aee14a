import json

import numpy as np
import polars as pl
import pytest

import tamis
from benchmarks.networks import drifts
from tamis import TamisError, cli

BAD = "2024-03-01 16:40..2024-03-01 21:39"  # rows 1000 to 1299


def during(start, stop=1300):
    return (np.arange(1500) >= start) & (np.arange(1500) < stop)


def findings(frame, bad=BAD, **options):
    start = frame["time"].dt.epoch("s")[0]
    found = tamis.contrast(frame, bad, **options).to_dict()["features"]
    return {one["name"]: (one["change"], (one["onset"] - start) / 60) for one in found}


def test_first_movers_come_first_however_large_the_later_ones(slow, timed):
    frame = timed(
        stuck=np.where(during(1180), 0.3, slow()),
        noisy=slow() * np.where(during(1120), 4, 1),
        large=slow() + 30 * during(1060),
        small=slow() + 5 * during(1030),
        quiet=slow(0.999),
    )
    assert list(findings(frame).items()) == [
        ("small", ("level", 1030)),
        ("large", ("level", 1060)),
        ("noisy", ("spread", pytest.approx(1120, abs=8))),
        ("stuck", ("spread", pytest.approx(1180, abs=8))),
    ]


def test_a_tag_that_leaves_its_group_within_its_usual_range(slow, noise, timed):
    a, feed = slow(), slow()
    frame = timed(
        a=a + noise(0.1),
        b=a + noise(0.1),
        c=np.where(during(1050), a + 0.8, a) + noise(0.1),
        feed=feed,
        late=np.roll(feed, 10) * np.where(during(1150), -1, 1) + noise(),
    )
    assert list(findings(frame).items()) == [
        ("c", ("relation", 1050)),
        ("late", ("relation", pytest.approx(1150, abs=8))),
    ]


def test_the_stated_start_need_not_be_exact(slow, timed):
    frame = timed(a=slow(0.99) + 5 * during(980, 1320), b=slow())
    assert findings(frame) == {"a": ("level", 980)}
    frame = timed(a=slow(0.99) + 8 * during(700, 1500), b=slow(0.999))
    assert findings(frame, good="..2024-03-01 08:00") == {"a": ("level", 700)}


@pytest.mark.parametrize("periods", [("700..899",), ("200..",), ("900..", "..299"), ("..199",)])
def test_drift_is_no_finding(periods):
    assert tamis.contrast(drifts(3, 30, 1200)[0], *periods).features == []


def test_spikes_gaps_and_routine_steps_are_no_findings(slow, timed, rng):
    spiky, gappy = slow(), slow(0.999)
    spiky[1100], gappy[1050:1200] = 60, np.nan
    steps = np.repeat(rng.permutation(30) % 3, 50)
    frame = timed(spiky=spiky, gappy=gappy, steps=steps, dead=np.where(during(900), np.nan, slow()))
    found = tamis.contrast(frame, BAD)
    assert found.features == []
    assert any("'dead' has too few readings" in note for note in found.notes)


def test_tennessee_eastman(data):
    for fault in (4, 11):
        found = tamis.contrast(data / f"plant/tep_fault{fault}.csv", "2024-01-01 08:00..")
        assert "XMV_10" in found.features[:2]
    assert tamis.contrast(data / "plant/tep.csv", "2020-01-02").features == []


def test_a_saved_model_splits_the_change(slow, noise, timed, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = slow() + 6 * during(1000), slow() + 6 * during(1000)
    frame = timed(a=a, b=b, c=slow(), y=2 * np.roll(a, 3) - b / 2 + noise())
    tamis.select(frame[:900], "y", max_lag=5, estimator="linear", save="m.json")
    frame.write_csv("t.csv")
    outputs = ["--model", "m.json", "--save", "c.json", "--report", "c.html", "--json"]
    assert cli.run(["contrast", "t.csv", "--bad", BAD, *outputs]) == 0
    saved = tamis.load("c.json")
    assert json.loads(capsys.readouterr().out) == saved.to_dict()
    shares = {one["name"]: one["contribution"] for one in saved.split["drivers"]}
    moves = {name: x[during(1000)].mean() - x[:850].mean() for name, x in (("a", a), ("b", b))}
    assert shares == pytest.approx({"a": 2 * moves["a"], "b": -moves["b"] / 2}, rel=0.05)
    assert saved.split["predicted"] == pytest.approx(saved.split["change"], rel=0.05)
    assert set(saved.to_frame()["name"]) == {"a", "b", "y"}
    assert tamis.contrast(frame.drop("y"), BAD, model="m.json").split["change"] is None
    with pytest.raises(TamisError, match=r"lacks the column.*b"):
        tamis.contrast(frame.drop("b"), BAD, model="m.json")
    with pytest.raises(TamisError, match="selection of one target"):
        tamis.contrast(frame, BAD, model="c.json")


def test_the_split_of_an_alarm_is_in_its_chance(slow, noise, timed):
    a = slow() + 2 * during(1000)
    frame = timed(a=a, b=slow(), state=np.where(a + noise() > 1, "trip", "run"))
    model = tamis.select(frame[:900], "state", max_lag=0, k=1, estimator="linear")
    split = (result := tamis.contrast(frame, BAD, model=model)).split
    assert "expects the chance that state is “trip” to change by +0." in repr(result)
    assert (split["of"], split["drivers"][0]["name"]) == ("trip", "a")
    assert split["predicted"] == pytest.approx(split["change"], abs=0.1)
    assert split["change"] > 0.5


@pytest.mark.parametrize(
    ("periods", "words"),
    [
        (("2023",), "holds no rows"),
        (("2024-03-01 12:00..2024-03-01 08:00",), "ends before it starts"),
        ((BAD, "..2024-03-01 17:00"), "overlap from 2024-03-01 16:40:00 to 2024-03-01 17:00:00"),
        (("2024",), "0 good rows"),
        (("tuesday",), "Give a period such as"),
    ],
)
def test_bad_periods_are_refused(slow, timed, periods, words):
    with pytest.raises(TamisError, match=words):
        tamis.contrast(timed(a=slow()), *periods)


def test_each_machine_keeps_its_own_level(slow, timed):
    machines = [timed(a=slow() + 50 * i, b=slow() + 5 * during(1100), machine=i) for i in range(3)]
    assert findings(pl.concat(machines), groups="machine") == {"b": ("level", 1100)}
