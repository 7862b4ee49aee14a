"""Charts as plain descriptions, which static/charts.js draws.

A chart has axes `x`, `y` and perhaps `right`, and series of `x` and `y` values. An axis may have
`marks`, which are named places, or hold `dates`. Charts of one `group` zoom and pan together.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from tamis.results.exhibits import Input, Trace
from tamis.results.record import TimeAxis
from tamis.results.report.wording import moment

Spec: TypeAlias = dict[str, Any]  # of a chart, an axis or a series

MOST_RULES = 99  # series that get a line where they begin. More would hide the trace.
_ARRAYS = ("x", "y", "names")


class Charts:
    """The charts of one page. An array that several of them draw is stored once."""

    def __init__(self) -> None:
        self._charts: list[Spec] = []
        self._arrays: dict[int, tuple[int, Sequence[Any]]] = {}

    def add(self, described: Spec) -> int:
        series = [
            {key: self._place(value) if key in _ARRAYS else value for key, value in one.items()}
            for one in described["series"]
        ]
        self._charts.append(described | {"series": series})
        return len(self._charts) - 1

    def data(self) -> Spec:
        return {"charts": self._charts, "arrays": [array for _, array in self._arrays.values()]}

    def _place(self, array: Sequence[Any]) -> int:
        return self._arrays.setdefault(id(array), (len(self._arrays), array))[0]


def chart(x: Spec, y: Spec, *series: Spec, height: int = 260, **more: Any) -> Spec:
    """`bands` shade stretches of x, and `rules` are lines such as `("y", 0)`."""
    return {"x": x, "y": y, "series": series, "height": height, "bands": [], "rules": []} | more


def line(label: str, x: Any, y: Any, colour: str = "accent", **more: Any) -> Spec:
    return {"label": label, "x": x, "y": y, "colour": colour} | more


def dots(label: str, x: Any, y: Any, colour: str = "accent", **more: Any) -> Spec:
    return line(label, x, y, colour, style="dots", **more)


def level_axis(levels: Sequence[str] | None) -> Spec:
    """The axis of a category's codes, or a plain one."""
    return {"marks": list(enumerate(levels))} if levels else {}


class Timeplots:
    """The charts of one trace, which share their axis of time.

    Args:
        trace: What is drawn.
        time: The `time` of the result's recipe.
        group: A name that no other trace on the page has.
        bands: Stretches to shade: from, to and a colour. By default, the held-out ones.
    """

    def __init__(self, trace: Trace, time: TimeAxis | None, group: str, bands: Any = None) -> None:
        dated = bool(time and time["dates"])
        self.trace, self.group, self._time = trace, group, time
        self.at = [int(at) if at == int(at) else at for at in trace["at"]]
        self.bands = bands or [(*ends, "wash") for ends in trace.get("held_out", [])]
        self.x: Spec = {"name": "Time" if dated else (time and time["column"]) or "Row"}
        self.x |= {"dates": dated, "whole": not dated and all(type(at) is int for at in self.at)}
        self.rules: list[tuple[Any, ...]] = []
        if series := trace.get("series"):
            marks = [(start, name) for name, start in series.items()]
            self.x = {"name": "Series", "marks": marks, "clock": dated}
            self.rules = [("x", start) for start, _ in marks] if len(marks) <= MOST_RULES else []

    def moment(self, at: float) -> str:
        """A place on the axis in words, with its series if there are several."""
        if "series" not in self.trace:
            return moment(at, self._time)
        name = max((start, name) for name, start in self.trace["series"].items() if start <= at)[1]
        return f"{name}, {moment(self.trace['times'][self.at.index(at)], self._time)}"

    def predictions(self, classes: Sequence[str] = ()) -> Spec:
        """The target and its prediction."""
        y = level_axis(classes) | {"chance": len(classes) == 2}
        style = "steps" if classes else "line"
        lines = [
            self._line("Actual", self.trace.get("actual"), style=style, width=1.6),
            self._line("Predicted", self.trace.get("predicted"), "warm", width=1),
        ]
        return self._chart(y, *(one for one in lines if one["y"]), height=280)

    def strip(self, one: Input, last: bool, onset: float | None, height: int) -> Spec:
        """An input, low enough for many to be stacked. The last one has the axis of time."""
        drawn = self._chart(level_axis(one["levels"]), self._input(one), height=height + 32 * last)
        rules = self.rules if onset is None else [*self.rules, ("x", onset, "warm")]
        return drawn | {"strip": not last, "rules": rules}

    def beside_target(self, one: Input, classes: Sequence[str]) -> Spec:
        target = self._line("Target", self.trace["actual"], right=True, width=1)
        y = level_axis(one["levels"]) | {"colour": "violet"}
        drawn = self._chart(y, self._input(one) | {"label": "Column"}, target, height=190)
        return drawn | {"right": level_axis(classes) | {"colour": "accent"}}

    def _input(self, one: Input) -> Spec:
        style = "steps" if one["levels"] else "line"
        return self._line(one["name"], one["values"], "violet", style=style, width=1)

    def _line(self, label: str, values: Any, colour: str = "accent", **more: Any) -> Spec:
        times = {"names": self.trace["times"]} if "times" in self.trace else {}
        return line(label, self.at, values, colour, **more, **times)

    def _chart(self, y: Spec, *series: Spec, height: int) -> Spec:
        shared = {"trace": True, "group": self.group, "bands": self.bands, "rules": self.rules}
        return chart(self.x, y, *series, height=height, **shared)
