"""Each example runs as a script would, and its lesson is checked."""

import runpy
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, tmp_path, pyplot):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")

    return run


def test_every_example_has_a_test():
    assert {f"test_{path.stem}" for path in EXAMPLES.glob("*.py")} <= set(globals())


def test_entropy_and_bins(run):
    bits = run("entropy_and_bins")["bits"]
    np.testing.assert_allclose(bits["uniform", "uniform"], range(1, 8), atol=0.02)
    np.testing.assert_allclose(bits["uniform", "binary, 10% ones"], 0.469, atol=0.02)
    assert np.less(bits["uniform", "exponential"], bits["quantile", "exponential"]).all()


def test_near_copies(run):
    found = run("near_copies")
    assert found["r2"]["flow + flow_twin"] < 0.85 < found["r2"]["flow + heat"]
    assert "heat" in set(found["joint"]) - set(found["ranked"])


def test_miqubo_every_k(run):
    sizes = run("miqubo_every_k")["lowest_size"]
    assert sizes["Weak"] > sizes["Right"] == sizes["Excessive"] == 3


def test_kl_filter(run):
    found = run("kl_filter")
    rows, values = found["by_rows"], found["by_values"]
    assert max(values, key=values.get) == min(rows, key=rows.get) == "(the target itself)"
    assert values["(a constant)"] == pytest.approx(0)
    assert rows["(a constant)"] > np.median(list(rows.values()))


def test_plant(run, tmp_path):
    found = run("plant")
    assert {driver.name for driver in found["drivers"]} <= set(found["delays"])
    assert len(found["inputs"]) == len(found["data"])
    assert (tmp_path / "plant.html").exists()


def test_gene_signature(run):
    accuracy = run("gene_signature")["accuracy"]
    assert accuracy["DNetPRO"] > 0.9 > accuracy["Each gene alone"]


def test_kernel_alignment(run):
    found = run("kernel_alignment")
    assert found["accuracy"]["After"] == 1 > found["accuracy"]["Before"]
    assert set(found["selector"].selected_) == {2, 5, 9}


@pytest.mark.parametrize("name", ["miqubo_every_k", "kl_filter", "plant"])
def test_a_file_of_the_users(run, name, rng, tmp_path, capsys):
    frame = pl.DataFrame(rng.uniform(size=(200, 3)), ["flow", "heat", "level"])
    frame.with_columns(trip=(pl.col("heat") > 0.6).cast(int)).write_csv(tmp_path / "mine.csv")
    run(name, "mine.csv", "trip", *["2"] * (name == "plant"))
    assert "heat" in capsys.readouterr().out
