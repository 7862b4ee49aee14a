"""The tags that drive a target, with their responses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tamis.methods.copies import without_copies
from tamis.methods.evidence import evidence
from tamis.methods.path import Method, Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.methods.series.bars import needed, searched, strictest
from tamis.methods.series.checks import FALSE_ALARM, chance
from tamis.methods.series.events import single_upset
from tamis.methods.series.fit import Fit, regressions
from tamis.methods.series.picks import as_picks
from tamis.methods.series.prediction import for_prediction
from tamis.methods.series.regression import Regression
from tamis.methods.series.responses import cost
from tamis.methods.series.review import best_twins, one_of_each, proxy
from tamis.methods.series.roles import answers, in_feedback
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import profiles
from tamis.methods.series.search import Search
from tamis.methods.series.shapes import signal_of
from tamis.methods.series.tuning import tuned
from tamis.methods.series.vessels import with_flows, with_vessel
from tamis.model.terms import Term, columns_of
from tamis.notes import note
from tamis.rows.noise import has_memory

MOST_CANDIDATES = 5  # that are shown as suggestive
MOST_FOLLOWERS = 5  # that are offered to the model. They all echo one target, so more add little.
SLIGHT_MEMORY = 0.25  # of the target's variance. Sorting a table by date often gives it that much.


class Found(NamedTuple):
    """What the search for one output's drivers has found.

    Attributes:
        relatives: Terms of tags that move with the picks, had the evidence, and were left out.
        followers: Tags that move after the target.
        p_values: Of the terms that were tested, allowing for the whole search.
    """

    fit: Fit
    relatives: list[Term]
    followers: list[Term]
    p_values: dict[Term, float]


def drivers(problem: Problem, *, otherwise: Method | None = None) -> SelectionPath:
    """Choose the tags whose movements explain the target's, beyond what drift could do.

    Args:
        problem: What to choose from.
        otherwise: The method for rows that prove as good as independent.
    """
    sample = problem.shared(Sample)
    outputs = regressions(sample)
    forgetful = otherwise and not any(has_memory(one.output) for one in outputs)
    if otherwise and forgetful and not (sample.max_lag or sample.timeline.horizon):
        return otherwise(problem)
    found = list(map(_search, outputs))
    if otherwise and _is_timeless([one.fit for one in found], bool(forgetful)):
        return otherwise(problem)
    terms = [t for one in found for t in for_prediction(one.fit, one.relatives, one.followers)]
    picks = as_picks(sample, terms)[: problem.k]
    upset = single_upset(problem)
    if upset and problem.target.classes and np.count_nonzero(np.diff(problem.target.codes)) <= 2:
        # Whatever moved at about that time separates the classes.
        picks, terms = picks[: len(problem.keep)], []
    size = len(picks)
    if size < (wanted := problem.k if problem.fill else min(problem.min_k, problem.k)):
        picks += _next_best(problem, picks, wanted)
    notes = [note("search.shutdown", count=sample.n_shutdown)] * bool(sample.n_shutdown)
    if looped := [name for one in found for name in in_feedback(one.fit)]:
        notes.append(note("search.feedback", names=list(dict.fromkeys(looped))))
    details = {"candidates": _candidates(found, columns_of(terms))}
    return SelectionPath.nested(picks, size=size, notes=notes + upset, details=details)


def _search(regression: Regression) -> Found:
    """Search at each decimation in turn, and then review the picks."""
    sample = regression.sample
    kept = set(sample.record.names[list(sample.problem.keep)])
    searches = [first := Search(_with_kept(regression), kept)]
    terms = first.run().terms
    for decimation in regression.decimations:
        searches.append(
            Search(Fit.of(regression.decimated(decimation), terms), columns_of(terms), terms)
        )
        searches[-1].followers = first.followers
        terms = searches[-1].run().terms
    fit = with_flows(with_vessel(first.fit.with_terms(terms)), first.followers)
    terms = fit.terms
    while (spare := proxy(fit, kept)) is not None:
        fit = fit.with_terms(fit.terms_without(spare))
    fit = best_twins(one_of_each(fit, kept), kept)
    if fit.columns != first.fit.columns:  # The responses were settled beside other tags.
        fit = Search(fit, fit.columns, set(terms) - set(first.fit.terms)).settle()

    tied = sample.tied_to(fit.columns) - fit.columns - first.followers.keys()
    relatives, p_values = [], {}
    for search in searches:
        tests = searched(search.fit.regression) * sample.n_signals
        for term, z2 in search.tested.items():
            p_values[term] = chance(max(z2 - cost(term), 0) ** 0.5) * tests
            if term.column in tied and not term.times and z2 >= needed(fit, term, [term.column]):
                relatives.append(term)
    followers = [] if sample.problem.upstream else _proven(fit, list(first.followers.values()))
    return Found(fit, relatives, followers, p_values)


def _proven(fit: Fit, followers: Sequence[Term]) -> list[Term]:
    """The latest values of those followers that are no coincidence."""
    found = sorted(profiles(fit, followers), key=lambda one: -one.z_later)[:MOST_FOLLOWERS]
    return [signal_of(one.term) for one in found if answers(fit, one) >= strictest(fit.regression)]


def _with_kept(regression: Regression) -> Fit:
    """The fit of the kept columns, each with its best response."""
    fit, sample = Fit.of(regression), regression.sample
    for column in sample.problem.keep:
        if found := profiles(fit, sample.signals_of([column])):
            fit = fit.with_terms(
                [*fit.terms, tuned(fit, max(found, key=lambda one: one.z).term)[0]]
            )
    return fit


def _is_timeless(fits: Sequence[Fit], forgetful: bool) -> bool:
    """Whether no delay matters, and the target has no memory, or a slight one and some picks."""
    terms = [term for fit in fits for term in fit.terms]
    if fits[0].sample.timeline.horizon or any(t.reach or t.origin is not None for t in terms):
        return False
    lasting = any(has_memory(fit.regression.output, SLIGHT_MEMORY) for fit in fits)
    return forgetful or (bool(terms) and not lasting)


def _candidates(found: Sequence[Found], chosen: Sequence[str]) -> list[dict[str, Any]]:
    """The tags with suggestive evidence: as much as chance gives less than once in a search.

    Those that had more, and were left out as a pick's proxy, are no candidates.
    """
    best: dict[str, dict[str, Any]] = {}
    tested = [test for one in found for test in one.p_values.items() if not test[0].times]
    for term, p_value in sorted(tested, key=lambda test: test[1]):
        best.setdefault(term.column, {"name": term.column, "lag": term.lag, "p_value": p_value})
    least = FALSE_ALARM if chosen else 0
    left = [one for name, one in best.items() if name not in chosen and least <= one["p_value"] < 1]
    return left[:MOST_CANDIDATES]


def _next_best(problem: Problem, picks: list[Pick], size: int) -> list[Pick]:
    """The tags that make up a size, by their evidence beside the picks. They score 0."""
    found = evidence(problem, picks)
    started = replace(problem, keep=tuple(pick.column for pick in picks))
    columns = without_copies(started, found.order, size)[len(picks) :]
    return [Pick(column, 0.0, (found.terms[column],)) for column in columns]
