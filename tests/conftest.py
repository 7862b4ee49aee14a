import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the repository."""
    if not os.environ.get("TAMIS_DATA"):
        pytest.skip("set TAMIS_DATA to the folder of public data sets")
    return Path(os.environ["TAMIS_DATA"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)
