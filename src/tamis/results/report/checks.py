"""What the terminal and the page say of a check."""

from datetime import UTC, datetime

from tamis.errors import counted
from tamis.results.check import CheckRecord
from tamis.results.record import Fallback
from tamis.results.report.wording import METRIC_NAMES, amount, few, in_prose, score

INPUT_TITLES = ("Input", "State", "Flagged", "First", "In training", "Now", "Fallback", "Cost")
KEY = (
    "Missing and stuck: for longer than in training. Shifted: a jump out of range, or another "
    "scale. Beyond: values that the model has not seen. Cost: the held-out score that the "
    "fallback loses."
)
_TROUBLES = {
    "missing": "missing",
    "stuck": "stuck at one value",
    "shifted": "shifted or on another scale",
    "beyond": "beyond what the model has seen",
}


def headline(record: CheckRecord) -> str:
    troubled = [one["name"] for one in record["inputs"] if one["state"] != "ok"]
    if troubled:
        return f"The model of {record['target']} has trouble with {few(troubled)}"
    if record["worse"]:
        return f"The model of {record['target']} no longer holds"
    if not record["scores"]:
        return f"The inputs of the model of {record['target']} are in order"
    return f"The model of {record['target']} still holds"


def summary(record: CheckRecord) -> str:
    text, shown = f"Checked on {counted(record['rows'], 'row')}.", record["shown"]
    if not record["scores"]:
        return text
    now, before = (score(shown, record[key].get(shown)) for key in ("scores", "held_out"))
    text += f" Its {in_prose(shown)} is {now}, and was {before} on held-out rows when it was made."
    if record["scores"].get("mae") is not None:
        now, before = (amount(record[key]["mae"]) for key in ("scores", "held_out"))
        text += f" It is typically off by {now}, against {before} then."
    return text + " It now does clearly worse, at least in the latest rows." * record["worse"]


def input_rows(record: CheckRecord) -> list[list[str]]:
    """Those in trouble first."""
    return [
        [
            *(one["name"], one["state"], f"{one['rows']:,}" if one["rows"] else ""),
            *(one["since"] or "", _range(one["trained"]), _range(one["now"])),
            *_fallback(one["fallback"], record["shown"]),
        ]
        for one in sorted(record["inputs"], key=lambda one: one["state"] == "ok")
    ]


def period_titles(record: CheckRecord) -> list[str]:
    bias = ["Bias"] * (record["task"] == "regression")
    return ["From", "To", "Rows", *(METRIC_NAMES[name] for name in record["scores"]), *bias, ""]


def period_rows(record: CheckRecord) -> list[list[str]]:
    return [
        [
            *(one["start"], one["end"], f"{one['rows']:,}"),
            *(score(name, value) for name, value in one["scores"].items()),
            *[amount(one["bias"], "+")] * (record["task"] == "regression"),
            "worse" * one["worse"],
        ]
        for one in record["periods"]
    ]


def troubles(record: CheckRecord) -> list[tuple[str, str]]:
    """Each input that is in trouble, and the trouble in words."""
    return [
        (
            one["name"],
            f"{_TROUBLES[one['state']]} in {counted(one['rows'], 'row')}"
            + f", first at {one['since']}" * bool(one["since"]),
        )
        for one in record["inputs"]
        if one["state"] != "ok"
    ]


def place(moment: str, record: CheckRecord) -> float:
    """Where a time that the record has in words lies on the axis of its trace."""
    if (time := record["recipe"]["time"]) and time["dates"]:
        return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()
    return float(moment)


def onsets(record: CheckRecord) -> dict[str, float]:
    return {one["name"]: place(one["since"], record) for one in record["inputs"] if one["since"]}


def _range(ends: list[float | None] | None) -> str:
    return " to ".join(amount(end, digits=4) for end in ends or ())


def _fallback(fallback: Fallback | None, shown: str) -> tuple[str, str]:
    if not fallback:
        return "", ""
    cost = fallback["cost_with" if fallback["substitute"] else "cost_without"]
    return fallback["substitute"] or "the others", score(shown, cost)
