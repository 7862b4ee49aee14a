"""Rows as users describe them: by a period, or by a condition on tags."""

import operator
import re
from typing import Any

import numpy as np

from tamis.arrays import Bools
from tamis.data.table import Table
from tamis.data.table.table import Kind
from tamis.errors import TamisError, unknown
from tamis.rows.clock import EPOCH, as_seconds
from tamis.rows.timeline import Timeline

_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_COMPARISON = re.compile(rf"(.+?)({'|'.join(_OPERATORS)})([^<>=]+)")
_MOMENT = re.compile(r"(\d{4}(?:-\d\d){0,2}(?:[ T][\d:.]+)?) ?(?:Z|([-+])(\d\d):?(\d\d))?")
_QUOTES = " \"'`"


def within(timeline: Timeline, period: Any, option: str) -> Bools:
    """The rows of a period, given as `START..END`, as a pair, or as one day or month.

    Both ends count in full, so `..2024-03` includes all of March. An end may be left open.
    """
    ends = list(period) if isinstance(period, tuple | list) else str(period).split("..")
    try:
        first, last = ends * 2 if len(ends) == 1 else ends
        start, stop = _span(first, timeline.clock)[0], _span(last, timeline.clock)[1]
    except ValueError:
        example = "2024-01-01..2024-03-15 12:00" if timeline.clock else "0..5000"
        raise TamisError(f"{option} is {period!r}. Give a period such as {example}.") from None
    if start >= stop:
        raise TamisError(f"{option} {period!r} ends before it starts. Give the earlier time first.")
    rows = (timeline.times >= start) & (timeline.times < stop)
    if not rows.any():
        raise TamisError(
            f"{option} {period!r} holds no rows. The record runs from {' to '.join(timeline.ends)}."
        )
    return rows


def satisfying(table: Table, condition: str, strict: bool = True) -> Bools:
    """The rows where comparisons joined by `and` and `or` hold. A gap satisfies none.

    Unless `strict`, the table may lack a column, which is then all gaps, or a label.
    """
    return np.logical_or.reduce(
        [
            np.logical_and.reduce([_compare(table, *one, strict) for one in clause])
            for clause in _parsed(condition)
        ]
    )


def columns_in(condition: str) -> list[str]:
    """The columns that a condition compares."""
    return [name for clause in _parsed(condition) for name, _, _ in clause]


def _span(end: Any, clock: bool) -> tuple[float, float]:
    """From the first instant that `end` names to the first one after it."""
    text = "" if end is None else str(end).strip()
    if not text:
        return -np.inf, np.inf
    if not clock:
        return float(text), np.nextafter(float(text), np.inf)
    if text.isdecimal() and int(text) >= EPOCH[0]:
        start = float(as_seconds(np.array(float(text))))
        return start, np.nextafter(start, np.inf)
    if not (match := _MOMENT.fullmatch(text)):  # NumPy would take 20240102 for a year.
        raise ValueError(text)
    local, sign, hours, minutes = match.groups("0")
    moment, offset = np.datetime64(local), 3600 * int(sign + hours) + 60 * int(sign + minutes)
    start, stop = np.array([moment, moment + 1]).astype("M8[us]").astype(np.int64) / 1e6
    return start - offset, stop - offset


def _split(word: str, text: str) -> list[str]:
    """Split at a word that stands outside quotes."""
    return re.split(rf"""\s+{word}\s+(?=(?:[^"'`]*["'`][^"'`]*["'`])*[^"'`]*$)""", text, flags=re.I)


def _parsed(condition: str) -> list[list[tuple[str, str, str]]]:
    """Alternatives, each a list of comparisons that must all hold."""
    return [list(map(_comparison, _split("and", clause))) for clause in _split("or", condition)]


def _comparison(text: str) -> tuple[str, str, str]:
    if not (match := _COMPARISON.fullmatch(text)):
        raise TamisError(
            f"Cannot read the condition {text!r}. Compare a column with a value, "
            "as in '12FC135.PV < 5 or MODE == OFF'."
        )
    name, sign, word = (part.strip(_QUOTES) for part in match.groups())
    return name, sign, word


def _compare(table: Table, name: str, sign: str, word: str, strict: bool) -> Bools:
    if not strict and name not in table.positions:
        return np.zeros(table.n_rows, bool)
    column = table.position(name)
    vector = table.gather([column])[:, 0]
    if table.kinds[column] == Kind.CATEGORY and _OPERATORS[sign] not in (operator.eq, operator.ne):
        raise TamisError(f"Column {name!r} holds categories. Compare it with == or !=, not {sign}.")
    absent = not strict and name in table.levels and word not in table.levels[name]
    value = -1.0 if absent else _value(table, name, word)
    with np.errstate(over="ignore"):  # The 0.7 of a float32 column is less than the 0.7 typed.
        if value % 1 and np.array_equal(vector, vector.astype(np.float32), equal_nan=True):
            value = float(np.float32(value))
    return _OPERATORS[sign](vector, value) & ~np.isnan(vector)


def _value(table: Table, name: str, word: str) -> float:
    """A word as the number that stands for it in this column."""
    kind = table.kinds[table.position(name)]
    if kind == Kind.CATEGORY:
        if word not in table.levels[name]:
            raise unknown(f"{name!r} value", word, table.levels[name])
        return table.levels[name].index(word)
    try:
        if kind == Kind.TIME:
            return _span(word, clock=True)[0]
        return float({"true": "1", "false": "0"}.get(word.lower(), word))
    except ValueError:
        wanted = "a time such as 2024-03-15 12:00" if kind == Kind.TIME else "a number"
        raise TamisError(f"Cannot compare {name!r} with {word!r}. Give {wanted}.") from None
