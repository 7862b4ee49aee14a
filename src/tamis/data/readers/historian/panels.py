"""Several series in one export, such as machines, each of which needs a grid of its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import combinations

import polars as pl
import polars.selectors as cs

from tamis.arrays import Ints
from tamis.data.continuity import PROBES, SHORTEST, carries_on
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.notes import note

MOST_TRIED = 8  # columns of labels, the coarsest first


def by_series(
    reading: Reading,
    slot: Sequence[str],
    options: Plan,
    resample: Callable[[Reading], Reading],
    taken: Collection[str | None] = (),
) -> Reading:
    """Resample each series by itself, and stack the results.

    Args:
        reading: The rows of all series.
        slot: The columns that no two rows of a series share: the time, after the tag if any.
        options: The plan, which may name the series or remember them from an earlier file.
        resample: Puts one series on a grid.
        taken: Columns with another role, such as the quality, which name no series.
    """
    frame, named = reading.frame, options.series or options.earlier.get("series")
    if not options.every:
        return resample(reading)
    unfit = [
        n for n in taken if n and n in frame and n not in slot and not frame[n].dtype.is_float()
    ]
    keys = [name for name in named if name in frame] if named else _keys(frame.drop(unfit), slot)
    if not keys:
        return resample(reading)
    numbered = pl.DataFrame({"key": frame[keys].to_struct()}).with_row_index()
    grids, labels = [], []
    for rows in numbered.group_by("key", maintain_order=True).agg("index")["index"]:
        if frame[slot[-1]].gather(rows).count():
            gaps = reading.gaps.filter(pl.col("row").is_in(rows.implode()))
            gaps = gaps.with_columns(row=rows.search_sorted(gaps["row"]))
            grids.append(resample(replace(reading, frame=frame[rows].drop(keys), gaps=gaps)))
            labels.append(frame[keys].slice(rows[0], 1))
    stacked = pl.concat(
        [grid.frame.join(label, how="cross") for grid, label in zip(grids, labels, strict=True)],
        how="diagonal_relaxed",
    )
    order = [name for name in frame.columns if name in stacked]
    stacked = stacked[order] if len(order) == stacked.width else stacked
    # Counts in the notes of one series would pass for those of all.
    notes = (*reading.notes, *(one for one in grids[0].notes if one.kind == "reading.grid"))
    whole = replace(grids[0], frame=stacked, notes=notes, gaps=pl.concat(g.gaps for g in grids))
    told = note("reading.grids", series=len(grids), columns=keys)
    return whole.noting(told).settling(series=keys)


def _keys(frame: pl.DataFrame, slot: Sequence[str]) -> list[str]:
    """The columns that tell apart series which are logged side by side, if there are such."""
    labels = frame.drop(slot).select(cs.categorical() | cs.integer())
    levels = {column.name: column.n_unique() for column in labels}
    names = sorted(
        (n for n in levels if 1 < levels[n] <= len(frame) / SHORTEST), key=levels.__getitem__
    )
    if not names:  # The tests below copy and sort every row.
        return []
    numbers = frame.drop(slot).select(cs.float()).columns[:PROBES]
    rows = frame[[*slot, *names[:MOST_TRIED], *numbers]].drop_nulls(slot)
    # Exports that overlap repeat whole rows, and are one series.
    rows = rows.unique(maintain_order=True).sort(slot, maintain_order=True)
    shared = len(rows) - rows.n_unique(slot)
    for keys in *combinations(names[:MOST_TRIED], 1), *combinations(names[:MOST_TRIED], 2):
        if 10 * shared > len(rows):
            if _share_times(rows, slot, keys, shared):
                return list(keys)
        elif len(keys) == 1 and _take_turns(rows, slot[:-1], keys[0], numbers):
            return list(keys)
    return []


def _share_times(rows: pl.DataFrame, slot: Sequence[str], keys: Sequence[str], shared: int) -> bool:
    """Whether the keys tell the rows of one time apart, and each is there at most times."""
    if 10 * (len(rows) - rows.n_unique([*slot, *keys])) > shared:
        return False
    rank = pl.col(slot[-1]).rank("dense").alias(slot[-1])
    spans = (
        rows.with_columns(rank)
        .group_by(keys)
        .agg(pl.col(slot[-1]).n_unique() / (pl.col(slot[-1]).max() - pl.col(slot[-1]).min() + 1))
    )
    return bool((spans[slot[-1]] > 0.5).mean() > 0.5)  # type: ignore[operator]


def _take_turns(rows: pl.DataFrame, tags: Sequence[str], key: str, numbers: Sequence[str]) -> bool:
    """Whether a label keeps changing, and readings carry on from the last with the same label."""
    turns = rows[key].ne_missing(rows[key].shift()).sum()
    if rows[key].dtype.is_integer() or not numbers or 3 * turns < len(rows):
        return False
    values = rows[list(numbers)].to_numpy()
    return carries_on(values, _codes(rows, [*tags, key]), _codes(rows, tags) if tags else None)


def _codes(rows: pl.DataFrame, names: Sequence[str]) -> Ints:
    return rows[list(names)].to_struct().rank("dense").to_numpy().astype(int)
