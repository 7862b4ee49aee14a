import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tamis import cli

FORMULA, MARKUP = "=SUM(A1)", "[red]b[/red]\x1b[2J"


@pytest.fixture(autouse=True)
def table(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b, c = rng.normal(size=(3, 200))
    y = 3 * a + 2 * (b > 0) + rng.normal(size=200) / 2
    frame = pl.DataFrame({FORMULA: a, MARKUP: np.where(b > 0, "@cmd", "off"), "c": c, "y": y})
    frame.write_csv("in.csv")
    return frame


def run(capsys, command):
    status = cli.run(command.split())
    return status, *capsys.readouterr()


def test_the_table_shows_names_as_text(capsys):
    status, out, _ = run(capsys, "select in.csv --target y")
    assert status == 0
    assert "[red]b[/red]\\x1b[2J" in out
    assert "by correlation" in out


def test_json_is_alone_on_standard_output(capsys):
    _, out, err = run(capsys, "select in.csv --target y -k 9 --json --no-distinct --save s.json")
    record = json.loads(out)
    assert [feature["name"] for feature in record["features"]] == [FORMULA, MARKUP, "c"]
    assert record["recipe"]["command"] == "tamis select in.csv --target y -k 9 --no-distinct"
    assert "Wrote s.json" in err


def test_out_and_apply_write_the_same_inert_table(capsys, table):
    run(capsys, "select in.csv --target y --out out.csv --save s.json")
    reduced = pl.read_csv("out.csv")
    assert reduced.columns == [f"'{FORMULA}", MARKUP, "y"]
    assert set(reduced[MARKUP]) == {"'@cmd", "off"}
    assert reduced[f"'{FORMULA}"].to_list() == table[FORMULA].to_list()
    assert pl.read_csv(run(capsys, "apply s.json in.csv")[1].encode()).equals(reduced)


def test_a_saved_run_is_drawn_again(capsys, tmp_path):
    first = run(capsys, "select in.csv --target y --save s.json --report first.html")[1]
    assert run(capsys, "report s.json")[1] == first
    assert (tmp_path / "s.html").read_text("utf-8").startswith("<!")


def test_many_targets_and_compare_print_a_line_each(capsys):
    assert "nothing" in run(capsys, "select in.csv --target y --target c")[1]
    out = run(capsys, "compare in.csv --target y --methods kbest,cmim")[1]
    assert "kbest" in out
    assert "cmim" in out


def test_the_demo_writes_its_report(capsys, tmp_path):
    status, _, err = run(capsys, "demo")
    assert (status, (tmp_path / "tamis-demo.html").exists()) == (0, True)
    assert "true drivers" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select in.csv --target Y", "Did you mean 'y'"),
        ("select in.csv", "--target"),
        ("select --target y", "Name a file"),
        ("select absent.csv --target y", "absent.csv"),
        ("select in.csv --target y -k many", "many"),
        ("select in.csv --target y --out in.csv", "is an input"),
        ("select *.csv --target y --report ./in.csv", "is an input"),
        ("select in.csv --target y --out nowhere/out.csv", "does not exist"),
        ("select in.csv --target y --out out.doc", ".parquet"),
        ("apply in.csv in.csv", "not JSON"),
        ("selekt", "select"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(capsys, table, command, message):
    status, out, err = run(capsys, command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert pl.read_csv("in.csv").equals(table)


def test_help_loads_nothing_heavy():
    code = "import sys, tamis.cli as c; c.run(['select', '--help']); print(sorted(sys.modules))"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "--max-lag" in out
    assert not [name for name in ("numpy", "numba", "sklearn", "polars") if f"'{name}'" in out]


def test_whole_numbers_are_written_as_they_were_read(tmp_path):
    lines = ["big,y", *(f"{2**60 + row % 2 * 2**50 + 1},{row % 2}" for row in range(40))]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    assert cli.run(["select", "in.csv", "--target", "y", "--out", "out.csv"]) == 0
    assert (tmp_path / "out.csv").read_text().splitlines() == lines
