"""What a column holds. Files and frames in memory follow the same rules."""

import csv
import io
from datetime import datetime

import polars as pl
import pytest

from tamis.data.readers.files import tidy
from tamis.data.readers.survey import survey
from tamis.data.readers.values.columns import settle_text
from tamis.errors import TamisError
from tamis.options.reading import ReadOptions


@pytest.fixture(params=["file", "frame"])
def column(request, load):
    def column(cells, **options):
        if request.param == "frame":
            return tidy(pl.DataFrame({"x": cells}), ReadOptions(**options)).frame["x"]
        text = io.StringIO()
        csv.writer(text).writerows([("i", "x"), *enumerate(cells)])
        return load(text.getvalue(), **options).frame["x"]

    return column


BOATS = ["1", "2", "13", "C", "D", "5 7", "13", "2"]
TICKETS = [str(24160 + i) for i in range(20)] + [f"PC {17600 + i}" for i in range(8)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "Bad", "I/O Timeout", "#VALUE!", "?", "2.5"], [1.5, None, None, None, None, 2.5]),
        (["1.5", "[-11059] No Good Data For Calculation", "NaN"], [1.5, None, None]),
        (["1.5", "Our Own State", "2.5", "x"], [1.5, None, 2.5, None]),
        (["10", "Pump Swap", "30"], [10, None, 30]),
        (["Bad"] * 9 + ["3"], [None] * 9 + [3]),
        (["Own"] * 9 + [f"{i}.5" for i in range(6)], [None] * 9 + [i + 0.5 for i in range(6)]),
        (["Bad", "Calc Failed", ""], [None] * 3),
        (["−1.5", "(2.5)", "3-", "４", "+5", "1e3", " 6 "], [-1.5, -2.5, -3, 4, 5, 1000, 6]),
        (["$1,200.50", "-$3", "12%", "1'000"], [1200.5, -3, 12, 1000]),
        (["1,5", "1.200", "-0,25"], [1.5, 1200, -0.25]),
        (["1,200", "1,200,000"], [1200, 1_200_000]),
        (["12.5 kg", "7 kg", "n/a"], [12.5, 7, None]),
        (["9007199254740993", "9007199254740995"], [9007199254740993, 9007199254740995]),
        (["5,126E+01", "1,000e-3"], [51.26, 0.001]),
        (["1.5D+03", "'2.5", '="3"'], [1500, 2.5, 3]),
        (["1.5 m3/h", "2 m3/h"], [1.5, 2]),
        (["99:00:00", "100:00:00,5"], [356_400, 360_000.5]),
        (["1.5", "inf"], [1.5, float("inf")]),
        (["08:30", "8:30:15 PM"], [30_600, 73_815]),
    ],
)
def test_numbers(column, cells, expected):
    values = column(cells)
    assert values.dtype.is_numeric()
    assert values.to_list() == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["AUTO", "MAN", "I/O Timeout", "NA"], ["AUTO", "MAN", None, None]),
        (["good", "bad", "None", "-"], None),
        (BOATS, None),
        (TICKETS, None),
        (["0", "1", "2", "3+", "3+"], None),
        (["0", "1", "2", "3 or more"] * 3, None),
        (["1A", "2A", "3A"], None),
        (["AA", "Aa", "aa"], None),
        (["1.2.3", "1.2.4", "10.0.0.1"], None),
        (["AUTO", "AUTO", " auto ", "Auto.", "MAN"], ["AUTO"] * 4 + ["MAN"]),
        (["arre\u0302t", "arrêt", "go"], ["arrêt", "arrêt", "go"]),
    ],
)
def test_categories(column, cells, expected):
    values = column(cells)
    assert values.dtype == pl.Categorical
    assert values.to_list() == (expected or cells)


def test_booleans(column):
    assert column(["TRUE", "false", "Bad", "True"]).to_list() == [True, False, None, True]


def test_overrides(column):
    assert column(BOATS, numeric="x").to_list() == [1, 2, 13, None, None, None, 13, 2]
    assert column(["007", "7", "NA"], categorical="x").to_list() == ["007", "7", "NA"]
    assert column(["1", "2"], categorical="*", numeric="x").to_list() == [1, 2]
    assert column(["AUTO", "void"], missing="void").to_list() == ["AUTO", None]
    with pytest.raises(TamisError, match=r"no column 'xx'. Did you mean 'x'"):
        column(["1"], numeric="xx")


@pytest.mark.parametrize("cells", [["1,200", "3,400"], ["1.5", "2,5"]])
def test_an_unclear_decimal_mark_is_refused(column, cells):
    with pytest.raises(TamisError, match=f"'x' has.*{cells[0]}.*--decimal"):
        column(cells)


