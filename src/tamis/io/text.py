"""What a column of text really holds."""

import polars as pl


def settle_text(series: pl.Series, numeric: bool = False) -> pl.Series:
    """Text as numbers where most of it is numbers, with any other text as gaps."""
    numbers = series.str.strip_chars().cast(pl.Float64, strict=False)
    return numbers if numeric or numbers.count() > series.count() / 2 else series
