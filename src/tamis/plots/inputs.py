"""Checks on what the plots are given."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.errors import TamisError, unknown


def numbers(values: Any, what: str, ndim: int) -> Floats:
    """A list of numbers, or with `ndim=2` a square matrix of them."""
    wanted = "a list of numbers" if ndim == 1 else "a square matrix of numbers"
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise TamisError(f"{what} must be {wanted}: {error}") from error
    if array.ndim != ndim or len(set(array.shape)) > 1 or not array.size:
        raise TamisError(f"{what} has shape {array.shape}. Give {wanted}.")
    return array


def names_for(count: int, names: Iterable[object] | None) -> list[str]:
    """The names of so many columns: those given, or x0, x1 and so on."""
    found = [f"x{j}" for j in range(count)] if names is None else [str(name) for name in names]
    if len(found) != count:
        raise TamisError(f"There are {len(found):,} names for {count:,} columns. Give one each.")
    return found


def marked(names: list[str], chosen: Iterable[str | int]) -> Bools:
    """Whether each column is among the chosen, which are given by name or by position."""
    places: dict[str | int, int] = {name: place for place, name in enumerate(names)}
    places.update((place, place) for place in range(len(names)))
    flags = np.zeros(len(names), bool)
    for column in [chosen] if isinstance(chosen, str) else chosen:
        if column not in places:
            raise unknown("column", str(column), names)
        flags[places[column]] = True
    return flags


def at_most(most: int, count: int, what: str) -> None:
    """Refuse a picture that nobody could read, or wait for."""
    if count > most:
        raise TamisError(f"This plot takes up to {most} {what}, not {count:,}. Give the best few.")
