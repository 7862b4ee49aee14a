"""The arithmetic of a linear model, in a form that each language can spell.

Every value is a number for each row, or a gap. An operation on a gap gives a gap, but for these:

    fill(x, v)      x, or v at a gap
    gap(x)          1 at a gap, else 0
    hold(x)         x, or at a gap its last value

The others are `+` (of any number of values), `-`, `*`, `/` (a gap for a divisor of 0), `exp`,
`power`, and:

    number(c, sentinels)        a column of numbers, with gaps for its sentinels
    flag(c)                     a column of true and false
    label(c, table, other)      the number that a column's label has in a table
    clip(x, low, high)          x, kept within bounds
    greater(x, y)               x or y, whichever is greater
    same(x, y), least(x, y)     1 if x = y, or if x ≥ y; else 0
    only(x, c)                  x where c is 1, and else a gap
    row()                       how many rows of its series come before this one
    back(x, n)                  x as it was n rows ago
    window(x, lag, size, keep)  Σ keepⁱ × back(x, lag + i) for i < size, over the rows that exist
    best(labels, x...)          the label of the first of the greatest values
    let(x)                      x, which is worth a name of its own
"""

import math
from dataclasses import dataclass, replace
from typing import Any

from tamis._kernels.series import LONGEST_GLITCH
from tamis.errors import TamisError, listing
from tamis.model.formula import Formula
from tamis.model.inputs import Input
from tamis.model.model import RAREST, Model
from tamis.model.terms import Term
from tamis.results.new_data import layout_of
from tamis.results.predicting import labels_of, prediction_name, probability_names
from tamis.results.record import SelectionRecord


class Node:
    """An operation on nodes and constants."""

    def __init__(self, operation: str, *arguments: Any) -> None:
        self.operation, self.arguments = operation, arguments


@dataclass(frozen=True)
class Column:
    """A column of the user's data."""

    name: str


