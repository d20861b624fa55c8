import numpy as np
import pandas as pd
import pytest

from benchmarks.pairs import read_log
from steamrec_dagster import sample


@pytest.fixture(scope="session")
def pairs():
    """The sample's 1,200 users, as rows of `user`, `game` and `hours`."""
    return read_log(sample.LOG)


@pytest.fixture(scope="session")
def real(real_data):
    return read_log(real_data / "steam-200k.csv")


@pytest.fixture(scope="session")
def grid():
    """1,000 users, in no order of id, who each played the same 5 games for 20 to 120 hours."""
    rng = np.random.default_rng(0)
    users = rng.permutation(np.arange(1000, 2000))
    hours = rng.uniform(20, 120, 5000).round(1)
    return pd.DataFrame({"user": np.repeat(users, 5), "game": list("ABCDE") * 1000, "hours": hours})


@pytest.fixture
def rng():
    return np.random.default_rng(0)
