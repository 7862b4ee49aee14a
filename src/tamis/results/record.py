"""The records that results hold: typed, and strict JSON data."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, TypeVar, final

import msgspec
import numpy as np

from tamis.notes import Note
from tamis.results.exhibits import Exhibits

SCHEMA = 2  # the version of `to_dict()` and of saved files

Scores: TypeAlias = dict[str, float | None]  # by the name of the metric
# `Scores`, and perhaps `features`, `overlap` or `rows`. See `scores_of` and `features_of`.
Baseline: TypeAlias = dict[str, float | list[str] | None]
ColumnType: TypeAlias = Literal["number", "category", "time", "boolean"]
VariantKind: TypeAlias = Literal["leak", "loop", "follows"]

T = TypeVar("T")


class Remark(TypedDict):
    """A `Note`."""

    kind: str
    facts: dict[str, Any]


class Fallback(TypedDict):
    """The held-out score that is lost if a pick fails: with its substitute, and without."""

    substitute: str | None
    cost_with: float | None
    cost_without: float | None


class Feature(TypedDict):
    """A pick. The manual's page on results defines each field."""

    name: str
    score: float | None
    gain: float | None
    gain_interval: list[float | None] | None
    gain_of: str | None
    importance: float | None
    dead_time: int | None
    time_constant: float | None
    role: Literal["leads", "moves with", "follows"] | None
    lags: list[int]
    terms: list[dict[str, Any]]
    delay: str | None
    so_far: float | None
    adds: float | None
    loss_without: float | None
    frequency: float | None
    periods: list[float | None] | None
    holds: list[int] | None
    stand_ins: list[str]
    mark: str | None
    unit: str | None
    description: str | None
    fallback: NotRequired[Fallback | None]
    effect: NotRequired[float | None]
    direction: NotRequired[str | None]
    p_value: NotRequired[float | None]
    q_value: NotRequired[float | None]


class Positive(TypedDict):
    """Of two classes, the one to detect."""

    label: str
    share: float
    recall: float | None
    precision: float | None


class CurvePoint(TypedDict):
    k: int
    score: float | None


class Scorecard(TypedDict):
    """The verdict."""

    metric: str
    shown: str
    model: str
    folds: str
    scope: str | None
    in_sample: Scores
    held_out: Scores
    spread: Scores
    positive: Positive | None
    baselines: dict[str, Baseline]
    stability: float | None
    also_in_folds: list[str]
    curve: list[CurvePoint]


class Variant(TypedDict):
    """The answer without some marked columns."""

    kind: VariantKind
    columns: list[str]
    reason: str
    features: list[str]
    held_out: Scores


class ReferenceColumn(TypedDict):
    name: str
    rank: int | None
    status: str


class Reference(TypedDict):
    """The user's own list."""

    outcome: Literal["better", "worse", "equal", "mixed"] | None
    overlap: int
    correlation_overlap: int
    columns: list[ReferenceColumn]


class Excluded(TypedDict):
    name: str
    reason: str


class Candidate(TypedDict):
    """A column for which the evidence is only suggestive."""

    name: str
    lag: int | None
    p_value: float | None


class Band(TypedDict):
    """Neighbouring wavelengths of a spectrum."""

    first: str
    last: str
    columns: list[str]


class TimeAxis(TypedDict):
    column: str | None
    dates: bool
    step: float | None
    max_lag: int


class Recipe(TypedDict):
    """What repeats a run.

    Attributes:
        options: Those for selecting that the user set. None stands for a Python object.
    """

    command: str
    inputs: list[str]
    reading: dict[str, Any]
    options: NotRequired[dict[str, Any]]
    time: TimeAxis | None


class Source(TypedDict):
    """How new data is to be read and arranged.

    Attributes:
        settled: The reading choices that the old data settled.
        types: The `Kind` of each column that is needed, the target too, in lower case.
        layout: A `Layout`.
        places: The position of each of those columns, if it is known.
        target_place: That of the target, if the table held it.
        width: How many columns the table had.
        event: For survival, the column of events and the label that marks one.
    """

    settled: dict[str, Any]
    types: dict[str, ColumnType]
    layout: dict[str, Any]
    places: dict[str, int | None]
    target_place: int | None
    width: int
    event: NotRequired[tuple[str, str]]


