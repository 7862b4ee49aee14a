"""The status of each column: its figures alone, and why it was not picked."""

from typing import Literal

import numpy as np

from tamis.api.features import names_of, rate_tests
from tamis.api.scorecard import Baselines
from tamis.api.study import Case, Study
from tamis.arrays import Array, Floats
from tamis.methods.association import associations, has_design
from tamis.methods.evidence import evidence
from tamis.methods.linear import linear
from tamis.model.metrics import METRICS
from tamis.results.exhibits import SIGNIFICANT, Columns
from tamis.results.record import Reference, features_of
from tamis.scores.significance import adjust, f_test
from tamis.validation.correlations import Correlations
from tamis.validation.pooled import Pooled
from tamis.validation.verdict import Verdict

COVERED = 0.7  # correlation with a pick, which then shares half of the column's variance
NOTICEABLE = 0.1  # A correlation of this size looks like something, so "no signal" needs a reason.


def column_status(
    case: Case,
    verdict: Verdict,
    correlations: Correlations,
    substitutes: dict[int, list[int]],
    reference: list[int],
) -> Columns:
    """All columns, as a list for each field: the picks, the rest by rank, then the excluded."""
    problem, chosen = verdict.trials.taught, [pick.column for pick in verdict.picks]
    names, (moments, _, overlap) = problem.record.names, correlations
    merit, single, adjusted, lags = _alone(verdict, [*chosen, *reference])
    order, correlation = problem.table.ranking(merit), moments.correlation
    strength = correlation[:, 0] if correlation.shape[1] == 1 else np.abs(correlation).max(axis=1)

    why = np.full(len(names), "no signal", object)
    noticeable = np.abs(strength) >= NOTICEABLE
    why[noticeable] = "no signal: so few rows give such a correlation by chance"
    if problem.rows.timeline is not None or problem.rows.groups is not None:
        # Two standard errors of a correlation, were each row separate evidence.
        spurious = noticeable & (np.abs(strength) * np.sqrt(moments.count) > 2)
        cause = "slow drift gives" if problem.rows.timeline else "related rows give"
        why[spurious] = f"no signal: {cause} such a correlation by chance"
    why[noticeable & (single <= SIGNIFICANT)] = (
        "no signal: chance gives as much among so many columns"
    )
    why[adjusted <= SIGNIFICANT] = (
        "adds too little to the picks" if chosen else "related, but did not predict held-out rows"
    )
    why[moments.count < len(problem.rows) / 2] = "bad data: mostly gaps"
    if overlap.size:
        covers = np.array([f"covered by {name}" for name in names[chosen]], object)
        covered = (overlap.max(axis=1) >= COVERED) & (adjusted <= SIGNIFICANT)
        why[covered] = covers[overlap.argmax(axis=1)[covered]]
    for column, others in substitutes.items():
        why[others] = f"covered by {names[column]}, a near-copy"
    why[~moments.varies] = "bad data: constant or empty where the target is known"
    why[chosen] = "picked"

    rows = np.r_[chosen, order[~np.isin(order, chosen)]].astype(np.int64)
    aside = case.excluded | case.unasked
    blanks = np.full(len(aside), np.nan)
    columns: Columns = {
        "name": [*names[rows], *aside],
        "rank": [*(order.argsort()[rows] + 1).tolist(), *[None] * len(aside)],
        "correlation": np.r_[strength[rows], blanks].round(4).tolist(),
        "adjusted_p": np.r_[adjusted[rows], blanks].tolist(),
        "status": [*why[rows], *aside.values()],
    }
    if lags is not None:
        columns["lag"] = [*lags[rows], *[None] * len(aside)]
    return columns


def _alone(verdict: Verdict, named: list[int]) -> tuple[Floats, Floats, Floats, Array | None]:
    """Each column's merit by itself, and its p-value before and after adjusting for the search.

    Last comes the delay of each column whose evidence is significant, if there are delays.
    """
    problem = verdict.trials.taught
    tests = rate_tests(verdict) if problem.rows.tabular else None
    if problem.rows.timeline is not None and not tests:
        found = evidence(problem, columns=named, thorough=False)
        lags = np.array([term.typical_lag for term in found.terms], object)
        lags[~found.significant] = None
        return found.z, found.p_alone, found.p_values, lags if problem.rows.max_lag else None
    if tests:
        p_values = tests["p_value"]
        return -np.log(np.maximum(p_values, 1e-300)), p_values, tests["q_value"], None
    if has_design(problem):
        scores = associations(problem).scores
    else:
        scores = f_test(linear(problem).moments, linear(problem).freedom)
    return scores.merit, scores.pvalues, adjust(scores.pvalues), None


def reference_list(
    study: Study, verdict: Verdict, baselines: Baselines, columns: Columns
) -> Reference | None:
    """The user's own list beside the picks: who wins, and what became of each of its columns."""
    if not study.reference:
        return None
    place = {name: row for row, name in enumerate(columns["name"])}
    theirs, listed = baselines.outcomes.get("reference"), set(study.reference)
    rows = {name: place[name] for name in study.reference if name in place}
    return Reference(
        outcome=_outcome(verdict, theirs) if theirs else None,
        overlap=len(listed.intersection(names_of(verdict.trials.problem, verdict.picks))),
        correlation_overlap=len(listed.intersection(features_of(baselines.scores["correlation"]))),
        columns=[
            {"name": name, "rank": columns["rank"][row], "status": columns["status"][row]}
            for name, row in rows.items()
        ],
    )


def _outcome(verdict: Verdict, theirs: Pooled) -> Literal["better", "worse", "equal", "mixed"]:
    """The picks are better only if every metric says so, and by more than noise."""
    ours, near = verdict.held_out, verdict.procedure.near
    if near(ours, theirs, 1) and near(theirs, ours, 1):
        return "equal"
    gains = [METRICS[name].sign * (ours.scores[name] - theirs.scores[name]) for name in ours.scores]
    return "better" if min(gains) > 0 else "worse" if max(gains) < 0 else "mixed"
