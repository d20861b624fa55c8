import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("STEAMREC_TEST_DATA")
    if not folder:
        pytest.skip("set STEAMREC_TEST_DATA to a folder with steam-200k.csv and steam-store-games.csv")
    return Path(folder).resolve()
