"""Each format gives the table that its own library wrote."""

import bz2
import decimal
import gzip
import io
import os
import pickle
import sqlite3
import threading
import uuid
import zipfile
from datetime import datetime
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import tamis
from tamis._engine.engine import engine
from tamis.cli import run
from tamis.data.readers.files import read, read_files
from tamis.data.scan import using
from tamis.data.table import Kind
from tamis.data.table.loading import load
from tamis.errors import TamisError
from tamis.options.reading import ReadOptions

CSV = b"a,b\n1.5,x\n2.5,y\n"
ROWS = [(1.5, "x"), (2.5, "y")]
X = np.array([[1.5, 0, 3], [0, 5.5, 6], [7, 0, 0], [0, 1, 2]])
Y = np.array([1, 0, 1, 0])


def streamed():
    """As if no file fitted in memory."""
    return mock.patch.object(type(engine()), "fits", return_value=False)


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_an_archive_of_one_table_is_that_table(load, refusal):
    pl.read_csv(CSV).write_parquet(parquet := io.BytesIO())
    litter = {"README.txt": "Hello", "__MACOSX/._t.csv": "\0"}
    for content in (CSV, parquet.getvalue()):
        for packed in (zipped(**{"d/t": content}, **litter), gzip.compress(content)):
            assert load(packed).frame.rows() == ROWS
    assert "holds 'a' and 'b'" in refusal(zipped(a=CSV, b=CSV))


def test_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV))))
    assert run(["inspect", "-", "--json"]) == 0
    assert '"rows": 2' in capsys.readouterr().out


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CSV], daemon=True).start()
    assert read(pipe).rows() == ROWS


@pytest.mark.parametrize("write", ["write_dta", "write_sav", "write_xport"])
def test_statistics_packages(tmp_path, write):
    frame = pd.DataFrame({"x": [1.5, None], "arm": [1, 2], "age": [40, 99], "site": ["a", "b"]})
    labels = {"arm": {1: "drug", 2: "placebo"}, "age": {99: "or older"}}
    extra = {} if write == "write_xport" else {"variable_value_labels": labels}
    getattr(pyreadstat, write)(frame, str(path := tmp_path / "table"), **extra)
    arms = ["drug", "placebo"] if extra else [1, 2]
    assert read(path).rows() == [(1.5, arms[0], 40, "a"), (None, arms[1], 99, "b")]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_as_pandas_writes_it(tmp_path, version):
    frame = pd.DataFrame({"t": [datetime(2024, 3, 13, 8)], "m": pd.Categorical(["on"])})
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=version)
    assert read(path).rows() == [(datetime(2024, 3, 13, 8), "on")]


def test_arff(load):
    head = (
        "% A comment\n\n@RELATION t\n@attribute 'flow rate' NUMERIC\n@attribute\tn\tinteger\n"
        "@attribute class {0,1,'a b'}\n"
    )
    dated = "@attribute t date \"yyyy-MM-dd\"\n@data\n1.5,?,1,2024-03-13\n% no row\n2,3,'a b',?\n"
    frame = load(head + dated).frame
    assert frame.columns == ["flow rate", "n", "class", "t"]
    assert frame.rows() == [(1.5, None, "1", datetime(2024, 3, 13)), (2, 3, "a b", None)]
    assert load(head + "@data\n{0 1.5}\n{1 2,2 1}\n").frame.rows() == [(1.5, 0, "0"), (0, 2, "1")]


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm(load, first):
    dump_svmlight_file(X, Y, file := io.BytesIO(), zero_based=not first, comment="made here")
    for content in (file.getvalue(), bz2.compress(file.getvalue())):
        frame = load(content).frame
        assert frame.columns == [*(f"x{j + first}" for j in range(3)), "label"]
        np.testing.assert_array_equal(frame, np.c_[X, Y])


def test_libsvm_may_start_with_short_rows_or_never_mention_a_column(save):
    kinds = dict.fromkeys(["x2", "x9"], Kind.NUMBER)
    for content in ("1\n-1 2:5\n+1 1:1 2:3\n", "1\n-1 2:5\n+1 2:3\n"):
        loaded = load(save(content), ReadOptions(), kinds=kinds, columns=kinds)
        assert loaded.frame.rows() == [(0, 0), (5, 0), (3, 0)]


