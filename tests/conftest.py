import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real survey files, which are other people's work and not in the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ROCKBRIDGE_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}: set ROCKBRIDGE_DATA")
    return folder
