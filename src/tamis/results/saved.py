"""Opening saved results."""

import json
from operator import itemgetter
from pathlib import Path
from typing import Any

from tamis.errors import TamisError
from tamis.results.overviews import Comparison, Selections
from tamis.results.record import SCHEMA
from tamis.results.selection import Selection

_KINDS = {"selection": Selection, "selections": Selections, "comparison": Comparison}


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
    try:
        result = _KINDS[record["kind"]](record)
        repr(result)  # Printing touches nearly every field.
        for one in record.get("selections", [record] * (record["kind"] == "selection")):
            itemgetter("schema", "recipe", "exhibits")(one)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise TamisError(
            f"{path} is not a saved result, or is damaged. "
            "Give a file that --save wrote, not --json."
        ) from error
    return result
