"""The forms in which a column can enter a model."""

from collections.abc import Iterable
from typing import NamedTuple


class Term(NamedTuple):
    """A column as it was `lag` steps ago, averaged over the `window` steps that end there.

    With `rate`, the column is a totaliser, and its rise in each step takes its place.
    """

    lag: int = 0
    window: int = 1
    rate: bool = False

    def label(self, name: str) -> str:
        """The name of this form of a column.

        >>> Term().label("a"), Term(3).label("a"), Term(3, 8, rate=True).label("a")
        ('a', 'a_lag3', 'a_rate_lag3_mean8')
        """
        lag, mean = f"_lag{self.lag}" * (self.lag > 0), f"_mean{self.window}" * (self.window > 1)
        return f"{name}{'_rate' * self.rate}{lag}{mean}"


PLAIN = (Term(),)


def lags(terms: Iterable[Term]) -> list[int]:
    """The typical lag of each term, which is the middle of its window; each lag once.

    >>> lags([Term(20, 3), Term(21), Term(30, 8)])
    [21, 33]
    """
    return list(dict.fromkeys(term.lag + (term.window - 1) // 2 for term in terms))
