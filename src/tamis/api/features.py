"""What there is to say of each pick."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from tamis.api.study import Study
from tamis.arrays import Floats
from tamis.data.scan import parallel
from tamis.methods.association import associations, effect_of
from tamis.methods.dynamics import Dynamics
from tamis.methods.evidence import steadiness
from tamis.methods.path import Pick
from tamis.methods.problem import Problem
from tamis.model.effects import Effects
from tamis.model.features import Features
from tamis.model.metrics import METRICS
from tamis.model.terms import Term
from tamis.results.record import Feature
from tamis.rows.timeline import Timeline
from tamis.scores.significance import adjust
from tamis.validation.certainty import recurrence
from tamis.validation.verdict import Verdict

MOST_DETAILED = 30  # Later picks get no refits of their own.
HOLDS = 2.0  # the z value from which an effect counts as shown in one period: about the 5% level


def names_of(problem: Problem, picks: Sequence[Pick]) -> list[str]:
    return [problem.record.names[pick.column] for pick in picks]


def effects_of(study: Study, verdict: Verdict) -> Effects:
    """The answer's model among the rows that it learnt from."""
    trials, model = verdict.trials, verdict.model
    rows = trials.fitter.taught(trials.whole.training)
    taught = trials.problem.take(rows[trials.fitter.with_past(rows, model.reach)])
    features = Features.read(study.table, taught.rows.timeline, model.terms)
    return Effects(model, features, taught.rows, taught.target)


def describe_picks(
    study: Study,
    verdict: Verdict,
    effects: Effects,
    substitutes: dict[int, list[int]],
    dynamics: list[Dynamics],
    marks: dict[str, str],
) -> list[Feature]:
    problem, picks = verdict.trials.taught, verdict.picks
    names, classes = problem.record.names, problem.target.classes
    scores = _scores(verdict, substitutes)
    timed = problem.rows.timeline and picks
    periods = list(steadiness(problem, picks[:MOST_DETAILED])) if timed else []
    frequencies, described = recurrence(verdict, substitutes)[0], []
    tests = rate_tests(verdict) if problem.rows.tabular else None
    shares = effects.importances(names_of(problem, picks))
    for place, pick in enumerate(picks):
        name, terms = names[pick.column], pick.forms(problem.record)
        so_far, adds, loss = scores[place] if place < len(scores) else (None, None, None)
        gain = effects.gain(name)
        feature = Feature(
            name=name,
            score=pick.score,
            gain=gain.value if gain else None,
            gain_interval=[gain.low, gain.high] if gain else None,
            gain_of=classes[gain.output] if gain and classes else None,
            importance=shares[place],
            dead_time=dynamics[place].dead_time,
            time_constant=dynamics[place].time_constant,
            role=dynamics[place].role,
            lags=list(dict.fromkeys(_lags(name, terms))),
            terms=[asdict(term) for term in terms],
            delay=_delay(problem, pick),
            so_far=so_far,
            adds=adds,
            loss_without=loss,
            frequency=frequencies[place],
            periods=list(periods[place]) if place < len(periods) else None,
            holds=_holds(periods[place]) if place < len(periods) else None,
            stand_ins=names[substitutes.get(pick.column, [])].tolist(),
            mark=marks.get(name),
            unit=study.tags[name].unit,
            description=study.tags[name].description,
        )
        if tests:
            tested = effect_of(tests, pick.column)
            for key in ("effect", "p_value", "q_value", "direction"):
                feature[key] = tested[key]
        described.append(feature)
    return described


def rate_tests(verdict: Verdict) -> dict[str, Any] | None:
    """If `fdr` made the list, its test of each column, as `Associations.volcano` gives them."""
    details, problem = verdict.path.details, verdict.trials.taught
    if "volcano" in details or verdict.path.size is None or "pvalues" not in details:
        return details.get("volcano")
    own = {"p_value": details["pvalues"], "q_value": adjust(details["pvalues"])}
    return associations(problem).volcano(problem.table.names) | own


def _lags(name: str, terms: Sequence[Term]) -> Iterator[int]:
    return (part.typical_lag for term in terms for part in term.factors if part.column == name)


def shown_metric(verdict: Verdict) -> str:
    """The metric in which gains are given. R² orders sets as RMSE does, and has no unit."""
    return "r2" if verdict.procedure.metric.name == "rmse" else verdict.procedure.metric.name


def _scores(
    verdict: Verdict, substitutes: dict[int, list[int]]
) -> list[tuple[float, float, float]]:
    """For each pick: the held-out score up to it, the gain at it, and the loss without it."""
    metric, picks = METRICS[shown_metric(verdict)], verdict.picks[:MOST_DETAILED]

    rising = parallel(lambda size: verdict.first(size).score(metric), range(len(picks) + 1))
    lacking = parallel(
        lambda p: verdict.without([p.column, *substitutes[p.column]]).score(metric), picks
    )
    losses = metric.sign * (verdict.held_out.score(metric) - np.array(lacking))
    return list(zip(rising[1:], metric.sign * np.diff(rising), losses, strict=True))


def _holds(strengths: Floats) -> list[int]:
    """In how many periods a pick shows, and in how many it could."""
    return [int((strengths >= HOLDS).sum()), int(np.isfinite(strengths).sum())]


def _delay(problem: Problem, pick: Pick) -> str | None:
    timeline = problem.rows.timeline
    if timeline is None or not timeline.max_lag:
        return None
    return ", ".join(
        _span(timeline, term) + " (rate)" * term.rate for term in pick.forms(problem.record)
    )


def _span(timeline: Timeline, term: Term) -> str:
    """A delay, or the range of delays that is averaged: `5 min`, `20–27 min`."""
    first, last = timeline.describe(term.lag), timeline.describe(term.lag + term.window - 1)
    if term.window == 1:
        return first if term.lag else "none"
    amount, unit = first.split()
    return f"{amount if not term.lag or last.split()[1].startswith(unit) else first}–{last}"
