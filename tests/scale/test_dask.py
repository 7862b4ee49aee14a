import importlib
import json
import os
import socket
import sys
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import polars as pl
import psutil
import pytest
from scipy import sparse

import tamis
from tamis import TamisError, cli, using
from tamis._engine import cluster
from tamis.data.scan import prepare, remote, scan
from tamis.data.scan.remote import on_workers
from tamis.data.table import as_table
from tamis.data.table.loading import load
from tamis.data.table.shards import ShardedSource
from tamis.data.table.streamed import StreamedSource
from tamis.options.reading import ReadOptions

distributed = pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **settings) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def test_methods_give_the_same_picks_and_scores(job, sample, client, assert_same):
    expected = job(*sample)
    with using(client=client):
        assert_same(job(*sample), expected)


def test_blocks_of_any_view_reach_the_workers(client, rng):
    X = rng.normal(size=(30, 50))
    rows, columns = rng.permutation(30)[:9], rng.permutation(50)[:41]
    for matrix in X, sparse.csr_array(X):
        view = as_table(matrix).take(rows).keep(columns)
        with using(client=client):
            prepared = prepare(view, lambda block: (block.columns.start, block.vectors()), 4)
            places = scan(view, lambda _: np.array([os.getpid()]), 1)
        assert os.getpid() not in places
        np.testing.assert_array_equal(prepared.scan(lambda part: part[1]), X[rows][:, columns].T)
        assert prepared.pick([40, 1], lambda part, place: part[0] + place) == [40, 1]
        tiles = prepared.pairs(lambda left, right: (left[0], right[0]))
        assert sorted(tiles) == [(a, b) for a in range(0, 41, 4) for b in range(a, 41, 4)]


def test_a_large_cluster_gets_each_tile_once_in_fewer_tasks(client, rng, monkeypatch):
    with using(client=client):
        starts = prepare(as_table(rng.normal(size=(3, 16))), lambda block: block.columns.start, 1)
    assert len(starts.parts.futures) == 8
    assert [len(remote._grouped([0] * 4 * n, n)) for n in (2, 100)] == [8, 58]
    monkeypatch.setattr(remote, "_grouped", lambda some, _: [some[:3], some[3:6], some[6:]])
    totals = set()
    with using(progress=lambda _, done, total: totals.add(total)):
        tiles = sorted(starts.pairs(lambda left, right: (left, right)))
    assert tiles == [(a, b) for a in range(16) for b in range(a, 16)]
    assert totals == {6}


def test_workers_read_the_files_of_a_plant(plant, client, tmp_path, assert_same_answer):
    for day, part in enumerate(plant.frame.iter_slices(800)):
        part.write_parquet(tmp_path / f"day{day}.parquet")
    with using(client=client):
        assert isinstance(load(tmp_path, ReadOptions()).table.source, ShardedSource)
    found = tamis.select(tmp_path, plant.target, client=client)
    assert_same_answer(found, tamis.select(plant.frame, plant.target))


