"""What the verdict has to say."""

from typing import Any

from tamis.errors import counted, listing

_BASELINES = {
    "all_columns": "a model of all the columns",
    "correlation": "as many columns chosen by correlation",
    "random": "as many columns chosen at random",
    "last_value": "the target's last known value",
    "reference": "your own list",
}
_REMEDIES = {
    "all_columns": " The signal is spread widely: a larger -k would keep more of it.",
    "last_value": " Where that reading is at hand, --horizon makes a forecast that uses it.",
}
_METRICS = {"r2": "R²", "auc": "AUC", "mae": "MAE"}


def _metric(name: str) -> str:
    return _METRICS.get(name, name.replace("_", " "))


def _loses(baseline: str, metric: str, ours: float, theirs: float, forecast: bool = False) -> str:
    remedy = "" if forecast else _REMEDIES.get(baseline, "")
    return (
        f"The picks lose to {_BASELINES[baseline]}: held-out {_metric(metric)} is {ours:.3f} "
        f"against {theirs:.3f}.{remedy}"
    )


def _no_skill(metric: str, ours: float, theirs: float) -> str:
    return (
        f"The picks predict held-out rows worse than no skill: {_metric(metric)} is {ours:.3f} "
        f"against {theirs:.3f}. Do not rely on this model."
    )


def _outliers(target: str, n: int, values: list[str], r2: float | None) -> str:
    elsewhere = "" if r2 is None else f"Elsewhere the held-out R² is {r2:.3f}. "
    return (
        f"{target!r} lies far from all its other values in {counted(n, 'row')}: {listing(values)}. "
        f"Such rows count in the scores, but not in fitting the model. {elsewhere}"
        "Correct any that is wrong, or name it as a gap with --missing."
    )


SENTENCES: dict[str, Any] = {
    "too_few": "k is {k}, but the table has {usable:#usable column}.",
    "nothing": "Nothing was chosen: no candidate predicts {target!r} better than chance would "
    "explain.",
    "counters": "Counters were not tried; --keep admits {names:and}.",
    "chance": "On held-out rows these columns do not clearly beat chance.",
    "loses": _loses,
    "no_skill": _no_skill,
    "leak": "{names:and} nearly {names:gives|give} {target!r} away, in all rows or in some. "
    "Exclude whatever would not be known in time to predict it.",
    "compared_without": "{names:and} nearly {names:gives|give} the target away, so the methods are "
    "ranked without {names:it|them}.",
    "copies": "Set aside for being equal to {target!r}: {names:and}. --keep overrides.",
    "tie": "{name!r} ties with {others:and}: they carry identical information. A tie goes to the "
    "first by name.",
    "repeats": "The table holds {n:#repeated row}. Copies were held out together, so that they "
    "cannot vouch for each other, but they still make p-values too small.",
    "outliers": _outliers,
    "resumed": "Resumed: {count:#target} came from an unfinished run.",
    "not_resumable": "Finished targets could not be kept for resuming: {cause}",
    "demo": "This plant is simulated. Its true drivers and dead times are {drivers}.",
    "worded": "{text}",  # a note of format 1, which kept only the sentence
}
