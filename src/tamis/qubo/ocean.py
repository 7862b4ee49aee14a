"""Hands a model to a dimod sampler, in the way that its kind needs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tamis.errors import TamisError, require

READS = 100  # samples that a sampler is asked for, unless the user gives `num_reads`
LARGEST_PART = 50  # variables that Kerberos sends to a chip at once
MOST_ENUMERATED = 20  # variables for a sampler that lists every state


class Draw(NamedTuple):
    """A sampler's answer.

    Attributes:
        samples: The dimod sample set for the whole problem.
        embedded: The sample sets that came straight from a chip, if one was used.
        decomposed: Whether Kerberos split the problem.
    """

    samples: Any
    embedded: list[Any]
    decomposed: bool = False


def takes_constraints(sampler: Any) -> bool:
    """Whether the sampler wants a constrained model rather than a penalised one."""
    return hasattr(sampler, "sample_cqm")


def draw(sampler: Any, model: Any, options: Mapping[str, Any], seed: int) -> Draw:
    """Sample the model and wait for the result, since a cloud sampler's errors come late."""
    try:
        result = _route(sampler, model, dict(options), seed % 2**31)
        result.samples.resolve()
    except TamisError:
        raise
    except Exception as error:  # Samplers are other people's code, with errors of every kind.
        remedy = "Check the sampler and its options, or use the solver 'local'."
        if "embed" in str(error) or "structure" in str(error):
            remedy = "Pass the chip itself, and Tamis will embed or split the problem."
        raise TamisError(
            f"{type(sampler).__name__} failed on {len(model.variables):,} variables: "
            f"{error}. {remedy}"
        ) from error
    return result


def chain_report(embedded: list[Any]) -> tuple[tuple[int, ...], float | None]:
    """The chain lengths of the largest embedding, and the share of chains that broke."""
    contexts = [samples.info.get("embedding_context", {}) for samples in embedded]
    chains: Mapping[Any, Any] = max(
        (context.get("embedding", {}) for context in contexts), key=len, default={}
    )
    records = [s.record for s in embedded if "chain_break_fraction" in s.record.dtype.names]
    reads = sum(record.num_occurrences.sum() for record in records)
    broken = sum(np.dot(record.chain_break_fraction, record.num_occurrences) for record in records)
    return tuple(len(chain) for chain in chains.values()), float(broken / reads) if reads else None


def _route(sampler: Any, model: Any, options: dict[str, Any], seed: int) -> Draw:
    dimod, size = require("dimod", "dwave"), len(model.variables)
    if isinstance(sampler, dimod.ExactSolver | dimod.ExactCQMSolver) and size > MOST_ENUMERATED:
        raise TamisError(
            f"{type(sampler).__name__} lists every state, which is too many for {size:,} items. "
            f"Shortlist at most {MOST_ENUMERATED}, or use the solver 'local'."
        )
    if takes_constraints(sampler):
        return Draw(sampler.sample_cqm(model, **options), [])
    if "qpu_sampler" in getattr(sampler, "parameters", {}):
        # Left to itself, Kerberos would open a cloud sampler.
        chip = options.pop("qpu_sampler", None)
        chip = chip or require("dwave.samplers", "dwave").SimulatedAnnealingSampler()
        return _decompose(sampler, _dense(chip, seed), model, options)

    dense = _dense(sampler, seed)
    if _capacity(dense, size) < size:
        reads = options.pop("num_reads", READS)
        kerberos = require("hybrid", "dwave").KerberosSampler()
        return _decompose(kerberos, dense, model, {"qpu_reads": reads, "qpu_params": options})
    defaults = {"num_reads": READS, "seed": seed, "return_embedding": True}
    known = {name: defaults[name] for name in defaults if name in getattr(dense, "parameters", {})}
    samples = dense.sample(model, **known | options)
    return Draw(samples, [samples])


def _decompose(kerberos: Any, dense: Any, bqm: Any, options: dict[str, Any]) -> Draw:
    size = len(bqm.variables)
    part = _capacity(dense, min(options.pop("max_subproblem_size", LARGEST_PART), size))
    samples = kerberos.sample(bqm, qpu_sampler=dense, max_subproblem_size=part, **options)
    return Draw(samples, getattr(dense, "results", []), decomposed=True)


def _dense(sampler: Any, seed: int) -> Any:
    """The sampler, behind a clique embedding if its qubits are not all coupled."""
    if not isinstance(sampler, require("dimod", "dwave").Structured):
        return sampler
    require("dwave.system", "dwave")
    from tamis.qubo.embedding import CliqueSampler

    return CliqueSampler(sampler, seed)


def _capacity(dense: Any, most: int) -> int:
    if hasattr(dense, "capacity"):
        return dense.capacity(most)
    return min(getattr(dense, "largest_clique_size", most), most)
