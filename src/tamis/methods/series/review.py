"""A second look at the picks: is a twin better or nearer, and does each work in the long run?"""

from collections.abc import Collection, Sequence

import numpy as np

from tamis.arrays import Floats
from tamis.methods.series.fit import Fit, solve
from tamis.methods.series.noise import EXACT
from tamis.methods.series.sample import Sample
from tamis.methods.series.signals import Input, Signal

RIVALS = 4  # for each pick, and as many again from the target's unit
KINSHIP = 0.6  # the correlation of changes that makes a rival
CLEAR = 2.5  # the z by which a far tag must beat one of the target's own unit


def best_twins(
    samples: Sequence[Sample], output: int, inputs: Sequence[Input], near: Collection[int]
) -> list[Input]:
    """Replace each pick by a similar tag that fits better, or by a near one that fits as well.

    Args:
        samples: The readings at a fast and at a slow pace. The comparison weighs both.
        output: Which output the inputs explain.
        inputs: The picks.
        near: The columns of the target's own unit.
    """
    inputs, keep = list(inputs), samples[0].problem.keep
    picks = [s for s in dict.fromkeys(one.signal for one in inputs) if s.form < 0]
    rivals = _rivals(samples[0], [signal for signal in picks if signal.column not in keep], near)
    fits: list[Fit] = []
    for pick, others in rivals.items():
        taken = {one.signal.column for one in inputs}
        if not (others := [other for other in others if other.column not in taken]):
            continue
        fits = fits or [Fit.of(sample, sample.outputs[output], inputs) for sample in samples]
        z = sum(_advantage(s, fit, pick, others) for s, fit in zip(samples, fits, strict=True))
        z = np.r_[0, z / np.sqrt(len(samples))]
        z += CLEAR * np.array([signal.column in near for signal in (pick, *others)])
        if winner := int(np.argmax(z >= z.max() - 0.01)):
            inputs = [
                i._replace(signal=others[winner - 1]) if i.signal == pick else i for i in inputs
            ]
            fits = []
    return inputs


def fleeting(slow: Sample, output: int, fast: Fit) -> int | None:
    """The pick, if any, whose effect clearly fades at a slow pace.

    Such a tag only cancels the sensor noise of a true driver, with which it shares fast movements.
    """
    columns = sorted(fast.columns)
    owned = np.array([[one.signal.column == c for one in fast.inputs] for c in columns])
    effects = (owned * fast.slopes) @ slow.values(fast.inputs)
    fit = Fit.of_lines([], np.vstack([effects, slow.outputs[output]]))
    variances = solve(fit.gram[:-1, :-1], np.eye(len(columns))).diagonal() * fit.left / len(slow)
    errors = np.sqrt(np.maximum(variances, 1e-300))
    # The log-likelihood ratio of no effect against the full one
    doubt = (0.5 - fit.slopes) / errors**2
    doubt[np.isin(columns, slow.problem.keep) | (fit.slopes > 6 * errors)] = 0
    return columns[int(doubt.argmax())] if doubt.max() > 1 else None


def _rivals(
    sample: Sample, picks: Sequence[Signal], near: Collection[int]
) -> dict[Signal, list[Signal]]:
    """The signals whose changes are most like each pick's, in order of precedence."""
    columns, forms, lines = sample.overview
    blocks = np.unique(np.maximum((sample.slots + 1) // lines.width - 1, 0))
    blocks = blocks[:: max(len(blocks) // 96, 1)]
    changes = np.diff(np.take(lines.means, blocks, axis=1))
    changes /= np.maximum(np.sqrt(np.einsum("ij,ij->i", changes, changes)), 1e-30)[:, None]
    close, found = np.isin(columns, list(near)), {}
    for pick in picks:
        own = changes[np.argmax((columns == pick.column) & (forms == pick.form))]
        likeness = np.round(np.abs(changes @ own), 4)
        kin = np.flatnonzero(
            (likeness >= KINSHIP) & (columns >= 0) & (columns != pick.column) & (forms < 0)
        )
        kin = kin[np.lexsort((sample.record.precedence[columns[kin]], -likeness[kin]))]
        kin = np.union1d(kin[:RIVALS], kin[close[kin]][:RIVALS])
        kin = kin[np.argsort(sample.record.precedence[columns[kin]], kind="stable")]
        found[pick] = [Signal(int(columns[place]), int(forms[place])) for place in kin]
    return found


def _advantage(sample: Sample, fit: Fit, pick: Signal, rivals: Sequence[Signal]) -> Floats:
    """Vuong's z for each rival in the pick's place: positive if the rival leaves less."""
    own = [one for one in fit.inputs if one.signal == pick]
    rest = np.array([one.signal != pick for one in fit.inputs] + [False])
    trials = [one._replace(signal=signal) for signal in (pick, *rivals) for one in own]
    lines = np.vstack([fit.whitener(sample.values(trials)), fit.whites[-1]])
    given = fit.whites[rest]
    lines -= solve(fit.gram[np.ix_(rest, rest)], given @ lines.T).T @ given
    target, losses = lines[-1], []
    for group in np.split(lines[:-1], len(rivals) + 1):
        losses.append((target - solve(group @ group.T, group @ target) @ group) ** 2)
    gains = losses[0] - np.array(losses[1:])
    rounding = EXACT * (target @ target) + 1e-300
    return gains.sum(axis=1) / (np.sqrt(np.einsum("ij,ij->i", gains, gains)) + rounding)