def test_times_of_day_are_not_libsvm(load):
    assert load("1 08:30 09:45\n2 10:30 11:45\n").facts["Format"].startswith("text")


def test_a_sparse_file_that_would_not_fit_stays_sparse(tmp_path, rng):
    values = sparse.random_array((300, 2000), density=0.02, rng=rng).tolil()
    values[:, 7] = rng.normal(size=300)
    dump_svmlight_file(values.toarray(), values[:, [7]].toarray()[:, 0] > 0, str(tmp_path / "t"))
    with using(memory="2MB"):
        table = load(tmp_path / "t", ReadOptions()).table
    assert sparse.issparse(table.source.matrix)
    assert tamis.select(table, "label", method="kbest", k=1).features == ["x7"]


@pytest.mark.parametrize("matrix", [X, sparse.csc_array(X)], ids=["dense", "sparse"])
def test_matlab(tmp_path, matrix):
    names = np.array(["a", "bb", "c"], object)
    savemat(path := tmp_path / "t.mat", {"X": matrix, "Y": Y[:, None], "tags": names, "k": [1, 2]})
    reading = read_files(path, ReadOptions())
    assert reading.frame.columns == ["a", "bb", "c", "Y"]
    np.testing.assert_array_equal(reading.frame, np.c_[X, Y])
    assert "Left out 'k'" in str(reading.notes[0])
    savemat(path, {"study": {"genes": matrix.T, "Y": Y}})
    np.testing.assert_array_equal(read(path, transpose=True), np.c_[X, Y])


def test_matlab_in_hdf5(tmp_path):
    with pytest.importorskip("h5py").File(path := tmp_path / "t", "w", userblock_size=512) as file:
        for name, array in {"X": X, "Y": Y[:, None] * 1.0}.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    np.testing.assert_array_equal(read(path), np.c_[X, Y])


def test_numpy(tmp_path):
    np.save(tmp_path / "a.npy", X.astype(">f4"))
    sparse.save_npz(tmp_path / "b.npz", sparse.csr_array(X))
    for name in ("a.npy", "b.npz"):
        assert read(tmp_path / name).equals(pl.DataFrame(X, ["x0", "x1", "x2"]))
    np.savez_compressed(path := tmp_path / "c.npz", X=X, y=list("abab"), test=X[:2])
    assert read(path).row(1) == (0, 5.5, 6, "b")
    assert read(path, sheet="test").shape == (2, 3)
    np.save(path := tmp_path / "d.npy", np.array(ROWS, [("a", "f8"), ("b", "U1")]))
    assert read(path).rows() == ROWS
    np.save(path, np.array([{}, {}]))
    with pytest.raises(TamisError, match="Python objects"):
        read(path)


