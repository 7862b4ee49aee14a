"""One module for each section of the benchmark page.

A suite has a `TITLE`, a docstring that states its method, and `run()`, which yields the rows of
its table as dictionaries. A change of keys starts a new table.
"""
