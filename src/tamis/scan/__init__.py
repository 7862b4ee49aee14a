"""Runs kernels over column blocks and pair tiles."""

from tamis.scan.blocks import Prepared, block_width, prepare, scan, together
from tamis.scan.engine import engine, using
from tamis.scan.threads import parallel

__all__ = [
    "Prepared",
    "block_width",
    "engine",
    "parallel",
    "prepare",
    "scan",
    "together",
    "using",
]
