"""Runs kernels over column blocks and pair tiles: on threads, from disk, or on Dask."""

from tamis.runtime.engine import engine, using
from tamis.runtime.threads import parallel
from tamis.scan.blocks import block_width, prepare, scan, shelf_for, together
from tamis.scan.prepared import Prepared, join

__all__ = [
    "Prepared",
    "block_width",
    "engine",
    "join",
    "parallel",
    "prepare",
    "scan",
    "shelf_for",
    "together",
    "using",
]
