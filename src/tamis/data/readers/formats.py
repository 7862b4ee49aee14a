"""Which format a file is in. Its content tells, and its name only where the content cannot."""

import importlib
import re
from pathlib import Path
from typing import NamedTuple

from tamis.data.readers.archives import opened
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.errors import TamisError

TEXT, WORKBOOK = "text", "workbook"
COLUMNAR = ("Parquet", "Arrow", "Delta Lake")  # Any of their columns can be read alone.
MATRIX_FORMATS = ("MATLAB", "NumPy", "LIBSVM", "AnnData")

_NUMBER = rb"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf)"
_PAIR = rb"[ \t]+(?:qid|0|[1-9]\d*):" + _NUMBER
_COMMENTS = rb"(?:\xef\xbb\xbf)?(?:[ \t]*(?:%b[^\n]*)?\r?\n)*+"


class Format(NamedTuple):
    """How a format's first bytes look, and its reader as `module.function` in `typed`."""

    start: bytes
    reader: str = ""


_FORMATS = {
    # Text may start with a column called PAR1, but then more text follows.
    "Parquet": Format(rb"PAR1(?![ -~\s])", "arrow.read_arrow"),
    "Arrow": Format(rb"ARROW1(?![ -~\s])", "arrow.read_arrow"),
    "Arrow stream": Format(b"\xff{4}", "arrow.read_arrow"),
    "Delta Lake": Format(b"(?!)", "arrow.read_arrow"),
    "Stata": Format(rb"<stata_dta>|[f-s][\x01\x02]\x01", "statistics.read_labelled"),
    "SPSS": Format(rb"\$FL[23]", "statistics.read_labelled"),
    "SAS": Format(rb"\x00{12}\xc2\xea\x81\x60", "statistics.read_labelled"),
    "SAS transport": Format(rb"HEADER RECORD\*{7}LIB", "statistics.read_labelled"),
    "ARFF": Format(_COMMENTS % b"%" + rb"\s*(?i:@relation)\s", "statistics.read_arff"),
    "MATLAB": Format(rb"MATLAB \d\.\d MAT", "matrices.read_matrix"),
    "NumPy": Format(rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*?\.npy", "matrices.read_matrix"),
    "AnnData": Format(rb"\x89HDF", "matrices.read_matrix"),
    "LIBSVM": Format(
        # Labels alone may come first. Then a line with a pair, and nothing else on it.
        _COMMENTS % b"#"
        + rb"(?:%b\s*\n)*+%b(?:%b)++[ \t]*(?:[\r\n#]|.{0,40}\Z)" % (_NUMBER, _NUMBER, _PAIR),
        "matrices.read_matrix",
    ),
    WORKBOOK: Format(b"PK\x03\x04|\xd0\xcf\x11\xe0"),
}

# What is not read: what it is, its endings, its first bytes, and the way to a file that is.
_FOREIGN = [
    ("a JMP table", ".jmp", b"", "In JMP, choose File > Export and then CSV"),
    ("a Minitab file", ".mpx .mwx .mpj .mtw", b"", "In Minitab, save the worksheet as CSV"),
    ("an Origin project", ".opj .opju", b"", "In Origin, choose File > Export > ASCII"),
    ("a Numbers spreadsheet", ".numbers", b"", "In Numbers, choose File > Export To > CSV"),
    ("R data", ".rds .rda .rdata", rb"RD[XAB]\d\n|X\n\x00{3}", "In R, save it with write.csv"),
    ("a pickle, which may run code", ".pkl", rb"\x80[\x02-\x05]", "Save the frame with to_parquet"),
    ("a SQLite database", "", b"SQLite format 3", "Export a table with: sqlite3 -header -csv"),
    ("a DuckDB database", "", b".{8}DUCK\x40?\x00", "Export a table with COPY ... TO 'x.parquet'"),
    (
        "an Access database",
        "",
        b".{4}Standard (?:Jet|ACE) DB",
        "In Access, export a table to Excel",
    ),
    ("a NetCDF file", ".nc", rb"CDF[\x01\x02\x05]", "Export it with xarray's to_dataframe"),
    ("a LabVIEW TDMS file", ".tdms", b"", "Export it with npTDMS's as_dataframe"),
    ("an ORC or Avro file", ".orc", rb"Obj\x01", "Write it again as Parquet"),
    ("a PDF document", "", b"%PDF-", "Export the table from its source as CSV"),
    ("a Matrix Market file", "", b"%%MatrixMarket", "Pass scipy.io.mmread's matrix in Python"),
    (
        "a 7z, RAR, tar or Zstandard archive",
        "",
        rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]",
        "Unpack it first",
    ),
]


def format_of(path: Path) -> str:
    """The name of a file's format. One that is known but not read is an error that names it."""
    if path.is_dir():
        return "Delta Lake"
    _refuse_foreign(path, path.name, b"")
    with opened(path) as content:
        start = content.stream.read(2**16)
    found = (name for name, form in _FORMATS.items() if re.match(form.start, start, re.DOTALL))
    _refuse_foreign(path, content.name, start)
    form = next(found, TEXT)
    # A day's number before a time such as 10:30 looks like a label before a pair.
    return TEXT if form == "LIBSVM" and _are_clocks(start) else form


def _are_clocks(text: bytes) -> bool:
    pairs = re.findall(rb"(\d+):(\S+)", text)[:-1]
    clocks = [int(hour) < 25 and re.fullmatch(rb"[0-5]\d(?::.*)?", rest) for hour, rest in pairs]
    return bool(clocks) and all(clocks)


def read_typed(path: Path, form: str, options: Plan) -> Reading:
    """A file in a format with types, as its library gives it. That is loaded only now."""
    module, _, function = _FORMATS[form].reader.partition(".")
    read = getattr(importlib.import_module(f"tamis.data.readers.typed.{module}"), function)
    return read(path, form, options)


def _refuse_foreign(path: Path, name: str, start: bytes) -> None:
    for what, endings, magic, remedy in _FOREIGN:
        named = Path(name).suffix.lower() in endings.split()
        if named or (magic and re.match(magic, start, re.DOTALL)):
            raise TamisError(f"{path} is {what}, and Tamis does not read those. {remedy}.")
