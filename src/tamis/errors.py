"""The one exception for bad input, and the messages that many modules share."""

import difflib
import importlib
import numbers
from collections.abc import Iterable
from types import ModuleType


class TamisError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""


def unknown(what: str, name: str, known: Iterable[str]) -> TamisError:
    """The error for a name that is not among `known`, with the nearest ones."""
    spelled = {option.casefold(): option for option in known}
    near = difflib.get_close_matches(name.casefold(), spelled, n=3)
    if near:
        remedy = f"Did you mean {listing([spelled[match] for match in near], 'or')}?"
    else:
        remedy = f"Choose from {listing(spelled.values(), most=10)}."
    return TamisError(f"There is no {what} {name!r}. {remedy}")


def whole_number(name: str, value: object, least: int = 1) -> int:
    """The value of an option that must be an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < least:
        raise TamisError(f"{name} is {value!r}. Give a whole number from {least} up.")
    return int(value)


def listing(names: Iterable[object], last: str = "and", most: int = 5) -> str:
    """Names quoted and joined for a sentence: `'a', 'b' and 12 more`."""
    words = [repr(str(name)) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    """A number with its regular noun: `1 row`, `2,000 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require(module: str, extra: str) -> ModuleType:
    """Import a module that one of Tamis's extras provides."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise TamisError(
            f"This needs {module}, which comes with the {extra!r} extra. "
            f'In a clone of Tamis, run: pip install ".[{extra}]"'
        ) from error
