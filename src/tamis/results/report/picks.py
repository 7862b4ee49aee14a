"""What the terminal and the page say of each pick: which way, how strongly and how soon it acts."""

import math
from functools import cached_property

import numpy as np

from tamis.arrays import Floats
from tamis.results.exhibits import PickSample
from tamis.results.record import SelectionRecord
from tamis.results.report.wording import amount, duration, in_prose, number, score

HIGHLIGHTS = 6  # picks in the opening of a page
MINOR = 0.05  # A pick with less than this share of the first one's importance is left to the table.
TURN = 0.2  # A curve has a peak if it falls back on both sides by this share of its whole swing.


class Pick:
    """One of a selection's features, in words. Whatever the result lacks is empty."""

    def __init__(self, record: SelectionRecord, place: int) -> None:
        self.record, self.facts = record, record["features"][place]
        self.name, self.mark = self.facts["name"], self.facts["mark"]
        samples = record["exhibits"]["picks"]
        self._sample = (
            samples[place] if place < len(samples) else PickSample(values=[], levels=None)
        )

    @classmethod
    def all(cls, record: SelectionRecord, most: int | None = None) -> list["Pick"]:
        return [cls(record, place) for place in range(len(record["features"][:most]))]

    @property
    def weight(self) -> float:
        """Its importance or, in a result of format 1, the score that is lost without it."""
        own = self.facts["importance"]
        return (self.facts["loss_without"] if own is None else own) or 0.0

    @property
    def importance(self) -> str:
        return "" if self.facts["importance"] is None else f"{self.facts['importance']:.0%}"

    @property
    def loss(self) -> str:
        return "" if self.facts["loss_without"] is None else number(self.facts["loss_without"])

    @property
    def difference(self) -> str:
        """The effect that `fdr` tested."""
        sign = "+" if self.facts.get("direction") else ""
        return amount(self.facts["effect"], sign) if "effect" in self.facts else ""

    @property
    def q(self) -> str:
        return amount(self.facts["q_value"], digits=2) if "q_value" in self.facts else ""

    @property
    def gain(self) -> str:
        return "" if self.facts["gain"] is None else amount(self.facts["gain"], "+")

    @property
    def gain_range(self) -> str:
        ends = self.facts["gain_interval"]
        return " to ".join(map(amount, ends)) if ends and None not in ends else ""

    @property
    def delay(self) -> str:
        if (steps := self.facts["dead_time"]) is None:
            return self.facts["delay"] or ""
        return duration(steps, self.record["recipe"]["time"]) if steps else "none"

    @property
    def time_constant(self) -> str:
        if self.facts["dead_time"] is None:
            return ""
        if (steps := self.facts["time_constant"]) is None:
            return "integrates"
        return duration(steps, self.record["recipe"]["time"]) if steps else ""

    @property
    def role(self) -> str:
        return self.facts["role"] or ""

    @property
    def holds(self) -> str:
        return "{} of {}".format(*self.facts["holds"]) if self.facts["holds"] else ""

    @cached_property
    def _curve(self) -> Floats | None:
        curve = self._sample.get("effect")
        points = np.array([curve["x"], curve["y"]], np.float64) if curve else np.empty((2, 0))
        points = points[:, np.isfinite(points[1])]
        return points if points.size and np.ptp(points[1]) else None

    @property
    def outcome(self) -> str:
        """What its gain and its curve are about."""
        target = self.record["target"]
        if self.record["classes"]:
            label = self.facts["gain_of"] or self._sample.get("effect_of")
            return f"the chance that {target} is “{label}”"
        return "the log hazard" if self.record["task"] == "survival" else target

    @property
    def gain_of(self) -> str:
        """The class that the gain is for, where there are several to choose from."""
        return (self.facts["gain_of"] or "") if len(self.record["classes"]) > 2 else ""

    @property
    def effect(self) -> str:
        """Its direction, size and delay, as a clause that follows its name."""
        if not (shape := self._shape()):
            return ""
        soon = "" if self.delay in ("", "none") else f", after {self.delay}"
        if self.time_constant == "integrates":
            return f"{shape}{soon}, and the effect keeps adding up"
        slowly = f", with a time constant of {self.time_constant}" * bool(self.time_constant)
        return shape + soon + slowly

    @property
    def sentence(self) -> str:
        """The same by itself, and how far the prediction moves over its usual range."""
        if not (clause := self.effect):
            return ""
        sentence = f"{clause[0].upper()}{clause[1:]}."
        if self._curve is None or self._sample["levels"] or _range(self._curve[0]) in clause:
            return sentence
        usual, swing = _range(self._curve[0]), self._size(np.ptp(self._curve[1]))
        return f"{sentence} Its usual range, {usual}, makes a difference of {swing}."

    @property
    def fallback(self) -> str:
        """What `predict` does if its sensor fails, and what that costs."""
        plan, shown = self.facts.get("fallback"), self.record["verdict"]["shown"]
        if not (plan and plan["substitute"] and plan["cost_with"] is not None):
            return ""
        cost = f"{score(shown, max(plan['cost_with'], 0))} of {in_prose(shown)}"
        return f"If it fails, {plan['substitute']} takes its place at a cost of {cost}."

    def _size(self, change: float) -> str:
        """A change in the outcome, without its sign."""
        if self.record["classes"]:
            return f"{amount(100 * abs(change), digits=2)} percentage points"
        return amount(abs(change))

    def _moves(self, change: float) -> str:
        if self.record["task"] == "survival":
            ratio = math.exp(min(change, 700))  # exp overflows from 710.
            return f"multiplies the hazard by {amount(ratio)}"
        return f"{'raises' if change > 0 else 'lowers'} {self.outcome} by {self._size(change)}"

    def _shape(self) -> str:
        gain, levels = self.facts["gain"], self._sample["levels"]
        if self._curve is not None:
            x, y = self._curve
            if levels:
                high, low = (
                    "a gap" if np.isnan(x[end]) else f"“{levels[int(x[end])]}”"
                    for end in (y.argmax(), y.argmin())
                )
                return f"{high} in place of {low} {self._moves(np.ptp(y))}"
            for word, sign in (("highest", 1), ("lowest", -1)):
                best = int((sign * y).argmax())
                if min(abs(y[best] - y[0]), abs(y[best] - y[-1])) > TURN * np.ptp(y):
                    return f"at about {amount(x[best], digits=4)}, {self.outcome} is {word}"
            # A slope says little against the curve's trend, or if one unit exceeds the range.
            beyond = self.record["task"] != "regression" and x[-1] - x[0] < 1
            if not gain or gain * (y[-1] - y[0]) < 0 or beyond:
                return f"going from {_range(x)} {self._moves(y[-1] - y[0])}"
        return f"each unit more {self._moves(gain)}" if gain else ""


def _range(grid: Floats) -> str:
    return f"{amount(grid[0], digits=4)} to {amount(grid[-1], digits=4)}"


def highlights(record: SelectionRecord) -> list[tuple[Pick, str]]:
    """The most important picks with what each does. For `fdr`, that is its test's result."""
    picks, tests = Pick.all(record), record["exhibits"].get("volcano")
    if tests and "q" in filled(picks):
        described = [(one, f"{one.difference} ({tests['measure']}), q = {one.q}") for one in picks]
    else:
        picks.sort(key=lambda one: -one.weight)
        described = [(one, one.effect) for one in picks if one.weight >= MINOR * picks[0].weight]
    return [(one, words) for one, words in described if words][:HIGHLIGHTS]


def filled(picks: list[Pick]) -> set[str]:
    """The fields in which any of the picks has something to show."""
    words = ("gain", "delay", "time_constant", "role", "holds", "importance", "loss", "q")
    facts = {"stand_ins" for pick in picks if pick.facts["stand_ins"]}
    return facts | {field for field in words if any(getattr(pick, field) for pick in picks)}
