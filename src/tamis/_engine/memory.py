"""How much memory there is, and sizes as people write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tamis.errors import TamisError

LEAST = 10**5  # A smaller budget is surely a number that has lost its unit.

# For each version of Linux's control groups: its folder, its limit, and what cannot be paged out.
_GROUPS = [
    ("sys/fs/cgroup", "memory.max", "anon|shmem"),
    ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss|total_shmem"),
]


def parse_size(size: int | str) -> int:
    """Bytes, from a number or from text.

    >>> parse_size("1.5GB"), parse_size("64 MiB"), parse_size("2g")
    (1500000000, 67108864, 2000000000)
    """
    match = re.fullmatch(r"(\d+\.?\d*)\s*(?:([kmgt])(i)?)?b?", str(size).strip().lower())
    if match:
        number, prefix, binary = match.groups()
        n_bytes = float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
        if n_bytes >= LEAST:
            return int(n_bytes)
    raise TamisError(f"--memory is {size!r}. Give a size such as 500MB or 2GB.")


def spell_size(n_bytes: float) -> str:
    """Bytes in the nearest unit.

    >>> spell_size(23_126_400_000)
    '23.1 GB'
    """
    power = min((len(str(int(n_bytes))) - 1) // 3, 4)
    return f"{round(n_bytes / 1000**power, 1):g} {['B', 'kB', 'MB', 'GB', 'TB'][power]}"


def free_memory(root: Path = Path("/")) -> int:
    """The bytes that are free on this machine, or in this container if that is less."""
    import psutil

    return min([psutil.virtual_memory().available, *_left_in_groups(root)])


def check_free(n_bytes: int, job: str, remedy: str) -> None:
    """Refuse a job that would not fit, before it starts."""
    if n_bytes > (free := free_memory()):
        # The size of a thousand-qubit state does not fit in a float.
        size = spell_size(n_bytes) if n_bytes < 2**60 else f"2^{n_bytes.bit_length()} bytes"
        raise TamisError(
            f"{job} would need {size} of memory, and {spell_size(free)} is free. {remedy}"
        )


def _left_in_groups(root: Path) -> Iterator[int]:
    """The room under each limit on this process, which may be set on any group above it."""
    groups = [Path()]
    with suppress(OSError):
        listed = (root / "proc/self/cgroup").read_text()
        for own in map(Path, re.findall(r"^\d+:(?:memory)?:/(.*)$", listed, re.MULTILINE)):
            groups += [own, *own.parents]
    for mount, limit, pinned in _GROUPS:
        for folder in {root / mount / group for group in groups}:
            with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                most, counts = int((folder / limit).read_text()), folder / "memory.stat"
                used = re.findall(rf"^(?:{pinned}) (\d+)$", counts.read_text(), re.MULTILINE)
                yield most - sum(map(int, used))
