"""Long tables for a page: rows of text, packed so that repeated phrases are stored once."""

from collections import Counter

from tamis.results.exhibits import SIGNIFICANT
from tamis.results.record import SelectionRecord
from tamis.results.report.wording import duration, number, p_value


def column_rows(record: SelectionRecord) -> list[list[str]]:
    """The cells of the table of all columns."""
    columns, time = record["exhibits"]["columns"], record["recipe"]["time"]
    lags = columns.get("lag") or [None] * len(columns["name"])
    figures = zip(columns["rank"], columns["correlation"], columns["adjusted_p"], lags, strict=True)
    rows = []
    for name, status, (rank, r, p, lag) in zip(
        columns["name"], columns["status"], figures, strict=True
    ):
        if status == "picked" and p is not None and p > SIGNIFICANT:
            status += "; it shows little by itself"
        elif lag:  # The correlation is taken without a delay, and can be far weaker.
            status += f"; by itself it shows most after {duration(lag, time)}"
        rows.append([name, "–" if rank is None else f"{rank:,}", number(r), p_value(p), status])
    return rows


def outcomes(record: SelectionRecord, most: int = 6) -> list[tuple[str, int]]:
    """The commonest statuses, without their particulars, and how many columns have each."""
    statuses = record["exhibits"]["columns"]["status"]
    kinds = ("covered by" if s.startswith("covered by ") else s.partition(":")[0] for s in statuses)
    return Counter(kinds).most_common(most)


def packed(rows: list[list[str]]) -> dict[str, object]:
    """Rows in which a long cell that recurs is a place among `phrases`."""
    # A cell of a few characters takes little more room than its number would.
    counts = Counter(cell for row in rows for cell in row if len(cell) > 8)
    phrases = {cell: place for place, cell in enumerate(c for c, n in counts.items() if n > 1)}
    return {"phrases": list(phrases), "rows": [[phrases.get(c, c) for c in row] for row in rows]}
