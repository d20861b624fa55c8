import json
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest

from steamrec_dagster import validate
from steamrec_dagster.cli.operating import accept_log, roll_back
from steamrec_dagster.cli.status import loose_ends
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import anchor, files, publishing, runs, versions, weights
from steamrec_dagster.store.acceptance import anchor_tables
from steamrec_dagster.store.root import Store, now
from tests.driving import live_lists, materialize, steamrec, write_log
from tests.logs import cut_short
from tests.store.damage import flip_a_bit


def kept(store):
    return sorted(int(folder.name[:4]) for folder in files.children(store.root / "versions"))


@contextmanager
def disk_full_at(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_status_says_what_is_live_and_why(live, republish, first_run):
    first, second = versions.live(live), republish(live)
    status = json.loads(steamrec("status", "--json").stdout)
    assert (status["live"]["name"], status["earlier_versions"]) == (second.name, [first.name])
    assert status["source"] == str(first_run / "log.csv")
    assert status["live"]["settings"]["top_k"] == 20
    assert all(status["live"][part] for part in ("why", "code", "metrics", "findings"))
    assert len(status["live"]["origin"]["fingerprint"]) == 64
    assert "hour_ratings/label_skew" in status["standing_problems"]


def test_status_of_a_new_store_writes_nothing(store):
    assert json.loads(steamrec("status", "--json").stdout)["live"] is None
    assert not store.exists()


def test_pruning_keeps_the_live_version_and_the_one_before_it(live, republish):
    for _ in range(3):
        republish(live, keep=3)
    assert kept(live) == [2, 3, 4]
    roll_back()
    republish(live, keep=2)
    assert kept(live) == [3, 5]


def test_an_unchanged_run_makes_no_version_even_if_its_rows_come_in_another_order(live, log):
    first = versions.live(live)
    assert materialize(select=["recommendations"]).success
    assert materialize(write_log(log[::-1], Path("reversed.csv"))).success
    assert runs.latest(live).verdict == f"Nothing has changed: version {first.name} stays live."
    assert kept(live) == [1]


def test_a_version_is_found_by_its_name_or_number_even_after_a_rollback(live, republish):
    first = versions.live(live)
    second = republish(live)
    roll_back()
    assert [versions.named(live, name) for name in (first.name, "0001", 2)] == [first, first, second]
    with pytest.raises(SteamrecError, match=f"no version 7. It keeps these: {second.name}, {first.name}"):
        versions.named(live, "7")


def test_a_withdrawn_first_version_leaves_nothing_live(live, republish):
    publishing.withdraw(live, versions.live(live).name)
    assert versions.live(live) is None
    assert republish(live).previous is None


def test_the_anchor_outlasts_the_versions_until_it_is_old(live, republish, contents, monkeypatch):
    monkeypatch.setattr(anchor, "ANCHOR_VERSIONS", 4)
    origin = versions.live(live).origin
    assert anchor_tables(live, origin) is None
    for _ in range(3):
        republish(live, keep=2)
    assert anchor_tables(live, origin)[0].equals(contents.interactions)
    republish(live, keep=2)
    assert anchor.read(live).number == 5


def test_a_clock_that_is_set_back_hides_no_run_from_accept(live, log):
    for number in range(runs.KEEP_RUNS):
        runs.save(
            live, runs.RunRecord(f"{number:08}", outcome="partial", started_at=now() + timedelta(hours=2))
        )
    assert not materialize(write_log(cut_short(log), Path("log.csv")), ["raw_events", "clean_events"]).success
    accept_log("")
    assert validate("log.csv").passed


def test_old_run_records_are_pruned(live):
    for number in range(40):
        runs.save(live, runs.RunRecord(f"{number:08}"))
    runs.prune(live)
    assert [int(each.name[-8:]) for each in files.children(live.root / "runs")] == list(range(10, 40))


def test_rollback_restores_the_very_file_and_stops_at_the_first_version(live, republish):
    before = versions.live_lists(live).read_bytes()
    republish(live)
    assert versions.live_lists(live).read_bytes() != before
    assert steamrec("rollback").returncode == 0
    assert versions.live_lists(live).read_bytes() == before
    with pytest.raises(SteamrecError, match="no earlier version"):
        roll_back()


def test_a_damaged_model_is_neither_loaded_nor_rolled_back_to(live, republish):
    first, second = versions.live(live), republish(live)
    flip_a_bit(versions.folder_of(live, first) / "weights.safetensors")
    with pytest.raises(SteamrecError, match=r"weights\.safetensors is damaged"):
        weights.read_champion(live, first)
    with pytest.raises(SteamrecError, match="damaged"):
        roll_back()
    assert versions.live(live) == second


def test_a_newer_format_is_refused(published):
    (published / "format.json").write_text('{"format": 3, "more": true}')
    with pytest.raises(SteamrecError, match=r"has format 3.*Upgrade"):
        Store(published)


def test_a_store_with_no_atomic_writes_is_refused():
    with pytest.raises(SteamrecError, match="only folders and S3"):
        Store("memory://store")


def test_only_a_change_of_data_can_be_accepted(live, log):
    with pytest.raises(SteamrecError, match="nothing to accept"):
        accept_log("")
    materialize(write_log(log, Path("log.csv")), ["raw_events", "clean_events"], max_memory_gb=0.001)
    with pytest.raises(SteamrecError, match="fits_in_memory cannot be accepted"):
        accept_log("")


def test_a_disk_that_fills_during_a_publish_leaves_the_old_version_and_no_litter(live, republish):
    before = versions.live(live)
    with disk_full_at(1000), pytest.raises(OSError, match="too large"):
        republish(live)
    assert (versions.live(live), kept(live)) == (before, [1])
    assert not list(live.root.rglob("*.partial"))


@pytest.mark.parametrize("full_at", ["version.json", "published/recommendations.parquet", "output.json"])
def test_a_full_disk_is_told_with_what_is_live_and_the_next_run_recovers(live, webhook, monkeypatch, full_at):
    write, full = files._write_locally, []

    def write_until_full(path, content):
        full.append(str(path).endswith(full_at))
        if any(full):
            raise OSError(28, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(files, "_write_locally", write_until_full)
        assert not materialize(select=["recommendations"], top_k=5).success
    version = versions.live(live)
    assert version.name.startswith("0002" if full_at == "output.json" else "0001")
    assert webhook.titles == ["run crashed"]
    assert f"Live: version {version.name}" in webhook.received[0]["message"]
    assert "No space left" in webhook.received[0]["message"]
    assert materialize(select=["recommendations"], top_k=5).success
    assert webhook.titles[-1] == "recovered"


def test_a_reader_never_sees_part_of_a_publish(live, published, republish):
    expected = live_lists(published)
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(lambda: [republish(live, keep=40) for _ in range(30)])
        while not writer.done():
            assert live_lists(published).equals(expected)
            assert len(versions.read_lists(live, versions.live(live))) == len(expected)
    assert versions.live(live) == writer.result()[-1]


def test_a_second_writer_waits_for_the_first(live, published):
    waiting, order = threading.Event(), []

    def second():
        with Store(published).locked(waiting=waiting.set):
            order.append("second")

    with ThreadPoolExecutor() as pool, live.locked():
        pool.submit(second)
        assert waiting.wait(60)
        order.append("first")
    assert order == ["first", "second"]


def test_live_lists_that_were_moved_away_do_not_make_a_new_store(live, republish):
    before = versions.live(live)
    versions.live_lists(live).unlink()
    assert republish(live).previous == before.name
    files.remove(live.root / "published")
    files.remove(live.root / "versions")
    assert republish(live).previous is None


def test_an_acceptance_outlasts_a_refused_selection_but_not_a_rollback(live, log):
    half = write_log(log[: len(log) // 2], Path("half.csv"))
    assert not materialize(half, ["raw_events", "clean_events"]).success
    origin = runs.latest(live).origin
    assert not materialize(select=["ratings"]).success
    accept_log("")
    assert "The next run reads" in dict(loose_ends(live))["Source"]
    assert materialize().success
    assert versions.live(live).origin == origin
    roll_back()
    assert not validate(half).passed
