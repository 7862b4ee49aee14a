"""A result as one HTML page that needs no network, drawn from its record alone."""

import base64
import hashlib
import html
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

import tamis
from tamis.errors import TamisError, counted
from tamis.results.record import sentences
from tamis.results.report import (
    checks,
    comparisons,
    contrasts,
    graphs,
    lookup,
    picks,
    scores,
    studies,
    summary,
    wording,
)
from tamis.results.report.charts import Charts, Timeplots
from tamis.results.report.figures import Figures
from tamis.results.report.text import plain
from tamis.results.result import AnyRecord


def render(record: AnyRecord) -> str:
    """The whole page of any kind of result."""
    try:
        return (
            _templates()
            .get_template(f"{record['kind']}.html")
            .render(record=record, charts=Charts())
        )
    except (jinja2.UndefinedError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise TamisError(
            f"Cannot draw this result ({error!r}). If its saved file was edited, select again."
        ) from error


def render_inline(record: AnyRecord) -> str:
    """The page in a frame, which keeps its styles and scripts apart from a notebook's."""
    return (
        '<iframe title="Tamis report" sandbox="allow-scripts" '
        'style="width: 100%; height: 720px; border: 1px solid #e3e7ea; resize: vertical" '
        f'srcdoc="{html.escape(render(record))}"></iframe>'
    )


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tamis.results.report"),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters.update(
        printable=_printable,
        percent="{:.0%}".format,
        digits="{:,}".format,
        without_leaks=scores.without_leaks,
        picks=picks.Pick.all,
        sentences=sentences,
    )
    templates.filters["zip"] = lambda *lists: list(zip(*lists, strict=True))
    modules = (
        checks,
        comparisons,
        contrasts,
        graphs,
        lookup,
        picks,
        scores,
        studies,
        summary,
        wording,
    )
    templates.globals.update(
        {module.__name__.rpartition(".")[2]: module for module in modules},
        counted=counted,
        Figures=Figures,
        Timeplots=Timeplots,
        Pick=picks.Pick,
        version=tamis.__version__,
        static=_static,
        script=_script,
    )
    return templates


@cache
def _static(*names: str) -> str:
    folder = files("tamis.results.report") / "static"
    return "\n".join(folder.joinpath(name).read_text("utf-8") for name in names)


@cache
def _script(with_map: bool) -> tuple[str, str]:
    """The page's one script, and its hash. No other may run, whatever a name may hold."""
    own = ["page.js", "tables.js", "views.js", "charts.js", *["map.js"] * with_map]
    libraries = ["vendor/uPlot.iife.min.js", *["vendor/cytoscape.min.js"] * with_map]
    licence = _static("vendor/uPlot.LICENSE")  # Cytoscape's is at the top of its script.
    script = f"/* uPlot\n{licence}*/\n{_static(*libraries)}\n(() => {{\n{_static(*own)}}})();"
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _printable(value: Any) -> Any:
    """A value as the page shows it: nothing for None, and control characters spelled out."""
    return "" if value is None else _spelled(value)


def _spelled(value: Any) -> Any:
    if type(value) is str:  # A template's own markup is a subclass.
        return value if value.isprintable() else plain(value).plain
    if type(value) is dict:
        return {key: _spelled(item) for key, item in value.items()}
    if type(value) in (list, tuple) and not {str, list, tuple, dict}.isdisjoint(map(type, value)):
        return [_spelled(item) for item in value]
    return value
