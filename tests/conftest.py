import os
import shutil
from pathlib import Path

import pytest

from steamrec_dagster.sample.generate import generate
from tests.building import prepare
from tests.driving import isolation, materialize, write_log


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("STEAMREC_TEST_DATA")
    if not folder:
        pytest.skip("set STEAMREC_TEST_DATA to a folder with steam-200k.csv and steam-store-games.csv")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def isolated(tmp_path):
    """Each test has its own working folder and store, and none of the developer's settings."""
    with isolation(tmp_path):
        yield


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(scope="session")
def log():
    """A small log that is not the bundled sample, so it counts as real data. Do not change it in place."""
    return generate(seed=7, users=150)[0]


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, log):
    folder = tmp_path_factory.mktemp("first_run")
    with isolation(folder):
        assert materialize(write_log(log, folder / "log.csv")).success
    return folder


@pytest.fixture
def published(first_run, store):
    """A copy of a store in which `log` has been published once."""
    shutil.copytree(first_run / "store", store)
    return store


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail tests that lack a program or data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def sample():
    """Enough users for a personal model to beat popularity beyond doubt."""
    return prepare(generate(seed=3, users=900)[0])
