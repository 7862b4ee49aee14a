"""Numbers, times and lists as the terminal and the page write them."""

from datetime import datetime, timedelta

from tamis.options.durations import spell_steps
from tamis.results.record import Excluded, TimeAxis

METRIC_NAMES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "average_precision": "Average precision",
    "concordance": "Concordance",
}
ERRORS = ("mae", "rmse")  # Less of these is better.


def number(value: float | None) -> str:
    """Three decimals for scores, three or four digits for other sizes, and a dash for a gap."""
    if value is None:
        return "–"
    if abs(value) < 10:
        return f"{value:z.3f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.4g}"


def amount(value: float | None, sign: str = "", digits: int = 3) -> str:
    """A quantity in the user's units, to a few digits.

    >>> amount(0.5234), amount(12345.6, "+"), amount(-2.5e-7), amount(1001.52, digits=6)
    ('0.523', '+12,346', '-2.5e-07', '1,001.52')
    """
    if value is None:
        return "–"
    whole = 10**digits - 0.5 <= abs(value) < 1e12
    return f"{value:{sign},.0f}" if whole else f"{value:{sign}z,.{digits}g}"


def value(cell: float | None, levels: list[str] | None) -> str:
    """A cell of the user's table: a number, or the label behind a code."""
    if cell is None:
        return "gap"
    return levels[int(cell)] if levels else amount(cell, digits=5)


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p)


def step_seconds(time: TimeAxis | None) -> float | None:
    return time["step"] if time and time["dates"] else None


def duration(steps: float, time: TimeAxis | None) -> str:
    return spell_steps(steps, step_seconds(time))


def moment(at: float | None, time: TimeAxis | None) -> str:
    """A place on the axis of time, as a user would write it."""
    if at is None:
        return "–"
    if not (time and time["dates"]):
        return f"{(time and time['column']) or 'row'} {at:.12g}"
    fine = (time["step"] or 1) < 1
    when = datetime(1970, 1, 1) + timedelta(seconds=round(at, 3 * fine))
    stamp = when.isoformat(" ", "milliseconds" if fine else "seconds")
    daily = (time["step"] or 0) >= 86400
    return stamp.removesuffix(" 00:00:00") if daily else stamp.removesuffix(":00")


def in_prose(metric: str) -> str:
    """A metric's name in the middle of a sentence."""
    name = METRIC_NAMES[metric]
    return name if name.isupper() else name.lower()


def score(metric: str, value: float | None) -> str:
    """A metric's value. An error is in the target's units, so it may be tiny."""
    tiny = metric in ERRORS and value is not None and abs(value) < 0.1
    return f"{value:.3g}" if tiny else number(value)


def few(names: list[str], most: int = 3) -> str:
    """Names joined by commas, and a count of those beyond the first few."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def set_aside(columns: list[Excluded], most: int = 3) -> list[str]:
    """A sentence for each reason why columns were no candidates."""
    by_reason: dict[str, list[str]] = {}
    for column in columns:
        by_reason.setdefault(column["reason"], []).append(column["name"])
    return [f"Set aside {few(names, most)} ({reason})." for reason, names in by_reason.items()]


def joined(words: list[str]) -> str:
    """All of them, as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
