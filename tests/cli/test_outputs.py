"""No output is lost, opened to others, or obeyed by a terminal."""

import io
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tamis import cli
from tamis.cli.output import deliver
from tamis.data.writing import write_table, write_text
from tamis.errors import TamisError

NAME = "温度\x1b[2J\x9b\x07"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def table(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b, c = rng.normal(size=(3, 80))
    labels = [f"{NAME}{int(value > 0)}" for value in b]
    columns = {NAME: a, f"m{NAME}": labels, "c": c, f"y{NAME}": a + 2 * (b > 0) + c / 9}
    pl.DataFrame(columns).write_csv("in.csv")


def test_a_closed_pipe_on_an_old_terminal_loses_nothing():
    command = [sys.executable, "-m", "tamis", "network", "edges.csv", "--min-size", "3"]
    Path("edges.csv").write_text("from,to\n温,b\nb,c\nc,温\n", "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert rb"\u6e29" in done.stdout
    reader, writer = os.pipe()
    os.close(reader)
    command += ["--graphml", "core.xml"]
    done = subprocess.run(command, env=environment, stdout=writer, stderr=writer)
    os.close(writer)
    assert "温" in Path("core.xml").read_text("utf-8")
    assert done.returncode == 0


def test_files_come_first_and_one_failure_costs_no_other(capsys):
    def display():
        assert Path("b").read_text() == "kept"
        raise BrokenPipeError

    files = {Path(name): lambda path: write_text("kept", path) for name in ("absent/a", "b")}
    with pytest.raises(TamisError, match="absent"):
        deliver(files, display)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_permissions_survive_an_overwrite(mode):
    frame = pl.DataFrame({"x": [1]})
    for name in ("t.csv", "t.parquet", "t.arrow"):
        Path(name).touch()
        Path(name).chmod(mode)
        os.utime(name, (0, 0))
        write_table([frame], name)
        assert Path(name).stat().st_mode & 0o777 == mode
        assert Path(name).stat().st_mtime > 0


@pytest.mark.parametrize("option", ["--save", "--report", "--out"])
@pytest.mark.parametrize("place", ["x" * 300 + ".csv", "in.csv/a.csv", "loop.csv"])
def test_a_place_that_cannot_be_written_is_refused_before_reading(capsys, option, place):
    os.symlink("loop.csv", "loop.csv")
    assert cli.run(["select", "absent.csv", "--target", "y", option, place]) == 2
    assert place[:6] in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root may write anywhere")
def test_what_is_read_only_is_refused():
    Path("locked").mkdir(0o500)
    Path("kept.txt").touch(0o400)
    for place in ("locked/a.txt", "kept.txt"):
        with pytest.raises(TamisError, match="Cannot write"):
            write_text("", place)


def test_no_command_sends_control_characters_to_a_terminal(monkeypatch):
    Path("edges.csv").write_text(f"from,to\n{NAME},b\nb,c\nc,{NAME}\n", "utf-8")
    target = ["--target", f"y{NAME}"]
    for command in (
        ["select", "in.csv", *target, "--save", "s.json"],
        ["select", "in.csv", *target, "--target", NAME, "--method", "kbest", "-k", "1"],
        ["compare", "in.csv", *target, "--methods", "kbest", "-k", "1"],
        ["apply", "s.json", "in.csv"],
        ["predict", "s.json", "in.csv"],
        ["export", "s.json", "--language", "sql"],
        ["inspect", "in.csv", "--all"],
        ["inspect", "in.csv", "--json"],
        ["network", "edges.csv", "--min-size", "3"],
        ["select", "in.csv", "--target", NAME[:-1]],
        ["inspect", NAME],
    ):
        monkeypatch.setattr("sys.stdout", screen := Terminal())
        monkeypatch.setattr("sys.stderr", screen)
        cli.run(command)
        assert "[2J" in screen.getvalue()
        assert not any(code in screen.getvalue() for code in ("\x1b[2J", "\x9b", "\x07"))