def test_anndata(tmp_path):
    with pytest.importorskip("h5py").File(path := tmp_path / "t.h5ad", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(sparse.csr_array(X), part)
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        file["layers/counts"] = 2 * X
        file["var/_index"], file["obs/cell"] = ["A", "B", "C"], list("wxyz")
        file["obs/type/codes"], file["obs/type/categories"] = [1, -1, 0, 0], ["T", "NK"]
        file["obs/n/values"], file["obs/n/mask"] = [1, 2, 3, 4], [False, True, False, False]
        file["var"].attrs["_index"] = "_index"
        file["obs"].attrs.update({"_index": "cell", "column-order": ["type", "n"]})
    assert read(path).columns == ["A", "B", "C", "type", "n", "cell"]
    assert read(path).rows()[:2] == [(1.5, 0, 3, "NK", 1, "w"), (0, 5.5, 6, None, None, "x")]
    assert read(path, sheet="counts")["A"][0] == 3


def test_a_cut_file_of_any_format_gets_one_line(tmp_path, refusal):
    savemat(tmp_path / "a.mat", {"X": X})
    np.save(tmp_path / "b.npy", X)
    np.savez(tmp_path / "c.npz", X=X)
    pd.DataFrame(X, columns=list("abc")).to_stata(tmp_path / "d.dta")
    cut = [path.read_bytes()[:-30] for path in sorted(tmp_path.iterdir())]
    for content in (*cut, "@relation t\n@attribute a real\n@data\n1,2\n", "1 1:2 2:3\n1 1:x\n"):
        assert "damaged" in refusal(content)


def test_delta_lake_holds_its_current_rows(tmp_path, rng):
    deltalake = pytest.importorskip("deltalake")
    for _ in range(2):
        frame = pl.DataFrame({"x": rng.normal(size=9000), "site": ["A", "B"] * 4500})
        deltalake.write_deltalake(tmp_path / "t", frame, mode="overwrite", partition_by="site")
    assert sorted(read(tmp_path / "t").rows()) == sorted(frame.rows())
    with using(memory="100kB"):
        assert load(tmp_path / "t", ReadOptions()).table.n_rows == 9000
    for loose in (tmp_path, tmp_path / "t/site=A", tmp_path / "t/*/*.parquet"):
        with pytest.raises(TamisError, match="Delta Lake"):
            read(loose)


def test_columns_that_lie_in_folder_names(tmp_path):
    rows = [(1.5, "A/1", 2023), (2.5, "B", 2024), (3.5, None, 2024)]
    frame = pl.DataFrame(rows, ["x", "site", "year"], orient="row")
    pq.write_to_dataset(frame.to_arrow(), tmp_path, partition_cols=["site", "year"])
    assert read(tmp_path).rows() == rows
    with streamed():
        assert list(load(tmp_path, ReadOptions()).table.names) == frame.columns
    for folder in tmp_path.glob("*/*"):
        (folder / "part.csv").write_bytes(CSV)
    assert "'site' and 'year'" in str(read_files(tmp_path / "*/*/*.csv", ReadOptions()).notes[0])


@pytest.mark.parametrize("write", [pq.write_table, lambda table, path: _write_ipc(table, path)])
def test_unusual_columns_are_read_or_set_aside(tmp_path, write, capfd):
    moment = datetime(2024, 3, 1)
    aside = {
        "uuid": pa.array([uuid.uuid4().bytes], pa.uuid()),
        "list": pa.array([[1, 2]]),
        "wide": pa.array([decimal.Decimal(1)], pa.decimal256(50, 2)),
        "interval": pa.array(pd.arrays.IntervalArray.from_breaks([0, 1])),
    }
    kept = {
        "half": pa.array(np.ones(1, "f2")),
        "zone": pa.array([moment], pa.timestamp("us", "+05:30")),
        "period": pa.array(pd.period_range(moment, periods=1, freq="M").array),
        "json": pa.array(["{}"], pa.json_()),
    }
    write(pa.table(aside | kept), path := tmp_path / "t")
    reading = read_files(path, ReadOptions())
    assert reading.frame.rows() == [(1, moment, moment, "{}")]
    assert reading.notes[0].facts["columns"] == list(aside)
    with streamed():
        assert list(load(path, ReadOptions()).table.names) == list(kept)
    assert load(pa.table(kept).select(["zone"]), ReadOptions()).table.kinds[0] == Kind.TIME
    assert not capfd.readouterr().err


def _write_ipc(table, path):
    with pa.ipc.new_file(path, table.schema) as file:
        file.write(table)


def test_a_format_that_is_not_read_is_named(save, tmp_path):
    sqlite3.connect(database := tmp_path / "plant").execute("create table t (x)").connection.close()
    for path, name in [
        (save(b"\xff\xff\0\0", "t.JMP"), "JMP.*Export"),
        (save(zipped(a="", b=""), "t.mpx"), "Minitab"),
        (save(gzip.compress(b"X\n\0\0\0\3"), "r"), "write.csv"),
        (save(pickle.dumps([1]), "p"), "pickle"),
        (database, "SQLite"),
    ]:
        with pytest.raises(TamisError, match=name):
            read(path)


@pytest.mark.parametrize("name", ["PAR1", "PAR12", "ARROW1"])
def test_text_may_start_like_a_binary_format(load, name):
    assert load(f"{name},y\n1,2\n3,5\n").frame.columns == [name, "y"]
