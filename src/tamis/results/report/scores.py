"""Held-out scores beside their baselines, as rows, bars and sentences."""

import math
from typing import NamedTuple

from tamis.errors import counted
from tamis.results.record import Baseline, Scores, SelectionRecord, Variant, features_of, scores_of
from tamis.results.report.wording import ERRORS, few, joined, score

CLOSE = 0.1  # Scores are alike if their distances from perfect differ by no larger a share.
NEAR_PERFECT = 0.002  # Close to 1 that share vanishes, so this difference also counts as none.
BEHIND = 0.005  # But a larger loss than this can earn a caution, so it is never called alike.

MODEL_NAMES = {"linear": "a linear model", "trees": "randomised trees", "none": "no model"}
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
_BASELINES = {
    "reference": "your list",
    "all_columns": "a model of all columns",
    "correlation": "the usual one-by-one ranking",
    "last_value": "repeating the last known value",
    "no_skill": "guessing without any column",
}


class ScoreRow(NamedTuple):
    """One line of the verdict's table."""

    label: str
    scores: Scores
    ours: bool = False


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


def without_leaks(record: SelectionRecord) -> Variant | None:
    """If leaks or the target's own loop flatter the score, the answer without all of them."""
    return next((one for one in record["without"][::-1] if one["kind"] != "follows"), None)


def score_rows(record: SelectionRecord) -> list[ScoreRow]:
    """The picks, with and without marked columns, and the baselines. The fair score is first."""
    verdict, fair = record["verdict"], without_leaks(record)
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


def against_baselines(ours: float | None, baselines: dict[str, Baseline], metric: str) -> str:
    """The baselines that a score beats, and those that it does not."""
    groups: dict[str, list[str]] = {"better than": [], "about the same as": [], "worse than": []}
    for key, name in _BASELINES.items():
        theirs = scores_of(baselines.get(key, {})).get(metric)
        if ours is not None and theirs is not None:
            groups[_outcome(ours, theirs, metric)].append(f"{name} ({score(metric, theirs)})")
    clauses = [f"{outcome} {joined(names)}" for outcome, names in groups.items() if names]
    if len(clauses) > 1:
        clauses[-1] = ("but " if groups["worse than"] else "and ") + clauses[-1]
    return f"That is {', '.join(clauses)}." if clauses else ""


def bar(metric: str, value: float | None, among: list[float | None]) -> float:
    """The length of a score's bar, from 0 to 1. Errors are measured against the largest."""
    return share(value, among if metric in ERRORS else [1.0])


def share(value: float | None, among: list[float | None]) -> float:
    """A value as a part of the largest. A gap or a negative value is none of it."""
    return value / max(filter(None, [value, *among])) if value and value > 0 else 0.0


def _outcome(ours: float, theirs: float, metric: str) -> str:
    shortfalls = (ours, theirs) if metric in ERRORS else (1 - ours, 1 - theirs)
    close = math.isclose(
        *shortfalls, rel_tol=CLOSE, abs_tol=0 if metric in ERRORS else NEAR_PERFECT
    )
    behind = (shortfalls[0] - shortfalls[1]) / (ours or 1 if metric in ERRORS else 1) > BEHIND
    if (close and not behind) or score(metric, ours) == score(metric, theirs):
        return "about the same as"
    return "better than" if shortfalls[0] < shortfalls[1] else "worse than"
