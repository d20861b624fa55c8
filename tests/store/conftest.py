import tarfile
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parent / "golden"


@pytest.fixture
def format_1(tmp_path):
    """A store that release 0.1.0 wrote, at this test's `STEAMREC_STORE`, with its logs beside it.

    `first.csv` is version 1. `log.csv` lacks 40 of its users, and was accepted and published as version 2.
    Two alerts are unsent.
    """
    with tarfile.open(GOLDEN / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "store"
