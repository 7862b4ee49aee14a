"""Whether a model still holds on new data."""

from typing import Literal, TypedDict

from tamis.results.exhibits import Trace
from tamis.results.record import Fallback, Recipe, Remark, Scores
from tamis.results.result import Result


class CheckedInput(TypedDict):
    """One column that the model reads. The manual's page on the model defines each field."""

    name: str
    state: Literal["ok", "missing", "stuck", "shifted", "beyond"]
    rows: int
    since: str | None
    trained: list[float | None] | None
    now: list[float | None] | None
    fallback: Fallback | None


class CheckedPeriod(TypedDict):
    """The scores in one stretch of the new data. `bias` is the mean error."""

    start: str
    end: str
    rows: int
    scores: Scores
    bias: float | None
    worse: bool


class CheckExhibits(TypedDict):
    trace: Trace | None


class CheckRecord(TypedDict):
    """A check.

    Attributes:
        scores: On the rows that have the target; empty if none has.
        held_out: Those that the model had when it was made.
        worse: Whether it now does clearly worse, on all rows or in the latest period.
    """

    schema: int
    kind: Literal["check"]
    target: str
    task: str
    classes: list[str]
    shown: str
    rows: int
    holds: bool
    worse: bool
    scores: Scores
    held_out: Scores
    periods: list[CheckedPeriod]
    inputs: list[CheckedInput]
    notes: list[Remark]
    recipe: Recipe
    exhibits: CheckExhibits


class Check(Result[CheckRecord]):
    """The state of each input of a model, and its scores. `print` shows what the command does."""

    RECORD = CheckRecord

    @property
    def holds(self) -> bool:
        """Whether every input is `ok`, and the model does not do clearly worse than it did."""
        return self.stored["holds"]

    @property
    def scores(self) -> Scores:
        """Each metric on the new data. It is empty if that has no readings of the target."""
        return self.stored["scores"]

    @property
    def states(self) -> dict[str, str]:
        """The state of each input."""
        return {one["name"]: one["state"] for one in self.stored["inputs"]}
