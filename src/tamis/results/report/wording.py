"""The words and numbers that the terminal and the page share."""

from datetime import datetime, timedelta
from typing import NamedTuple

from tamis.errors import counted
from tamis.options.durations import spell_steps
from tamis.results.record import (
    Baseline,
    ComparisonRecord,
    Excluded,
    Scores,
    SelectionRecord,
    TimeAxis,
    Variant,
    features_of,
    scores_of,
)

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
MODEL_NAMES = {"linear": "a linear model", "trees": "randomised trees", "none": "no model"}


class ScoreRow(NamedTuple):
    """One line of the verdict's table."""

    label: str
    scores: Scores
    ours: bool = False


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


def score(metric: str, value: float | None) -> str:
    """A metric's value. An error is in the target's units, so it may be tiny."""
    tiny = metric in ERRORS and value is not None and abs(value) < 0.1
    return f"{value:.3g}" if tiny else number(value)


def headline(record: SelectionRecord | ComparisonRecord) -> str:
    """The question: the target, the task and the size of the table."""
    task: str = record["task"]
    if record["kind"] == "selection":
        if positive := record["verdict"]["positive"]:
            task += f", positive class {positive['label']!r} ({positive['share']:.0%})"
        elif record["classes"]:
            task += f", {len(record['classes'])} classes"
    rows = counted(record["rows"], "row")
    columns = counted(record["candidates"], "candidate column")
    return f"{record['target']}: {task}; {rows}, {columns}"


def baseline_rows(baselines: dict[str, Baseline], task: str) -> list[ScoreRow]:
    yours, usual = (features_of(baselines.get(key, {})) for key in ("reference", "correlation"))
    ranking = "correlation" if task == "regression" else "F"
    labels = {
        "reference": f"Your list of {len(yours)}",
        "all_columns": "All columns",
        "correlation": f"Top {len(usual)} by {ranking}",
        "random": "As many at random",
        "last_value": "Last known value",
        "no_skill": "No skill",
    }
    if sample := baselines.get("all_columns", {}).get("rows"):
        labels["all_columns"] += f", on {sample:,.0f} of the rows"
    return [
        ScoreRow(label, scores_of(baselines[key]))
        for key, label in labels.items()
        if key in baselines
    ]


def leading(record: SelectionRecord) -> Variant | None:
    """If leaks or the target's own loop flatter the score, the answer without all of them."""
    return next((one for one in record["without"][::-1] if one["kind"] != "follows"), None)


def score_rows(record: SelectionRecord) -> list[ScoreRow]:
    """The picks, with and without marked columns, and the baselines. The fair score is first."""
    verdict, fair = record["verdict"], leading(record)
    own = ScoreRow(
        f"Tamis, {counted(len(record['features']), 'column')}", verdict["held_out"], not fair
    )
    others = [
        ScoreRow(f"Tamis without {few(other['columns'], 2)}", other["held_out"], other is fair)
        for other in record["without"]
    ]
    ours = sorted([own, *others], key=lambda row: not row.ours)
    return ours + baseline_rows(verdict["baselines"], record["task"])


def how_scored(record: SelectionRecord) -> str:
    verdict = record["verdict"]
    model = MODEL_NAMES.get(verdict["model"], verdict["model"])
    fitted = f", and fitted with {model}" if record["features"] else ""
    words = f"Held out in {verdict['folds']}. Columns were chosen without those rows{fitted}."
    if others := verdict["also_in_folds"]:
        words += f" Some folds also chose {few(others, 6)}."
    return words


def bands(record: SelectionRecord) -> str:
    """The stretches of a spectrum in which the picks lie."""
    spans = [" to ".join(dict.fromkeys([band["first"], band["last"]])) for band in record["bands"]]
    return f"The picks lie in {counted(len(spans), 'band')}: {few(spans, 12)}."


def suggestive(record: SelectionRecord) -> list[list[str]]:
    """The name, delay and p-value of the columns that came closest."""
    time = record["recipe"]["time"]
    return [
        [one["name"], duration(one["lag"], time) if one["lag"] else "", p_value(one["p_value"])]
        for one in record["suggestive"]
    ]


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
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
