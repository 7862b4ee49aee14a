"""Results as strict JSON data."""

import math
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

Record: TypeAlias = dict[str, Any]

SCHEMA = 1  # the version of `to_dict()` and of saved files


def plain_data(value: Any) -> Any:
    """The same as dictionaries, lists, text and numbers, with None for what is not finite."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain_data(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
