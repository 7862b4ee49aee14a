"""Letting a Dask worker reuse its scratch arrays while it runs a task of ours.

Dask starts its workers with MALLOC_TRIM_THRESHOLD_ set, so that they hand memory back. Glibc then
maps every array above 128 kB afresh, and the page faults cost more than the kernels do.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

TRIM, MMAP = -1, -3  # the numbers that `mallopt` knows its two thresholds by
USUAL_MMAP, MOST_MMAP = 2**17, 2**25

_lock, _running = threading.Lock(), set[int]()


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Raise both thresholds as glibc would by itself, until the last thread leaves."""
    trim, own = os.environ.get("MALLOC_TRIM_THRESHOLD_", ""), threading.get_ident()
    if not trim.isdecimal() or "MALLOC_MMAP_THRESHOLD_" in os.environ or not _glibc():
        yield
        return
    with _lock:
        _running.add(own)
        _set_thresholds(max(int(trim), 2 * MOST_MMAP), MOST_MMAP)
    try:
        yield
    finally:
        with _lock:
            _running.discard(own)
            if not _running:
                _set_thresholds(int(trim), USUAL_MMAP)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def _set_thresholds(trim: int, mmap: int) -> None:
    if glibc := _glibc():
        glibc.mallopt(TRIM, trim)
        glibc.mallopt(MMAP, mmap)
