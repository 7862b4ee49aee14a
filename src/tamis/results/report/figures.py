"""The charts of one target's answer."""

from collections import Counter
from functools import cached_property

import numpy as np

from tamis.options.durations import unit_for
from tamis.results.exhibits import Trace
from tamis.results.record import Record
from tamis.results.report.charts import Timeplots, chart, dots, line
from tamis.results.report.summary import in_prose
from tamis.results.report.wording import baseline_rows, step_seconds
from tamis.results.traces import rounded, shortened
from tamis.strips import Placed, placed

PAGE_VALUES = 200_000  # in the traces of many targets: about 1.4 MB
FEWEST_ROWS = 120  # of a trace, however many there are
PAGE_PICKS = 240  # that are drawn for many targets together
FEWEST_PICKS = 3
MOST_CLASSES = 12


class Figures:
    """The charts of a selection, which is the `place`th of so many `among` one page."""

    def __init__(self, record: Record, place: int = 0, among: int = 1) -> None:
        self.record, self.exhibits, self.key = record, record["exhibits"], f"plot-{place}"
        self.picks = self.exhibits["picks"][: max(PAGE_PICKS // among, FEWEST_PICKS)]
        self._rows = max(PAGE_VALUES // (among * (3 + len(self.picks))), FEWEST_ROWS)
        self._shared = among > 1

    @cached_property
    def time(self) -> Timeplots | None:
        if not self.record["recipe"]["time"] or self.record["task"] == "survival":
            return None
        trace = self.exhibits.get("trace") or self._trace_of_samples()
        if self._shared:
            missed = [miss["at"] for miss in self.exhibits.get("misses", [])]
            trace = shortened(trace, self._rows, len(self.picks), missed)
        return Timeplots(trace, self.record["recipe"]["time"], self.key)

    def _trace_of_samples(self) -> Trace:
        """Format 1 has only samples of the fit and of the held-out predictions."""
        fitted, tested = (
            list(
                zip(
                    *(self.exhibits[part][key] for key in ("at", "actual", "predicted")),
                    strict=True,
                )
            )
            for part in ("in_sample", "held_out")
        )
        first, last = tested[0][0], tested[-1][0]
        rows = tested + [row for row in fitted if not first <= row[0] <= last]
        at, actual, predicted = map(list, zip(*sorted(rows, key=lambda row: row[0]), strict=True))
        lines: Trace = {"rows": self.record["rows"], "at": at, "inputs": []}
        return lines | {"actual": actual, "predicted": predicted, "held_out": [[first, last]]}

    def around(self, at: float) -> tuple[float, float]:
        """A view in which a moment has a few dozen rows of the trace on each side."""
        assert self.time
        row = int(np.searchsorted(self.time.at, at))
        reach = min(60, max(len(self.time.at) // 10, 2))
        return self.time.at[max(row - reach, 0)], self.time.at[
            min(row + reach, len(self.time.at) - 1)
        ]

    def size_curve(self) -> Record:
        verdict = self.record["verdict"]
        metric, baselines = verdict["shown"], verdict["baselines"]
        sizes = [0, *(point["k"] for point in verdict["curve"])]
        scores = [baselines["no_skill"][metric], *(point["score"] for point in verdict["curve"])]
        rivals = {key: baselines[key] for key in ("correlation", "all_columns") if key in baselines}
        lines = [
            line(row.label, sizes, [row.scores[metric]] * len(sizes), colour, dashed=True)
            for row, colour in zip(
                baseline_rows(rivals, self.record["task"]), ("grey", "violet"), strict=False
            )
        ]
        return chart(
            {"label": "Columns", "whole": True},
            {"label": f"Held-out {in_prose(metric)}"},
            line("Tamis", sizes, rounded(scores), marked=True, width=1.8),
            *lines,
            rules=[("x", len(self.record["features"]))],
        )

    def predicted_against_actual(self) -> Record:
        held_out, missed = self.exhibits["held_out"], self.exhibits.get("misses", [])
        every = -(-len(held_out["at"]) // self._rows)
        actual, predicted = (held_out[key][::every] for key in ("actual", "predicted"))
        ends = [min(actual), max(actual)]
        series = [dots("Predicted", actual, predicted), line("Perfect", ends, ends, "grey")]
        if missed:
            x, y = ([miss[key] for miss in missed] for key in ("actual", "predicted"))
            series.append(dots("Large miss", x, y, "warm", width=7))
        return chart({"label": "Actual"}, {"label": "Predicted, held out"}, *series)

    def confusion(self) -> list[list[int]]:
        """For each actual class, how many held-out rows were given each class."""
        codes, held_out = range(len(self.record["classes"])), self.exhibits["held_out"]
        if "confusion" in self.exhibits or len(codes) > MOST_CLASSES:
            return self.exhibits.get("confusion", [])
        counts = Counter(zip(held_out["actual"], held_out["predicted"], strict=True))
        return [[counts[actual, called] for called in codes] for actual in codes]

    @cached_property
    def _every(self) -> int:
        return -(-3 * len(self.exhibits["target"]) // self._rows)

    @cached_property
    def _target(self) -> tuple[Record, list[float | None]]:
        values, classes = self.exhibits["target"][:: self._every], self.record["classes"]
        if not classes:
            return {}, values
        strips = placed(values, classes, across=False)
        return _axis(strips), rounded(strips.places)

    def effect(self, place: int) -> Record:
        """The target against a pick on some rows, and the model's curve through them."""
        sample, (y, target) = self.picks[place], self._target
        across = placed(sample["values"][:: self._every], sample["levels"], across=True)
        x = _axis(across) | {"name": "Column"}
        points = dots("Target", rounded(across.places), target, width=4)
        if not (curve := sample.get("effect")):
            return chart(x, y, points, height=190)
        places, heights = curve["x"], curve["y"]
        if sample["levels"]:
            height = dict(zip(places, heights, strict=True))
            places, heights = list(across.strips), [height.get(x) for x in across.strips.values()]
        elif not across.numeric:
            known = {place: x for place, x in across.strips.items() if x is not None}
            places, heights = list(known), rounded(np.interp(list(known.values()), places, heights))
        width = 0 if sample["levels"] else 2.2  # Levels have no order for a line to follow.
        model = line("Model", places, heights, "warm", width=width, marked=not across.numeric)
        if self.record["task"] == "regression":
            return chart(x, y, points, model, height=190)
        # A chance or a hazard is not on the scale of the target.
        right: Record = {"colour": "warm"} | ({"ends": [0, 1]} if self.record["classes"] else {})
        return chart(x, y, points, model | {"right": True}, height=190, right=right)

    def response(self, place: int) -> Record | None:
        """How the prediction follows a lasting rise of a pick."""
        if not (curve := self.picks[place].get("response")):
            return None
        unit, per_step = unit_for(
            max(curve["x"]) + 0.5, step_seconds(self.record["recipe"]["time"])
        )
        after = rounded(np.multiply(curve["x"], per_step))
        change = line("Change", after, curve["y"], "warm", width=2.2, style="steps")
        return chart(
            {"label": unit, "name": "After"}, {}, change, height=190, rules=[("y", 0), ("x", 0)]
        )

    def alignment_loss(self) -> Record:
        losses = self.exhibits["loss_history"]
        steps, lowest = list(range(len(losses))), np.fmin.accumulate(np.array(losses, np.float64))
        return chart(
            {"label": "Evaluation", "whole": True},
            {"label": "Loss"},
            dots("Tried", steps, rounded(losses), "grey"),
            line("Lowest so far", steps, rounded(lowest), style="steps"),
        )


def _axis(strips: Placed) -> Record:
    return {"marks": strips.marks, "numeric": strips.numeric} if strips.marks else {}