class Program:
    """What gives the numbers of `predict` and `predict_proba`.

    Attributes:
        outputs: The prediction and then each class's probability, under their names.
        in_order: Whether any row needs an earlier one.
    """

    def __init__(self, record: SelectionRecord, model: Model) -> None:
        self.layout, self.columns = layout_of(record["source"]), model.columns
        self._kinds = record["source"]["types"]
        self.in_order = bool(model.reach or (self.layout.step and self.columns))
        if not (formula := Formula.of(model)):
            kind = "trees" if record["verdict"]["model"] == "trees" else "your own estimator"
            raise TamisError(
                f"The model of {record['target']!r} is no formula, since it uses {kind}. "
                "To export one, select again with --estimator linear."
            )
        self._check_exportable(model)
        values = [Node("let", self._input(one)) for one in formula.inputs]
        scores = []
        for intercept, slopes in zip(formula.intercepts, formula.slopes.T, strict=True):
            products = (Node("*", *pair) for pair in zip(slopes, values, strict=True))
            score = Node("+", intercept, *products)
            past = Node("least", Node("row"), model.reach)
            scores.append(Node("let", Node("only", score, past) if model.reach else score))
        self.outputs = {prediction_name(record): scores[0]}
        if model.shares:
            order = sorted(range(len(scores)), key=lambda code: -model.shares[code])
            labels = labels_of(record)[order].tolist()
            self.outputs = {
                prediction_name(record): Node("best", labels, *(scores[code] for code in order)),
                **dict(zip(probability_names(record), _probabilities(scores, model), strict=True)),
            }

    def _check_exportable(self, model: Model) -> None:
        factors = [factor for term in model.terms for factor in term.factors]
        causes = {
            "is summed since the record began": [f.column for f in factors if f.origin is not None],
            "has a dead time that moves with a flow": [
                f.column for f in factors if f.basis == "carried"
            ],
            "is read only at the samples that it was interpolated between": [
                name for name in self.columns if name in self.layout.interpolated
            ],
            "numbers many series, and was not read as --categorical": [
                one.term.column
                for one in model.inputs
                if one.levels is not None and self._kinds[one.term.column] == "number"
            ],
            "holds dates": [name for name in self.columns if self._kinds[name] == "time"],
        }
        for cause, names in causes.items():
            if names:
                raise TamisError(
                    f"This model cannot be exported, since {listing(names[:1])} {cause}. "
                    "Use predict, or select again with that column excluded."
                )

    def _input(self, one: Input) -> Node:
        if one.levels is not None:
            labels = Node("label", Column(one.term.column), one.levels, one.other)
            return Node("fill", self._response(self._held(labels), one.term), one.fill)
        if one.marks_gaps:
            return Node("gap", self._term(one.term))
        return Node("fill", Node("clip", self._term(one.term), one.low, one.high), one.fill)

    def _readings(self, name: str, rate: bool) -> Node:
        if self._kinds[name] == "category":
            return Node("label", Column(name), {}, 0.0)
        if self._kinds[name] == "boolean":
            return Node("flag", Column(name))
        x = Node("number", Column(name), self.layout.sentinels.get(name, ()))
        if rate:
            rise = Node("let", Node("-", x, Node("back", x, 1)))
            x = Node("only", rise, Node("least", rise, 0.0))
        return x

    def _term(self, term: Term) -> Node:
        """As `Features` builds it."""
        if term.basis == "level" and self._kinds[term.column] == "category":
            x = Node("label", Column(term.column), {str(term.at): 1.0}, 0.0)
            term = replace(term, at=1.0)
        else:
            x = self._readings(term.column, term.rate)
        if term.bounds:
            x, (low, high) = Node("let", x), term.bounds
            near = Node("let", Node("*", Node("least", x, low), Node("least", high, x)))
            far, run = Node("let", Node("fill", Node("-", 1.0, near), 0.0)), LONGEST_GLITCH + 1
            lasting = Node("same", Node("window", far, 0, run, 1.0), float(run))
            x = Node("only", x, Node("greater", near, lasting))
        x = x if term.basis == "gap" else self._held(x)
        if term.inner:
            return self._response(self._shape(x, term), term)
        return self._shape(self._response(x, term), term)

    def _held(self, x: Node) -> Node:
        return Node("hold", x) if self.layout.step else x

    def _response(self, x: Node, term: Term) -> Node:
        if term.window == 1:
            return Node("back", x, term.lag) if term.lag else x
        keep = math.exp(-1 / term.time_constant) if term.time_constant else 1.0
        x = Node("let", x)
        parts = Node("fill", x, 0.0), Node("-", 1.0, Node("gap", x))
        return Node("/", *(Node("window", part, term.lag, term.window, keep) for part in parts))

    def _shape(self, x: Node, term: Term) -> Node:
        if term.per:
            counts = (
                Node("greater", Node("fill", self._term(Term(n)), 0.0), 0.0) for n in term.per
            )
            x = Node("/", x, Node("let", Node("+", 1.0, *counts)))
        match term.basis:
            case "centred":
                x = Node("-", x, term.at)
            case "square":
                x = Node("power", Node("-", x, term.at), 2.0)
            case "hinge":
                x = Node("greater", Node("-", x, term.at), 0.0)
            case "reciprocal":
                x = Node("/", 1.0, x)
            case "gap":
                x = Node("gap", x)
            case "level":
                x = Node("same", x, term.at)
        return Node("*", x, self._term(term.times)) if term.times else x


def _probabilities(scores: list[Node], model: Model) -> list[Node]:
    """As `Model.probabilities` gives them."""
    top = scores[0]
    for score in scores[1:]:
        top = Node("let", Node("greater", top, score))
    # The floor keeps `exp` from underflowing, which some databases take for an error.
    shares = _shares([Node("exp", Node("greater", Node("-", x, top), -700.0)) for x in scores])
    tempered = (Node("power", Node("+", p, RAREST / len(scores)), model.sharpness) for p in shares)
    priors = model.priors or model.shares
    return _shares([Node("*", *pair) for pair in zip(priors, tempered, strict=True)])


def _shares(values: list[Node]) -> list[Node]:
    values = [Node("let", value) for value in values]
    total = Node("let", Node("+", *values))
    return [Node("/", value, total) for value in values]
