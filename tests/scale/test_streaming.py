import errno
import gc
import os
import re
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import polars as pl
import psutil
import pytest

import tamis
from tamis import TamisError, using
from tamis._engine import scratch
from tamis.data.readers.text import streams
from tamis.data.scan import prepare, scan, together
from tamis.data.table import as_table
from tamis.data.table.loading import load
from tamis.data.table.streamed import StreamedSource
from tamis.options.reading import ReadOptions

TIGHT = "200kB"


def streamed(data, memory=TIGHT, **options):
    with using(memory=memory):
        loaded = load(data, ReadOptions(**options))
    assert isinstance(loaded.table.source, StreamedSource)
    return loaded


@pytest.fixture(scope="module")
def file(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("scale") / "sample.parquet"
    sample[0].write_parquet(path, row_group_size=250)
    return path


@pytest.fixture
def export(rng):
    """A historian's table, with all that its reader must settle."""
    n_rows = 700
    stamps = pl.datetime_range(datetime(2024, 1, 13), datetime(2024, 2, 1), "1m", eager=True)
    numbers = rng.normal(size=(n_rows, 30)).round(3)
    numbers[::50, 7] = -9999
    late = [str(code) for code in rng.integers(9, size=n_rows // 2)] + ["A", "B"] * (n_rows // 4)
    return pl.DataFrame(numbers).with_columns(
        pl.Series("^odd.*$", rng.integers(5, size=n_rows)),
        date=stamps[:n_rows].dt.strftime("%d/%m/%Y"),
        clock=stamps[:n_rows].dt.strftime("%H:%M:%S"),
        mode=pl.Series(rng.choice(["AUTO", "MAN"], n_rows)),
        flow=pl.Series(["Bad" if row % 90 == 89 else str(row / 7) for row in range(n_rows)]),
        boat=pl.Series(late),
        on=pl.Series(rng.random(n_rows) < 0.5),
    )


@pytest.mark.parametrize("n_files", [1, 5])
@pytest.mark.parametrize("form", ["parquet", "ipc", "csv"])
def test_files_give_the_same_table_and_notes(
    export, tmp_path, monkeypatch, assert_same_table, form, n_files
):
    monkeypatch.setattr(streams, "BATCH", 2**14)
    paths = [tmp_path / f"day{i}.{form}" for i in range(n_files)]
    for i, part in enumerate(export.iter_slices(export.height // n_files)):
        getattr(part[part.columns[:: -1 if i else 1]], f"write_{form}")(paths[i])
    for options in {}, {"missing": -9999, "categorical": "column_1?,mode"}:
        found, expected = streamed(paths, **options), load(paths, ReadOptions(**options))
        assert_same_table(found.table, expected.table)
        assert sorted(map(str, found.notes)) == sorted(map(str, expected.notes)) != []


def test_a_folder_stands_for_its_parquet_files(sample, tmp_path, assert_same_table):
    for name, part in zip(["d2", "d10", "_busy"], sample[0].iter_slices(200), strict=True):
        (tmp_path / name).mkdir()
        part.write_parquet(tmp_path / name / "part.parquet")
    assert_same_table(streamed(tmp_path).table, as_table(sample[0][:400]))


def test_a_layout_that_cannot_be_streamed_is_read_whole(tmp_path, rng):
    times = [datetime(2024, 1, 13) + timedelta(minutes=m) for m in range(4000)]
    pairs = {f"Date{j}": times for j in range(6)} | {f"T{j}": rng.random(4000) for j in range(6)}
    frame = pl.DataFrame(pairs)[[f"{role}{j}" for j in range(6) for role in ("Date", "T")]]
    frame.write_parquet(path := tmp_path / "paired.parquet")
    with using(memory=TIGHT):
        table, notes, *_ = load(path, ReadOptions())
    assert table.n_columns == 7
    assert "read whole" in str(notes[-1])


def test_bad_files_are_named(sample, file, tmp_path):
    (cut := tmp_path / "cut.parquet").write_bytes(file.read_bytes()[:-100])
    sample[0].drop("c5").write_parquet(narrow := tmp_path / "narrow.parquet")
    with pytest.raises(TamisError, match=r"cut\.parquet is a damaged"):
        streamed(cut)
    with pytest.raises(TamisError, match=r"narrow\.parquet lacks 'c5'"):
        streamed([file, narrow])
    with pytest.raises(TamisError, match="no column 'c99'"):
        streamed(file, categorical="c99")


def test_methods_give_the_same_picks_and_scores(job, sample, file, assert_same):
    frame, *targets = sample
    X = frame.drop("c10").to_numpy()
    mapped = np.lib.format.open_memmap(file.with_suffix(".npy"), "w+", X.dtype, X.shape)
    mapped[:] = X
    expected = job(X, *targets)
    with using(memory=TIGHT):
        assert_same(job(mapped, *targets), expected)


@pytest.mark.parametrize("method", ["auto", "kbest", "cmim"])
def test_the_main_job_is_the_same(sample, file, assert_same_answer, method):
    found = tamis.select(file, sample[1], 4, method, memory=TIGHT)
    assert_same_answer(found, tamis.select(file, sample[1], 4, method))


def test_plant_selection_is_the_same_in_few_passes(plant, tmp_path, assert_same_answer):
    plant.frame.write_parquet(path := tmp_path / "plant.parquet")
    found = tamis.select(path, plant.target, memory="500kB")
    assert_same_answer(found, tamis.select(plant.frame, plant.target))
    assert re.search(r"streamed from disk within 500 kB, in \d+ passes", found.notes[-1])


@pytest.mark.parametrize("mode", ["r", "c"])
@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f8", "F"), ("i1", "C"), (">f2", "F")])
def test_views_of_mapped_arrays(rng, tmp_path, assert_same_table, mode, dtype, order):
    np.save(tmp_path / "X.npy", rng.integers(99, size=(3000, 90)).astype(dtype, order=order))
    mapped = np.load(tmp_path / "X.npy", mode)
    if mode == "c":
        mapped[5] = 7  # a change that exists in memory alone
    for view in mapped, np.asarray(mapped)[:2:-1, 3::2]:
        expected = as_table(np.array(view))
        assert_same_table(streamed(view).table, expected)
    assert mode == "r" or (mapped[5] == 7).all()


@pytest.mark.skipif(not psutil.LINUX, reason="Other systems count mapped pages in their own way.")
@pytest.mark.parametrize("order", "CF")
def test_a_mapped_array_does_not_stay_in_memory(tmp_path, order):
    np.save(tmp_path / "X.npy", np.ones((10_000, 1000), order=order))
    mapped = np.load(tmp_path / "X.npy", "r")
    sums = scan(streamed(mapped, "20MB").table, lambda block: block.values.sum(axis=0))
    assert (sums == 10_000).all()
    resident = sum(
        m.rss for m in psutil.Process().memory_maps() if m.path == mapped.filename.as_posix()
    )
    assert resident < mapped.nbytes / 10


def test_working_forms_beyond_the_budget_go_to_disk(file):
    table = streamed(file).table
    prepared = prepare(table, lambda block: block.vectors().astype(float))
    assert 0 < prepared.parts.held <= 200_000 / 4
    expected = table.gather(range(70)).T
    np.testing.assert_array_equal(prepared.scan(np.copy), expected)
    np.testing.assert_array_equal(
        prepared.pick([69, 0, 69], np.ndarray.__getitem__), expected[[69, 0, 69]]
    )


def test_jobs_side_by_side_share_their_passes(tmp_path, rng):
    np.save(tmp_path / "X.npy", X := rng.normal(size=(4000, 30)).T)
    table = streamed(np.load(tmp_path / "X.npy", "r"), "1MB").table

    def job(row):
        return [scan(table.take([row + step]), lambda block: block.values[0]) for step in range(3)]

    found = together(table, [partial(job, row) for row in range(4)])
    np.testing.assert_array_equal(found, [X[row : row + 3] for row in range(4)])
    assert 3 <= table.source.passes <= 6  # 12 apart; a busy machine may miss a meeting

    with pytest.raises(ZeroDivisionError):
        together(table, [partial(job, 0), partial(scan, table, lambda _: 1 / 0), partial(job, 1)])


@pytest.mark.skipif(not psutil.LINUX, reason="It lists open files as Linux does.")
def test_the_cache_has_no_name_and_goes_with_its_table(file, tmp_path):
    def caches():
        return [fd for fd in os.scandir("/proc/self/fd") if str(tmp_path) in os.path.realpath(fd)]

    with using(cache=tmp_path):
        table = streamed(file).table
    assert (len(caches()), os.listdir(tmp_path)) == (1, [])
    del table
    gc.collect()
    assert not caches()


def test_the_cache_is_read_where_there_are_no_positional_reads(
    file, monkeypatch, assert_same_table
):
    monkeypatch.delattr(os, "preadv", raising=False)
    assert_same_table(streamed(file).table, load(file, ReadOptions()).table)


def test_a_full_disk_is_explained(file, tmp_path, monkeypatch):
    class Full:
        close = seek = staticmethod(lambda *_: None)

        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(scratch.tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(TamisError, match=r"No space left on device\. Free some .* --cache"):
        tamis.select(file, "c3", memory=TIGHT, cache=tmp_path)
    with pytest.raises(TamisError, match=r"needs 1000 TB, and .* is free"):
        scratch.Scratch(10**15)


def test_a_whole_plant_gives_the_same_answers(whole_plant_answers, upset, tmp_path):
    upset.write_parquet(path := tmp_path / "plant.parquet")
    labels = set()
    with tamis.using(progress=lambda label, *_: labels.add(label)):
        links, changed, notes = whole_plant_answers(path, memory="1MB")
    assert (links, changed) == whole_plant_answers(upset)[:2]
    assert sum("streamed from disk" in note for note in notes) == 2
    assert {"Tags", "Relations"} <= labels
