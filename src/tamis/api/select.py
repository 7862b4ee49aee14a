"""`tamis.select`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tamis.api.answer import answer
from tamis.api.choosing import check_method
from tamis.api.designs import naming_targets
from tamis.api.journal import Journal
from tamis.api.study import Study
from tamis.api.targets import each_target
from tamis.data.scan import using
from tamis.data.table.loading import paths_in
from tamis.data.table.streamed import streaming_notes
from tamis.data.table.target import name_of
from tamis.data.writing import Location, check_outputs, write_table
from tamis.options.bundle import Options, as_name
from tamis.results.applying import reduced_table
from tamis.results.new_data import NewData
from tamis.results.overviews import Selections
from tamis.results.record import remarks
from tamis.results.selection import Selection


def select(
    data: Any,
    target: Any = "y",
    k: int | None = None,
    method: str = "auto",
    time: Any = None,
    max_lag: Any = None,
    random_state: Any = 0,
    *,
    out: Location | None = None,
    save: Location | None = None,
    report: Location | None = None,
    **options: Any,
) -> Any:
    """Find the few columns that predict a target, and test them on rows that had no part in it.

    Args:
        data: A path, several paths, a pandas, Polars, Arrow or Dask table, or an array.
        target: A column's name, or the target's own values. A list of names, a pattern or a file
            of names asks for many targets, from one reading of the data.
        k: How many columns to choose. None takes as many as help, which may be none.
        method: auto, kbest, forward, mrmr, jmi, cmim, miqubo, dnetpro or alignment.
        time: The column of times. By default, the column that is most like a clock.
        max_lag: The longest delay to search: a duration such as "30min", or a number of rows.
        random_state: The seed of folds and searches.
        out: Where to write the chosen columns and the target.
        save: Where to save the result.
        report: Where to write the report.
        **options: Any other option of the command line, with `_` for `-`: `keep`, `reference`,
            `groups`, `memory` and the rest. `client` takes a Dask client.

    Returns:
        A `Selection`, or `Selections` for many targets.

    Raises:
        TamisError: For bad input, with the cause and the remedy. It is a `ValueError`.

    Examples:
        >>> import numpy as np, tamis
        >>> X = np.random.default_rng(0).normal(size=(300, 40))
        >>> tamis.select(X, 2 * X[:, 7] + X[:, 3] + X[:, 21]**2).features
        ['x7', 'x3', 'x21']
    """
    settings = Options.of(
        k=k, method=method, time=time, max_lag=max_lag, random_state=random_state, **options
    )
    check_outputs(settings.inputs(paths_in(data)), save, report, table=out)
    result, tidy_up = run(data, as_name(target), settings, out)
    for path, write in ((save, result.save), (report, result.report)):
        if path:
            write(path)
    tidy_up()
    return result


def run(
    data: Any, target: Any, options: Options, out: Location | None = None
) -> tuple[Selection | Selections, Callable[[], None]]:
    """`select`, with its options sorted already. The reduced table is written to `out`.

    Returns:
        The result, and what to call once it is safe. Until then the run can be resumed.
    """
    check_method(options)  # Refuse bad options before a long read.
    result: Selection | Selections
    with using(**vars(options.running)):
        study = Study(data, naming_targets(options, target))
        names = _many(study, target)
        study.tags.check_drop_loop(names or [name_of(target)])
        if names is None:
            result, tidy_up = Selection(answer(study, target)), lambda: None
        else:
            journal = Journal(study)
            result = Selections(each_target(study, data, names, journal))
            tidy_up = partial(journal.forget, names)
        result.stored["notes"] += remarks(streaming_notes(study.table))
        if out is not None:
            answers = result.values() if isinstance(result, Selections) else [result]
            records = [one.stored for one in answers]
            write_table([reduced_table(records, NewData(study.as_read))], out, study.inputs)
        return result, tidy_up


def _many(study: Study, target: Any) -> list[str] | None:
    """The targets' names if several are asked for, else None."""
    if isinstance(target, str):
        return None if target in study.table.positions else study.names(target)
    if not isinstance(target, list | tuple) or not all(isinstance(t, str) for t in target):
        return None
    labels = len(target) == study.table.n_rows and len(set(target)) < len(target)
    return None if labels else study.names(target)
