"""Moved."""

from tamis.report.text import plain

__all__ = ["plain"]