def test_the_decimal_option_settles_it(column, refusal):
    assert column(["1,200", "3,400"], decimal=",").to_list() == [1.2, 3.4]
    assert column(["1,200", "3,400"], decimal=".").to_list() == [1200, 3400]
    assert "--decimal" in refusal("a;b\n1.200;1\n950;2\n")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-13T20:05:00",
        "2024-02-13 20:05",
        "2024/02/13 20:05:00.000",
        "2024-02-13 20:05:00,000",
        "2024-02-13T20:05:00Z",
        "2024-02-13T21:05:00+01:00",
        "2024-02-13 21:05:00 +0100",
        "2024-02-13 20:05:00 UTC",
        "13/02/2024 20:05",
        "13.2.2024 20:05:00",
        "2/13/2024 8:05 PM",
        "2/13/24 8:05:00 pm",
        "2/13/2024, 8:05:00\u202fPM",
        "13-FEB-24 20:05:00",
        "13-FEB-24 08.05.00.000000 PM",
        "13FEB2024:20:05:00",
        "13 February 2024 20:05",
        "Feb 13, 2024 8:05 PM",
        "2024-02-13 8:05 p.m.",
        "13/02/2024 08:05:00 p.\xa0m.",
        "Tue, 13 Feb 2024 20:05:00 GMT",
    ],
)
def test_spellings_of_one_time(column, cell):
    assert column([cell, "", "#N/A"]).to_list() == [datetime(2024, 2, 13, 20, 5), None, None]


def test_spellings_may_mix_in_a_column(column):
    assert column(["1/31/2024", "2/1/2024 1:00", "2024-02-02 01:00:00.5", "2/3/24"]).to_list() == [
        datetime(2024, 1, 31),
        datetime(2024, 2, 1, 1),
        datetime(2024, 2, 2, 1, 0, 0, 500_000),
        datetime(2024, 2, 3),
    ]


def test_the_last_row_decides_the_order_of_all(column, small_batches):
    early = ["03/02/2024 08:00"] * 500
    assert column([*early, "13/02/2024 08:00"])[0] == datetime(2024, 2, 3, 8)
    assert column([*early, "03/13/2024 08:00"])[0] == datetime(2024, 3, 2, 8)


def test_two_digit_years(column):
    assert column(["13-02-24", "14-02-24", "15-02-24"])[0] == datetime(2024, 2, 13)
    assert [time.year for time in column(["13/02/55", "14/02/85", "1/2/49"])] == [1955, 1985, 2049]
    year_first = ["24-02-13", "24-02-14", "24-02-15"]
    with pytest.raises(TamisError, match=r"--date-order dmy .* or ymd"):
        column(year_first)
    assert column(year_first, date_order="ymd")[0] == datetime(2024, 2, 13)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["03/02/2024", "04/02/2024"], {}, r"dmy \(03 February 2024\) or mdy \(02 March 2024\)"),
        (["13/02/2024", "02/14/2024"], {}, "'02/14/2024' is not a date day first and '13/02"),
        (["13/02/2024"], {"date_order": "mdy"}, "'13/02/2024' is not a date month first"),
        (["2024-02-28", "2024-02-30"], {}, "'2024-02-30' is not a date"),
        (["13-Feb-24", "14-Feb-24", "01-Mär-24"], {}, "'01-Mär-24' is not a date"),
        (["27-02-24", "28-02-24", "31-02-24"], {}, "'31-02-24' is not a date"),
    ],
)
def test_doubtful_dates_are_refused(column, cells, options, message):
    with pytest.raises(TamisError, match=message):
        column(cells, **options)


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        (["1,5", "2,25"], [1.5, 2.25]),
        (["AUTO", "MAN"], ["AUTO", "MAN"]),
        (["007", "A", "B"], ["007", "A", "B"]),
        (["2024-02-03"], [datetime(2024, 2, 3)]),
        (["true"], [True]),
    ],
)
def test_a_column_that_starts_late(column, small_batches, late, expected):
    assert column([""] * 600 + late).to_list() == [None] * 600 + expected


def test_gaps_are_counted_by_wording(load, small_batches):
    reading = load("a,b\n" + "1.5,Bad\n2.5,3.5\nOdd,4.5\n,5.5\n" * 100)
    assert list(map(str, reading.notes)) == [
        "Read 200 cells in 'a' and 'b' as gaps: 'Bad' (100), 'Odd' (100)."
    ]
    assert reading.gaps.filter(text="Odd")["row"].to_list() == list(range(2, 400, 4))


def test_sentinels_are_found_and_then_removed(load):
    content = "a,b,c,d\n1.5,-200,1e30,-200\n-9999,3,2,-150\n2.5,1400,3,100\n"
    found = [health.stand_in for health in survey(load(content))]
    assert found == [-9999, -200, 1e30, None]
    reading = load(content, missing=[-9999, 1e30])
    assert reading.frame.null_count().row(0) == (1, 0, 1, 0)
    assert "'-9999' (1)" in str(reading.notes[0])
    assert load(content, missing="-9999,1e30").frame.equals(reading.frame)


