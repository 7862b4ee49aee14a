"""Entropy, mutual information and divergence, from samples or from a probability table.

Results are in bits unless `base` says otherwise, and are plain plug-in values unless
`correction=True`.
"""

from tamis.info.measures import (
    conditional_entropy,
    entropy,
    kl_divergence,
    mutual_information,
    pair_information,
)

__all__ = [
    "conditional_entropy",
    "entropy",
    "kl_divergence",
    "mutual_information",
    "pair_information",
]
