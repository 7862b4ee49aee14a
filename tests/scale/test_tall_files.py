"""`predict` and `apply` give the same in pieces as on the whole file."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.signal import lfilter

import tamis
from tamis.cli import run
from tamis.data.readers.text import streams
from tamis.data.table.pieces import Pieces

SMALL = "1MB"
N = 6000


def minutes(n):
    return np.datetime64("2024-01-01", "ms") + 60_000 * np.arange(n)


def record(seed, n=N):
    """Two delayed tags, of which one has a twin, a totaliser and a mode."""
    rng = np.random.default_rng(seed)
    a, b, flow = lfilter([1], [1, -0.8], rng.normal(size=(3, n)))
    mode = np.repeat(rng.integers(3, size=n // 20), 20)
    y = np.roll(a, 7) + lfilter([0.2], [1, -0.8], np.roll(b, 3)) + np.roll(flow, 2) + 2 * mode
    tags = {"a": a, "a2": a + rng.normal(size=n) / 5, "b": b, "total": np.cumsum(flow + 20)}
    labels = np.array(["low", "mid", "high"])[mode]
    return pl.DataFrame(
        {"time": minutes(n), **tags, "mode": labels, "y": y + rng.normal(size=n) / 9}
    )


def troubled(frame, seed):
    """Gaps, rests and shifts that last for several pieces, and holes in time."""
    rng, n = np.random.default_rng(seed), frame.height
    for name in ("a", "a2", "b", "total", "mode"):
        column = frame[name].clone().scatter(np.flatnonzero(rng.random(n) < 0.02), None)
        for kind in range(3):
            rows = (start := rng.integers(n - 900)) + np.arange(rng.integers(50, 900))
            new = [None, column[int(start)], "new" if name == "mode" else column[rows] + 50][kind]
            column = column.scatter(rows, new)
        frame = frame.with_columns(column)
    return frame.filter(np.repeat(rng.random(n // 10) > 0.02, 10))


def units(make):
    parts = [make(seed).with_columns(unit=pl.lit(name)) for seed, name in enumerate("ZAM")]
    return pl.concat([parts[0], parts[1][1500:], parts[2][:2500]])


@pytest.fixture(scope="module")
def result():
    result = tamis.select(record(0), "y", max_lag=30)
    assert {"b", "total", "mode"} < set(result.features)
    assert result.stored["watch"]["substitutes"]
    return result


@pytest.fixture
def pieces(monkeypatch):
    """The heights of the pieces that were read."""
    heights, below = [], Pieces.below

    def counted(self, lead):
        if loaded := below(self, lead):
            heights.append(loaded.table.n_rows)
        return loaded

    monkeypatch.setattr(Pieces, "below", counted)
    monkeypatch.setattr(streams, "BATCH", 2**13)
    return heights


def saved(frame, path):
    getattr(frame, f"write_{path.suffix[1:].replace('arrow', 'ipc')}")(path)
    return path


def assert_same(result, path, pieces):
    whole = result.predict(path), result.predict(path, fallback=False), result.flags(path)
    assert not pieces
    np.testing.assert_allclose(result.predict(path, memory=SMALL), whole[0], 1e-9, 1e-9)
    assert len(pieces) > 5
    assert sum(pieces) > len(whole[0]) - 1
    kept = result.predict(path, memory=SMALL, fallback=False)
    np.testing.assert_allclose(kept, whole[1], 1e-9, 1e-9)
    assert result.flags(path, memory=SMALL).tolist() == whole[2].tolist()


@pytest.mark.parametrize(("seed", "ending"), enumerate(["parquet", "csv", "arrow", "parquet"], 1))
def test_failed_sensors_are_followed_across_pieces(result, pieces, tmp_path, seed, ending):
    path = saved(troubled(record(seed), seed), tmp_path / f"new.{ending}")
    assert_same(result, path, pieces)
    assert {"missing", "stuck", "shifted"} <= {flag.split(":")[0] for flag in result.flags(path)}


def test_several_files(result, pieces, tmp_path):
    parts = troubled(record(5), 5).iter_slices(2500)
    paths = [saved(part, tmp_path / f"{n}.csv") for n, part in enumerate(parts)]
    assert_same(result, paths, pieces)


@pytest.mark.parametrize("by", ["time", "unit"])
def test_series_go_on_each_by_itself(pieces, tmp_path, by):
    result = tamis.select(units(record), "y", max_lag=30, groups="unit")
    new = units(lambda seed: troubled(record(seed + 9), seed)).sort(by, maintain_order=True)
    assert_same(result, saved(new, tmp_path / "new.parquet"), pieces)


@pytest.mark.parametrize("behaviour", ["integrating", "throughput", "alarm"])
def test_sums_pipes_and_classes(pieces, tmp_path, behaviour):
    plant = tamis.datasets.make_plant(N, 20, behaviour=behaviour, n_drivers=3, random_state=1)
    result = tamis.select(plant.frame, plant.target)
    assert behaviour != "integrating" or any(t.origin is not None for t in result.model.terms)
    path = saved(plant.frame, tmp_path / "new.parquet")
    predict = result.predict_proba if behaviour == "alarm" else result.predict
    np.testing.assert_allclose(predict(path, memory=SMALL), predict(path), 1e-7, 1e-7)
    assert len(pieces) > 5


def test_a_table_needs_no_order(pieces, tmp_path):
    frame = record(0).drop("time", "total").sample(fraction=1, shuffle=True, seed=0)
    result = tamis.select(frame.with_columns(y=pl.col("a") + pl.col("y")), "y")
    assert_same(result, saved(frame, tmp_path / "new.csv"), pieces)


@pytest.mark.parametrize("verb", ["predict", "apply"])
@pytest.mark.parametrize("ending", ["parquet", "csv", "arrow"])
def test_commands_write_the_same(result, pieces, tmp_path, verb, ending):
    result.save(model := tmp_path / "model.json")
    frame = troubled(record(6), 6)  # Its first pieces hold only whole numbers in one column.
    frame = frame.with_columns(pl.concat([frame["y"][:2000].round(), frame["y"][2000:]]))
    path, outs = saved(frame, tmp_path / "new.csv"), [tmp_path / f"{n}.{ending}" for n in "ab"]
    assert run([verb, str(model), str(path), "--out", str(outs[0])]) == 0
    assert run([verb, str(model), str(path), "--out", str(outs[1]), "--memory", SMALL]) == 0
    assert len(pieces) > 5
    read = getattr(pl, f"read_{ending.replace('arrow', 'ipc')}")
    options = {"infer_schema_length": None} if ending == "csv" else {}
    assert_frame_equal(read(outs[0], **options), read(outs[1], **options))


@pytest.mark.parametrize("rows", [np.arange(N)[::-1], np.r_[:100, 101:N, 100]])
def test_rows_out_of_order_are_read_whole(result, tmp_path, capsys, rows):
    result.save(model := tmp_path / "model.json")
    command = ["predict", str(model), str(saved(record(7)[rows], tmp_path / "new.parquet"))]
    run(command)
    whole = capsys.readouterr().out
    run([*command, "--memory", SMALL])
    printed = capsys.readouterr()
    assert printed.out == whole
    assert "not in the order of time" in printed.err


def test_dates_that_only_later_rows_settle(result, pieces, tmp_path):
    frame = record(8, 20_000)
    path = saved(
        frame.with_columns(frame["time"].dt.strftime("%d/%m/%Y %H:%M")), tmp_path / "n.csv"
    )
    np.testing.assert_allclose(result.predict(path, memory=SMALL), result.predict(frame))


def test_a_late_error_leaves_no_output(result, pieces, tmp_path, capsys):
    result.save(model := tmp_path / "model.json")
    path = saved(record(9), tmp_path / "new.csv")
    lines = path.read_text().splitlines()
    lines[5000] += ",1,2"
    path.write_text("\n".join(lines))
    assert run(["predict", str(model), str(path), "--memory", SMALL]) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert "5,001" in printed.err


def test_glitches_and_lasting_steps(pieces, tmp_path):
    def with_runs(frame, lengths):
        rows = np.concatenate([211 * n + np.arange(length) for n, length in enumerate(lengths, 1)])
        return frame.with_columns(frame["b"].clone().scatter(rows, frame["b"][rows] + 40))

    result = tamis.select(with_runs(record(0), [1, 2] * 4), "y", max_lag=30)
    assert any(term.bounds for term in result.model.terms)
    new = with_runs(record(1), [3, 150, 7, 200] * 6)
    assert_same(result, saved(new, tmp_path / "new.parquet"), pieces)


def stopped(frame):
    """A long gap, after which whole pieces hold only whole numbers."""
    column = frame["a"].cast(pl.String).scatter(np.arange(2000, 2900), None)
    return frame.with_columns(column.scatter(np.arange(2900, 4000), "0")).drop("a2")


def last_known(frame):
    quality = np.where(np.arange(N) // 1000 == 3, "Last Known", "Good")
    return frame.insert_column(frame.get_column_index("b") + 1, pl.Series("b Quality", quality))


def revised(frame):
    frame = frame[np.sort(np.r_[:N, 100:300, 5000])]
    return frame.with_columns(frame[name].clone().scatter(5201, 3.0) for name in ("a", "a2", "b"))


@pytest.mark.parametrize("verb", ["predict", "apply"])
@pytest.mark.parametrize("change", [stopped, last_known, revised])
def test_a_piece_that_is_unlike_the_others(result, pieces, tmp_path, verb, change):
    result.save(model := tmp_path / "model.json")
    path, outs = (
        saved(change(record(3)), tmp_path / "n.csv"),
        [tmp_path / f"{n}.arrow" for n in "ab"],
    )
    assert run([verb, str(model), str(path), "--out", str(outs[0])]) == 0
    assert run([verb, str(model), str(path), "--out", str(outs[1]), "--memory", SMALL]) == 0
    assert pieces
    assert_frame_equal(*map(pl.read_ipc, outs))
