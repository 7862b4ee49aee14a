from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from tamis.data.table import Kind, as_table, as_target, frames
from tamis.data.table.encoding import LevelMeans
from tamis.data.table.names import match_columns

MIXED = {
    "number": [1.5, None, np.inf],
    "flag": [True, None, False],
    "kind": ["b", "a", None],
    "status": ["4", "Bad", "6"],
    "when": [datetime(1970, 1, 1, 0, 0, second) for second in (1, 2, 3)],
}


@np.errstate(invalid="ignore")  # pandas 2 tries to cast infinity to an integer.
def nullable(columns):
    return pd.DataFrame(columns).convert_dtypes()


@pytest.mark.parametrize("small", [0, frames.SMALL])
@pytest.mark.parametrize("make", [pd.DataFrame, nullable, pl.DataFrame, pa.table])
def test_every_frame_gives_the_same_table(make, small, monkeypatch):
    monkeypatch.setattr(frames, "SMALL", small)
    table, gap = as_table(make(MIXED)), np.nan
    kinds = [Kind.NUMBER, Kind.BOOLEAN, Kind.CATEGORY, Kind.NUMBER, Kind.TIME]
    assert (table.kinds.tolist(), table.levels) == (kinds, {"kind": ["a", "b"]})
    expected = [[1.5, 1, 1, 4, 1], [gap, gap, 0, gap, 2], [gap, 0, gap, 6, 3]]
    np.testing.assert_array_equal(table.gather(range(5)), expected)


@pytest.mark.parametrize("small", [0, frames.SMALL])
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("names", ["ac", "abcd"])
def test_flags_stay_flags_beside_other_columns(make, names, small, monkeypatch):
    monkeypatch.setattr(frames, "SMALL", small)
    columns = {"a": [True, False], "b": [2, 3], "c": [False, False], "d": [0.5, 1.5]}
    table = as_table(make({name: columns[name] for name in names}))
    assert (table.kinds == Kind.BOOLEAN).tolist() == [name in "ac" for name in names]
    assert table.gather(range(len(names))).T.tolist() == [columns[name] for name in names]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_blocks_equal_plain_indexing(rng, order, dtype):
    X = np.asarray(rng.normal(size=(900, 200)) * 99, dtype, order)
    for rows in (np.arange(900), np.arange(100, 800), rng.permutation(900)[:700]):
        for columns in (np.arange(20, 190), rng.permutation(200)[:150]):
            block = as_table(X).take(rows).keep(columns).block(slice(5, 140))
            np.testing.assert_array_equal(block.values, X[rows][:, columns[5:140]])
            np.testing.assert_array_equal(block.vectors().T, block.values)


@pytest.mark.parametrize(
    "make",
    [np.array, np.asfortranarray, scipy.sparse.csc_array, scipy.sparse.csr_array, pl.DataFrame],
)
@pytest.mark.parametrize("n_rows", [5, 70])
def test_gather_equals_plain_indexing(rng, monkeypatch, make, n_rows):
    monkeypatch.setattr(frames, "SMALL", 0)
    monkeypatch.setattr("tamis.data.table.table.GATHERED", 200)
    X, rows = rng.normal(size=(90, 9)), rng.permutation(90)[:n_rows]
    X[rows[0], 3] = np.nan
    data = make(X).fill_nan(None) if make is pl.DataFrame else make(X)
    table = as_table(data).take(rows).keep([8, 3, 1, 2, 6])
    np.testing.assert_array_equal(table.gather([1, 0, 4]), X[rows][:, [3, 8, 6]])
    assert table.names[1] in ("x3", "column_3")


def test_arrays_are_borrowed_and_sparse_stays_sparse(rng):
    X = rng.normal(size=(30, 8))
    assert np.shares_memory(as_table(X).block(slice(2, 5)).values, X)
    huge = scipy.sparse.eye_array(300_000, format="csr")
    assert as_table(huge).gather([7]).sum() == 1


def test_ties_go_to_the_first_name():
    table = as_table(pl.DataFrame({name: [0] for name in "dbca"}))
    scores = np.array([2, 2 - 1e-13, 1, np.nan])
    assert (table.best(scores), table.ranking(scores).tolist()) == (1, [1, 0, 2, 3])


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([0.5, 2.5], "classification"),
        (range(40), "classification"),
        ([100, 250, 400], "regression"),
        (range(18, 60), "regression"),
        ([0.1, 0.2, 0.3], "regression"),
    ],
)
def test_the_task_is_inferred(values, task):
    assert as_target(list(values) * 5).task == task


def test_the_task_can_be_set():
    assert as_target([0, 1, 2] * 5, "regression").classes == ()
    assert as_target([100, 250, 400] * 5, "classification").classes == ("100", "250", "400")


def test_columns_by_name_pattern_file_and_commas(tmp_path):
    table = as_table(pl.DataFrame({name: [0] for name in ["a.PV", "b.PV", "c[1]", "d,e"]}))
    (tmp_path / "list.txt").write_text("c[1]\n\nb.PV\n")
    assert match_columns(table, ["d,e", "*.PV"]) == [3, 0, 1]
    assert (
        match_columns(table, tmp_path / "list.txt") == match_columns(table, "c[1], b.PV") == [2, 1]
    )
    with pytest.raises(ValueError, match=r"Did you mean 'a\.PV'"):
        match_columns(table, "A.pv")


def test_level_means_pool_rare_and_unseen_levels():
    codes, y = np.array([0.0] * 40 + [1] * 8 + [2, 3]), np.array([0.0] * 40 + [5] * 8 + [4, 6])
    means = LevelMeans.fit(codes, y[:, None])
    assert means(np.array([0, 1, 2, 3, 9.0]))[:, 0] == pytest.approx([-1, 4, 4, 4, 4])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_names_is_decoded_as_a_table_is(tmp_path, encoding):
    (path := tmp_path / "names.txt").write_bytes("T °C\r\nflow\r\n".encode(encoding))
    assert match_columns(as_table(pd.DataFrame({"flow": [1], "T °C": [2]})), path) == [1, 0]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT])
def test_any_missing_value_among_objects_is_a_gap(gap):
    table = as_table(np.array([[1.5, "a"], [gap, gap], [2.5, "b"]], object))
    np.testing.assert_array_equal(table.gather([0, 1]), [[1.5, 0], [np.nan] * 2, [2.5, 1]])
