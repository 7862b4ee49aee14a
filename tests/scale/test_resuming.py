import os
import sys
from functools import partial

import polars as pl
import pytest
from sklearn.linear_model import Ridge

import tamis
from tamis import TamisError, cli
from tamis.api import journal, targets

TARGETS = ["c0", "c1", "c2"]


@pytest.fixture
def frame(sample):
    return sample[0][:80, :8]


@pytest.fixture
def answered(monkeypatch):
    """The targets that were worked out. The first try at the third is interrupted."""
    names, answer = [], targets.answer

    def watched(study, name):
        names.append(name)
        if len(names) == 3:
            raise KeyboardInterrupt
        return answer(study, name)

    monkeypatch.setattr(targets, "answer", watched)
    return names


@pytest.fixture
def select(tmp_path):
    (tmp_path / "cache").mkdir()
    options = {"k": 1, "estimator": "linear", "n_jobs": 1}
    return partial(tamis.select, target=TARGETS, cache=tmp_path / "cache", **options)


def test_an_interrupted_run_resumes_and_tidies_up(frame, select, answered, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        select(frame)
    select(frame.clone(), n_jobs=2, save=tmp_path / "resumed.json")
    resumed = tamis.load(tmp_path / "resumed.json").record
    assert answered == [*TARGETS, "c2"]
    assert resumed["notes"] == ["Resumed: 2 targets came from an unfinished run."]
    assert not os.listdir(tmp_path / "cache")
    assert resumed["selections"] == select(frame, n_jobs=2).record["selections"]


def test_the_command_says_what_it_kept_and_leaves_nothing_at_last(
    frame, answered, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("platformdirs.user_cache_path", tmp_path.joinpath)
    frame.write_parquet(data := tmp_path / "data.parquet")
    command = ["select", str(data), "--target=c[012]", "-k=1", "--estimator=linear", "--n-jobs=1"]
    with pytest.raises(SystemExit, match="130"):
        sys.exit(cli.run(command))
    assert f"Kept 2 finished targets in {tmp_path / 'tamis'}" in capsys.readouterr().err
    assert cli.run(command) == 0
    assert answered == [*TARGETS, "c2"]
    assert os.listdir(tmp_path) == ["data.parquet"]


@pytest.mark.parametrize("change", ["value", "name", "option", "list", "damage", "keys", "age"])
def test_nothing_stale_is_resumed(frame, select, answered, tmp_path, change):
    (listed := tmp_path / "exclude.txt").write_text("c7")
    select = partial(select, exclude=listed)
    with pytest.raises(KeyboardInterrupt):
        select(frame)
    (folder,) = (tmp_path / "cache").iterdir()
    if change == "value":
        frame = frame.with_columns(frame["c5"].clone().scatter(40, 9.0))
    elif change == "name":
        frame = frame.rename({"c5": "c6", "c6": "c5"})
    elif change == "list":
        listed.write_text("c6")
    elif change == "damage":
        for file in folder.iterdir():
            file.write_bytes(file.read_bytes()[:99])
    elif change == "keys":
        for file in folder.iterdir():
            file.write_bytes(file.read_bytes().replace(b'"verdict"', b'"other"'))
    elif change == "age":
        os.utime(folder, (0, 0))
    select(frame, random_state=int(change == "option"))
    assert answered == TARGETS * 2


def test_a_run_with_a_users_model_is_never_resumed(frame, select, answered, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        select(frame, estimator=Ridge())
    assert not os.listdir(tmp_path / "cache")


def test_a_run_goes_on_when_targets_cannot_be_kept(frame, select, monkeypatch):
    def refuse(*_):
        raise TamisError("No space left on device.")

    monkeypatch.setattr(journal, "write_text", refuse)
    result = select(frame)
    assert list(result) == TARGETS
    assert "No space left" in result.record["notes"][0]


def test_a_full_disk_loses_neither_targets_nor_earlier_outputs(
    frame, tmp_path, monkeypatch, capsys
):
    def fill_disk(self, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    frame.write_csv(data := tmp_path / "data.csv")
    (out := tmp_path / "out.parquet").write_text("earlier")
    command = ["select", data, "--target=c[01]", "-k=1", "--out", out, "--cache", tmp_path]
    with monkeypatch.context() as patch:
        patch.setattr(pl.LazyFrame, "sink_parquet", fill_disk)
        assert cli.run(list(map(str, command))) == 2
    assert "No space left on device" in capsys.readouterr().err
    assert out.read_text() == "earlier"
    assert cli.run(list(map(str, command))) == 0
    assert "Resumed: 2 targets" in capsys.readouterr().err
    assert sorted(os.listdir(tmp_path)) == ["data.csv", "out.parquet"]
