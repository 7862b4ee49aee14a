"""The shape of the samples that a result keeps, so that its report needs no data.

Classes and categories are given as codes. A place in time, `at`, is in seconds since 1970 if the
rows are dated.
"""

from typing import Any, NotRequired, TypeAlias, TypedDict

Numbers: TypeAlias = list[float | None]

SIGNIFICANT = 0.05  # the `adjusted_p` up to which a column's status credits it with a signal
AROUND_A_MISS = 60  # rows on each side of a `Miss` that the `Trace` has in full
MOST_CLASSES = 12  # in `confusion`. A wider table does not fit the page.


class Columns(TypedDict):
    """Every column, as a list for each field. `lag` is the delay at which it does best alone."""

    name: list[str]
    rank: list[int | None]
    correlation: Numbers
    adjusted_p: Numbers
    status: list[str]
    lag: NotRequired[list[int | None]]


class Curve(TypedDict):
    x: Numbers
    y: Numbers


class Input(TypedDict):
    name: str
    values: Numbers
    levels: list[str] | None


class Trace(TypedDict):
    """Values over time, on the rows that hold their extremes.

    Attributes:
        rows: How many rows these stand for.
        predicted: A number, the chance of the second of two classes, or else a class.
        held_out: The stretches whose predictions are held out, each as its first and last `at`.
        series: Where each of several series begins, by name. They lie side by side: `at` then
            counts rows, and `times` has their times.
    """

    rows: int
    at: list[float]
    inputs: list[Input]
    actual: NotRequired[Numbers]
    predicted: NotRequired[Numbers]
    held_out: NotRequired[list[list[float]]]
    series: NotRequired[dict[str, float]]
    times: NotRequired[Numbers]


class Period(TypedDict):
    """Held-out scores in a stretch of time, or in one series. `bias` is the mean error."""

    start: float
    end: float
    series: str | None
    rows: int
    scores: dict[str, float | None]
    bias: float | None


class Miss(TypedDict):
    """A held-out row that was predicted badly, with each pick's value after its delay."""

    at: float
    actual: float | None
    predicted: float | None
    inputs: Numbers


class Predictions(TypedDict):
    at: Numbers
    actual: Numbers
    predicted: Numbers


class PickSample(TypedDict):
    """One pick after its delay, on the rows of `Exhibits.target`.

    Attributes:
        effect: The prediction against the pick, with the other picks as usual.
        effect_of: The class whose chance the curves give.
        response: The change in the prediction against the steps since the pick rose by one unit.
    """

    values: Numbers
    levels: list[str] | None
    effect: NotRequired[Curve | None]
    effect_of: NotRequired[str | None]
    response: NotRequired[Curve | None]


class RiskGroup(TypedDict):
    """Held-out rows of like predicted risk, with their Kaplan-Meier curve."""

    name: str
    rows: int
    events: int
    survival: Curve


class Spectra(TypedDict):
    """The mean of each named column, for each of a few groups of rows."""

    names: list[str]
    means: dict[str, Numbers]


class Volcano(TypedDict):
    """Some of the `tested` columns. `measure` says what their effects are."""

    measure: str
    tested: int
    names: list[str]
    effect: Numbers
    p_value: Numbers
    q_value: Numbers


class Exhibits(TypedDict):
    columns: Columns
    target: Numbers
    picks: list[PickSample]
    overlap: list[Numbers]
    in_sample: Predictions
    held_out: Predictions
    trace: NotRequired[Trace]
    periods: NotRequired[list[Period]]
    misses: NotRequired[list[Miss]]
    confusion: NotRequired[list[list[int]]]
    risk_groups: NotRequired[list[RiskGroup]]
    spectra: NotRequired[Spectra]
    volcano: NotRequired[Volcano]
    edges: NotRequired[list[dict[str, Any]]]
    loss_history: NotRequired[Numbers]
