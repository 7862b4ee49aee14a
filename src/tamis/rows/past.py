"""What one piece of a long record hands to the next."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from tamis.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Past:
    """The initial conditions of recursions, such as a held value or a sum, whose past has no bound.

    A piece repeats the last rows of each series from the piece before. A recursion starts on the
    first of those with the value that it had there, and so goes on as in the whole record.

    Attributes:
        resumes: The first row of each series that began in an earlier piece.
        known: For each recursion, its values on those rows.
        cuts: The rows on which the next piece will resume.
        reached: For each recursion that has been run, its values on those rows.
    """

    resumes: Ints
    known: Mapping[Hashable, Floats]
    cuts: Ints
    reached: dict[Hashable, Floats] = field(default_factory=dict)
