"""What a result comes to, in sentences."""

import math
from collections import Counter
from typing import NamedTuple

from tamis.errors import counted
from tamis.results.record import (
    Baseline,
    ComparisonRecord,
    Contender,
    Positive,
    Scores,
    SelectionRecord,
    SelectionsRecord,
    scores_of,
    sentences,
)
from tamis.results.report.wording import ERRORS, METRIC_NAMES, amount, few, joined, leading, score
from tamis.results.result import AnyRecord

CLOSE = 0.1  # Scores are alike if their distances from perfect differ by no larger a share.
RARE = 1 / 3  # Below this share of a class, never predicting it already looks accurate.
BEHIND = 0.005  # But a larger loss than this can earn a caution, so it is never called alike.

MEANINGS = {
    "r2": "R² is the share of the target's variation that is predicted: 1 is perfect, and 0 or "
    "less is no better than its average.",
    "mae": "MAE is the mean size of an error, in the target's units. Lower is better.",
    "rmse": "RMSE is the root of the mean squared error, in the target's units. Lower is better.",
    "accuracy": "Accuracy is the share of rows whose class is predicted rightly.",
    "balanced_accuracy": "Balanced accuracy is the share of each class that is predicted rightly, "
    "averaged over the classes. 1 is perfect.",
    "auc": "AUC is the chance that a row of a class ranks above one of another: 1 is perfect, and "
    "0.5 is guessing.",
    "average_precision": "Average precision is the share of flagged rows that are right, averaged "
    "over thresholds. 1 is perfect, and guessing gives the share of the class.",
    "concordance": "Concordance is the chance that, of two rows, the one with the higher predicted "
    "risk has its event first: 1 is perfect, and 0.5 is guessing.",
}
_SCOPES = {
    "new rows": "unseen rows",
    "new groups": "unseen groups of rows",
    "later rows": "unseen later rows",
    "later rows of known series": "unseen later rows of the same series",
    "new series": "unseen series",
}
_RIVALS = {
    "reference": "your list",
    "all_columns": "a model of all columns",
    "correlation": "the usual one-by-one ranking",
    "last_value": "repeating the last known value",
    "no_skill": "guessing without any column",
}


def in_prose(metric: str) -> str:
    """A metric's name in the middle of a sentence."""
    name = METRIC_NAMES[metric]
    return name if name.isupper() else name.lower()


def title(record: SelectionRecord | SelectionsRecord | ComparisonRecord) -> str:
    if record["kind"] == "selections":
        targets = len(record["selections"]) + len(record["failures"])
        return f"Columns chosen for {counted(targets, 'target')}"
    if record["kind"] == "comparison":
        return f"{counted(len(record['methods']), 'method')} compared on {record['target']}"
    if not record["features"]:
        return f"No column found that predicts {record['target']}"
    return f"{counted(len(record['features']), 'column')} chosen for {record['target']}"


def against_baselines(ours: float | None, baselines: dict[str, Baseline], metric: str) -> str:
    """The baselines that a score beats, and those that it does not."""
    groups: dict[str, list[str]] = {"better than": [], "about the same as": [], "worse than": []}
    for key, name in _RIVALS.items():
        theirs = scores_of(baselines.get(key, {})).get(metric)
        if ours is not None and theirs is not None:
            groups[_outcome(ours, theirs, metric)].append(f"{name} ({score(metric, theirs)})")
    clauses = [f"{outcome} {joined(names)}" for outcome, names in groups.items() if names]
    if len(clauses) > 1:
        clauses[-1] = ("but " if groups["worse than"] else "and ") + clauses[-1]
    return f"That is {', '.join(clauses)}." if clauses else ""


class Answer(NamedTuple):
    """How good the picks are, in sentences whose middle is the point."""

    before: str
    point: str
    after: str


def answer(record: SelectionRecord) -> Answer:
    verdict, fair = record["verdict"], leading(record)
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
    verdict, fair = record["verdict"], leading(record)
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


def agreement(methods: list[Contender]) -> list[str]:
    """The columns that any method chose: those of most methods first, then the best method's."""
    votes = Counter(name for entry in methods for name in entry["features"])
    return [name for name, _ in votes.most_common()]


def bar(metric: str, value: float | None, among: list[float | None]) -> float:
    """The length of a score's bar, from 0 to 1. Errors are measured against the largest."""
    return share(value, among if metric in ERRORS else [1.0])


def share(value: float | None, among: list[float | None]) -> float:
    """A value as a part of the largest. A gap or a negative value is none of it."""
    return value / max(filter(None, [value, *among])) if value and value > 0 else 0.0


def ties(record: ComparisonRecord) -> list[str]:
    """The methods whose scores cannot be told from the best one's."""
    best, *others = record["methods"]

    def tied(entry: Contender) -> bool:
        """Format 1 has no paired test, only the spread between folds."""
        if entry["tied"] is not None:
            return entry["tied"]
        return abs((best["score"] or 0) - (entry["score"] or 0)) <= (best["spread"] or 0)

    return [entry["method"] for entry in others if tied(entry)]


def ranking(record: ComparisonRecord) -> str:
    """Whether a comparison has a winner."""
    best, *others = (entry["method"] for entry in record["methods"])
    if tied := ties(record):
        return f"{joined([best, *tied])} tie: none is behind the first by more than noise."
    return f"No other method comes within noise of {best}." if others else ""


def leaked(entry: Contender, metric: str) -> str:
    """What a method of a comparison picks and scores if it may use leaks."""
    if not entry["leaks"]:
        return ""
    return f"{score(metric, entry['with_leaks'])} with {few(entry['leaks'], 2)}"


def _outcome(ours: float, theirs: float, metric: str) -> str:
    shortfalls = (ours, theirs) if metric in ERRORS else (1 - ours, 1 - theirs)
    close = math.isclose(*shortfalls, rel_tol=CLOSE, abs_tol=0 if metric in ERRORS else 0.002)
    behind = (shortfalls[0] - shortfalls[1]) / (ours or 1 if metric in ERRORS else 1) > BEHIND
    if (close and not behind) or score(metric, ours) == score(metric, theirs):
        return "about the same as"
    return "better than" if shortfalls[0] < shortfalls[1] else "worse than"
