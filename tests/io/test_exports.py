"""Exports of instruments, repositories and reports, with more in them than a table."""

import pytest


def samples(n_rows=20, separator=","):
    return "".join(separator.join([f"S{i}", f"{i}.5", f"{i % 7}.25"]) + "\n" for i in range(n_rows))


def timed(n_rows=20):
    return "".join(f"2024-03-13 {i:02}:00,{i}.5,{i % 7}.25\n" for i in range(n_rows))


@pytest.mark.parametrize(
    "content",
    [
        "Plant,North,Daily\n\nid,a,b\n" + timed(),
        "Reader,M200,\nDate,2024-03-13,\nTemp,25.3,\n,,\nid,a,b\n" + samples(),
        "id,a,b\n\nh,kg,bar\n\n" + timed().replace("\n", "\n\n"),
        "id,a,b\n,degC,1\n" + timed(),
    ],
    ids=["title", "settings", "double spacing", "a unit of 1"],
)
def test_the_names_are_found_among_lines_as_wide_as_the_table(load, content):
    frame = load(content).frame
    assert (frame.columns, frame.height) == (["id", "a", "b"], 20)


def test_rows_above_an_empty_line_are_no_preamble(load):
    assert load("id,a,b\n" + samples(2) + "\nS9,lost,spilt\n" + samples()).frame.height == 23


def test_a_geo_series_matrix(load, monkeypatch):
    monkeypatch.setattr("tamis.io.header._SAMPLE_CELLS", 30)
    content = (
        '!Series_title\t"Liver"\n\n!Sample_title\t"treated"\t"control"\n'
        + '!Sample_channel_count\t"1"\t"1"\n' * 30
        + '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n'
        + samples(separator="\t")
        + "!series_matrix_table_end\n"
    )
    frame = load(content, transpose=True).frame
    assert (frame["sample"].to_list(), frame.width) == (["GSM1", "GSM2"], 21)


def test_masses_may_be_names(load):
    assert load("Sample,101.02,87.04\n" + samples()).frame.columns == ["Sample", "101.02", "87.04"]
    assert load("full time,1.5,2.5\npart time,2.5,1.5\n" * 3).frame.height == 6


def test_a_first_sample_without_values_is_not_a_row_of_units(load):
    assert load("id,a,b\nS99,<0.1,BLQ\n" + samples()).frame.row(0) == ("S99", None, None)
