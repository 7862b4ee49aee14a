"""Identifiers that repeat, such as a patient's over several visits.

A model can learn each one's target by heart, which says nothing about the next patient. A category
such as a neighbourhood repeats too, and is a real input. So it takes two of three signs: the name
of an identifier, more values than rows for each, and a target that the value fixes.
"""

import re
from collections.abc import Iterable

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table import Table, Target

FEWEST_VALUES = 8  # A column with fewer is taken for a category, and is never an identifier.
FEWEST_REPEATS = 16  # rows
FEWEST_CLASHES = 6  # that chance would cause among repeats, for it to be telling that none occurs
MOST_UNNAMED = 32  # columns of whole numbers that are tried without a telling name
FIXED = {"classification": 0.9, "regression": 0.99, "survival": 0.99}  # share of the variance

_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uuid|guid|mrn|serial))$|[a-z]I[Dd]$|^(?i:id)[_. ]"
    r"|^(?i:(patient|subject|participant|person|individual|donor|animal|customer|user|specimen)"
    r"[_. -]?(id|no|nr|number|code|name|key)?)$"
)


def identifiers(table: Table, target: Target, whole: Iterable[int]) -> dict[str, Ints]:
    """Each repeated identifier, with a code for every row. A row without a value is by itself.

    Args:
        table: All columns.
        target: On all rows.
        whole: The columns of labels or whole numbers that have enough values to be tried.
    """
    named = {j: bool(_NAME.search(table.names[j])) for j in whole}
    order = sorted(named, key=lambda j: (not table.categorical[j], table.precedence[j]))
    tried = [j for j in order if named[j]] + [j for j in order if not named[j]][:MOST_UNNAMED]
    found: dict[str, Ints] = {}
    known = target.known
    for column, vector in zip(tried, table.gather(tried).T, strict=True):
        values, codes = np.unique(vector, return_inverse=True, equal_nan=False)
        filled = known & ~np.isnan(vector)
        n_rows, n_values = int(filled.sum()), np.count_nonzero(np.bincount(codes[filled]))
        if (
            n_values < FEWEST_VALUES
            or n_rows - n_values < FEWEST_REPEATS
            or 2 * n_rows < len(vector)
        ):
            continue
        many = n_values**2 >= n_rows
        if not (named[column] and many):
            some = target.take(np.flatnonzero(filled))
            if not ((named[column] or many) and fixes(codes[filled], some)):
                continue
            amount = not (named[column] or table.categorical[column])
            # Identifiers count up. Scattered numbers repeat only because whole rows do.
            scattered = np.nanmax(values) - values[0] > 2 * n_values
            if amount and (scattered or _is_gradual(codes[filled], some.values)):
                continue
        found[table.names[column]] = codes
    return found


def fixes(codes: Ints, target: Target) -> bool:
    """Whether rows that share a code share their target."""
    sizes = np.bincount(codes)
    freedom = len(codes) - np.count_nonzero(sizes)
    shares = np.unique(target.values, return_counts=True)[1] / len(codes)
    if freedom * (1 - shares @ shares) < FEWEST_CLASHES:
        return False
    if target.classes:  # the chance that two rows differ in class
        pairs, counts = np.unique(codes * len(target.classes) + target.codes, return_counts=True)
        within = len(codes) - (counts**2 / sizes[pairs // len(target.classes)]).sum()
        total = 1 - shares @ shares
    else:
        means = np.bincount(codes, target.values) / np.maximum(sizes, 1)
        within, total = ((target.values - means[codes]) ** 2).sum(), target.values.var()
    return bool(within / freedom < (1 - FIXED[target.task]) * total)


def _is_gradual(codes: Ints, values: Floats) -> bool:
    """Whether neighbouring numbers have similar targets, as an amount's do and a label's do not."""
    means = values[np.unique(codes, return_index=True)[1]]
    return bool(np.mean(np.diff(means) ** 2) < means.var())
