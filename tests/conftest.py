import itertools
import json
import os
import secrets
import shutil
import socket
import threading
import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import fsspec
import pytest

from steamrec_dagster.sample.generate import generate
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import publishing, versions, weights
from steamrec_dagster.store.root import Store
from tests.building import prepare
from tests.driving import isolation, materialize, write_log
from tests.servers import Webhook, eventually, free_ports, program, service, use_s3_at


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


@pytest.fixture
def live(published):
    """The `published` store, opened."""
    return Store(published)


@pytest.fixture(scope="session")
def contents(first_run):
    """What the first run published."""
    store = Store(first_run / "store")
    version = versions.live(store)
    return publishing.Contents(
        versions.read_lists(store, version).to_pandas(),
        versions.read_interactions(store, version),
        versions.read_games(store, version),
        weights.read_champion(store, version),
        version.metrics,
    )


@pytest.fixture
def republish(first_run, contents):
    """Publishes the first run's contents as if from another log, which spares a run of the graph."""
    first_origin = versions.live(Store(first_run / "store")).origin

    def publish(store, keep=5, fingerprint=None):
        origin = replace(first_origin, fingerprint=fingerprint or secrets.token_hex(32))
        # Nobody's hours are quite the same in two logs.
        hours = contents.interactions["hours"] * (1 + next(nights) / 1000)
        changed = replace(contents, interactions=contents.interactions.assign(hours=hours))
        with store.locked():
            return publishing.publish(store, changed, origin, load_settings(keep_versions=keep))

    nights = itertools.count(1)
    return publish


@pytest.fixture
def new_webhook():
    def start():
        server = stops.enter_context(Webhook())
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        stops.callback(server.shutdown)
        return server

    with ExitStack() as stops:
        yield start


@pytest.fixture
def webhook(new_webhook):
    """Where this test's alerts go."""
    server = new_webhook()
    os.environ["STEAMREC_ALERT_URLS"] = server.url
    return server


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    weed, folder = program("weed"), tmp_path_factory.mktemp("seaweed")
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    admin = {"name": "test", "credentials": [{"accessKey": "id", "secretKey": "key"}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [admin]}))
    options = (
        "-ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -master.peers=none -master.telemetry=false -volume.max=100 "
        "-master.volumeSizeLimitMB=8 -volume.minFreeSpace=0 -s3 -s3.config=s3.json -s3.port.iceberg=0 "
        "-s3.localSocket=s3.sock -filer.localSocket=filer.sock"
    )
    with service(weed, "server", *options.split(), *(f"-{k}={v}" for k, v in ports.items()), cwd=folder):
        yield ports["s3.port"]


@pytest.fixture
def bucket(seaweed):
    """A prefix of this test's own."""
    use_s3_at(seaweed)
    eventually(lambda: socket.create_connection(("127.0.0.1", seaweed)).close() is None)
    eventually(lambda: fsspec.filesystem("s3").pipe_file("tests/ready", b"The first write makes the bucket."))
    return f"s3://tests/{uuid.uuid4().hex}"
