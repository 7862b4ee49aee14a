"""What a user must hear before trusting an answer, the gravest first."""

from collections.abc import Iterator, Mapping

import numpy as np

from tamis.api.features import shown_metric
from tamis.api.screening import COPY, COUNTER, REASONS
from tamis.api.study import Case
from tamis.arrays import Floats
from tamis.model.metrics import METRICS
from tamis.notes import Note, note
from tamis.rows.outliers import outliers
from tamis.validation.pooled import Pooled
from tamis.validation.verdict import Verdict

# A baseline wins if it leads by this much of the score, or by a quarter of that and by more than
# `SURE` standard errors. A smaller lead would not make a user change lists.
MATERIAL = 0.02
SURE = 2.0  # standard errors


def cautions(
    case: Case, verdict: Verdict, baselines: Mapping[str, Pooled], leaks: list[str]
) -> Iterator[Note]:
    target, k = verdict.trials.problem.target.name, verdict.procedure.k
    if not verdict.picks:
        yield note("verdict.nothing", target=target)
        if counters := _excluded(case, REASONS[COUNTER]):
            yield note("verdict.counters", names=counters)
    else:
        yield from _defeats(verdict, baselines)
        if not verdict.beats_chance:
            yield note("verdict.chance")
    if leaks:
        yield note("verdict.leak", names=leaks, target=target)
    yield from _outliers(verdict)
    if verdict.trials.n_repeats:
        yield note("verdict.repeats", n=verdict.trials.n_repeats)
    if copies := _excluded(case, COPY):
        yield note("verdict.copies", target=target, names=copies)
    if k is not None and len(verdict.picks) < k:
        yield note("verdict.too_few", k=k, usable=len(verdict.picks))


def _excluded(case: Case, reason: str) -> list[str]:
    return [column for column, why in case.excluded.items() if why == reason]


def _defeats(verdict: Verdict, baselines: Mapping[str, Pooled]) -> Iterator[Note]:
    """No skill, if the picks fall below it, and then what beats them, by its lead."""
    metric = METRICS[shown_metric(verdict)]
    winners = []
    for name, baseline in baselines.items():
        picks = verdict.held_out.on_rows_of(baseline)
        ours, theirs = picks.score(metric), baseline.score(metric)
        lead = metric.sign * (theirs - ours) / (ours if metric.sign < 0 and ours else 1)
        if name == "no_skill":
            # R² is measured from the held-out rows' own mean, which has no skill either.
            theirs = max(theirs, 0.0) if metric.name == "r2" else theirs
            if metric.sign * (theirs - ours) > 0:
                yield note("verdict.no_skill", metric=metric.name, ours=ours, theirs=theirs)
        elif name != "reference" and baseline.evidence() < SURE:
            continue  # It leads by luck.
        elif lead > MATERIAL or (
            lead > MATERIAL / 4 and not verdict.procedure.near(picks, baseline, SURE)
        ):
            winners.append((lead, name, ours, theirs))
    for _, name, ours, theirs in sorted(winners, reverse=True):
        facts = {"forecast": True} if verdict.trials.problem.rows.horizon else {}
        yield note(
            "verdict.loses", baseline=name, metric=metric.name, ours=ours, theirs=theirs, **facts
        )


def _outliers(verdict: Verdict) -> Iterator[Note]:
    target = verdict.trials.problem.target
    if len(values := target.values[outliers(target)]):
        shown = [f"{value:.8g}" for value in np.unique(values)]
        ordinary = verdict.without_outliers
        fairer = verdict.picks and len(ordinary.rows) < len(verdict.held_out.rows)
        r2 = ordinary.scores["r2"] if fairer else None
        yield note("verdict.outliers", target=target.name, n=len(values), values=shown, r2=r2)


def ties(verdict: Verdict, overlap: Floats) -> Iterator[Note]:
    """The picks that have exact copies, from columns × picks of absolute correlations."""
    names, told = verdict.trials.problem.record.names, set()
    for pick, vector in zip(verdict.picks, overlap.T, strict=False):
        same = [column for column in np.flatnonzero(vector > 1 - 1e-9) if column != pick.column]
        if same and pick.column not in told:
            told.update(same)
            yield note("verdict.tie", name=names[pick.column], others=sorted(names[same]))
