"""Historian layouts, and the grid."""

from datetime import datetime, timedelta

import polars as pl
import pytest

from tamis.data.readers.files import tidy
from tamis.errors import TamisError
from tamis.options.durations import parse_duration, spell_duration
from tamis.options.reading import ReadOptions

START = datetime(2024, 2, 3, 8)
LONG = """\
NAME,TS,VALUE,STATUS
FC.PV,03-FEB-24 08:00:00,41.7,0
FC.MODE,03-FEB-24 08:00:00,AUTO,0
FC.PV,03-FEB-24 08:00:50,42.5,0
FC.PV,03-FEB-24 08:01:10,99.9,4
FC.MODE,03-FEB-24 08:01:30,MAN,0
FC.PV,03-FEB-24 08:02:30,I/O Timeout,0
FC.MODE,03-FEB-24 08:03:30,CAS,4
FC.PV,03-FEB-24 08:03:59,40.5,0
"""
HELD = {"FC.PV": [41.7, 42.5, None, None, 40.5], "FC.MODE": ["AUTO", "AUTO", "MAN", "MAN", None]}


def minutes(n):
    return [START + timedelta(minutes=i) for i in range(n)]


def columns(reading):
    return reading.frame.to_dict(as_series=False)


def test_long_readings_are_held_until_a_bad_one(load):
    reading = load(LONG, every="1min", good=0)
    assert columns(reading) == {"TS": minutes(5), **HELD}
    assert reading.frame["FC.MODE"].dtype == pl.Categorical
    assert {"quality 4", "I/O Timeout"} <= set(reading.gaps.filter(column="FC.PV")["text"])


def test_long_in_other_orders_names_and_forms(load):
    head, *lines = LONG.splitlines(keepends=True)
    expected, options = {"TS": minutes(5), **HELD}, {"every": "1min", "good": "0"}
    assert columns(load(head + "".join(reversed(lines)), **options)) == expected
    assert columns(load(head + "".join(sorted(lines, key=lambda s: s[-6:])), **options)) == expected
    renamed = "Stelle,TS,Wert,Q\n" + "".join(lines)
    assert columns(load(renamed, long_columns="Stelle,TS,Wert,Q", **options)) == expected
    split = "Tag,Date,Time,Value,Quality\n" + "".join(lines).replace("-24 ", "-24,")
    assert columns(load(split, **options)) == {"Date": minutes(5), **HELD}
    frame = pl.read_csv(LONG.encode(), infer_schema_length=None)
    assert columns(tidy(frame, ReadOptions(**options))) == expected


def test_quality_codes_need_the_users_word(load, refusal):
    assert "quality codes '0' and '4'" in refusal(LONG)
    assert "--good" in refusal(LONG, good=192)
    worded = LONG.replace(",0\n", ",Good\n").replace(",4\n", ",Bad\n")
    assert columns(load(worded, every="1min")) == {"TS": minutes(5), **HELD}


def test_tags_take_the_type_options(load):
    frame = load(LONG, every="1min", good=0, categorical="*.PV", numeric="FC.MODE").frame
    assert frame.dtypes[1:] == [pl.Categorical, pl.Float64]


@pytest.mark.parametrize("max_age", [0, 45, 600])
def test_the_grid_matches_a_search_for_the_last_reading(rng, max_age):
    rows = [
        (tag, START + timedelta(seconds=int(second)), float(rng.normal()))
        for tag, n in (("a", 200), ("b", 12))
        for second in rng.choice(3_600, n, replace=False)
    ]
    frame = pl.DataFrame(rows, ["tag", "time", "value"], orient="row")
    grid = tidy(frame, ReadOptions(every="30s", max_age=f"{max_age}s")).frame
    assert set(grid["time"].diff().drop_nulls()) == {timedelta(seconds=30)}
    for tag in "ab":
        for time, held in zip(grid["time"], grid[tag], strict=True):
            ages = [((time - t).total_seconds(), v) for name, t, v in rows if name == tag]
            usable = [(age, value) for age, value in ages if 0 <= age <= max_age]
            assert held == (min(usable)[1] if usable else None)


def test_by_default_an_outage_is_not_filled(load):
    lines = [f"a,{time},{i}.5\n" for i, time in enumerate(minutes(100)) if not 40 <= i < 60]
    lines += [f"lab,{time},1.5\n" for time in minutes(100)[::30]]
    frame = load("tag,time,value\n" + "".join(lines)).frame
    assert frame["time"].to_list() == minutes(100)
    assert frame["a"].is_null().arg_true().to_list() == list(range(43, 60))
    assert frame["lab"].null_count() == 0


def test_shared_times_keep_every_row_through_a_change_of_clocks(load):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    long = "".join(f"{tag},2024-10-27 {t},{i}\n" for i, t in enumerate(clock) for tag in "ab")
    wide = "".join(f"2024-10-27 {t},{i},{i}\n" for i, t in enumerate(clock))
    assert columns(load("tag,time,value\n" + long)) == columns(load("time,a,b\n" + wide))
    assert load("time,a,b\n" + wide).frame["a"].to_list() == list(range(6))
    on_grid = load("tag,time,value\n" + long, every="30min")
    assert on_grid.frame["a"].to_list() == [0, 1, 4, 5]  # 02:00 does not see the second 02:00
    assert any("clocks go back" in str(note) for note in on_grid.notes)