def test_targets_go_to_the_workers_of_a_scheduler(sample, client, tmp_path, capsys, monkeypatch):
    sample[0].with_columns(flat=1).write_parquet(path := tmp_path / "sample.parquet")
    command = [
        "select",
        str(path),
        "-k=2",
        "--target=c3",
        "--target=flat",
        "--target=c10",
        "--json",
    ]
    assert cli.run([*command, f"--cache={tmp_path}"]) == 0
    expected = json.loads(capsys.readouterr().out)
    monkeypatch.delattr("tamis.api.targets.answer")  # only workers can answer now
    assert cli.run([*command, f"--cache={tmp_path}", "--scheduler", client.scheduler.address]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["failures"] == expected["failures"] != []
    for one, other in zip(found["selections"], expected["selections"], strict=True):
        assert one["recipe"] == other["recipe"]
        assert [f["name"] for f in one["features"]] == [f["name"] for f in other["features"]]


@pytest.mark.parametrize("place", ["memory", "cache", "cluster"])
def test_dask_frames_and_arrays(sample, client, assert_same_table, place):
    frame, y = sample[0].to_pandas(), sample[1]
    X = frame.drop(columns="c10").to_numpy()
    lazy_frame, lazy_array = dd.from_pandas(frame, 3), da.from_array(X, (250, 30))
    settings = {"memory": {}, "cache": {"memory": "200kB"}, "cluster": {"client": client}}[place]
    for lazy, eager in (lazy_frame, frame), (lazy_array[da.arange(600) >= 0], X):
        expected, selector = as_table(eager), tamis.Forward(3).fit(eager, y)
        with using(**settings):
            table = as_table(lazy)
            fitted = tamis.Forward(3).fit(lazy, da.from_array(y))
        assert isinstance(table.source, StreamedSource) == (place == "cache")
        assert isinstance(table.source, ShardedSource) == (place == "cluster")
        assert_same_table(table, expected)
        selector.set_output(transform="pandas" if eager is frame else "default")
        assert_same_table(as_table(fitted.transform(lazy)), as_table(selector.transform(eager)))


def test_a_target_is_aligned_with_a_dask_frame(sample, assert_same_answer):
    frame = sample[0].to_pandas()
    shuffled = frame.assign(y=sample[1])["y"].sample(frac=1, random_state=0)
    found = tamis.select(dd.from_pandas(frame, 3), shuffled, 3)
    assert_same_answer(found, tamis.select(frame, sample[1], 3))


def test_workers_map_a_large_array_themselves(client, rng, tmp_path, assert_same_table):
    np.save(tmp_path / "X.npy", rng.normal(size=(900, 40)))
    view = np.load(tmp_path / "X.npy", "r")[7:, 2:]
    with using(client=client, memory="200kB"):
        table = as_table(view)
    assert isinstance(table.source, ShardedSource)
    assert_same_table(table, as_table(np.array(view)))


def test_a_workers_error_arrives_as_it_is(client, tmp_path, sample):
    sample[0].with_columns(day=pl.lit("03/02/2024")).write_parquet(tmp_path / "bad.parquet")
    with pytest.raises(TamisError, match="'day' can be read in several ways"):
        tamis.select(tmp_path / "bad.parquet", "c3", client=client)


def test_waiting_ends_when_the_work_is_abandoned(client):
    stop = threading.Event()
    threading.Timer(0.05, stop.set).start()
    with pytest.raises(CancelledError), using(client=client, stop=stop):
        scan(as_table(np.eye(2)), lambda _: time.sleep(1))


def test_a_closed_port_is_explained(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(TamisError, match="No Dask scheduler answers"):
            tamis.select(np.eye(9), np.arange(9), scheduler=address)
    with pytest.raises(TamisError, match=r"open dask\.distributed\.Client"):
        tamis.select(np.eye(9), np.arange(9), client="localhost")


def test_another_version_on_a_worker_is_refused(client, monkeypatch):
    monkeypatch.setattr(tamis, "__version__", "0.0")
    with pytest.raises(TamisError, match=r"has Tamis .* Install Tamis 0\.0"), using(client=client):
        pass


def test_a_worker_without_tamis_is_refused(client):
    def hide():
        sys.hidden, sys.modules[name] = importlib.import_module(name), None

    name = cluster.__name__
    client.run(hide)
    try:
        with pytest.raises(TamisError, match="cannot import Tamis"), using(client=client):
            pass
    finally:
        client.run(lambda: sys.modules.update({name: sys.hidden}))


def test_a_list_that_workers_cannot_see_is_named(sample, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.txt").write_text("c7")
    with pytest.raises(TamisError, match=r"does not see 'list\.txt'"):
        tamis.select(sample[0], ["c3", "c4"], exclude="list.txt", client=client, cache=tmp_path)


def test_the_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [one for process in processes for one in process.net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_killed_midway_changes_nothing(
    client, jobs, sample, plant, tmp_path, monkeypatch, assert_same
):
    """All methods run side by side, and one worker dies when each is in its first pass."""

    def drivers(*_):
        result = tamis.select(path, plant.target)
        return result.features, [feature["score"] for feature in result.record["features"]]

    def kill():
        held = client.has_what()
        victim = max(held, key=lambda worker: len(held[worker]))
        lost.extend(held[victim])
        psutil.Process(client.run(os.getpid)[victim]).kill()

    def start_then_meet(*arguments):
        bundles = on_workers(*arguments)
        if threading.get_ident() not in met:
            met.add(threading.get_ident())
            bundles.futures[0].exception()
            meeting.wait()
        return bundles

    def on_dask(job):
        try:
            with using(client=client, n_jobs=1):
                return job(*sample)
        finally:
            meeting.abort()  # If it never came to the meeting, the others must not wait for it.

    plant.frame.write_parquet(path := tmp_path / "plant.parquet")
    jobs, met, lost = [*jobs, drivers], set(), []
    expected, meeting = [job(*sample) for job in jobs], threading.Barrier(len(jobs), kill)
    monkeypatch.setattr("tamis.data.scan.blocks.on_workers", start_then_meet)
    with using(client=client), ThreadPoolExecutor(len(jobs)) as pool:
        runs = [pool.submit(on_dask, job) for job in jobs]
    assert [run.exception() for run in runs] == [None] * len(jobs)
    for run, wanted in zip(runs, expected, strict=True):
        assert_same(run.result(), wanted)
    assert {key.split("-")[0] for key in lost} >= {"upload", "prepare"}


def test_a_whole_plant_gives_the_same_answers(whole_plant_answers, upset, client):
    expected = whole_plant_answers(upset)
    assert whole_plant_answers(upset, client=client) == expected
    assert all(expected)


def test_sentinels_are_gaps_on_the_workers(client, rng):
    X = rng.normal(size=(400, 40))
    y, X[::50, 33] = X[:, 33] + rng.normal(0, 0.1, 400), -9999
    result = tamis.select(da.from_array(X, (400, 10)), y, k=1, method="kbest", client=client)
    assert result.features == ["x33"]
    assert result.verdict["held_out"]["r2"] > 0.9
