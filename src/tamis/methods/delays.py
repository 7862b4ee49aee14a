"""Methods that know nothing of time, run on each tag at its best delay."""

from dataclasses import replace

import numpy as np

from tamis.data.table.sources import MatrixSource
from tamis.methods.drivers import drivers
from tamis.methods.evidence import evidence
from tamis.methods.kbest import ranked
from tamis.methods.linear import linear
from tamis.methods.path import Method, SelectionPath
from tamis.methods.problem import Problem
from tamis.methods.series.sample import Sample
from tamis.model.features import Features
from tamis.scores.significance import Scores

MOST_TAGS = 500  # significant ones that go on to the method. Each is built in memory at its delay.
_INDEPENDENT = SelectionPath([])


def with_delays(method: Method, problem: Problem) -> SelectionPath:
    """The method, choosing among the tags that are no coincidence, each at its best delay.

    Those are the tags that are significant alone, and those that `drivers` picks. The next best
    join them as far as a given k needs.
    """
    driving = drivers(problem, otherwise=lambda _: _INDEPENDENT)
    if driving is _INDEPENDENT:
        return method(problem)
    sample, found = problem.shared(Sample), evidence(problem)
    significant = int(found.significant.sum())
    count = max(min(significant, MOST_TAGS), problem.k if problem.fill else problem.min_k)
    terms = {int(column): found.terms[column] for column in found.order[:count]}
    for pick in driving.at(problem.k):
        if pick.column not in terms or not found.significant[pick.column]:
            terms[pick.column] = pick.terms[0]
    if not terms:
        return SelectionPath.nested([], size=0)

    columns = np.array(sorted(terms))
    narrow = problem.narrowed(columns)
    features = Features.read(narrow.record, sample.timeline, terms.values())
    vectors = np.array([features(terms[column]) for column in columns])
    source, places = MatrixSource(vectors.T), np.arange(len(columns))
    lagged = replace(narrow.record, source=source, columns=places, rows=None)
    path = method(replace(narrow, record=lagged, rows=replace(narrow.rows, timeline=None)))
    delayed = path.widened(columns).with_each(lambda p: p._replace(terms=(terms[p.column],)))
    return replace(delayed, details={})


def as_drivers(method: Method, problem: Problem) -> SelectionPath:
    """The search for drivers, or the method itself where rows prove independent."""
    return drivers(problem, otherwise=method)


def each_alone(method: Method, problem: Problem, fdr: float | None = None) -> SelectionPath:
    """Each tag alone at its best delay, scored by z², with p-values that drift cannot lower.

    Without a given k or `fdr`, the path ends with the last significant tag.
    """
    found = evidence(problem, columns=problem.keep)
    if not problem.fill and fdr is None:
        count = len({*problem.keep, *np.flatnonzero(found.significant).tolist()})
        problem = replace(problem, k=min(problem.k, max(count, problem.min_k)))
    z2, p_values = (np.where(found.barred, np.nan, x) for x in (found.z**2, found.p_alone))
    scores = Scores(z2, p_values, z2)
    path = ranked(problem, scores, linear(problem).moments.correlation[:, 0], fdr)
    picks = [p._replace(terms=(found.terms[p.column],)) for p in path.at(len(path.sets))]
    return SelectionPath.nested(picks, size=path.size if picks else 0, details=path.details)
