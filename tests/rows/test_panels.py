"""Several series in one table, and the user's own folds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, PredefinedSplit, StratifiedKFold

import tamis
from tamis.data.table import as_table
from tamis.errors import TamisError
from tamis.methods.series.sample import Sample
from tamis.model.features import Features
from tamis.model.terms import Term


@pytest.fixture
def panel(series, stamps):
    def make(count, rows, apart="0s"):
        return pd.concat(
            [
                series(rows).assign(t=stamps(rows) + i * pd.Timedelta(apart), line=f"L{i:03}")
                for i in range(count)
            ],
            ignore_index=True,
        )

    return make


def lagged(layout, frame, lag=2):
    arranged, term = layout.arrange(as_table(frame)), Term("a", lag)
    return arranged.as_given(Features.read(arranged.table, arranged.timeline, [term])(term))


@pytest.mark.parametrize(("count", "rows"), [(2, 200), (7, 60), (90, 12)])
@pytest.mark.parametrize("apart", ["0s", "13s", "20min"])
def test_an_evident_panel_has_delays_within_each_series(
    posed, panel, shuffled, rng, count, rows, apart
):
    frame = panel(count, rows, apart)
    frame["expected"] = frame.groupby("line").a.shift(2)
    frame = shuffled(frame.assign(dice=rng.integers(6, size=len(frame))))
    found = posed(frame)
    assert (found.layout.series, found.timeline.step) == (("line",), 300)
    np.testing.assert_allclose(lagged(found.layout, frame), frame.expected)
    for fold in found.plan.scored:
        assert (
            frame.t[found.given(fold.training.rows)].max() < frame.t[found.given(fold.test)].min()
        )


def test_series_may_need_two_columns_or_have_none(posed, panel):
    frame = panel(6, 50)
    number = frame.pop("line").str[1:].astype(int)
    assert set(posed(frame.assign(shop=number % 2, item=number // 2)).layout.series) == {
        "shop",
        "item",
    }
    np.testing.assert_array_equal(posed(frame).timeline.series, number)


def test_overlaps_within_a_panel_merge_and_every_row_is_served(posed, panel):
    frame = panel(3, 80)
    twice = pd.concat([frame, frame[100:130], frame[:1].assign(t=pd.NaT)], ignore_index=True)
    found = posed(twice)
    assert (len(found.rows), found.layout.series) == (240, ("line",))
    values = lagged(found.layout, twice)
    np.testing.assert_array_equal(values[240:270], values[100:130])
    assert np.isnan(values[-1])


def test_machines_that_share_most_columns_stay_apart(posed, series, stamps, rng):
    weather = series(100, columns="abcdefghijklmnopqrs").assign(t=stamps(100))
    frame = pd.concat([weather.assign(unit=i, y=rng.integers(50, size=100)) for i in range(3)])
    assert len(posed(frame).rows) == 300


def test_labels_at_random_make_no_panel(posed, plain, stamps, rng):
    labels = {f"l{n}": rng.integers(n, size=2000) for n in (2, 5, 10, 40, 200)}
    found = posed(plain(2000).assign(t=rng.choice(stamps(250, "D"), 2000), **labels))
    assert found.timeline.series is None


def test_nor_do_weekdays(posed, series, stamps):
    days = stamps(300, "D")
    assert posed(series(300).assign(t=days, weekday=days.day_name())).timeline.series is None


def test_the_score_is_for_known_or_new_series_as_asked(posed, panel):
    frame = panel(6, 80)
    known, new = posed(frame, groups="line"), posed(frame, cv="groups")
    assert (known.plan.scope, known.shared(frame.line)) == ("later rows of known series", 1)
    assert (new.plan.scope, new.shared(frame.line)) == ("new series", 0)
    assert "line" not in known.candidates + new.candidates
    assert posed(frame, groups=frame.line.to_numpy()).layout.series == ("line",)
    assert posed(panel(20, 30, "3h"), groups="line").plan.scope == "new series"


def test_a_target_that_its_series_fixes_is_scored_on_new_ones(posed, panel, rng):
    frame = panel(12, 20).assign(y=np.repeat(rng.normal(size=12), 20))
    assert posed(frame).shared(frame.line) == 0
    assert posed(frame.assign(y=frame.y > 0), cv="forward").shared(frame.line) == 1


@pytest.mark.parametrize("numbered", [False, True])
def test_hundreds_of_series_get_their_own_intercepts(panel, numbered):
    frame = panel(200, 40)
    number = frame.line.str[1:].astype(int)
    frame = frame.assign(y=frame.y + 5 * (number % 7), line=number if numbered else frame.line)
    result = tamis.select(frame, groups="line")
    assert sorted(result.features) == ["a", "b"]
    assert np.nanstd(result.predict(frame.drop(columns="y")) - frame.y) < 0.4


@pytest.mark.parametrize("numbered", [False, True])
def test_series_at_different_levels_get_their_own_intercepts(panel, numbered):
    frame = panel(4, 200)
    number = frame.line.str[1:].astype(int)
    frame = frame.assign(y=frame.y + 20 * (number % 3), line=number if numbered else frame.line)
    result = tamis.select(frame.set_index(["line", "t"]))
    assert sorted(result.features) == ["a", "b"]
    assert result.verdict["held_out"]["rmse"] < 0.4
    assert np.nanstd(result.predict(frame.drop(columns="y")) - frame.y) < 0.4


def test_delays_are_found_across_series(panel, shuffled):
    frame = panel(4, 250)
    frame["y"] = frame.groupby("line").c.shift(7) + frame.y.sample(frac=1).to_numpy() * 0.05
    (pick,) = tamis.select(shuffled(frame)).to_dict()["features"]
    assert (pick["name"], pick["lags"]) == ("c", [7])


@pytest.mark.parametrize("apart", ["0s", "13s"])
@pytest.mark.parametrize("long", [False, True])
def test_a_grid_loses_no_series(posed, panel, apart, long):
    frame = panel(3, 61, apart)
    last = frame.groupby("line").a.last().tolist()
    if long:
        frame = frame.melt(["t", "line"], var_name="tag").rename(columns={"t": "timestamp"})
    found = posed(frame, every="10min")
    assert (found.layout.series, found.timeline.step) == (("line",), 600)
    assert pd.Series(found.column("a")).groupby(found.timeline.series).last().tolist() == last


def test_a_grid_keeps_named_series_apart_but_not_modes(posed, panel, series, stamps, rng):
    frame = panel(2, 61, "13s")
    found = posed(frame.assign(line=frame.line == "L000"), every="10min", groups="line")
    assert np.bincount(found.timeline.series).tolist() == [31, 31]
    modes = series(61).assign(t=stamps(61), mode=rng.choice(["on", "off"], 61))
    assert len(posed(modes, every="10min").rows) == 31


def test_a_splitter_counts_rows_as_they_were_given(posed, series, stamps, shuffled):
    frame = shuffled(series(200).assign(t=stamps(200)))
    frame.loc[5, "y"], parts = np.nan, np.arange(200) % 3 - 1
    found = posed(frame, cv=PredefinedSplit(parts))
    tests = [sorted(found.given(fold.test)) for fold in found.plan.scored]
    assert tests == [list(range(1, 200, 3)), [r for r in range(2, 200, 3) if r != 5]]
    for fold in found.plan.scored:
        assert all(np.isin(inner.test, fold.training.rows).all() for inner in fold.inner)


def test_splitters_get_the_target_and_the_groups(posed, plain):
    frame = plain(120).assign(ward=np.arange(120) % 6)
    assert posed(frame, cv=GroupKFold(3), groups="ward").shared(frame.ward) == 0
    assert len(posed(frame, cv="7").plan.scored) == 7
    result = tamis.select(frame.assign(y=frame.y > 0), cv=StratifiedKFold(4))
    assert (sorted(result.features), result.verdict["folds"]) == (["a", "b"], "your 4 folds")


@pytest.mark.parametrize(
    ("cv", "words"),
    [
        (1, "from 2 up"),
        ("sideways", "'forward'"),
        ("groups", "--groups"),
        (GroupKFold(3), "groups"),
        (StratifiedKFold(3), "could not split"),
        ([([0, 1, 2], [2, 3])], "row 2"),
        ([([0, 1], [900])], "could not split"),
        ([], "No fold"),
    ],
)
def test_bad_folds_are_refused(posed, plain, cv, words):
    with pytest.raises(TamisError, match=words):
        posed(plain(50), cv=cv)


@pytest.mark.parametrize(
    "options",
    [{"cv": "forward", "no_time": True}, {"cv": "groups", "test": "40.."}, {"upstream": True}],
)
def test_options_that_could_have_no_effect_are_refused(posed, plain, options):
    with pytest.raises(TamisError, match=f"--{next(iter(options))}"):
        posed(plain(50), **options)


def test_new_data_at_another_step_is_refused(posed, panel):
    frame = panel(2, 80)
    with pytest.raises(TamisError, match="same step"):
        posed(frame).layout.arrange(as_table(frame[::2]))


def test_noise_at_the_ends_of_series_gives_no_slow_drivers(stamps):
    def picks(seed):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(12, 200, 21)) + rng.normal(size=(12, 1, 21))
        frame = pd.DataFrame(values.reshape(-1, 21)).add_prefix("x")
        frame = frame.assign(t=np.tile(stamps(200), 12), line=np.repeat(list("abcdefghijkl"), 200))
        return set(tamis.select(frame, "x0").features) - {"line"}

    assert sum(bool(picks(seed)) for seed in range(8)) <= 1


@pytest.mark.parametrize("drifts", [False, True])
def test_the_jump_between_series_is_that_of_their_ends(posed, stamps, rng, drifts):
    y = rng.normal(size=(3, 100))
    y = y.cumsum(axis=1) if drifts else y
    frame = pd.DataFrame({"y": y.ravel(), "a": rng.normal(size=300), "t": np.tile(stamps(100), 3)})
    sample = Sample(posed(frame.assign(line=np.repeat(list("abc"), 100)), max_lag=0).problem)
    width = 1 if drifts else 100
    jumps = y[1:, :width].mean(axis=1) - y[:-1, -width:].mean(axis=1)
    np.testing.assert_allclose(sample.seams @ y.ravel(), jumps)
