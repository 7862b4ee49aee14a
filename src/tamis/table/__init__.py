"""Typed columns over borrowed data, and the target."""

from tamis.table.block import Block
from tamis.table.convert import as_table
from tamis.table.table import Kind, Table
from tamis.table.target import Target, Task, as_target, column_target

__all__ = ["Block", "Kind", "Table", "Target", "Task", "as_table", "as_target", "column_target"]
