"""The files of statistics packages and of Weka, whose columns declare their types."""

import io
import re
from pathlib import Path

import polars as pl

from tamis.data.readers.archives import whole
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.readers.text.streams import read_text
from tamis.data.readers.typed.frames import explaining

_READSTAT = {
    "Stata": "read_dta",
    "SPSS": "read_sav",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def read_labelled(path: Path, form: str, options: Plan) -> Reading:
    """Stata, SPSS or SAS. Codes become their labels where every one has a label."""
    import pyreadstat

    read = getattr(pyreadstat, _READSTAT[form])
    with explaining(path, form, pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError):
        content = io.BytesIO(whole(path))
        frame, about = read(content, encoding=options.encoding, output_format="polars")
    labelled = [
        frame[name]
        .cast(pl.Float64)
        .replace_strict(codes, return_dtype=pl.String)
        .cast(pl.Categorical)
        for name, labels in about.variable_value_labels.items()
        if frame[name].dtype.is_numeric() and name not in {*options.numeric, *options.known_numbers}
        for codes in [{float(c): label for c, label in labels.items() if not isinstance(c, str)}]
        if frame[name].count() and set(frame[name].drop_nulls().unique()) <= codes.keys()
    ]
    return Reading(frame.with_columns(labelled))


def read_arff(path: Path, form: str, options: Plan) -> Reading:
    """Dense or sparse ARFF. A nominal attribute is a category, even if its values are digits."""
    import arff

    text = read_text(path, options.encoding)
    # The library knows no dates, which the rules for text then read. It also cuts integers short.
    declaration = r"""(?im)^\s*(@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
    text = re.sub(rf"{declaration}date\b.*", r"\1string", text)
    text = re.sub(rf"{declaration}(?:integer|real|numeric)\b.*", r"\1real", text)
    with explaining(path, form, arff.ArffException, ValueError):
        found = arff.loads(re.sub(r"(?m)^(@\w+)\t", r"\1 ", text))
        types = {"REAL": pl.Float64, "STRING": pl.String}
        schema = {name: types.get(str(kind), pl.Categorical) for name, kind in found["attributes"]}
        return Reading(pl.DataFrame(found["data"], schema, orient="row"))
