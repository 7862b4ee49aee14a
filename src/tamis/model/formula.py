"""A linear model in the user's units, as numbers and as text."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tamis.arrays import Floats
from tamis.model.inputs import Input
from tamis.model.model import Model
from tamis.model.terms import Term

DIGITS = 4  # that are printed of the variation that a term brings


class Formula(NamedTuple):
    """Each output as an intercept plus slopes times the inputs' own values, covariates included.

    Attributes:
        slopes: Inputs × outputs.
    """

    inputs: tuple[Input, ...]
    intercepts: Floats
    slopes: Floats

    @classmethod
    def of(cls, model: Model) -> "Formula | None":
        """None for trees, and for a user's estimator."""
        if model.fit is None or model.slopes is None:
            return None
        inputs = model.inputs + model.covariates
        slopes = model.slopes / np.array([one.scale for one in inputs])[:, None]
        centres = np.array([one.centre for one in inputs])
        return cls(inputs, model.fit.intercepts - centres @ slopes, slopes)

    def text(self, target: str, task: str, classes: Sequence[str]) -> str:
        """A line for each output, in rounded numbers, without the rules for gaps and far values."""
        sums = {" + ".join(map(_name, one.term.per)) for one in self.inputs if one.term.per}
        depths = [f"per_depth(x) = x / (1 + {total})" for total in sorted(sums)]
        return "\n".join([self._outputs(target, task, classes), *depths])

    def _outputs(self, target: str, task: str, classes: Sequence[str]) -> str:
        if not classes:
            name = "log_hazard" if task == "survival" else _name(target)
            return f"{name} = {self._sum(self.intercepts[0], self.slopes[:, 0])}"
        if len(classes) == 2:
            score = self._sum(np.diff(self.intercepts)[0], np.diff(self.slopes)[:, 0])
            rule = f"{classes[1]!r} if score > 0, else {classes[0]!r}"
            return f"score = {score}\n{_name(target)} = {rule}"
        outputs = zip(classes, self.intercepts, self.slopes.T, strict=True)
        scores = [f"score({label!r}) = {self._sum(*numbers)}" for label, *numbers in outputs]
        return "\n".join([*scores, f"{_name(target)} = the class with the highest score"])

    def _sum(self, intercept: float, slopes: Floats) -> str:
        spread = math.hypot(*(s * one.scale for s, one in zip(slopes, self.inputs, strict=True)))
        parts = [_number(intercept, intercept / (spread or math.inf))]
        tables: dict[Term, list[tuple[float, Input]]] = {}
        for slope, one in zip(slopes.tolist(), self.inputs, strict=True):
            if one.levels is not None:
                tables.setdefault(one.term, []).append((slope, one))
                continue
            size, factor = _number(abs(slope), one.centre / one.scale), _term(one.term)
            factor = f"missing({factor})" if one.marks_gaps else factor
            parts.append(f"{'-' if slope < 0 else '+'} {size} * {factor}")
        parts += [f"+ {{{', '.join(_table(own))}}}[{_term(term)}]" for term, own in tables.items()]
        return " ".join(parts)


def _table(inputs: list[tuple[float, Input]]) -> Iterator[str]:
    """What each label of a category adds, over all of its inputs."""
    for label in [*sorted({label for _, one in inputs for label in one.levels or ()}), None]:
        value = sum(slope * _level(one, label) for slope, one in inputs)
        yield f"{'other' if label is None else repr(label)}: {_number(value)}"


def _term(term: Term) -> str:
    """A term in words.

    >>> mode = Term("mode", basis="level", at="B")
    >>> _term(Term("TI 1", 3, 8, basis="square", at=-2.5, times=mode))
    "(mean('TI 1'[t-10..t-3]) + 2.5)^2 * (mode = 'B')"
    """
    x = f"rise({_name(term.column)})" if term.rate else _name(term.column)
    if term.basis == "carried" and term.times:
        flow = _less(_name(term.times.column), term.times)
        return _response(f"carried({x}, flow={flow}, volume={term.at:.6g})", replace(term, lag=0))
    if term.inner:
        shaped = _shape(x, term)
        return _response(shaped if shaped == x else f"({shaped})", term)
    return _shape(_response(x, term), term)


def _response(x: str, term: Term) -> str:
    last, tau = f"t-{term.lag}" if term.lag else "t", f", tau={term.time_constant:.4g}"
    if term.origin is not None:
        return f"sum({_less(f'{x}[..{last}]', term)}{tau * bool(term.time_constant)})"
    if term.window == 1:
        return f"{x}[{last}]" if term.lag else x
    span = f"{x}[t-{term.lag + term.window - 1}..{last}]"
    return f"first_order({span}{tau})" if term.time_constant else f"mean({span})"


def _shape(x: str, term: Term) -> str:
    x = f"per_depth({x})" if term.per else x
    match term.basis:
        case "centred":
            x = f"({_less(x, term)})"
        case "square":
            x = f"({_less(x, term)})^2"
        case "hinge":
            x = f"max({_less(x, term)}, 0)"
        case "reciprocal":
            x = f"(1 / {x})"
        case "gap":
            x = f"missing({x})"
        case "level":
            x = f"({x} = {term.at!r})"
    return f"{x} * {_term(term.times)}" if term.times else x


def _less(x: str, term: Term) -> str:
    at = float(term.at)
    return f"{x} {'+' if at < 0 else '-'} {abs(at):.8g}"


def _name(name: str) -> str:
    """As it is, unless it could be read as a number or as part of the formula."""
    return name if re.fullmatch(r"[\d.]*[^\W\d][\w.:]*", name) else repr(name)


def _number(value: float, offset: float = 0.0) -> str:
    """With more digits where it stands for a quantity that is `offset` spreads from zero."""
    return f"{value:z.{min(DIGITS + int(math.log10(1 + abs(offset))), 15)}g}"


def _level(one: Input, label: str | None) -> float:
    """A category's input for a label, or with None for any other."""
    other = one.other or 0.0
    return other if label is None else (one.levels or {}).get(label, other)
