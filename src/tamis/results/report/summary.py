"""What a result comes to, in sentences."""

from typing import NamedTuple

from tamis.errors import counted
from tamis.results.record import (
    ComparisonRecord,
    Positive,
    Scores,
    SelectionRecord,
    SelectionsRecord,
    scores_of,
    sentences,
)
from tamis.results.report.scores import without_leaks
from tamis.results.report.wording import amount, duration, few, in_prose, p_value, score
from tamis.results.result import AnyRecord

RARE = 1 / 3  # Below this share of a class, never predicting it already looks accurate.

_SCOPES = {
    "new rows": "unseen rows",
    "new groups": "unseen groups of rows",
    "later rows": "unseen later rows",
    "later rows of known series": "unseen later rows of the same series",
    "new series": "unseen series",
}


def title(record: SelectionRecord | SelectionsRecord | ComparisonRecord) -> str:
    if record["kind"] == "selections":
        targets = len(record["selections"]) + len(record["failures"])
        return f"Columns chosen for {counted(targets, 'target')}"
    if record["kind"] == "comparison":
        return f"{counted(len(record['methods']), 'method')} compared on {record['target']}"
    if not record["features"]:
        return f"No column found that predicts {record['target']}"
    return f"{counted(len(record['features']), 'column')} chosen for {record['target']}"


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


class Answer(NamedTuple):
    """How good the picks are, in sentences whose middle is the point."""

    before: str
    point: str
    after: str


def answer(record: SelectionRecord) -> Answer:
    verdict, fair = record["verdict"], without_leaks(record)
    shown, own = verdict["shown"], verdict["held_out"]
    scores, metric = (fair or verdict)["held_out"], in_prose(shown)
    rows = _SCOPES.get(verdict["scope"] or "", "rows that had no part in the choice")
    before, after = f"On {rows}, ", f" ({metric} {score(shown, scores[shown])})."
    if fair:
        lacking = few(fair["columns"], 2)
        before = f"Without the columns that {fair['reason']} ({lacking}), and on {rows}, "
        after += f" With them, {metric} is {score(shown, own[shown])}."
    detection = "" if fair else _detection(verdict["positive"])
    return Answer(before, detection or _typical_error(scores), after)


class Overview(NamedTuple):
    """One line in a table of many targets. `score` and `picks` are without `marked` columns."""

    metric: str
    score: float | None
    picks: list[str]
    marked: list[str]
    with_marked: float | None
    usual: float | None
    cautions: int


def overview(record: SelectionRecord) -> Overview:
    verdict, fair = record["verdict"], without_leaks(record)
    shown = verdict["shown"]
    return Overview(
        metric=shown,
        score=(fair or verdict)["held_out"][shown],
        picks=fair["features"] if fair else [pick["name"] for pick in record["features"]],
        marked=fair["columns"] if fair else [],
        with_marked=verdict["held_out"][shown],
        usual=scores_of(verdict["baselines"]["correlation"])[shown],
        cautions=len(other_cautions(record)),
    )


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


def _typical_error(scores: Scores) -> str:
    """How far off a prediction is, in terms that need no statistics."""
    if scores.get("mae") is not None:
        return f"the prediction is typically off by {amount(scores['mae'])}"
    if scores.get("accuracy") is not None:
        return f"{scores['accuracy']:.0%} of the predicted classes are right"
    if scores.get("concordance") is not None:
        return (
            f"the order of two events is predicted rightly {scores['concordance']:.0%} of the time"
        )
    return "the prediction is scored"


def _detection(positive: Positive | None) -> str:
    """How well a rare class is found. Accuracy would mostly tell of the common one."""
    if (
        not positive
        or positive["share"] > RARE
        or None in (positive["recall"], positive["precision"])
    ):
        return ""
    found = f"{positive['recall']:.0%} of the “{positive['label']}” rows are found"
    return f"{found}, and {positive['precision']:.0%} of those flagged are right"


def cautions(record: AnyRecord) -> list[str]:
    if record["kind"] == "selection" or record["kind"] == "comparison":
        return sentences(record["cautions"])
    return []


def other_cautions(record: SelectionRecord) -> list[str]:
    """The cautions but for the one that nothing was chosen, which the page says first."""
    return cautions(record)[not record["features"] :]


def other_notes(record: AnyRecord) -> list[str]:
    """The notes that are not shown as cautions."""
    shown = cautions(record)
    return [line for line in sentences(record["notes"]) if line not in shown]
