"""The forms in which a column can enter a model."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

Basis: TypeAlias = Literal[
    "plain", "centred", "square", "hinge", "reciprocal", "level", "gap", "carried"
]

SLOWEST_FLOW = 3  # times its usual dead time, which a carried term takes at the most
SETTLED = 4  # time constants, after which under 2% of a first-order response is left


@dataclass(frozen=True)
class Term:
    """A column, its response in time and a basis, perhaps times a second term.

    The response is a weighted mean of the `window` steps that end `lag` steps ago. The defaults
    give the column as it is, which is all that a table without time needs.

    Attributes:
        column: The column's name.
        lag: The dead time, in steps.
        window: How many steps are averaged.
        rate: Whether the column is a totaliser, whose rise in each step takes its place.
        time_constant: In steps. The weights fall by e in this time; with 0 they are equal.
        basis: The function of x: x, x − at, (x − at)², max(x − at, 0), 1 / x, whether x is the
            category or number `at`, or whether x is missing. Or x is `carried` through a pipe
            of volume `at` by the flow `times`; `lag` is then only its usual dead time.
        at: A centre, a knot or a category's label.
        times: The other factor of a product.
        inner: Whether basis and product come before the response, as where a heat duty passes
            through a slow vessel. Otherwise they act on the response.
        origin: For an integrating response, the time at which its sum begins. In place of a
            window, x − at is summed up to `lag` steps ago, and leaks away with `time_constant`
            unless that is 0. Data that begin later give no value until the leak has settled.
        per: Columns of counts whose sum stands for a row's depth. x is divided by that sum plus 1,
            to which a gap adds nothing.
        bounds: Readings outside them are a glitch, and count as gaps, until they last.
    """

    column: str
    lag: int = 0
    window: int = 1
    rate: bool = False
    time_constant: float = 0.0
    basis: Basis = "plain"
    at: float | str = 0.0
    times: "Term | None" = None
    inner: bool = False
    origin: float | None = None
    per: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.lag < 0 or self.window < 1 or self.time_constant < 0:
            raise ValueError(f"{self} looks ahead, or at nothing")

    @classmethod
    def first_order(cls, column: str, lag: int, time_constant: float) -> "Term":
        """A dead time followed by a first-order lag, cut off once it has settled."""
        window = max(math.ceil(SETTLED * time_constant), 1)
        return cls(column, lag, window, time_constant=float(time_constant) * (window > 1))

    @property
    def factors(self) -> Iterator["Term"]:
        """This term and those that multiply or divide it."""
        yield self
        yield from map(Term, self.per)
        if self.times:
            yield from self.times.factors

    @property
    def kind(self) -> tuple[tuple[str, bool, Basis, float | str], ...]:
        """What it has in common with the terms that differ only in their responses and knots."""
        return tuple(
            (one.column, one.rate, one.basis, one.at if one.basis == "level" else 0.0)
            for one in self.factors
        )

    @property
    def reach(self) -> int:
        """How many steps of the past its value depends on."""
        lag = SLOWEST_FLOW * self.lag if self.basis == "carried" else self.lag
        own, other = lag + self.window - 1, self.times.reach if self.times else 0
        return own + max(self.rate, other) if self.inner else max(own + self.rate, other)

    @property
    def typical_lag(self) -> int:
        """The lag by which half of the response has come."""
        if self.time_constant and self.origin is None:
            return self.lag + int(self.time_constant * math.log(2))
        return self.lag + (self.window - 1) // 2

    @property
    def label(self) -> str:
        """The name of this form of the column.

        >>> Term("a").label, Term("a", 3, 8, rate=True).label, Term.first_order("a", 3, 5).label
        ('a', 'a_rate_lag3_mean8', 'a_lag3_tau5')
        >>> Term("a", 2, times=Term("mode", basis="level", at="B")).label
        'a_lag2_times_mode_is_B'
        """
        response = f"_lag{self.lag}" * (self.lag > 0)
        if self.origin is not None:
            response += "_sum"
        elif self.window > 1:
            response += (
                f"_tau{self.time_constant:g}" if self.time_constant else f"_mean{self.window}"
            )
        if self.basis == "carried" and self.times:
            return f"{self.column}{'_rate' * self.rate}{response}_carried_by_{self.times.column}"
        at = self.at if isinstance(self.at, str) else f"{self.at:.6g}"
        suffixes = {"square": "_squared", "hinge": f"_above_{at}", "level": f"_is_{at}"}
        shape = suffixes.get(self.basis, f"_{self.basis}" * (self.basis != "plain"))
        shape += f"_times_{self.times.label}" if self.times else ""
        stem = self.column + "_rate" * self.rate
        return stem + shape + response if self.inner else stem + response + shape


def columns_of(terms: Iterable[Term]) -> list[str]:
    """The columns that these terms read, each once."""
    return list(dict.fromkeys(factor.column for term in terms for factor in term.factors))
