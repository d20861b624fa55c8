"""A real Dask scheduler with two worker processes, and a real S3 server."""

import io
import os
import signal
from concurrent.futures import CancelledError
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

from steamrec_dagster import parallel
from steamrec_dagster.data import cooccurrence
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import BIN, live_lists, materialize, write_log
from tests.servers import PATIENCE, free_ports, service

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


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
    assert not live.state().results


def test_a_scheduler_that_dies_is_an_error(scheduler, monkeypatch):
    result, pid = parallel._result, scheduler.run_on_scheduler(os.getpid)
    monkeypatch.setattr(parallel, "_require_workers", lambda *_: None)
    monkeypatch.setattr(parallel, "_result", lambda *asked: os.kill(pid, signal.SIGKILL) or result(*asked))
    with parallel.cluster(scheduler.scheduler.address), pytest.raises(CancelledError, match="scheduler"):
        list(parallel.parallel_map(abs, [1, 2]))
