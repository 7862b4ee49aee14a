"""The answer again, without columns that predict well and may still be of no use."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tamis.api.choosing import try_case
from tamis.api.features import names_of
from tamis.api.study import Case, Study
from tamis.methods.dynamics import Dynamics
from tamis.results.record import Variant, VariantKind
from tamis.validation.leaks import leaks
from tamis.validation.verdict import Verdict

LEAK_ROUNDS = 3  # since setting one leak aside may bring up the next

_REASONS = {
    "leak": "nearly give the target away",
    "loop": "are in the target's own loop",
    "follows": "follow the target",
}


class Variants(NamedTuple):
    """The other answers, the one without leaks first, and the marks of the columns they lack."""

    answers: list[Variant]
    marks: dict[str, str]
    leaks: list[str]


def variants(
    study: Study,
    case: Case,
    verdict: Verdict,
    substitutes: dict[int, list[int]],
    dynamics: list[Dynamics],
) -> Variants:
    problem, answers = verdict.trials.problem, []
    picks = names_of(problem, verdict.picks)
    leaked, honest = _without_leaks(study, case, verdict, substitutes)
    if leaked:
        answers.append(_variant("leak", leaked, honest))
    loop = study.tags.loop_of(problem.target.name)
    if set(loop).intersection(picks) and set(case.columns(loop)) != set(case.columns(leaked)):
        answers.append(_variant("loop", sorted(loop), _try_without(study, case, [*loop, *leaked])))
    followers = [name for name, one in zip(picks, dynamics, strict=True) if one.role == "follows"]
    if followers and not problem.upstream:
        upstream = replace(case, problem=replace(case.problem, upstream=True))
        answers.append(_variant("follows", followers, _try_without(study, upstream, followers)))
    marks = dict.fromkeys(followers, "follows the target") | dict.fromkeys(loop, "same loop")
    marks |= dict.fromkeys(leaked, "nearly gives the target away")
    return Variants([answer for answer in answers if answer], marks, leaked)


def lacking(case: Case, names: Collection[str]) -> Case | None:
    """The case without these columns, unless they are all that it has."""
    left = np.setdiff1d(np.arange(case.problem.record.n_columns), case.columns(names))
    return replace(case, problem=case.problem.narrowed(left)) if len(left) else None


def _try_without(study: Study, case: Case, names: Collection[str]) -> Verdict | None:
    rest = lacking(case, names)
    return try_case(study, rest, final=False) if rest else None


def _without_leaks(
    study: Study, case: Case, verdict: Verdict, substitutes: dict[int, list[int]]
) -> tuple[list[str], Verdict | None]:
    """The leaks with their near-copies, and the verdict once they are gone."""
    names: list[str] = []
    honest: Verdict | None = verdict
    for _ in range(LEAK_ROUNDS):
        if honest is None or not (found := leaks(honest)):
            break
        if honest is verdict and len(found) == 1:
            found += substitutes.get(found[0], [])
        names += honest.trials.problem.record.names[found].tolist()
        honest = _try_without(study, case, names)
    return names, honest


def _variant(kind: VariantKind, names: list[str], verdict: Verdict | None) -> Variant | None:
    if verdict is None:
        return None
    return Variant(
        kind=kind,
        columns=names,
        reason=_REASONS[kind],
        features=names_of(verdict.trials.problem, verdict.picks),
        held_out=dict(verdict.held_out.scores),
    )
