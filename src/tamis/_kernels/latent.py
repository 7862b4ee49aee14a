"""A class as the sign of a hidden quantity that has a memory."""

import math

import numpy as np

from tamis._kernels.compile import kernel
from tamis.arrays import Floats

SLIP = 1e-4  # the chance of a label that has nothing to do with the hidden quantity
CERTAIN = 5.0  # standard deviations, beyond which the normal tail is nothing beside that


@kernel
def probit_filter(
    truth: Floats, effect: Floats, keeps: Floats, variance: float, out: Floats
) -> float:
    """Follow the state m in truthₜ = [effectₜ + mₜ + unit noise > 0]. Return the log likelihood.

    m is first-order noise of this `variance`, of which `keeps[t]` carries over to reading t. After
    each reading its distribution is replaced by the normal one with the same moments. The rows of
    `out` get the predicted state, the root of the reading's information on the effect, its Pearson
    residual, and the filter's gain.
    """
    state, state_variance, total = 0.0, variance, 0.0
    for t in range(len(truth)):
        state *= keeps[t]
        state_variance = variance + keeps[t] ** 2 * (state_variance - variance)
        spread, sign = math.sqrt(1 + state_variance), 2 * truth[t] - 1
        u = sign * (effect[t] + state) / spread
        out[0, t] = state
        if u > CERTAIN:
            out[1, t] = out[2, t] = out[3, t] = 0.0
            total -= SLIP
            continue
        chance = SLIP + (1 - 2 * SLIP) * math.erfc(-u / math.sqrt(2)) / 2
        hazard = math.exp(-u * u / 2) / math.sqrt(2 * math.pi) / chance
        odds = math.sqrt((1 - chance) / chance)
        gain = state_variance / (1 + state_variance) * max(hazard * (hazard + u), 0.0)
        out[1, t], out[2, t], out[3, t] = hazard / odds / spread, sign * odds, gain
        state += state_variance * sign * hazard / spread
        state_variance *= 1 - gain
        total += math.log(chance)
    return total


@kernel
def innovations(vectors: Floats, keeps: Floats, gains: Floats, roots: Floats) -> None:
    """Replace each value by `roots[t]` times what a filter with these gains has not foreseen."""
    for i in range(len(vectors)):
        vector, state = vectors[i], 0.0
        for t in range(len(vector)):
            state *= keeps[t]
            news = vector[t] - state
            state += gains[t] * news
            vector[t] = roots[t] * news


@kernel
def innovations_adjoint(white: Floats, keeps: Floats, gains: Floats, roots: Floats) -> Floats:
    """The vector v for which v·x is the product of `white` with x's innovations."""
    vector, later = np.empty(len(white)), 0.0
    for t in range(len(white) - 1, -1, -1):
        vector[t] = roots[t] * white[t] + gains[t] * later
        later = keeps[t] * (later - vector[t])
    return vector
