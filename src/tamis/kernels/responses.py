"""The dynamics of a simulated process."""

from tamis.arrays import Floats
from tamis.kernels.compile import kernel


@kernel
def first_order(line: Floats, keep: float) -> None:
    """Replace x by y, where y₀ = x₀ and yₜ = keep × yₜ₋₁ + (1 − keep) × xₜ."""
    state = float(line[0])
    for t in range(len(line)):
        state = keep * state + (1 - keep) * line[t]
        line[t] = state
