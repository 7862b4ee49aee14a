"""The charts of one target's answer."""

from collections import Counter
from functools import cached_property

import numpy as np

from tamis.options.durations import unit_for
from tamis.results.exhibits import AROUND_A_MISS, MOST_CLASSES, Numbers, Trace
from tamis.results.record import SelectionRecord, plain_data, scores_of
from tamis.results.report.charts import Spec, Timeplots, chart, dots, line
from tamis.results.report.scores import baseline_rows
from tamis.results.report.wording import in_prose, step_seconds
from tamis.results.traces import rounded, shortened
from tamis.strips import Placed, placed

PAGE_VALUES = 200_000  # in the traces of many targets: about 1.4 MB
FEWEST_ROWS = 120  # of a trace, however many there are
PAGE_PICKS = 240  # that are drawn for many targets together
FEWEST_PICKS = 3  # of a target, however many there are


class Figures:
    """The charts of a selection, which is the `place`th of so many `among` one page."""

    def __init__(self, record: SelectionRecord, place: int = 0, among: int = 1) -> None:
        self.record, self.exhibits, self.key = record, record["exhibits"], f"plot-{place}"
        self.picks = self.exhibits["picks"][: max(PAGE_PICKS // among, FEWEST_PICKS)]
        # A row of a trace has its time, the target, the prediction and each pick.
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
            np.array([part["at"], part["actual"], part["predicted"]], np.float64)
            for part in (self.exhibits["in_sample"], self.exhibits["held_out"])
        )
        first, last = tested[0, [0, -1]].tolist()
        rows = np.c_[tested, fitted[:, (fitted[0] < first) | (fitted[0] > last)]]
        at, actual, predicted = plain_data(rows[:, rows[0].argsort(kind="stable")].tolist())
        lines: Trace = {"rows": self.record["rows"], "at": at, "inputs": []}
        return lines | {"actual": actual, "predicted": predicted, "held_out": [[first, last]]}

    def around(self, at: float) -> tuple[float, float]:
        """A view in which a moment has a few dozen rows of the trace on each side."""
        assert self.time
        places = self.time.at
        row, reach = int(np.searchsorted(places, at)), min(AROUND_A_MISS, max(len(places) // 10, 2))
        return places[max(row - reach, 0)], places[min(row + reach, len(places) - 1)]

    def size_curve(self) -> Spec:
        verdict = self.record["verdict"]
        metric, baselines = verdict["shown"], verdict["baselines"]
        sizes = [0, *(point["k"] for point in verdict["curve"])]
        scores = [
            scores_of(baselines["no_skill"])[metric],
            *(point["score"] for point in verdict["curve"]),
        ]
        drawn = {
            key: one for key, one in baselines.items() if key in ("correlation", "all_columns")
        }
        lines = [
            line(row.label, sizes, [row.scores[metric]] * len(sizes), colour, dashed=True)
            for row, colour in zip(
                baseline_rows(drawn, self.record["task"]), ("grey", "violet"), strict=False
            )
        ]
        return chart(
            {"label": "Columns", "whole": True},
            {"label": f"Held-out {in_prose(metric)}"},
            line("Tamis", sizes, rounded(scores), marked=True, width=1.8),
            *lines,
            rules=[("x", len(self.record["features"]))],
        )

    def predicted_against_actual(self) -> Spec:
        held_out, missed = self.exhibits["held_out"], self.exhibits.get("misses", [])
        every = -(-len(held_out["at"]) // self._rows)
        actual, predicted = (held_out[key][::every] for key in ("actual", "predicted"))
        known = [value for value in actual if value is not None]
        ends = [min(known), max(known)]
        series = [dots("Predicted", actual, predicted), line("Perfect", ends, ends, "grey")]
        if missed:
            x, y = ([miss[key] for miss in missed] for key in ("actual", "predicted"))
            series.append(dots("Large miss", x, y, "warm", width=7))
        return chart({"label": "Actual"}, {"label": "Predicted, held out"}, *series)

    def confusion(self) -> list[list[int]]:
        """For each actual class, how many held-out rows were given each class.

        Format 1 kept no such table, so there it is counted from the sample.
        """
        codes, held_out = range(len(self.record["classes"])), self.exhibits["held_out"]
        if "confusion" in self.exhibits or len(codes) > MOST_CLASSES:
            return self.exhibits.get("confusion", [])
        counts = Counter(zip(held_out["actual"], held_out["predicted"], strict=True))
        return [[counts[actual, called] for called in codes] for actual in codes]

    @cached_property
    def _every(self) -> int:
        """The stride that gives a scatter plot at most a third as many rows as a trace."""
        return -(-3 * len(self.exhibits["target"]) // self._rows)

    @cached_property
    def _target(self) -> tuple[Spec, Numbers]:
        values, classes = self.exhibits["target"][:: self._every], self.record["classes"]
        if not classes:
            return {}, values
        strips = placed(np.array(values, np.float64), classes, across=False)
        return _axis(strips), rounded(strips.places)

    def effect(self, place: int) -> Spec:
        """The target against a pick on some rows, and the model's curve through them."""
        sample, (y, target) = self.picks[place], self._target
        values = np.array(sample["values"][:: self._every], np.float64)
        across = placed(values, sample["levels"], across=True)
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
            grid, means = np.array([places, heights], np.float64)
            places, heights = list(known), rounded(np.interp(list(known.values()), grid, means))
        width = 0 if sample["levels"] else 2.2  # Levels have no order for a line to follow.
        model = line("Model", places, heights, "warm", width=width, marked=not across.numeric)
        if self.record["task"] == "regression":
            return chart(x, y, points, model, height=190)
        # A chance or a hazard is not on the scale of the target.
        right: Spec = {"colour": "warm"} | ({"ends": [0, 1]} if self.record["classes"] else {})
        return chart(x, y, points, model | {"right": True}, height=190, right=right)

    def response(self, place: int) -> Spec | None:
        """How the prediction follows a lasting rise of a pick."""
        if not (curve := self.picks[place].get("response")):
            return None
        steps = np.array(curve["x"], np.float64)
        unit, per_step = unit_for(steps.max() + 0.5, step_seconds(self.record["recipe"]["time"]))
        after = rounded(steps * per_step)
        change = line("Change", after, curve["y"], "warm", width=2.2, style="steps")
        return chart(
            {"label": unit, "name": "After"}, {}, change, height=190, rules=[("y", 0), ("x", 0)]
        )

    def alignment_loss(self) -> Spec:
        losses = self.exhibits["loss_history"]
        steps, lowest = list(range(len(losses))), np.fmin.accumulate(np.array(losses, np.float64))
        return chart(
            {"label": "Evaluation", "whole": True},
            {"label": "Loss"},
            dots("Tried", steps, rounded(losses), "grey"),
            line("Lowest so far", steps, rounded(lowest), style="steps"),
        )


def _axis(strips: Placed) -> Spec:
    return {"marks": strips.marks, "numeric": strips.numeric} if strips.marks else {}
