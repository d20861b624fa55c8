"""A real Dask scheduler with two worker processes, and a real S3 server."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import uuid
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import fsspec
import pandas as pd
import pytest
from distributed import Client

from steamrec_dagster import parallel
from steamrec_dagster.data import cooccurrence
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files, lock, runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import BIN, live_lists, materialize, write_log
from tests.operating.servers import PATIENCE, eventually, free_ports, program, service

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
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


def use_s3_at(port):
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
        AWS_ACCESS_KEY_ID="id",
        AWS_SECRET_ACCESS_KEY="key",
        AWS_EC2_METADATA_DISABLED="true",
    )
    fsspec.get_filesystem_class("s3").clear_instance_cache()  # Clients remember their endpoint.


@pytest.fixture
def bucket(seaweed):
    """A prefix of this test's own."""
    use_s3_at(seaweed)
    eventually(lambda: socket.create_connection(("127.0.0.1", seaweed)).close() is None)
    eventually(lambda: fsspec.filesystem("s3").pipe_file("tests/ready", b"The first write makes the bucket."))
    return f"s3://tests/{uuid.uuid4().hex}"


@pytest.fixture
def scheduler():
    (port,) = free_ports(1)
    with (
        service(BIN / "dask", "scheduler", "--port", port, *LOOPBACK),
        Client(f"tcp://127.0.0.1:{port}", timeout=PATIENCE, set_as_default=False) as client,
    ):
        yield client


def start_workers(scheduler, count, running):
    """Each process, by its address."""
    command = [BIN / "dask", "worker", scheduler.scheduler.address, "--nthreads=1", "--no-nanny", *LOOPBACK]
    started = {each.pid: each for each in [running.enter_context(service(*command)) for _ in range(count)]}
    scheduler.wait_for_workers(count, timeout=PATIENCE)
    return {address: started[pid] for address, pid in scheduler.run(os.getpid).items()}


def test_a_cluster_on_s3_that_loses_a_worker_gives_the_lists_of_one_machine(
    bucket, scheduler, log, store, monkeypatch
):
    monkeypatch.setattr(cooccurrence, "BLOCK_CELLS", 1)  # So that even this log is split.
    Path("log").mkdir()
    for number, part in enumerate([log[:1000], log[1000:]]):
        write_log(part, f"log/part-{number}.csv")
        write_log(part, f"{bucket}/log/part-{number}.csv")
    assert materialize("log").success

    result, asked = parallel._result, []

    def result_after_a_kill(client, future):
        asked.append(future)
        busy = [address for address, tasks in scheduler.processing().items() if tasks]
        if len(asked) > 10 and busy and len(workers) == 2:
            workers.pop(busy[0]).kill()
        return result(client, future)

    monkeypatch.setattr(parallel, "_result", result_after_a_kill)
    with ExitStack() as running:
        workers = start_workers(scheduler, 2, running)
        address = scheduler.scheduler.address
        assert materialize(f"{bucket}/log", store=f"{bucket}/store", cluster=address).success
    assert len(workers) == 1
    lists = pd.read_parquet(io.BytesIO(versions.live_lists(Store(f"{bucket}/store")).read_bytes()))
    pd.testing.assert_frame_equal(lists, live_lists(store), check_exact=True)


def test_a_cluster_with_no_workers_left_is_an_error(scheduler, monkeypatch):
    address = scheduler.scheduler.address
    with ExitStack() as running:
        start_workers(scheduler, 1, running)
        with parallel.cluster(address), pytest.raises(SteamrecError, match="has no workers"):
            monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
            monkeypatch.setattr(parallel, "REPLACE_SECONDS", 0.2)
            running.close()
            list(parallel.parallel_map(abs, [1, 2]))


def test_an_unreachable_cluster_is_told_and_tried_again(live, webhook, monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.5)
    assert not materialize(cluster=f"tcp://127.0.0.1:{free_ports(1)[0]}").success
    assert "No Dask scheduler answers" in runs.latest(live).errors["the cluster"]
    assert webhook.titles == ["run crashed"]
    assert live.state().settled is None


def test_an_unreachable_store_is_a_plain_error():
    use_s3_at(*free_ports(1))
    with pytest.raises(SteamrecError, match="s3://lists/store cannot be opened: Could not connect"):
        Store("s3://lists/store")


def test_wrong_credentials_are_a_plain_error(bucket):
    os.environ["AWS_SECRET_ACCESS_KEY"] = "wrong"
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    with pytest.raises(SteamrecError, match="cannot be opened"):
        Store(f"{bucket}/store")


def test_a_reader_on_s3_is_not_upset_by_a_publish(bucket, republish):
    store = Store(f"{bucket}/store")
    republish(store)
    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(lambda: [republish(Store(str(store)), keep=20) for _ in range(8)])
        while not publishing.done():
            assert versions.live(store)
    assert versions.live(store) == publishing.result()[-1]


def test_a_scheduler_that_dies_is_an_error(scheduler, monkeypatch):
    result, pid = parallel._result, scheduler.run_on_scheduler(os.getpid)
    monkeypatch.setattr(parallel, "_require_workers", lambda *_: None)
    monkeypatch.setattr(parallel, "_result", lambda *asked: os.kill(pid, signal.SIGKILL) or result(*asked))
    with parallel.cluster(scheduler.scheduler.address), pytest.raises(CancelledError, match="scheduler"):
        list(parallel.parallel_map(abs, [1, 2]))


def test_versions_on_s3_are_pruned_and_rolled_back(bucket, republish):
    store = Store(f"{bucket}/store")
    *_, before, last = (republish(store, keep=2) for _ in range(3))
    assert len(list((store.root / "versions").glob("*/version.json"))) == 2
    with store.locked():
        assert versions.rollback(store) == (last, before)
    assert versions.live(store) == before


HOLD = """
import sys, time
from steamrec_dagster.store import lock, root
lock.LEASE_SECONDS = 1
with root.Store(sys.argv[1]).locked():
    print(flush=True)
    time.sleep(600)
"""


def test_the_lease_excludes_a_second_run_until_the_first_is_killed(bucket, monkeypatch):
    store = Store(f"{bucket}/store")
    with service(sys.executable, "-c", HOLD, store, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(lock.Busy), store.locked():
            pass
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1)
    with store.locked():
        store.lock.confirm()


def test_of_several_contenders_one_holds_the_lease_at_a_time(bucket, monkeypatch):
    monkeypatch.setattr(lock, "POLL_SECONDS", 0.02)

    def count(_):
        store = Store(f"{bucket}/store")
        with store.locked(waiting=lambda: None):
            store.update(source=f"{store.state().source or ''}+")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(8)))
    assert Store(f"{bucket}/store").state().source == "+" * 8


def test_a_run_that_lost_its_lease_cannot_publish(bucket, republish):
    store = Store(f"{bucket}/store")
    before = republish(store)
    with store.locked(), pytest.raises(TimeoutError, match="another took over"):
        files.write(store.root / "leases" / f"{99:012}", b"taken")
        versions.publish(store, before, versions.read_lists(store, before).to_pandas(), {}, keep=2)
    assert versions.live(store) == before


def test_a_server_that_ignores_conditional_writes_is_refused(bucket, monkeypatch):
    store = Store(f"{bucket}/store")
    write = store.root.fs.pipe_file
    monkeypatch.setattr(store.root.fs, "pipe_file", lambda path, content, **_: write(path, content))
    with pytest.raises(SteamrecError, match="ignores conditional writes"), store.locked():
        pass
