import itertools
import sys
from concurrent.futures import Future

import numpy as np
import pandas as pd
import pytest

from tamis.errors import TamisError
from tamis.qubo import safe_penalty, solve, to_bqm, to_cqm
from tamis.qubo.objective import Objective
from tamis.qubo.sampling import repair

pytestmark = pytest.mark.usefixtures("ocean")
HASTY = {"max_iter": 2, "sa_sweeps": 200, "tabu_timeout": 20, "qpu_reads": 5}


def states(n):
    return np.array(list(itertools.product([0, 1], repeat=n)))


def test_energy_is_the_penalised_objective(rng):
    Q, x = rng.normal(size=(5, 5)), states(5)
    bqm = to_bqm(pd.DataFrame(Q, columns=list("edcba")), 2, penalty=3)
    expected = -np.einsum("si,ij,sj->s", x, Q, x) + 3 * (x.sum(axis=1) - 2) ** 2
    assert bqm.energies((x, list("edcba"))) == pytest.approx(expected)


def test_models_leave_forced_items_out_but_count_their_value(ocean, rng):
    Q = rng.normal(size=(6, 6))
    best, options = solve(Q, 3, forced=[4]), {"labels": [5, 4, 3, 2, 1, 0], "forced": [4]}
    constrained = ocean.ExactCQMSolver().sample_cqm(to_cqm(Q, 3, **options))
    for lowest in (
        ocean.ExactSolver().sample(to_bqm(Q, 3, **options)).first,
        constrained.filter(lambda row: row.is_feasible).first,
    ):
        assert lowest.energy == pytest.approx(-best.value)
        assert {5 - label for label, on in lowest.sample.items() if on} | {4} == set(best.indices)


def test_under_the_safe_penalty_a_flip_improves_every_wrong_count(matrices):
    for Q in matrices(60, largest=7):
        n, x = len(Q), states(len(Q))
        flipped = np.arange(2**n)[:, None] ^ (1 << np.arange(n))
        for k in range(n + 1):
            energies = to_bqm(Q, k).energies((x, range(n)))
            assert (energies[flipped].min(axis=1) < energies)[x.sum(axis=1) != k].all()


def test_the_safe_penalty_is_far_below_the_generic_one(rng):
    Q = rng.uniform(size=(100, 100))
    assert safe_penalty(Q, 5) < (Q + Q.T).sum(axis=1).max() / 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "aa"}, "label of its own"),
        ({"labels": "abc"}, "3 labels"),
        ({"penalty": 0}, "0"),
    ],
)
def test_bad_model_options(options, message):
    with pytest.raises(TamisError, match=message):
        to_bqm(np.eye(2), 1, **options)


def test_repair_takes_the_best_step_each_time(rng):
    Q, flags = rng.normal(size=(7, 7)), states(7).astype(bool)
    expected = flags.copy()
    for row in expected:
        while row.sum() != 3:
            steps = (row ^ np.eye(7, dtype=bool))[row == (row.sum() > 3)]
            row[:] = max(steps, key=lambda x: x @ Q @ x)
    repair(Objective.of(Q, 3), flags)
    assert np.array_equal(flags, expected)


@pytest.mark.parametrize("name", ["exact", "annealing", "tabu", "kerberos", "mock-qpu"])
def test_every_named_local_sampler_solves_a_small_problem(name, rng):
    Q = rng.uniform(size=(7, 7))
    options = {"kerberos": HASTY, "tabu": {"num_reads": 2}}.get(name)
    best = solve(Q, 3, sampler=name, sampler_options=options, forced=[2])
    assert best.proven
    assert best.indices.tolist() == solve(Q, 3, forced=[2]).indices.tolist()


def test_wrong_counts_are_counted_and_next_best_sets_are_listed(rng, exhaustive):
    Q = rng.normal(size=(6, 6))
    best = solve(Q, 2, sampler="exact", n_best=3)
    assert (best.sampling.reads, best.sampling.repaired) == (64, 64 - 15)
    assert best.sampling.own_best.value == best.value
    assert [other.value for other in best.alternatives] == pytest.approx(exhaustive(Q, 2)[1:3])


@pytest.fixture
def answering(ocean):
    """Makes a sampler that always returns these states, with its variables in reverse order."""

    def make(*rows):
        class Fixed:
            def sample(self, bqm):
                labelled = np.array(rows)[:, ::-1], list(bqm.variables)[::-1]
                return ocean.SampleSet.from_samples_bqm(labelled, bqm, sort_labels=False)

        return Fixed()

    return make


def test_own_best_repair_and_polish_are_kept_apart(answering):
    Q = np.diag([1.0, 2, 3, 4, 5])
    best = solve(Q, 2, sampler=answering([1, 1, 0, 0, 0], [1, 1, 1, 0, 0]))
    assert (best.sampling.own_best.value, best.sampling.repaired_best.value) == (3, 5)
    assert (best.value, best.sampling.repaired) == (9, 1)
    assert solve(Q, 2, sampler=answering([1] * 5)).sampling.own_best is None


