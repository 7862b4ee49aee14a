"""What was different in a bad period."""

from typing import TYPE_CHECKING, Any, Literal, TypedDict

from tamis.results.exhibits import Trace
from tamis.results.graph import Tag
from tamis.results.record import Excluded, Recipe, Remark
from tamis.results.result import Result

if TYPE_CHECKING:
    import polars as pl


class Period(TypedDict):
    """Some rows, with the first and last time of each stretch of them."""

    spans: list[list[float]]
    words: str
    rows: int


class Moments(TypedDict):
    mean: float | None
    sd: float | None


class Changed(Tag):
    """A tag's clearest change.

    Attributes:
        z: Its size, in standard errors of ordinary drift.
        p_value: The chance of one so clear in any tag, at any time in the period.
        bad: The tag's values in the bad period, from the onset on.
        related: For a relation, the tags that it usually follows.
        onset: When it began, as a number on the time axis; `began` has that in words.
        delay: How long that was after the first mover began.
    """

    change: Literal["level", "spread", "relation"]
    z: float
    p_value: float
    good: Moments
    bad: Moments
    related: list[str]
    onset: float
    began: str
    delay: str | None


class Contribution(TypedDict):
    name: str
    contribution: float


class Split(TypedDict):
    """The change in a target's mean, or in the chance of its class `of`, shared among drivers."""

    target: str
    of: str | None
    change: float | None
    predicted: float
    drivers: list[Contribution]


class ContrastExhibits(TypedDict):
    trace: Trace


class ContrastRecord(TypedDict):
    schema: int
    kind: Literal["contrast"]
    rows: int
    columns: int
    bad: Period
    good: Period
    features: list[Changed]
    near_misses: list[Changed]
    split: Split | None
    excluded: list[Excluded]
    notes: list[Remark]
    recipe: Recipe
    exhibits: ContrastExhibits


class Contrast(Result[ContrastRecord]):
    """The tags that changed beyond their drift. `print` shows what the command does."""

    RECORD = ContrastRecord

    @property
    def features(self) -> list[str]:
        """Their names, the first movers first."""
        return [feature["name"] for feature in self.stored["features"]]

    @property
    def split(self) -> Split | None:
        """How a saved model shares its target's change among its drivers."""
        return self.stored["split"]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each tag that changed."""
        import polars as pl

        texts = dict.fromkeys(["name", "change", "began", "delay"], pl.String)
        moments = pl.Struct({"mean": pl.Float64, "sd": pl.Float64})
        schema: dict[str, Any] = texts | {
            "z": pl.Float64,
            "p_value": pl.Float64,
            "good": moments,
            "bad": moments,
        }
        return pl.DataFrame(self.stored["features"], schema | {"related": pl.List(pl.String)})
