"""Bringing records of format 1 up to date. Nothing in them is lost."""

import re
from typing import Any, TypeAlias

from tamis.model.terms import Term
from tamis.results.record import Source, as_json
from tamis.rows.clock import Clock
from tamis.rows.layout import Layout

Json: TypeAlias = dict[str, Any]  # as it was read. `load` checks its types once it is up to date.

_UNKNOWN_OF_A_PICK = dict.fromkeys(
    ["gain", "gain_interval", "gain_of", "importance", "dead_time", "time_constant", "role"]
)


def from_format_1(old: Json) -> Json:
    """Format 1 kept no model and no column types, and its notes were finished sentences."""
    new = old | {"schema": 2}
    for key in old.keys() & {"notes", "cautions"}:
        new[key] = [{"kind": "verdict.worded", "facts": {"text": text}} for text in old[key]]
    if old["kind"] == "selections":
        return new | {"selections": [from_format_1(one) for one in old["selections"]]}
    if old["kind"] == "comparison":
        added: Json = {"tied": None, "leaks": [], "with_leaks": None}
        return new | {"methods": [method | added for method in old["methods"]], "cautions": []}
    return new | {
        "features": [_pick(pick) for pick in old["features"]],
        "suggestive": [],
        "bands": [],
        "verdict": old["verdict"] | {"scope": None, "also_in_folds": []},
        "without": [
            one | {"kind": "loop" if "loop" in one["reason"] else "leak"} for one in old["without"]
        ],
        "source": _source(old),
        "model": None,
    }


def _pick(old: Json) -> Json:
    terms = [as_json(Term(old["name"], **term)) for term in old["terms"]]
    return old | _UNKNOWN_OF_A_PICK | {"terms": terms}


def _source(old: Json) -> Source:
    time, layout = old["recipe"]["time"], Layout()
    if time:
        clock = Clock((time["column"],), "dates" if time["dates"] else "numbers")
        layout = Layout(True, clock if time["column"] else None, time["step"], time["max_lag"])
    names = [*layout.columns, *(pick["name"] for pick in old["features"]), old["target"]]
    # Only an array's columns, which were called x0, x1 and so on, show where they stood.
    places = {name: int(name[1:]) if re.fullmatch(r"x\d+", name) else None for name in names}
    inside = places[old["target"]] is not None
    return {
        "settled": {"given": old["recipe"]["reading"]},
        "types": {},
        "layout": as_json(layout),
        "places": places,
        "target_place": places[old["target"]],
        "width": old["columns"] + inside,
    }
