"""From the terms of a model to picks in order of usefulness."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tamis.methods.path import Pick
from tamis.methods.series.responses import known_in_time
from tamis.methods.series.sample import Sample
from tamis.methods.series.shapes import responses_in
from tamis.model.terms import Term, columns_of
from tamis.scores.least_squares import solve


def as_picks(sample: Sample, terms: Sequence[Term]) -> list[Pick]:
    """The kept columns, then each time the one that adds most to R², which is its score."""
    record, keep = sample.record, sample.record.names[list(sample.problem.keep)].tolist()
    terms = [*dict.fromkeys(terms)]
    terms += sample.expanded(Term(name) for name in keep if name not in columns_of(terms))
    vectors = np.vstack([sample.vectors(terms), sample.problem.target.outputs[sample.places].T])
    vectors -= vectors.mean(axis=1, keepdims=True)
    gram, n = vectors @ vectors.T, len(terms)
    total = max(gram.diagonal()[n:].sum(), 1e-300)
    reads = [set(columns_of([term])) for term in terms]

    def explained(chosen: Sequence[str], begun: bool = False) -> float:
        """By the terms that these columns complete, or by those that they have `begun`."""
        places = [
            i for i, read in enumerate(reads) if (read & {*chosen} if begun else read <= {*chosen})
        ]
        products = gram[places, n:]
        return float((products * solve(gram[np.ix_(places, places)], products)).sum() / total)

    order: list[str] = []
    picks, so_far = [], 0.0
    waiting = sorted(columns_of(terms), key=lambda name: record.precedence[record.positions[name]])
    while waiting:
        # A product is half credited to each factor, since neither does anything alone.
        options = keep[len(order) : len(order) + 1] or waiting
        name = max(
            options, key=lambda c: round(sum(explained([*order, c], b) for b in (False, True)), 9)
        )
        order.append(name)
        waiting.remove(name)
        score = explained(order) - so_far
        picks.append(Pick(record.positions[name], score, terms_of(sample, terms, order)))
        so_far += score
    return picks


def terms_of(sample: Sample, terms: Sequence[Term], order: Sequence[str]) -> tuple[Term, ...]:
    """The terms that the last of these columns completes. The first is always of it alone."""
    name = order[-1]
    own = [term for term in terms if name in columns_of([term])]
    alone = [term for term in own if not term.times]
    alone = alone or [next(one for one in responses_in(own[0], sample) if one.column == name)]
    alone.sort(key=lambda term: (term.basis not in ("plain", "level"), term.lag, term.window))
    if name in sample.record.levels:  # The model gives every level of a category its own effect.
        alone = [term if term.window > 1 else Term(name, term.lag) for term in alone]
    products = [term for term in own if term.times and set(columns_of([term])) <= set(order)]
    for place, term in enumerate(products):
        if term.times and term.column != name and not term.inner and term.basis != "carried":
            products[place] = replace(term.times, times=replace(term, times=None))
    return tuple(dict.fromkeys(known_in_time(term, sample) for term in (*alone, *products)))
