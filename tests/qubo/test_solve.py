import numpy as np
import pytest
from scipy import sparse

from benchmarks.suites.qubo import read_subsets
from tamis.data.scan import using
from tamis.errors import TamisError
from tamis.qubo import solve, spectral_ranking, spectral_weights
from tamis.qubo.grid import Grid, Incumbents
from tamis.qubo.objective import Objective
from tamis.qubo.proof import Proof


def close(expected, Q):
    return pytest.approx(expected, abs=1e-11 * np.abs(Q).max())


def test_agrees_with_exhaustive_search(matrices, exhaustive):
    for Q in matrices(60):
        before = Q.copy()
        for k in range(len(Q) + 1):
            best = solve(Q, k)
            assert best.proven
            assert best.bound == best.value == close(exhaustive(Q, k)[0], Q)
            assert best.value == Q[np.ix_(best.indices, best.indices)].sum()
            assert len(set(best.indices)) == k
        assert np.array_equal(Q, before)


def test_forced_items_and_next_best_sets(matrices, exhaustive, rng):
    for Q in matrices(100):
        k = rng.integers(1, len(Q) + 1)
        forced = rng.permutation(len(Q))[: rng.integers(0, k + 1)]
        best = solve(Q, k, forced=forced, n_best=6)
        sets = [best.indices, *(other.indices for other in best.alternatives)]
        values = [best.value, *(other.value for other in best.alternatives)]
        assert best.proven
        assert values == close(exhaustive(Q, k, forced)[:6], Q)
        assert len({tuple(items) for items in sets}) == len(sets)
        assert all(set(forced) <= set(items) and len(items) == k for items in sets)


def test_tabu_search_alone_finds_the_optimum_under_a_valid_bound(matrices, exhaustive, rng):
    for Q in matrices(50, largest=13):
        k = rng.integers(1, len(Q) + 1)
        best, optimum = solve(Q, k, prove=False), exhaustive(Q, k)[0]
        assert best.value == close(optimum, Q)
        assert best.bound >= best.value


def test_branch_and_bound_alone_finds_the_best_sets(exhaustive, rng, monkeypatch):
    monkeypatch.setattr("tamis.qubo.proof.SLICE", 100)  # so that it stops and resumes often
    for k in (1, 2, 3, 5, 7) * 4:
        Q = rng.integers(-9, 10, (14, 14))
        grid = Grid.of(Objective.of(Q, k))
        proof = Proof(grid, np.inf)
        assert np.ldexp(float(proof.bound), grid.exponent) >= exhaustive(Q, k)[0]
        incumbents = proof.pursue(Incumbents.empty(4, 14), insist=True)
        assert proof.done
        assert np.ldexp(incumbents.values, grid.exponent).tolist() == exhaustive(Q, k)[:4]


def test_an_unfinished_proof_still_bounds_the_optimum(rng, monkeypatch):
    Q = rng.normal(size=(40, 40))
    optimum, loose = solve(Q, 10, prove=True), solve(Q, 10, prove=False, effort=0)
    monkeypatch.setattr("tamis.qubo.proof.SLICE", 1000)
    monkeypatch.setattr("tamis.qubo.proof.LADDER", ((0.5, np.inf), (0.0, 1)))
    partial = solve(Q, 10)
    assert optimum.proven
    assert not partial.proven
    assert partial.value <= optimum.value < partial.bound < loose.bound


def test_a_time_limit_ends_a_hopeless_proof(rng):
    best = solve(rng.normal(size=(200, 200)), 40, prove=True, time_limit=0.05, effort=1e9)
    assert not best.proven
    assert len(best.indices) == 40
    assert best.bound > best.value


def test_result_does_not_depend_on_threads_or_memory_order(rng):
    Q = rng.integers(0, 3, (120, 120))
    with using(n_jobs=1):
        first = solve(Q, 25, n_best=3, effort=0.25)
    with using(n_jobs=3):
        second = solve(np.asfortranarray(Q), 25, n_best=3, effort=0.25)
    assert first.indices.tolist() == second.indices.tolist()
    assert first.bound == second.bound
    assert np.array_equal(first.alternatives[1].indices, second.alternatives[1].indices)


@pytest.mark.parametrize("k", [3, 47])
@pytest.mark.parametrize("entry", [0.0, 0.1])
def test_earlier_items_win_a_tie(k, entry):
    best = solve(np.full((50, 50), entry), k, start=range(50 - k, 50))
    assert best.proven
    assert best.indices.tolist() == list(range(k))


def test_a_huge_negative_entry_forbids_a_pair_without_blurring_the_rest(rng, exhaustive):
    Q = rng.normal(size=(12, 12))
    first, second = solve(Q, 4).indices[:2]
    Q[first, second] = -1e30
    best = solve(Q, 4)
    assert best.proven
    assert best.value == pytest.approx(exhaustive(Q, 4)[0])


def test_huge_entries_that_cannot_count_spoil_neither_answer_nor_claim(rng, exhaustive):
    Q = rng.normal(size=(12, 12))
    Q[0, 1] = 1e30
    assert solve(Q, 1).indices.tolist() == [Q.diagonal().argmax()]
    Q[0, 0] = -2e30
    best, optimum = solve(Q, 4), exhaustive(Q, 4)[0]
    assert best.bound >= optimum
    assert not best.proven or best.value == pytest.approx(optimum)


def test_sparse_and_nested_list_input():
    Q = [[3, 0, 0], [0, 2, 2], [0, 2, 1]]
    assert solve(Q, 2).value == solve(sparse.csr_array(Q), 2).value == 7


def test_best_known_values(data):
    for name, Q, k, best_known in read_subsets(data):
        best = solve(Q, k)
        assert best.bound >= best.value >= best_known * (1 - 1e-6), name


@pytest.mark.parametrize(
    ("Q", "k", "options", "message"),
    [
        (np.ones((2, 3)), 1, {}, "square"),
        (np.ones((0, 0)), 0, {}, "square"),
        ([["a"]], 1, {}, "real numbers"),
        ([[1j]], 1, {}, "real numbers"),
        ([[1, np.nan], [0, 1]], 1, {}, r"Q\[0, 1\] is nan"),
        ([[1, 0], [-np.inf, 1]], 1, {}, r"Q\[1, 0\] is -inf"),
        (np.eye(2), 3, {}, "k is 3, but Q has 2 items"),
        (np.eye(2), 1.5, {}, "k is 1.5"),
        (np.eye(2), -1, {}, "k is -1"),
        (np.eye(2), 1, {"forced": [0, 1]}, "Raise k"),
        (np.eye(2), 1, {"forced": [2]}, "forced has item 2"),
        (np.eye(2), 1, {"n_best": 0}, "n_best is 0"),
        (np.eye(2), 1, {"time_limit": -1}, "time_limit is -1"),
        (np.eye(2), 1, {"sampler": "tabou"}, "Did you mean 'tabu'"),
        (np.eye(2), 1, {"sampler": 3}, "instance of a dimod sampler"),
    ],
)
def test_bad_input(Q, k, options, message):
    with pytest.raises(TamisError, match=message):
        solve(Q, k, **options)


@pytest.mark.parametrize("n", [20, 320])
def test_spectral_ranking_follows_power_iteration(n, rng):
    Q, vector = rng.uniform(size=(n, n)), np.ones(n)
    for _ in range(100):
        vector = (Q + Q.T) @ vector
        vector /= np.linalg.norm(vector)
    assert spectral_weights(Q) == pytest.approx(vector)
    assert spectral_ranking(Q).tolist() == np.argsort(-vector).tolist()
