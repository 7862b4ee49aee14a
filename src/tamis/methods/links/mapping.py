"""The links among all tags: each tag's sources, less those that other links account for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tamis._engine.blas import serial_blas
from tamis.data.scan import each_set
from tamis.data.table import Block, Table
from tamis.methods.links.grid import Grid
from tamis.methods.links.screen import candidates
from tamis.methods.links.sources import Source, sources
from tamis.methods.series.checks import threshold

FALSE_LINKS = 0.1  # expected in a whole map of unrelated tags
# A noisy sensor leaves a little for its neighbours to add. That is of second order, so a link is
# put down to it if it has less than this share of the weight of both links on the way round.
ECHO = 1 / 4
PARTNERS = 4  # A tag that needs more in the same step is averaging them to see a hidden cause.
TWINS = np.log(2)  # the weight at which two tags share half of their variance within a step
CANDIDATES = 18, 6  # that lead a tag, and that move with it: thrice the causes that most have

Pairs = dict[tuple[int, int], Source]  # by source and target


class Map(NamedTuple):
    """What drives what.

    Attributes:
        links: By source and target, strongest first. A lag of 0 has no known direction.
        indirect: For a source that helps to predict a target but has no link to it, the tag that
            accounts for that. It is the target itself if the source only follows it.
        unread: The tags that have too few readings to be a target.
        disturbed: The tags that share a hidden cause.
    """

    links: dict[tuple[str, str], Source]
    indirect: dict[tuple[str, str], str]
    unread: list[str]
    disturbed: list[str]


def map_links(table: Table, grid: Grid) -> Map:
    """The map of two or more columns of numbers."""
    table = table.keep(np.argsort(table.precedence))  # so that their order changes nothing
    names, n = table.names, table.n_columns
    tests = 2 * n * (n - 1)  # each ordered pair, in the past and in the same step
    needed = threshold(FALSE_LINKS / tests)
    with serial_blas():
        offered = _offered(table, grid, needed)
        past, now, unread = _regressions(
            table, partial(sources, grid, needed, True), offered, "Tags"
        )
        disturbed = {tag for tag, own in _by_target(now).items() if len(own) > PARTNERS}
        now = _mutual(now, disturbed)
        kept = _beside_present(past, now, disturbed)
        indirect = dict(_accounted_for(kept, now))
        kept = {pair: one for pair, one in kept.items() if pair not in indirect}
        # The sources that were dropped took a part of the others' gains.
        stale = {target for _, target in past.keys() - kept.keys()}
        offered = {tag: own for tag, own in _by_target(kept).items() if tag in stale}
        kept |= _regressions(table, partial(sources, grid, needed, False), offered, "Gains")[0]
    links = {pair: one for pair, one in now.items() if _outweighs(pair, now, kept)} | kept
    order = sorted(links, key=lambda pair: (-round(links[pair].weight, 6), pair))
    return Map(
        {(names[a], names[b]): links[a, b] for a, b in order},
        {
            (names[a], names[b]): names[via]
            for (a, b), via in indirect.items()
            if (a, b) not in links
        },
        names[unread].tolist(),
        names[sorted(disturbed)].tolist(),
    )


def _offered(table: Table, grid: Grid, needed: float) -> dict[int, list[int]]:
    """Each tag's candidates. The screen's threshold is low, since the exact test follows."""
    tags = range(table.n_columns)
    if len(tags) <= sum(CANDIDATES) + 1:
        return {tag: [other for other in tags if other != tag] for tag in tags}
    return dict(enumerate(candidates(table, grid, needed / 2, CANDIDATES)))


def _regressions(
    table: Table,
    fit: Callable[[Block], list[Source] | None],
    offered: dict[int, list[int]],
    label: str,
) -> tuple[Pairs, Pairs, list[int]]:
    """The sources in the past, those in the same step, and the targets that cannot be fitted."""
    past: Pairs = {}
    now: Pairs = {}
    sets, unread = [[target, *own] for target, own in offered.items()], []
    answers = each_set(table, fit, sets, label)
    for tags, found in zip(sets, answers, strict=True):
        unread += tags[:1] * (found is None)
        for one in found or ():
            (past if one.lag else now)[tags[one.place], tags[0]] = one
    return past, now, unread


def _by_target(pairs: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    found = defaultdict(list)
    for source, target in pairs:
        found[target].append(source)
    return found


def _mutual(now: Pairs, disturbed: set[int]) -> Pairs:
    """The pairs that need each other in the same step, unless a hidden cause moves both.

    A tag's closest twin counts even if it has a closer one of its own, or a past that tells all.
    """
    both = dict(now)
    for target, own in _by_target(now).items():
        source = max(own, key=lambda tag: now[tag, target].weight)
        if (one := now[source, target]).weight > TWINS and one.gain:
            both.setdefault((target, source), one._replace(gain=-np.expm1(-one.weight) / one.gain))
    return {(a, b): one for (a, b), one in both.items() if (b, a) in both and {a, b} - disturbed}


def _beside_present(past: Pairs, now: Pairs, disturbed: set[int]) -> Pairs:
    """The links that hold once the same step is known.

    That step reveals a hidden cause, which makes a real link clearer and one that stood in for the
    cause fainter. Twins hide each other's sources, so theirs are left to the test of triangles.
    """
    twins = {target for (_, target), one in now.items() if one.weight > TWINS} - disturbed
    return {
        (source, target): one
        for (source, target), one in past.items()
        if one.beside_present > one.weight * (target in disturbed)
        or (target in twins and (source, target) not in now)
    }


def _outweighs(pair: tuple[int, int], some: Pairs, others: Pairs) -> bool:
    """Whether two tags are tied more strongly, either way round, in `some` than in `others`."""
    first, second = (
        max((pairs[way].weight for way in (pair, pair[::-1]) if way in pairs), default=0.0)
        for pairs in (some, others)
    )
    return first > second


def _accounted_for(past: Pairs, now: Pairs) -> Iterator[tuple[tuple[int, int], int]]:
    """Each link that is the weakest side of a triangle, and the tag at the opposite corner.

    The source may drive that tag or follow it. Being weakest is enough if the lags add up, since
    the link then says nothing that the way round does not.
    """
    others = _by_target([*past, *now])
    for (source, target), one in past.items():
        if (target, source) in past and one.weight < ECHO**2 * past[target, source].weight:
            yield (source, target), target
        for via in others[target]:
            ways = (
                (sign * first[leg].lag + second[via, target].lag, first[leg], second[via, target])
                for first in (past, now)
                for second in (past, now)
                for leg, sign in (((source, via), 1), ((via, source), -1))
                if leg in first and (via, target) in second
            )
            for lag, *legs in ways:
                share = 1 if abs(lag - one.lag) <= one.lag // 4 else ECHO
                if one.weight < share * min(leg.weight for leg in legs):
                    yield (source, target), via
