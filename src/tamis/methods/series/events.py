"""For a target with a single excursion, which no test can prove: which tags moved first?"""

import numpy as np

from tamis.methods.problem import Problem
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import shortlist
from tamis.methods.series.signals import FINE_LAGS
from tamis.model.features import Features
from tamis.notes import Note, note
from tamis.rows.shutdowns import FAR, distance

MOST_MOVERS = 5
EXAMINED = 32  # of the tags that moved most


def single_upset(problem: Problem) -> list[Note]:
    """If the target leaves its usual state once, a note on the tags that did so first."""
    sample, target = problem.shared(Sample), problem.target
    if target.classes:
        away = target.codes != target.counts.argmax()
    else:
        away = distance(target.values, target.values) > FAR
    rows = problem.rows.positions[away]
    slots, lead_in = sample.timeline.slots[rows], min(max(sample.max_lag, 1), 2 * FINE_LAGS)
    # One event may flicker, but it leaves most of the record alone.
    once = len(rows) and np.diff(slots, prepend=slots[0]).max() <= lead_in
    if not (once and sample.timeline.step and slots[0] >= 4 * lead_in):
        return []
    names, leads = _first_movers(sample, int(slots[0]), lead_in)
    delays = [sample.timeline.describe(lead) for lead in leads]
    return [note("search.upset", start=sample.timeline.moment(rows[0]), names=names, leads=delays)]


def _first_movers(sample: Sample, onset: int, lead_in: int) -> tuple[list[str], list[int]]:
    """The tags that moved further before the onset than in any like span, and how long before."""
    means, _, width, _ = sample.scales[0]
    span = max(lead_in // width, 1)
    stop = min(onset // width + 1, (sample.slots[-1] + 1) // width)
    start = max(stop - span - 1, 0)
    earlier = means[:, start % span : start + 1 : span]
    if earlier.shape[1] < 3:
        return [], []
    usual = np.sqrt((np.diff(earlier).astype(float) ** 2).mean(axis=1))
    moved = np.abs(means[:, start:stop] - means[:, start, None])
    z = moved.max(axis=1) / (usual + 1e-6 * moved.max(axis=1) + 1e-30)
    # Of so many tags that only drift, about one moves this far.
    places = [
        i for i in shortlist(sample, z, EXAMINED) if z[i] ** 2 > 4 + 2 * np.log(len(z) * span)
    ]
    signals, slots = sample.signals(places), sample.timeline.slots
    rows = np.flatnonzero((slots >= start * width) & (slots <= onset))
    features, leads = Features.read(sample.record, sample.timeline, signals), dict[str, int]()
    for signal, place in zip(signals, places, strict=True):
        vector = features(signal)[rows]  # as recorded, since the search takes a leap for a glitch
        away = np.nan_to_num(np.abs(vector - vector[0]))
        quiet = np.flatnonzero(away[: away.argmax()] <= 2 * away.max() / z[place])
        begun = rows[min(quiet.max(initial=0) + 1, len(rows) - 1)]
        leads.setdefault(signal.column, onset - int(slots[begun]))
    names = sorted(leads, key=lambda name: -leads[name])[:MOST_MOVERS]
    return names, [leads[name] for name in names]
