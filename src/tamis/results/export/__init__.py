"""A linear model as Python, SQL or spreadsheet formulas that need no Tamis."""

from tamis.errors import unknown
from tamis.model.model import Model
from tamis.results.export.program import Program
from tamis.results.export.python import Python
from tamis.results.export.spreadsheet import Spreadsheet
from tamis.results.export.sql import Sql
from tamis.results.record import SelectionRecord

WRITERS: dict[str, type[Python | Sql | Spreadsheet]] = {
    "python": Python,
    "sql": Sql,
    "spreadsheet": Spreadsheet,
}


def export(record: SelectionRecord, model: Model, language: str) -> str:
    """See `Selection.export`."""
    if language not in WRITERS:
        raise unknown("language", str(language), WRITERS)
    return WRITERS[language](Program(record, model)).text()