@final
class SelectionRecord(TypedDict):
    """One target's answer.

    Attributes:
        model: A `Model`, or None if it was saved in format 1.
        watch: The model's `Watch`.
    """

    schema: int
    kind: Literal["selection"]
    target: str
    task: Literal["regression", "classification", "survival"]
    classes: list[str]
    method: str
    rows: int
    columns: int
    candidates: int
    features: list[Feature]
    suggestive: list[Candidate]
    bands: list[Band]
    formula: NotRequired[str | None]
    verdict: Scorecard
    without: list[Variant]
    reference: Reference | None
    excluded: list[Excluded]
    cautions: list[Remark]
    notes: list[Remark]
    recipe: Recipe
    source: Source
    model: dict[str, Any] | None
    watch: NotRequired[dict[str, Any]]
    exhibits: Exhibits


@final
class Failure(TypedDict):
    target: str
    error: str


class SelectionsRecord(TypedDict):
    """The answers for many targets."""

    schema: int
    kind: Literal["selections"]
    selections: list[SelectionRecord]
    failures: list[Failure]
    notes: list[Remark]
    recipe: Recipe


class Contender(TypedDict):
    """One method of a comparison. If it picked a leak, its figures are those without any.

    Attributes:
        tied: Whether it is within noise of the best.
        leaks: The leaks that it picked when it could.
        with_leaks: Its score with them.
    """

    method: str
    score: float | None
    spread: float | None
    size: int
    stability: float | None
    overlap: int
    seconds: float
    model: str
    features: list[str]
    held_out: Scores
    tied: bool | None
    leaks: list[str]
    with_leaks: float | None


class ComparisonRecord(TypedDict):
    """Methods on the same folds, the best first."""

    schema: int
    kind: Literal["comparison"]
    target: str
    task: str
    rows: int
    candidates: int
    shown: str
    folds: str
    methods: list[Contender]
    baselines: dict[str, Baseline]
    cautions: list[Remark]
    notes: list[Remark]
    recipe: Recipe


def scores_of(baseline: Baseline) -> Scores:
    """A baseline's numbers."""
    return {key: value for key, value in baseline.items() if not isinstance(value, list)}


def features_of(baseline: Baseline) -> list[str]:
    """A baseline's columns, if it lists any."""
    return names if isinstance(names := baseline.get("features"), list) else []


def exclusions(reasons: Mapping[str, str]) -> list[Excluded]:
    return [{"name": name, "reason": reason} for name, reason in reasons.items()]


def remarks(notes: Iterable[Note]) -> list[Remark]:
    return [{"kind": one.kind, "facts": plain_data(one.facts)} for one in notes]


def sentences(notes: Iterable[Remark | str]) -> list[str]:
    """Each note in words. Those of `in_words` are so already."""
    return [one if isinstance(one, str) else str(Note(**one)) for one in notes]


def plain_data(record: T) -> T:
    """The same as dictionaries, lists, text and numbers, with None for what is not finite."""
    return _plain(record)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        # Some lists have an item for each column, so flat ones are spared a call for each.
        if set(map(type, value)) <= {str, int, float, bool, type(None)}:
            return [None if type(x) is float and not math.isfinite(x) else x for x in value]
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def as_json(data: Any) -> Any:
    """Dataclasses as they come back from a saved file: dictionaries, lists, text and numbers."""
    return msgspec.json.decode(msgspec.json.encode(data))


def in_words(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record with its notes and cautions as sentences. All else is shared with it."""
    worded: dict[str, Any] = {k: sentences(record[k]) for k in ("notes", "cautions") if k in record}
    if "selections" in record:
        worded["selections"] = [in_words(one) for one in record["selections"]]
    return {**record, **worded}
