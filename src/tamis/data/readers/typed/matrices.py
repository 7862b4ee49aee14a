"""Formats that hold a matrix with vectors beside it: MATLAB, NumPy, LIBSVM and AnnData."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tamis._engine.memory import check_free
from tamis.data.readers.archives import check_unpacked, is_packed, whole
from tamis.data.readers.names import check_width
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.readers.typed.frames import explaining
from tamis.errors import TamisError, require, unknown
from tamis.notes import Note, note


class Matrix(NamedTuple):
    """An array or a sparse matrix, the names of its columns, and other columns for its rows."""

    values: Any
    names: list[str]
    others: list[pl.Series]
    notes: tuple[Note, ...] = ()

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def dense_bytes(self) -> int:
        return self.values.shape[0] * len(self.names) * self.values.dtype.itemsize


def read_matrix(path: Path, form: str, options: Plan) -> Reading:
    return as_reading(open_matrix(path, form, options), path)


def as_reading(matrix: Matrix, path: Path) -> Reading:
    remedy = "Give it alone to select, with no reading option, and it stays sparse."
    check_free(matrix.dense_bytes, f"As a frame, {path}", remedy)
    values = matrix.values.toarray("F") if matrix.is_sparse else np.asfortranarray(matrix.values)
    columns = map(_series, matrix.names, values.T)
    return Reading(pl.DataFrame([*columns, *matrix.others]), matrix.notes)


def open_matrix(path: Path, form: str, options: Plan) -> Matrix:
    """The matrix in a file, or just the wanted columns of it."""
    opener = {"MATLAB": _matlab, "NumPy": _numpy, "LIBSVM": _libsvm, "AnnData": _anndata}[form]
    damage = ValueError, TypeError, LookupError, EOFError, OverflowError
    with explaining(path, form, *damage, zlib.error, zipfile.BadZipFile):
        matrix = opener(io.BytesIO(whole(path)) if is_packed(path) else path, path, options)
    taken = set(matrix.names)
    if len(taken) < len(matrix.names) or any(column.name in taken for column in matrix.others):
        names = pl.Series([*matrix.names, *(column.name for column in matrix.others)])
        repeated = names.filter(names.is_duplicated())[0]
        raise TamisError(
            f"Several columns of {path} are called {repeated!r}. Give each its own name."
        )
    if options.wanted is None:
        return matrix
    places = [j for j, name in enumerate(matrix.names) if name in options.wanted]
    return matrix._replace(values=matrix.values[:, places], names=[matrix.names[j] for j in places])


def _libsvm(source: Any, path: Path, options: Plan) -> Matrix:
    """Columns are named for their indices, so that they agree from file to file."""
    from sklearn.datasets import load_svmlight_file

    source = source if isinstance(source, io.BytesIO) else path.open("rb")
    with source:
        values, labels, queries = load_svmlight_file(source, zero_based=True, query_id=True)
    # A column is all zeros where a file never mentions it.
    known = [int(name[1:]) for name in options.known_numbers if re.fullmatch(r"x\d+", name)]
    check_width(width := max([values.shape[1], *(index + 1 for index in known)]), path)
    values.resize(values.shape[0], width)
    first = int(0 not in known and not (values.indices == 0).any())
    others = [pl.Series("qid", queries)] * bool(len(queries)) + [pl.Series("label", labels)]
    return Matrix(values[:, first:].tocsc(), [f"x{j}" for j in range(first, width)], others)


def _numpy(source: Any, path: Path, options: Plan) -> Matrix:
    try:
        found = np.load(source, allow_pickle=False)
        if isinstance(found, np.ndarray):
            return _from_arrays({"x": found}, path, options)
        with found:
            check_unpacked(path, sum(member.file_size for member in found.zip.infolist()))
            arrays = dict(found)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise TamisError(
            f"{path} holds Python objects, and to load those may run code. Save numbers or text."
        ) from None
    if {"format", "shape", "data"} <= arrays.keys():  # as SciPy saves a sparse matrix
        from scipy.sparse import load_npz

        arrays = {"x": load_npz(io.BytesIO(whole(path)))}
    return _from_arrays(arrays, path, options)


def _matlab(source: Any, path: Path, options: Plan) -> Matrix:
    from scipy.io import matlab

    try:
        variables = matlab.loadmat(source, simplify_cells=True, spmatrix=False)
    except matlab.MatReadError as error:
        raise ValueError(error) from None
    except NotImplementedError:  # Version 7.3 is HDF5, with each array's axes reversed.
        h5py = require("h5py", "hdf5")
        with h5py.File(source) as file:
            variables = {
                name: np.squeeze(entry[()].T) if _is_matlab_number(entry) else None
                for name, entry in file.items()
            }
    arrays: dict[str, Any] = {}
    for name, value in variables.items():
        if not name.startswith(("__", "#")):  # The fields of a struct count as variables.
            arrays |= value if isinstance(value, dict) else {name: value}
    return _from_arrays(arrays, path, options)


def _is_matlab_number(entry: Any) -> bool:
    kind = entry.attrs.get("MATLAB_class", b"")
    return hasattr(entry, "shape") and bool(re.fullmatch(rb"double|single|logical|u?int\d+", kind))


def _from_arrays(arrays: Mapping[str, Any], path: Path, options: Plan) -> Matrix:
    """The largest matrix, or the one that `--sheet` names, with all else that has as many rows."""
    usable = {name: array for name, array in arrays.items() if _is_usable(array)}
    if not usable:
        raise TamisError(f"{path} holds no matrix or vector of numbers or text. Export it as CSV.")
    main = options.sheet or max(usable, key=lambda name: np.prod(usable[name].shape))
    if main not in usable:
        raise unknown("matrix", main, usable)
    values = usable.pop(main) if usable[main].ndim == 2 else np.empty((len(usable[main]), 0))
    values = values.T if options.transpose and values.shape[1] else values
    n_rows, width = values.shape
    check_width(width, path)
    names, others, left_out = [f"x{j}" for j in range(width)], [], []
    for name, array in usable.items():
        if array.shape[0] == n_rows and isinstance(array, np.ndarray):
            others += _columns(name, array)
        elif array.shape == (width,) and array.dtype.kind in "OUS":
            names = _series(name, array).to_list()
        else:
            left_out.append(name)
    left_out += [name for name in arrays if name != main and name not in usable]
    notes = [note("reading.arrays_left_out", names=left_out, file=path.name)] * bool(left_out)
    values = values if isinstance(values, np.ndarray) else _checked(values).tocsc()
    return Matrix(values, names, others, tuple(notes))


def _is_usable(array: Any) -> bool:
    if getattr(array, "ndim", 0) not in (1, 2) or not all(array.shape):
        return False
    if array.dtype.kind == "O":
        return all(isinstance(cell, str) for cell in array.flat)
    return array.dtype.kind in "biufUSM" or bool(array.dtype.names and array.ndim == 1)


def _columns(name: str, array: Any) -> list[pl.Series]:
    if array.dtype.names:
        return [column for field in array.dtype.names for column in _columns(field, array[field])]
    vectors = array.reshape(len(array), -1).T
    return [
        _series(f"{name}{j}" if len(vectors) > 1 else name, vector)
        for j, vector in enumerate(vectors)
    ]


def _series(name: str, vector: Any) -> pl.Series:
    if vector.dtype.kind in "OUS":
        cells = [cell.decode() if isinstance(cell, bytes) else cell for cell in vector.tolist()]
        return pl.Series(name, cells, pl.String).str.strip_chars()
    plain = "M8[us]" if vector.dtype.kind == "M" else vector.dtype.newbyteorder("=")
    return pl.Series(name, np.ascontiguousarray(vector, plain), nan_to_null=True)


def _checked(sparse: Any) -> Any:
    """SciPy trusts the indices of a sparse matrix, and a damaged one would crash it."""
    if hasattr(sparse, "check_format"):
        sparse.check_format()
    return sparse


def _anndata(source: Any, path: Path, options: Plan) -> Matrix:
    """`X` or the layer that `--sheet` names, under the names of `var`, beside all of `obs`."""
    from scipy import sparse

    with require("h5py", "hdf5").File(source) as file:
        if not all("_index" in getattr(file.get(part), "attrs", ()) for part in ("obs", "var")):
            raise TamisError(
                f"{path} is HDF5, of which Tamis reads only AnnData 0.8 or later, and MATLAB's. "
                "Save its table as Parquet."
            )
        layers = {"X": file["X"]} if "X" in file else {}
        layers |= file.get("layers", {})
        if (layer := options.sheet or "X") not in layers:
            raise unknown("layer", layer, layers)
        if hasattr(stored := layers[layer], "shape"):
            check_unpacked(path, stored.nbytes)
            values = stored[()]
        else:
            kind = sparse.csr_array if "csr" in stored.attrs["encoding-type"] else sparse.csc_array
            parts = tuple(stored[part][()] for part in ("data", "indices", "indptr"))
            values = _checked(kind(parts, tuple(stored.attrs["shape"]))).tocsc()
        obs, var = file["obs"], file["var"]
        names = _annotation("", var[var.attrs["_index"]]).cast(pl.String).to_list()
        others = [_annotation(name, obs[name]) for name in obs.attrs["column-order"]]
        if (index := obs.attrs["_index"]) not in [column.name for column in others]:
            others.append(_annotation(index, obs[index]).cast(pl.Categorical))
    return Matrix(values, names, others)


def _annotation(name: str, entry: Any) -> pl.Series:
    if hasattr(entry, "shape"):
        return _series(name, entry[()])
    if "codes" in entry:
        codes = pl.Series(entry["codes"][()])
        labels = _annotation(name, entry["categories"]).cast(pl.String).cast(pl.Categorical)
        return labels.gather(codes.set(codes < 0, None))
    return _series(name, entry["values"][()]).set(pl.Series(entry["mask"][()]), None)
