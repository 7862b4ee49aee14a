"""The forms in which a column can enter a model."""

from typing import NamedTuple


class Term(NamedTuple):
    """A column as it was `lag` steps ago, averaged over the `window` steps that end there."""

    lag: int = 0
    window: int = 1


PLAIN = (Term(),)