def test_a_sampler_gets_no_credit_for_the_local_solvers_answer(answering):
    Q = np.zeros((4, 4))
    Q[0, 1], Q[2, 3] = 1, 2
    best = solve(Q, 2, sampler=answering([1, 1, 0, 0]))
    assert (best.value, best.bound, best.proven) == (1, 2, False)
    assert best.sampling.local_best.value == 2


def test_a_chip_gets_a_clique_embedding(chip, rng):
    sampling = solve(rng.uniform(size=(16, 16)), 4, sampler=chip(4)).sampling
    assert sampling.chain_lengths == (5,) * 16
    assert (sampling.reads, sampling.decomposed) == (100, False)
    assert "timing" in sampling.info


def test_weak_chains_are_reported_as_broken(chip, rng):
    options = {"chain_strength": 1e-6, "num_reads": 20}
    best = solve(rng.uniform(size=(12, 12)), 6, sampler=chip(4), sampler_options=options)
    assert 0.5 < best.sampling.chain_breaks <= 1
    assert len(best.indices) == 6


def test_a_problem_too_large_for_the_chip_goes_through_kerberos(chip, rng):
    # Kerberos takes no seed and races by the clock, so the problem has one local optimum only.
    Q = np.diag(np.arange(12.0)) + rng.uniform(size=(12, 12)) / 10
    best = solve(Q, 3, sampler=chip(2), sampler_options={"num_reads": 5, "chain_strength": 9})
    assert best.sampling.decomposed
    assert len(best.sampling.chain_lengths) == 8
    assert (best.indices.tolist(), best.proven) == ([9, 10, 11], True)


def test_a_sampler_that_states_its_capacity_gets_no_more(ocean, rng):
    sampler = ocean.TrackingComposite(ocean.RandomSampler())
    sampler.largest_clique_size = 4
    assert solve(rng.uniform(size=(7, 7)), 3, sampler=sampler).sampling.decomposed
    assert max(len(call["bqm"].variables) for call in sampler.inputs) == 4


def test_any_structured_sampler_is_embedded(ocean, rng):
    ring = [(i, (i + 1) % 6) for i in range(6)]
    sampler = ocean.StructureComposite(ocean.ExactSolver(), range(6), ring)
    best = solve(rng.uniform(size=(3, 3)), 2, sampler=sampler)
    assert best.proven
    assert sum(best.sampling.chain_lengths) == 6


def test_no_embedding(ocean, chip):
    from dwave.system import EmbeddingComposite

    bare = ocean.StructureComposite(ocean.ExactSolver(), range(4), [])
    with pytest.raises(TamisError, match="no embedding"):
        solve(np.ones((3, 3)), 2, sampler=bare)
    with pytest.raises(TamisError, match="Pass the chip itself"):
        solve(np.ones((9, 9)), 2, sampler=EmbeddingComposite(chip(1)))


def test_exact_solver_is_refused_what_it_cannot_list():
    with pytest.raises(TamisError, match="too many for 40 items"):
        solve(np.eye(40), 2, sampler="exact")


@pytest.mark.parametrize(
    ("name", "factory"), [("qpu", "DWaveSampler"), ("hybrid", "LeapHybridCQMSampler")]
)
def test_no_token(name, factory, monkeypatch):
    def refuse():
        raise ValueError("API token not defined")

    monkeypatch.setattr(f"dwave.system.{factory}", refuse)
    with pytest.raises(TamisError, match=r"token not defined.*DWAVE_API_TOKEN"):
        solve(np.eye(3), 1, sampler=name)


def test_the_hybrid_solver_gets_the_constraint_and_is_closed(ocean, monkeypatch, rng):
    events = []

    class Leap(ocean.ExactCQMSolver):
        def sample_cqm(self, cqm):
            events.append(cqm.constraints["size"].rhs)
            return super().sample_cqm(cqm)

        def close(self):
            events.append("closed")

    monkeypatch.setattr("dwave.system.LeapHybridCQMSampler", Leap)
    best = solve(rng.normal(size=(6, 6)), 2, sampler="hybrid")
    assert events == [2, "closed"]
    assert best.proven
    assert best.sampling.penalty is None


def test_an_error_that_comes_late_is_explained(ocean):
    class Late:
        def sample(self, bqm):
            future = Future()
            future.set_exception(RuntimeError("quota used up"))
            return ocean.SampleSet.from_future(future)

    with pytest.raises(TamisError, match="Late failed on 3 variables: quota used up"):
        solve(np.eye(3), 1, sampler=Late())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "dimod", None)
    for call in (lambda: to_bqm(np.eye(2), 1), lambda: solve(np.eye(2), 1, sampler="exact")):
        with pytest.raises(TamisError, match="'dwave' extra"):
            call()
