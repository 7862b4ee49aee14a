"""The numbers that `--missing` names as gaps."""

import numpy as np
import polars as pl

from tamis.data.readers.reading import Reading, new_gaps
from tamis.data.sentinels import is_among


def without_sentinels(reading: Reading, missing: tuple[str, ...]) -> Reading:
    """With gaps in place of the numbers among `missing`."""
    words = pl.Series(missing, dtype=pl.String)
    numbers = words.str.strip_chars().cast(pl.Float64, strict=False).drop_nulls().to_list()
    changed, gaps = [], []
    for column in reading.frame.select(pl.selectors.numeric()) if numbers else ():
        if len(rows := np.flatnonzero(is_among(numbers, column.to_numpy()))):
            changed.append(column.clone().scatter(rows, None))
            gaps.append(new_gaps(column, changed[-1]))
    return reading.changing(changed, gaps)