@pytest.mark.parametrize(
    "head",
    [
        "time,a,,time,b",
        "Flow,,,Daily,\ntime,a,,time,b",
        "a,,,b,\nTime,Value,,Time,Value",
        "a Time,a Value,,b Time,b Value",
    ],
)
@pytest.mark.parametrize("spacer", [",", ""])
def test_a_time_column_for_each_tag(load, head, spacer):
    body = (
        "2024-02-03 08:00,1.5,,2024-02-03 08:00,10\n"
        "2024-02-03 08:01,Bad,,2024-02-03 08:02,20\n"
        "2024-02-03 08:02,3.5,,,\n"
    )
    frame = load(f"{head}\n{body}".replace(",,", "," + spacer)).frame
    assert frame.columns[1:] == ["a", "b"]
    assert frame.rows() == list(zip(minutes(3), [1.5, None, 3.5], [10, 10, 20], strict=True))


def test_tables_that_only_resemble_a_layout_stay_wide(load):
    orders = "ordered,price,shipped,y\n2024-01-01,1.5,2024-01-03,1\n2024-01-02,2.5,2024-01-09,0\n"
    assert load(orders).frame.shape == (2, 4)
    assert load("name,date,value\nAnn,2024-01-01,1\nBo,2024-01-02,2\n").frame.shape == (2, 3)
    assert load(LONG, layout="wide").frame.shape == (8, 4)
    assert load("Time,y\n60,1\n36,0\n").frame["Time"].dtype == pl.Int64


def test_unknown_names_of_a_long_file_get_a_hint(load):
    lines = "".join(f"{tag},{time},1.5\n" for time in minutes(3) for tag in "ab")
    assert "--long-columns Stelle,Zeit,Wert" in str(load("Stelle,Zeit,Wert\n" + lines).notes[0])


def test_a_wide_file_on_a_grid_holds_over_empty_cells_but_not_over_status_text(load):
    cells = ["1.5,1", ",2", "Bad,3", ",4", "2.5,5"]
    content = "t,a,b\n" + "".join(f"{t},{c}\n" for t, c in zip(minutes(5), cells, strict=True))
    assert columns(load(content, every="1min"))["a"] == [1.5, 1.5, None, None, 2.5]
    assert columns(load(content, every=timedelta(minutes=2)))["b"] == [1, 3, 5]


def test_date_and_time_in_two_columns_and_newest_first(load):
    reading = load("Date;Time;x\n14/02/2024;18.00.00;1,5\n13/02/2024;24:00;2,5\n")
    assert columns(reading) == {
        "Date": [datetime(2024, 2, 14, 18), datetime(2024, 2, 14)],
        "x": [1.5, 2.5],
    }


def test_a_mistyped_year_or_step_is_refused(refusal):
    lines = "".join(f"a,{time},1.5\n" for time in minutes(50))
    typo = refusal(f"tag,time,value\n{lines}a,2204-02-03 09:00,1\n", every="1min")
    assert "2204-02-03" in typo
    assert "stray" in typo
    assert "past the limit" in refusal("t,x\n2024-01-01,1\n2024-12-31,2\n", every="1ms")


def test_options_that_cannot_apply_are_refused(refusal):
    assert "--every needs" in refusal("a,b\n1,2\n", every="1min")
    assert "--every too" in refusal("a,b\n1,2\n", max_age="1min")
    assert "--good needs" in refusal("a,b\n1,2\n", good=0)
    assert "--long-columns" in refusal("a,b\n1,2\n", layout="long")
    assert "longer than zero" in refusal(LONG, every="0s", good=0)


def test_durations():
    assert parse_duration("1h 30min", "--every") == timedelta(minutes=90)
    for span in (timedelta(days=2), timedelta(seconds=90), timedelta(milliseconds=250)):
        assert parse_duration(spell_duration(span), "--every") == span
    for text in ("5", "1M", "-1h", "soon", "9" * 30 + "d"):
        with pytest.raises(TamisError, match="--every must be a duration"):
            parse_duration(text, "--every")


def test_swapped_days_and_months_are_not_sorted_onto_a_grid(load):
    days = [START + timedelta(days=i) for i in range(45)]
    lines = [
        f"{day:%Y-%d-%m},{i}\n" if day.day <= 12 else f"{day:%F},{i}\n"
        for i, day in enumerate(days)
    ]
    reading = load("t,x\n" + "".join(lines), every="1d")
    assert reading.frame["x"].to_list() == list(range(45))
    assert "swapped" in str(reading.notes[0])


def test_readings_that_only_another_column_tells_apart_are_not_merged(load, refusal):
    lines = [f"a,{site},{t},{site}.5\n" for t in minutes(9) for site in (1, 2)]
    content = f"tag,site,time,value\nb,1,{START},1\n" + "".join(lines)
    assert "share their tag and time" in refusal(content)
    gridded = load(content, every="1min").frame
    assert sorted(gridded["site", "a"].drop_nulls().rows()) == [(1, 1.5)] * 9 + [(2, 2.5)] * 9
    overlapping = content.replace(",2.5", ",1.5")
    assert load(overlapping).frame["a"].to_list() == [1.5] * 9


def test_a_grid_must_fit_in_memory(refusal, monkeypatch):
    monkeypatch.setattr("tamis._engine.memory.free_memory", lambda: 10**6)
    assert "1 MB is free" in refusal("t,x\n2024-01-01,1\n2024-01-02,2\n", every="1s")
