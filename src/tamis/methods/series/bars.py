"""How much evidence a term needs, given how many others could have shown as much by chance."""

from collections.abc import Collection

import numpy as np

from tamis.methods.series.checks import FALSE_ALARM, threshold
from tamis.methods.series.fit import Fit
from tamis.methods.series.regression import Regression
from tamis.methods.series.responses import cost, n_responses
from tamis.model.terms import Term

# The chances of a false pick beside true ones: among all tags, and among those tied to the picks.
FALSE_EXTRA, FALSE_RELATIVE = 0.03, 0.1
CONCLUSIVE = 5  # times the z² of `strictest`: evidence that needs no second test
SHAPES = 12  # about as many further terms as a chosen column could have
SMALLEST_SHARE = 0.002  # of the whitened squares left, for a term to be worth having


def needed(fit: Fit, term: Term, sought: Collection[str]) -> float:
    """The z² that a term must reach, by Bonferroni's rule, if those columns of it were sought.

    Most of the error budget goes to the tags that move with a pick, since they are few and belong
    to the same process. Whether a tag is one of them does not depend on the target.
    """
    regression, sample = fit.regression, fit.sample
    others = fit.columns.difference(sought)
    tests = searched(regression)
    relatives = sample.tied_to(others) if others and sought else ()
    anywhere = (FALSE_EXTRA if others else FALSE_ALARM) / sample.n_signals
    nearby = max(FALSE_RELATIVE / max(len(relatives), 1), anywhere)
    chances = [nearby if name in relatives else anywhere for name in sought]
    bar = sum(threshold(chance / tests) for chance in chances or [FALSE_ALARM / SHAPES])
    return max(bar, SMALLEST_SHARE * len(sample) / np.sqrt(regression.decimation)) + cost(term)


def strictest(regression: Regression) -> float:
    """The z² that the first pick must reach without any delay."""
    return threshold(FALSE_ALARM / regression.sample.n_signals / searched(regression))


def searched(regression: Regression) -> float:
    """The tests that one signal's search is worth. Decimated searches share half of the level."""
    sample = regression.sample
    classes = len(sample.problem.target.classes)
    slowness = 4 if regression.decimation > sample.decimation else 1
    return n_responses(sample.max_lag) * (classes if classes > 2 else 1) * slowness
