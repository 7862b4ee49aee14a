"""The methods by name, and the one place where their options are bound.

A method is a function `name(problem, *, options) -> SelectionPath`. Its keyword parameters are its
options. If one is called `quick`, it is set inside folds, which need no proof and no device.
"""

import importlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from tamis.errors import unknown
from tamis.methods.adjusting import countable, residual_target
from tamis.methods.length import with_length
from tamis.methods.path import Method, SelectionPath
from tamis.methods.problem import Problem


class Entry(NamedTuple):
    """A method's module, and the function of `tamis.methods.delays` that gives it delays.

    The last holds for the default options. With any other, it is `with_delays`. A method that
    does not take `designs` is given a plain problem: no survival, covariates or weights.
    """

    module: str
    delays: str = "with_delays"
    designs: bool = False


METHODS = {
    "auto": Entry("auto", "as_drivers", designs=True),
    "kbest": Entry("kbest", "each_alone", designs=True),
    "forward": Entry("forward", "as_drivers", designs=True),
    "mrmr": Entry("information"),
    "jmi": Entry("information"),
    "cmim": Entry("information"),
    "miqubo": Entry("miqubo"),
    "dnetpro": Entry("dnetpro"),
    "alignment": Entry("alignment"),
}
JOINT = ("auto", "forward")  # Their gains are shares of variance, which add up over targets.


@cache
def defaults(name: str) -> dict[str, Any]:
    """The options of a method, with their defaults."""
    parameters = inspect.signature(_function(name)).parameters.values()
    return {one.name: one.default for one in parameters if one.kind is one.KEYWORD_ONLY}


def bind(name: str, **options: Any) -> Method:
    """A method with those of these options that it has, for rows with or without delays.

    An option that only spells out its default is dropped, so it changes nothing.
    """
    known = defaults(name)
    own = {key: v for key, v in options.items() if key in known and not _same(v, known[key])}
    return partial(_run, name, own)


def _run(name: str, options: dict[str, Any], problem: Problem) -> SelectionPath:
    if problem.target.together:
        from tamis.methods.together import together

        jointly = name in JOINT and not options
        return together(partial(_run, name, options), bind("auto"), problem, jointly)
    method = partial(_without_delays, name, options)
    if problem.rows.tabular:
        return method(problem)
    from tamis.methods import delays

    if problem.target.events is not None:  # The search in time allows for covariates by itself.
        problem = residual_target(problem)
    if options.keys() == {"fdr"}:
        return delays.each_alone(method, problem, **options)
    return getattr(delays, "with_delays" if options else METHODS[name].delays)(method, problem)


def _without_delays(name: str, options: dict[str, Any], problem: Problem) -> SelectionPath:
    if not METHODS[name].designs:
        problem = with_length(countable(problem))
    return _function(name)(problem, **options)


def _function(name: str) -> Callable[..., SelectionPath]:
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    return getattr(importlib.import_module(f"tamis.methods.{METHODS[name].module}"), name)


def _same(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | int | float) and value == default)
