"""Answers side by side: many targets, or many methods."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from tamis.errors import TamisError, listing, unknown
from tamis.results.record import ComparisonRecord, SelectionsRecord
from tamis.results.result import Result
from tamis.results.selection import Selection

if TYPE_CHECKING:
    import polars as pl


class Selections(Result[SelectionsRecord], Mapping[str, Selection]):
    """The `Selection` of each target that has one, by the target's name."""

    RECORD = SelectionsRecord

    def __init__(self, stored: SelectionsRecord) -> None:
        super().__init__(stored)
        self._by_target = {one["target"]: Selection(one) for one in stored["selections"]}

    @property
    def failures(self) -> dict[str, str]:
        """Why each of the other targets has none."""
        return {failure["target"]: failure["error"] for failure in self.stored["failures"]}

    def to_frame(self) -> "pl.DataFrame":
        """A row for each target: its picks and held-out scores without leaks, or its error."""
        import polars as pl

        rows = []
        for target, one in self.items():
            row = {"target": target, "features": one.features, **one.verdict["held_out"]}
            for other in (other for other in one.stored["without"] if other["kind"] == "leak"):
                row |= {"features": other["features"], **other["held_out"]}
                row["leaks"] = other["columns"]
            rows.append(row)
        return pl.DataFrame([*rows, *self.stored["failures"]], infer_schema_length=None)

    def one(self, target: str | None) -> Selection:
        """The selection of this target, or an error that says what there is."""
        if target in self.failures:
            raise TamisError(f"The target {target!r} failed: {self.failures[target]}")
        if target is None:
            raise TamisError(f"Name one of the targets with --target: {listing(self, 'or')}.")
        if target not in self:
            raise unknown("target", target, self)
        return self[target]

    def validate(self) -> None:
        super().validate()
        for one in self.values():
            one.validate()

    def __getitem__(self, target: str) -> Selection:
        return self._by_target[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_target)

    def __len__(self) -> int:
        return len(self._by_target)


class Comparison(Result[ComparisonRecord]):
    """Every suitable method on the same folds, the best first."""

    RECORD = ComparisonRecord

    def to_frame(self) -> "pl.DataFrame":
        """A row for each method: score, spread, size, stability, overlap with the best, time."""
        import polars as pl

        return pl.DataFrame(self.stored["methods"], infer_schema_length=None).drop("held_out")
