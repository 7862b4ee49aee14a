import itertools

import numpy as np
import pytest


@pytest.fixture
def exhaustive():
    """The value of every set of k that holds the forced items, best first."""

    def values(Q, k, forced=()):
        sets = [s for s in itertools.combinations(range(len(Q)), k) if set(forced) <= set(s)]
        return sorted((Q[np.ix_(s, s)].sum() if s else 0.0 for s in sets), reverse=True)

    return values


@pytest.fixture
def matrices(rng):
    """Small matrices with mixed signs, ties, one sign only, and very large or small entries."""

    def generate(count, largest=10):
        for number in range(count):
            shape = (rng.integers(1, largest + 1),) * 2
            yield [
                rng.normal(size=shape),
                rng.integers(-1, 2, shape).astype(float),
                rng.uniform(size=shape) * 1e-30,
                -rng.exponential(size=shape) * 1e30,
                np.triu(rng.integers(0, 3, shape) / 10),
            ][number % 5]

    return generate


@pytest.fixture
def ocean(monkeypatch):
    """dimod, with the way to D-Wave's cloud replaced by a failing mock."""
    pytest.importorskip("hybrid")
    client = pytest.importorskip("dwave.cloud").Client
    for name in ("from_config", "__init__"):
        monkeypatch.setattr(client, name, lambda *_, **__: pytest.fail("opened a cloud client"))
    return pytest.importorskip("dimod")


@pytest.fixture
def chip(ocean):
    """Makes a mock QPU. That of shape (m, m, 4) holds a clique of 4m."""
    from dwave.system.testing import MockDWaveSampler

    return lambda m=4, **options: MockDWaveSampler(topology_shape=[m, m, 4], **options)
