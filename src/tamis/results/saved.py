"""Opening saved results."""

import json
from pathlib import Path
from typing import Any

from tamis.errors import TamisError
from tamis.results.overviews import Comparison, Selections
from tamis.results.record import SCHEMA
from tamis.results.selection import Selection

_KINDS = {
    "selection": (Selection, {"features", "verdict", "exhibits"}),
    "selections": (Selections, {"selections", "failures"}),
    "comparison": (Comparison, {"methods", "baselines"}),
}


def load(path: Any) -> Any:
    """The `Selection`, `Selections` or `Comparison` that `save` or `--save` wrote."""
    try:
        record = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise TamisError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise TamisError(f"{path} is not JSON ({error}). Give a file that --save wrote.") from error
    record = record if isinstance(record, dict) else {}
    if isinstance(version := record.get("schema"), int) and version > SCHEMA:
        raise TamisError(
            f"{path} has format {version}; this Tamis reads up to {SCHEMA}. Upgrade it."
        )
    kind, needed = _KINDS.get(str(record.get("kind")), (None, set()))
    if kind is None or not needed | {"schema", "recipe"} <= record.keys():
        raise TamisError(
            f"{path} is not a saved result. Give a file that --save wrote, not --json."
        )
    return kind(record)
