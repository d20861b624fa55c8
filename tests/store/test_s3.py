"""A store on a real S3 server."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import files, lock, publishing, versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.state import State
from tests.servers import free_ports, service, use_s3_at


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
        writer = pool.submit(lambda: [republish(Store(str(store)), keep=20) for _ in range(8)])
        while not writer.done():
            assert versions.live(store)
    assert versions.live(store) == writer.result()[-1]


def test_versions_on_s3_are_pruned_and_rolled_back(bucket, republish):
    store = Store(f"{bucket}/store")
    *_, before, last = (republish(store, keep=2) for _ in range(3))
    assert len(list((store.root / "versions").glob("*/version.json"))) == 2
    with store.locked():
        assert publishing.rollback(store) == publishing.Rollback(last.name, before, [])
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
            store.save_state(State(source=f"{store.state().source or ''}+"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(8)))
    assert Store(f"{bucket}/store").state().source == "+" * 8


def test_a_run_that_lost_its_lease_cannot_publish(bucket, republish, contents):
    store = Store(f"{bucket}/store")
    before = republish(store)
    with store.locked(), pytest.raises(TimeoutError, match="another took over"):
        files.write(store.root / "leases" / f"{99:012}", b"taken")
        publishing.publish(store, contents, before.origin, load_settings(seed=99))
    assert versions.live(store) == before


def test_a_server_that_ignores_conditional_writes_is_refused(bucket, monkeypatch):
    store = Store(f"{bucket}/store")
    write = store.root.fs.pipe_file
    monkeypatch.setattr(store.root.fs, "pipe_file", lambda path, content, **_: write(path, content))
    with pytest.raises(SteamrecError, match="ignores conditional writes"), store.locked():
        pass
