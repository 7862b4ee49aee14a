"""`tamis.graph`."""

import math
from typing import Any

from tamis.api.plant import Plant
from tamis.api.recipe import recipe
from tamis.data.scan import using
from tamis.data.table.loading import paths_in
from tamis.data.writing import Location, check_outputs
from tamis.errors import TamisError, counted
from tamis.methods.links.grid import Grid
from tamis.methods.links.mapping import map_links
from tamis.methods.links.sources import FEWEST_READINGS
from tamis.notes import Note, note
from tamis.options.bundle import Options, as_name
from tamis.results.graph import Graph, GraphRecord, Link, loops
from tamis.results.record import SCHEMA, exclusions, plain_data
from tamis.rows.conditions import within
from tamis.rows.shutdowns import shutdowns


def graph(
    data: Any,
    time: Any = None,
    max_lag: Any = None,
    *,
    upstream: Any = None,
    save: Location | None = None,
    report: Location | None = None,
    graphml: Location | None = None,
    **options: Any,
) -> Graph:
    """Find what drives what: the direct links among all tags, with delay, gain and strength.

    Args:
        data: Whatever `select` takes. Without a time column, rows are steps in time.
        time: The column of times. A table's only timestamp column is used without being named.
        max_lag: The longest delay to search: a duration such as "30min", or a number of rows.
        upstream: A tag whose upstream paths are to be shown. `Graph.upstream` gives any tag's.
        save: Where to save the result.
        report: Where to write the report.
        graphml: Where to write the links as GraphML.
        **options: `only`, `exclude`, `scope`, `train`, `skip`, `groups`, `real`, `tags`,
            `tag_pattern`, and the options for reading and running, as for `select`.

    Examples:
        >>> import numpy as np, tamis
        >>> X = np.random.default_rng(0).normal(size=(500, 3))
        >>> X[4:, 1] += 2 * X[:-4, 0]
        >>> [(link["source"], link["target"], link["lag"]) for link in tamis.graph(X).links]
        [('x0', 'x1', 4)]
    """
    settings = Options.of(time=time, max_lag=max_lag, **options)
    check_outputs(settings.inputs(paths_in(data)), save, report, graphml)
    result = run_graph(data, settings, as_name(upstream))
    for path, write in ((save, result.save), (report, result.report), (graphml, result.to_graphml)):
        if path:
            write(path)
    return result


def run_graph(data: Any, options: Options, upstream: str | None) -> Graph:
    """`graph`, with its options sorted already."""
    with using(**vars(options.running)):
        plant = Plant.read(data, options, "graph", "train")
        plant.require(2)
        if upstream is not None:
            plant.table.position(upstream)  # An unknown name is refused before the work.
        grid, notes = _grid(plant, options.timing.train)
        found = map_links(plant.table, grid)
    timeline = plant.axis.timeline
    links: list[Link] = [
        {
            "source": source,
            "target": target,
            "lag": link.lag,
            "delay": timeline.describe(link.lag),
            "gain": link.gain,
            "strength": -math.expm1(-link.weight),
            "directed": link.lag > 0,
            "curved": link.curved,
        }
        for (source, target), link in found.links.items()
    ]
    names = {"plant.unread": found.unread, "plant.disturbed": found.disturbed}
    notes += [note(kind, names=some) for kind, some in names.items() if some]
    record: GraphRecord = {
        "schema": SCHEMA,
        "kind": "graph",
        "rows": int(plant.usable.sum()),
        "columns": plant.study.table.n_columns,
        "max_lag": timeline.max_lag,
        "tags": [plant.tag(name) for name in plant.table.names],
        "links": links,
        "indirect": [
            {"source": source, "target": target, "through": through}
            for (source, target), through in sorted(found.indirect.items())
        ],
        "loops": loops([pair for pair, link in found.links.items() if link.lag]),
        "focus": None,
        "excluded": exclusions(plant.excluded),
        "notes": plant.remarks([*notes, note("plant.feedback")]),
        "recipe": recipe(plant.study, [], "graph", plant.axis.layout, upstream=upstream),
    }
    record = plain_data(record)
    if upstream is not None:
        record["focus"] = {"tag": upstream, "paths": Graph(record).upstream(upstream)}
    return Graph(record)


def _grid(plant: Plant, period: Any) -> tuple[Grid, list[Note]]:
    timeline, usable = plant.axis.timeline, plant.usable
    if timeline.step is None:
        raise TamisError(
            "The rows have no regular step, so no tag can be said to lead another. "
            "--every puts readings on a grid."
        )
    if period is not None:
        usable &= within(timeline, period, "--train")
    if not usable.any():
        raise TamisError("--skip leaves out every row. Give another condition.")
    stopped = shutdowns(plant.table, usable, timeline.max_lag)
    grid = Grid.of(timeline, usable & ~stopped)
    if (count := int(grid.settled.sum())) < FEWEST_READINGS:
        raise TamisError(
            f"There are {counted(count, 'row')} with a past of {timeline.describe(grid.max_lag)}, "
            f"and links need {FEWEST_READINGS}. Give a longer record or a shorter --max-lag."
        )
    if not timeline.max_lag:
        raise TamisError(
            "--max-lag is less than one step. Links need delays, so give a longer one."
        )
    return grid, [note("plant.shutdowns", count=int(stopped.sum()))] * bool(stopped.any())
