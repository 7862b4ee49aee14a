"""Each column's association with the target, tested as the study was designed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import fdtrc

from tamis.arrays import Array, Floats, Ints
from tamis.data.scan import scan
from tamis.methods.depth import depth, depth_differs, testable
from tamis.methods.linear import dimensions, linear
from tamis.methods.problem import Problem
from tamis.notes import Note, note
from tamis.scores.association import Layout, Sums, moderated
from tamis.scores.significance import Scores, adjust

# Comparing within groups also removes the differences between them, which are usually the larger
# part of a column's variance. So it is the better test even for a minor share of the target's.
WITHIN = 0.25
UNSIGNED = "correlation ratio"  # the measure for three or more classes
RATE = 0.05  # of false discoveries, among the counts that a short list may choose from


@dataclass(frozen=True, eq=False)
class Associations:
    """A test and an effect for each column.

    Attributes:
        scores: Moderated F statistics, with their p-values.
        effects: In the units that `measure` names.
    """

    scores: Scores
    effects: Floats
    measure: str
    notes: tuple[Note, ...] = ()

    @cached_property
    def qvalues(self) -> Floats:
        return adjust(self.scores.pvalues)

    def volcano(self, names: Array) -> dict[str, Any]:
        """The effects, p-values and q-values of all columns, as arrays."""
        tests = {"p_value": self.scores.pvalues, "q_value": self.qvalues}
        return {"measure": self.measure, "names": names.tolist(), "effect": self.effects, **tests}


def effect_of(volcano: Mapping[str, Any], column: int) -> dict[str, Any]:
    """One column's effect, direction, p-value and q-value."""
    one = {key: float(volcano[key][column]) for key in ("effect", "p_value", "q_value")}
    direction = "up" if one["effect"] > 0 else "down" if one["effect"] < 0 else None
    return {**one, "direction": None if volcano["measure"] == UNSIGNED else direction}


def has_design(problem: Problem) -> bool:
    """Whether a test that takes rows as they come would mislead."""
    return _structured(problem) or depth_differs(problem)


def associations(problem: Problem) -> Associations:
    """Test every column, allowing for groups, covariates, weights and the depth of counts."""
    return problem.shared(_test)


def beyond_depth(problem: Problem) -> Ints | None:
    """Where the depth of counts goes with the target: the columns that do so at equal depth too.

    Any count would predict such a target, so held-out rows cannot tell which are findings. The
    kept columns are among them, and the next best as far as a given size needs.
    """
    if not depth_differs(sample := testable(problem)):
        return None
    table, found = problem.record, associations(sample)
    needed = problem.k if problem.fill else problem.min_k
    count = max(int((found.qvalues <= RATE).sum()), needed)
    return np.union1d(table.ranking(found.scores.merit)[:count], problem.keep).astype(np.int64)


def layout(problem: Problem) -> Layout:
    """The units and strata of a problem's tests.

    Within groups, the rows of one class are averaged too, since a group may respond as one.
    """
    target, groups, n_rows = problem.target, problem.rows.groups, len(problem.rows)
    units: Ints = np.arange(n_rows)
    strata: Ints = np.zeros(n_rows, np.int64)
    if groups is not None and _share_within(target.outputs, groups) < WITHIN:
        units = groups
    elif groups is not None:
        strata = groups
        units = groups * len(target.classes) + target.codes if target.classes else units
    covariates = np.empty((n_rows, 0)) if problem.covariates is None else problem.covariates
    weights = np.ones(n_rows) if problem.weights is None else problem.weights
    return Layout(target.outputs, covariates, weights, units, strata)


def _structured(problem: Problem) -> bool:
    groups = problem.rows.groups
    grouped = groups is not None and len(np.unique(groups)) < len(groups)
    return grouped or problem.covariates is not None or problem.target.events is not None


def _test(problem: Problem) -> Associations:
    notes, counts, tested = [], depth(problem), problem
    if counts:
        tested = counts.removed(problem)
        notes.append(note("lists.depth", ratio=float(counts.sizes.max() / counts.sizes.min())))
    if _structured(problem) or problem.table.categorical.any():
        design = layout(problem)
        sums = Sums(*scan(tested.table, design))
        if np.ptp(design.strata) or len(np.unique(design.units)) < len(design.units):
            kind = "lists.within_groups" if np.ptp(design.strata) else "lists.between_groups"
            notes.append(note(kind, count=len(np.unique(problem.rows.clusters))))
    else:
        sums = _from_moments(tested)

    variances, free = sums.residual / sums.free, sums.free.copy()
    numbers = ~problem.table.categorical
    variances[numbers], free[numbers] = moderated(variances[numbers], free[numbers])
    share = sums.explained / (sums.explained + sums.residual)
    with np.errstate(divide="ignore"):
        f = sums.explained / sums.tested / variances
    pvalues = fdtrc(sums.tested, free, f)
    scores = Scores(f, pvalues, -np.log10(np.maximum(pvalues, 1e-300)) + 1e-3 * share)
    found = Associations(scores, np.sqrt(share), UNSIGNED, tuple(notes))
    if len(problem.target.classes) > 2:
        return found
    if counts and problem.target.classes:
        effects, measure = counts.fold_changes(problem, layout(problem)), "log2 fold change"
    else:
        effects, measure = _effects(problem, sums.slope, share)
    if problem.target.classes:
        measure += ", {1} against {0}".format(*problem.target.classes)
    return replace(found, effects=effects, measure=measure)


def _effects(problem: Problem, slopes: Floats, share: Floats) -> tuple[Floats, str]:
    target, correlations = problem.target, np.sign(slopes) * np.sqrt(share)
    if target.classes:
        return slopes, "difference of means"
    if target.events is not None:  # One Newton step from zero: the score over the information.
        scale = target.outputs.std() / target.events.mean()
        return correlations * scale, "log hazard ratio for one standard deviation"
    return correlations, "correlation"


def _from_moments(problem: Problem) -> Sums:
    """The sums of independent rows, which the pass that every method makes has found already."""
    moments = linear(problem).moments
    tested = np.full(len(moments.count), float(dimensions(problem)))
    free = moments.count - 1 - tested
    explained = moments.explained * moments.squares
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = moments.cross[:, 0] / moments.target_squares[:, 0]
    sums = explained, moments.squares - explained, tested, free, slope
    return Sums(*np.where(moments.varies & (free >= 1), sums, np.nan))


def _share_within(outputs: Floats, groups: Ints) -> float:
    """The share of the target's variance that lies within groups."""
    groups = np.unique(groups, return_inverse=True)[1]
    centred = outputs - outputs.mean(axis=0)
    between = sum((np.bincount(groups, y) ** 2 / np.bincount(groups)).sum() for y in centred.T)
    return 1 - between / (centred**2).sum()
