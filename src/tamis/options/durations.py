"""Lengths of time as people type them."""

import re
from datetime import timedelta

from tamis.errors import TamisError

_SECONDS = {
    spelling: seconds
    for spellings, seconds in {
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3_600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for spelling in spellings.split()
}
_PART = re.compile(r"(\d+(?:\.\d+)?|\.\d+) *([a-z]+) *")


def parse_duration(text: str | timedelta, option: str) -> timedelta:
    """A duration from text such as `30min` or `1h 30min`. Errors name `option`, such as `--every`.

    >>> parse_duration("1.5h", "--every")
    datetime.timedelta(seconds=5400)
    """
    if isinstance(text, timedelta) and text >= timedelta(0):
        return text
    # A capital M means months in other tools, so it is refused rather than read as minutes.
    typed = re.sub(r"M\b", "months", str(text).strip()).lower()
    parts = _PART.findall(typed)
    if parts and not _PART.sub("", typed) and all(unit in _SECONDS for _, unit in parts):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
        if seconds < 1e11:
            return timedelta(seconds=seconds)
    raise TamisError(f"{option} must be a duration such as 30s, 5min, 2h or 1d, not {text!r}.")


def spell_duration(span: timedelta) -> str:
    """A duration in the largest unit that divides it, as `parse_duration` reads it.

    >>> spell_duration(timedelta(seconds=5400))
    '90min'
    """
    for unit in ("d", "h", "min"):
        if span and not span % (size := timedelta(seconds=_SECONDS[unit])):
            return f"{span // size}{unit}"
    return f"{span.total_seconds():f}".rstrip("0").rstrip(".") + "s"


def unit_for(steps: float, seconds: float | None) -> tuple[str, float]:
    """The unit in which to give so many steps of so many seconds, and one step's length in it."""
    if not seconds:
        return "steps", 1.0
    for unit in ("d", "h", "min", "s", "ms"):
        count = round((steps or 1) * seconds / _SECONDS[unit], 6)
        if count >= 3 or (count >= 1 and count % 1 == 0):
            return unit, seconds / _SECONDS[unit]
    return "s", seconds


def spell_steps(steps: float, seconds: float | None) -> str:
    """A number of steps as a reader wants it: rounded, and as a duration if steps have one.

    >>> spell_steps(4, 180), spell_steps(1, None)
    ('12 min', '1 step')
    """
    unit, length = unit_for(steps, seconds)
    count = steps * length
    text = f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
    return f"{text} {'step' if (text, unit) == ('1', 'steps') else unit}"
