"""What the solver returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tamis.arrays import Ints


class Subset(NamedTuple):
    """Items by position, ascending, and their value xᵀQx."""

    indices: Ints
    value: float


@dataclass(frozen=True)
class Sampling:
    """What a dimod sampler did, apart from anything that Tamis did afterwards.

    Attributes:
        sampler: Its name.
        reads: How many samples it returned.
        repaired: How many of them had the wrong number of items, and were repaired.
        own_best: Its best sample with exactly k items, untouched; None if there was none.
        repaired_best: The best sample after repairs, before polishing.
        local_best: What the local solver finds, for comparison.
        penalty: The strength s of s(Σx − k)²; None if the sampler took the constraint itself.
        decomposed: Whether Kerberos split the problem, and sent only parts to the sampler.
        chain_lengths: The qubits that stood for each variable, if the problem was embedded.
        chain_breaks: The share of chains that broke, over all reads.
        info: The sampler's own record, such as its timing.
    """

    sampler: str
    reads: int
    repaired: int
    own_best: Subset | None
    repaired_best: Subset
    local_best: Subset
    penalty: float | None
    decomposed: bool = False
    chain_lengths: tuple[int, ...] = ()
    chain_breaks: float | None = None
    info: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, eq=False)
class Solution:
    """The best set found, and how good it is known to be.

    Attributes:
        indices: The k items, ascending.
        value: xᵀQx for them.
        bound: No set of k is worth more. It equals `value` when `proven`.
        proven: Whether the set is proved optimal, and the `alternatives` next best.
        alternatives: The next-best distinct sets, best first.
        sampling: What the sampler did, if one was used.
    """

    indices: Ints
    value: float
    bound: float
    proven: bool
    alternatives: tuple[Subset, ...] = ()
    sampling: Sampling | None = None
