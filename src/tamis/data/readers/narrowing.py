"""Which columns of a file must be read to give the wanted ones."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tamis.data.readers.historian.long import long_roles
from tamis.data.readers.historian.quality import quality_columns
from tamis.data.readers.names import named_by, shown
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading


def needed(
    names: Sequence[str], dates: Sequence[int], clocks: Sequence[int], options: Plan
) -> list[str] | None:
    """The wanted columns and those that complete them, or None if the layout needs all.

    Args:
        names: All the columns, in order.
        dates: The positions of those that may hold dates.
        clocks: The positions of those that hold times of day.
        options: The plan.
    """
    layout = options.layout or options.earlier.get("layout")
    paired = options.layout == "paired" or (layout != "wide" and len(dates) > 1 and not dates[0])
    if options.wanted is None or options.labels or paired or long_roles(names, options):
        return None
    wanted = options.wanted.union(*(options.earlier.get(k, ()) for k in ("clocks", "series")))
    places = {j for j, name in enumerate(names) if name in wanted}
    if len(places) < len(wanted):  # Some columns have no name, or share one.
        places = {j for j, name in enumerate(names) if shown(name) in wanted}
    places.update(dates[:1] if options.every else ())
    if not places.isdisjoint(dates):  # AM or PM may stand after a time of day.
        places.update(j for clock in clocks for j in (clock, clock + 1) if j < len(names))
    for value, quality, tag in quality_columns(tuple(names)):
        places.update((value, quality) if {value, quality} & places or tag in wanted else ())
    return [names[j] for j in sorted(places or {0})]  # One column still counts the rows.


def known_to_be_needed(options: Plan) -> frozenset[str] | None:
    """The same without a look at the file, where the earlier one had no more than a wide table."""
    reshaped = options.layout, options.every, options.labels, options.long_columns, options.good
    plain = options.earlier and options.earlier.get("layout", "wide") == "wide"
    plain = plain and not options.prior("good")
    if options.wanted is None or not plain or options.transpose or any(reshaped):
        return None
    return options.wanted.union(options.earlier.get("clocks", ()))


def only_wanted(reading: Reading, options: Plan) -> Reading:
    """Without the columns that were read only for the layout's sake."""
    if options.wanted is None:
        return reading
    names = [name for name in reading.frame.columns if name in options.wanted]
    gaps = reading.gaps.filter(pl.col("column").is_in(names))
    frame = reading.frame[names] if names else pl.DataFrame(height=reading.frame.height)
    return replace(reading, frame=frame, gaps=gaps)


def check_declared(names: Sequence[str], options: Plan) -> None:
    """Refuse a type for a column that does not exist, unless it was given for an earlier file."""
    for option in ("categorical", "numeric"):
        earlier = options.prior(option) or ()
        named_by([e for e in getattr(options, option) if e not in earlier], names, strict=True)
