"""What all results share."""

import copy
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar

from tamis.results.record import in_words, sentences

if TYPE_CHECKING:
    from tamis.results.check import CheckRecord
    from tamis.results.contrast import ContrastRecord
    from tamis.results.graph import GraphRecord
    from tamis.results.record import ComparisonRecord, SelectionRecord, SelectionsRecord

AnyRecord: TypeAlias = (
    "SelectionRecord | SelectionsRecord | ComparisonRecord"
    " | CheckRecord | GraphRecord | ContrastRecord"
)
R = TypeVar("R", bound=AnyRecord)

_ONLY_SAVED = ("exhibits", "model", "source", "watch")


class Result(Generic[R]):
    """Plain data that can be printed, saved and drawn.

    Attributes:
        stored: The typed record, as it is saved, with notes as data.
    """

    RECORD: ClassVar[type]

    def __init__(self, stored: R) -> None:
        self.stored = stored

    @cached_property
    def record(self) -> dict[str, Any]:
        """All of it with notes in words, and with the samples of data that the report draws."""
        return in_words(self.stored)

    @property
    def notes(self) -> list[str]:
        """Every remark on the run as a sentence, cautions first."""
        return sentences(self.stored["notes"])

    def to_dict(self) -> dict[str, Any]:
        """Everything but the model and the report's samples, as strict JSON data."""
        return copy.deepcopy(_public(self.record))

    def save(self, path: Any) -> None:
        """Write versioned JSON that `tamis.load` reads. It holds samples of the chosen columns."""
        # A user's own estimator is the one thing that is not data, and it is left out.
        self._write(json.dumps(self.stored, allow_nan=False, default=lambda _: None), path)

    def report(self, path: Any) -> None:
        """Write the report, as one HTML file that needs no network."""
        from tamis.results.report.page import render

        self._write(render(self.stored), path)

    def validate(self) -> None:
        """Raise an exception if the parts of a record of the right types do not fit together."""
        repr(self)

    def _write(self, text: str, path: Any) -> None:
        from tamis.data.writing import write_text

        write_text(text, path, self.stored["recipe"]["inputs"])

    def _repr_html_(self) -> str:
        from tamis.results.report.page import render_inline

        return render_inline(self.stored)

    def __repr__(self) -> str:
        from tamis.results.report.terminal import as_text

        return as_text(self.stored)


def _public(record: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in record.items() if key not in _ONLY_SAVED}
    if "selections" in kept:
        kept["selections"] = [_public(one) for one in kept["selections"]]
    return kept
