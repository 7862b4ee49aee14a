"""Tamis beside its rivals. `python -m benchmarks` runs every suite and writes the docs page."""