def test_a_frame_in_memory_is_left_as_it_is():
    frame = pl.DataFrame(
        {"x": pl.Series([-999.9, 3e30, 2.0], dtype=pl.Float32), "t": ["1", "?", "3"]}
    )
    before = frame.rows()
    assert tidy(frame, ReadOptions(missing=[-999.9, 1e30])).frame.rows() == [
        (None, 1),
        (None, None),
        (2, 3),
    ]
    assert frame.rows() == before


def test_settle_text_on_its_own():
    assert settle_text(pl.Series("x", ["a", "1", "b"]), numeric=True).to_list() == [None, 1, None]
    assert settle_text(pl.Series("x", ["b ", "a"])).equals(
        pl.Series("x", ["b", "a"]), check_names=True
    )
    assert settle_text(pl.Series([None, None], dtype=pl.String)).null_count() == 2
    assert settle_text(pl.Series([], dtype=pl.String)).is_empty()


def test_a_day_may_end_at_24_00(column):
    assert column(["28/02/2023 23:00", "28/02/2023 24:00"])[1] == datetime(2023, 3, 1)
    assert column(["2023-02-28T23:00", "2023-02-28T24:00"])[1] == datetime(2023, 3, 1)


def test_months_with_a_short_year_first_are_not_taken_for_days(column):
    with pytest.raises(TamisError, match="--date-order"):
        column([f"{year}-{month:02}-01" for year in (22, 23) for month in range(1, 13)])


TIMES = [datetime(2024, 2, day, 20) for day in range(1, 9)]


def stamped(spelling):
    return "time;x\n" + "".join(f"{time:{spelling}};1\n" for time in TIMES)


@pytest.mark.parametrize(
    "spelling", ["%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y", "%d. %m. %Y %H:%M", "%Y-%m-%d_%H-%M"]
)
def test_times_in_other_spellings_stop_and_then_take_a_format(load, refusal, spelling):
    assert "--date-format" in refusal(stamped(spelling))
    assert load(stamped(spelling), date_format=spelling).frame["time"].to_list() == TIMES
    assert load(stamped(spelling), categorical="time").frame["time"].dtype == pl.Categorical
    assert "'2024' does not fit" in refusal(stamped(spelling) + "2024;1\n", date_format=spelling)


def test_times_written_as_numbers_are_pointed_out(load):
    content = stamped(spelling := "%Y%m%d%H%M%S")
    assert f"--date-format {spelling}" in str(load(content).notes[0])
    assert load(content, date_format=spelling).frame["time"].to_list() == TIMES


@pytest.mark.parametrize(
    ("count", "spelling"),
    [
        (45335.8333333333, "excel"),
        (1707854400, "s"),
        (1707854400000, "ms"),
        (17078544 * 10**11, "ns"),
    ],
)
def test_times_as_counts(load, count, spelling):
    content, time = f"Date,x\n{count},{count}\n", datetime(2024, 2, 13, 20)
    assert f"--date-format {spelling}." in str(load(content).notes[0])
    assert load(content, date_format=spelling).frame.rows() == [(time, count)]
    frame = pl.DataFrame({"Date": [count], "x": [count]})
    assert tidy(frame, ReadOptions(date_format=spelling)).frame.rows() == [(time, count)]


@pytest.mark.parametrize("form", ["chr1:1234{}", "2024-0012{}", "ENSG0001{}.5", "10.0.0.{}"])
def test_identifiers_are_neither_times_nor_amounts(load, form):
    assert load("id,x\n" + "".join(f"{form.format(i)},1\n" for i in range(30))).notes == ()


def test_numbers_that_became_categories_are_pointed_out(load):
    amounts = "x,y\n" + "".join(f"USD {i}.5,1\n" for i in range(9))
    assert "'USD 0.5' are not plain numbers" in str(load(amounts).notes[0])
    assert load(amounts, categorical="x").notes == ()
    assert "--numeric" in str(load("x,y\n" + "".join(f"{boat},1\n" for boat in BOATS)).notes[0])


@pytest.mark.parametrize("spelling", ["%Y-%m", "%b-%y"])
def test_months_are_pointed_out(load, spelling):
    months = [datetime(2024, month, 1) for month in range(1, 13)]
    content = "issued,x\n" + "".join(f"{month:{spelling}},1\n" for month in months)
    assert "--date-format" in str(load(content).notes[0])
    assert load(content, date_format=spelling).frame["issued"].to_list() == months


def test_a_name_that_polars_takes_for_a_pattern(load, refusal):
    assert load("^a$,b\n" + "1.5,2\n" * 9).frame.shape == (9, 2)
    assert "Rename" in refusal("^a$,b\nx,2\n")


def test_september_in_four_letters(load):
    frame = load("day,x\n31 Aug 2024,1\n1 Sept 2024,2\n01-SEPT-2024,3\n1 Oct 2024,4\n").frame
    assert frame["day"].dt.month().to_list() == [8, 9, 9, 10]


def test_times_of_day_with_dotted_halves(load):
    frame = load("day,time,x\n2024-02-13,12:05 a.m.,1\n2024-02-13,8:05 p.m.,2\n").frame
    assert frame["day"].dt.hour().to_list() == [0, 20]
