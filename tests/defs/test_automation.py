"""The schedule and the sensors, one tick at a time."""

import errno
import os
import re
import socket
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import dagster as dg
import pytest

from steamrec_dagster import build_definitions, lifecycle, ticks
from steamrec_dagster.alerts import outbox
from steamrec_dagster.alerts.outbox import read_outbox
from steamrec_dagster.cli.operating import accept_log, roll_back
from steamrec_dagster.cli.status import show_status
from steamrec_dagster.defs import automation, direct, retention
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings
from steamrec_dagster.sources.fetch import reading
from steamrec_dagster.sources.listing import state_by_content
from steamrec_dagster.store import runs, source, versions
from steamrec_dagster.store.lock import FileLock
from steamrec_dagster.store.root import now
from tests.driving import materialize, variables, write_log
from tests.logs import cut_short, grown

GATE = ["raw_events", "clean_events"]


class Daemon:
    """Each method is one tick, and returns why it skipped, or else the request for a run."""

    def __init__(self, instance):
        self.instance, self.cursor = instance, None

    def schedule(self):
        with dg.build_schedule_context(self.instance) as context:
            return self._answer(build_definitions().resolve_schedule_def("retraining").evaluate_tick(context))

    def sensor(self, name="source_changed"):
        with dg.build_sensor_context(self.instance, cursor=self.cursor) as context:
            tick = build_definitions().resolve_sensor_def(name).evaluate_tick(context)
        self.cursor = tick.cursor
        return self._answer(tick)

    def watchdog(self):
        return self.sensor("watchdog")

    def open_run(self, status):
        job = build_definitions().resolve_job_def("retrain")
        return self.instance.create_run_for_job(job, status=status).run_id

    def _answer(self, tick):
        return tick.skip_message or tick.run_requests[0]


@pytest.fixture
def daemon(tmp_path):
    with dg.DagsterInstance.local_temp(
        str(tmp_path), overrides={"telemetry": {"enabled": False}}
    ) as instance:
        yield Daemon(instance)


@pytest.fixture
def export(log, published):
    """The source of the published store."""
    os.environ.update(variables(source="log.csv", settle_seconds=0))
    return write_log(log, Path("log.csv"))


def starts(answer):
    return isinstance(answer, dg.RunRequest)


def fail_reading(monkeypatch, error):
    def read_events(*_, **__):
        raise error

    monkeypatch.setattr(lifecycle, "read_events", read_events)


def run_requested(request):
    config = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    job = build_definitions().resolve_job_def("retrain")
    return job.execute_in_process(config, tags=request.tags, raise_on_error=False)


def test_the_schedule_is_off_for_the_sample_and_on_for_a_real_source(daemon):
    assert build_definitions().resolve_schedule_def("retraining").default_status.value == "STOPPED"
    assert "no real source" in daemon.schedule()
    schedule = build_definitions(
        settings={"source": "log.csv", "schedule": "5 4 * * 1"}
    ).resolve_schedule_def("retraining")
    assert (schedule.default_status.value, schedule.cron_schedule) == ("RUNNING", "5 4 * * 1")


def test_a_remembered_source_turns_the_schedule_on_and_leaves_the_sensor_off(published):
    defs = build_definitions()
    assert defs.resolve_schedule_def("retraining").default_status.value == "RUNNING"
    assert defs.resolve_sensor_def("source_changed").default_status.value == "STOPPED"
    assert defs.resolve_sensor_def("watchdog").default_status.value == "RUNNING"


@pytest.mark.parametrize("tick", [Daemon.schedule, Daemon.sensor])
@pytest.mark.parametrize("change", ["data", "settings", "code"])
def test_only_a_change_starts_a_run(daemon, export, log, monkeypatch, tick, change):
    assert "unchanged since version 0001" in tick(daemon)
    write_log(log, export)
    assert "unchanged since version 0001" in tick(daemon)
    if change == "data":
        write_log(grown(log), export)
    elif change == "settings":
        os.environ["STEAMREC_TOP_K"] = "7"
    else:
        monkeypatch.setattr("steamrec_dagster.store.cache_key.code_version", lambda: "next")
    assert starts(tick(daemon))


def test_idle_ticks_take_no_lock_and_the_sensor_reads_a_source_once(daemon, export, monkeypatch):
    daemon.sensor()
    monkeypatch.delattr(FileLock, "held")
    assert "unchanged" in daemon.schedule()
    monkeypatch.delattr(ticks, "state_by_content")
    assert "unchanged" in daemon.sensor()
    assert "Undelivered alerts: 0" in daemon.watchdog()


def test_a_blocked_log_is_not_tried_again_until_it_is_accepted(daemon, export, log, live):
    write_log(cut_short(log), export)
    assert not run_requested(daemon.sensor()).success
    assert "was blocked" in daemon.schedule()
    assert "was blocked" in daemon.sensor()
    accept_log("Half of the users have left.")
    assert starts(daemon.schedule())
    assert starts(daemon.sensor())
    assert materialize(select=GATE).success
    write_log(log[len(log) // 2 :], export)
    assert not materialize(select=GATE).success


def test_a_crashed_run_is_tried_again(daemon, export, log, monkeypatch, webhook):
    write_log(grown(log), export)
    fail_reading(monkeypatch, MemoryError())
    run_requested(daemon.schedule())
    run_requested(daemon.schedule())
    assert webhook.titles == ["run crashed"]
    assert "tried again at" in daemon.sensor()
    monkeypatch.setattr(ticks, "RETRY_AFTER", timedelta(0))
    assert starts(daemon.sensor())


@pytest.mark.parametrize(("location", "again"), [("log.csv", False), ("memory://exports/log.csv", True)])
def test_a_failed_download_is_tried_again_and_an_unreadable_file_is_not(
    daemon, export, log, monkeypatch, location, again
):
    os.environ["STEAMREC_SOURCE"] = location
    write_log(grown(log), location)
    fail_reading(monkeypatch, SteamrecError("It cannot be read."))
    run_requested(daemon.schedule())
    assert starts(daemon.schedule()) == again


def test_a_missing_source_is_told_and_its_return_starts_a_run(daemon, export, log, webhook):
    export.unlink()
    assert "no such file" in daemon.sensor()
    run_requested(daemon.schedule())
    assert "no such file" in webhook.received[0]["message"]
    write_log(log, export)
    assert starts(daemon.schedule())


def test_a_file_that_is_being_written_is_not_read_half(daemon, export, log, live, monkeypatch):
    os.environ["STEAMREC_SETTLE_SECONDS"] = "3600"
    write_log(cut_short(log), export)
    assert "may still be being written" in daemon.sensor()

    class Clock:
        time = time.time

        def sleep(_):
            write_log(log, export)
            os.utime(export, (1, 1))

    monkeypatch.setattr(source, "time", Clock)
    job = build_definitions().resolve_job_def("retrain")
    keys = [dg.AssetKey(name) for name in GATE]
    assert job.execute_in_process(tags=daemon.schedule().tags, asset_selection=keys).success
    assert live.state().fingerprint == versions.live(live).origin.fingerprint


def test_a_tick_does_not_undo_a_rollback(daemon, export, log, live, republish):
    write_log(grown(log), export)
    republish(live, fingerprint=state_by_content(str(export), None, load_settings()).fingerprint)
    roll_back()
    assert "rolled back" in daemon.schedule()
    assert "rolled back" in daemon.sensor()
    write_log(grown(grown(log)), export)
    assert starts(daemon.schedule())


def test_ticks_leave_a_running_run_alone_and_close_a_killed_one(daemon, export, live, webhook):
    id = daemon.open_run(dg.DagsterRunStatus.STARTED)
    with live.locked():
        runs.save(live, runs.RunRecord(id))
        assert all("using the store" in tick() for tick in (daemon.schedule, daemon.sensor, daemon.watchdog))
    assert not webhook.received
    daemon.watchdog()
    daemon.watchdog()
    assert webhook.titles == ["run crashed"]
    assert daemon.instance.get_run_by_id(id) is None
    assert starts(daemon.schedule())


def test_a_run_that_never_started_does_not_stop_the_schedule_for_good(daemon, export, log, monkeypatch):
    write_log(grown(log), export)
    daemon.open_run(dg.DagsterRunStatus.STARTING)
    assert "under way" in daemon.schedule()
    monkeypatch.setattr(automation, "now", lambda: now() + timedelta(hours=1))
    assert starts(daemon.schedule())


def test_a_stale_source_is_told_once(daemon, export, live, webhook):
    live.save_state(replace(live.state(), changed_at=now() - timedelta(hours=71)))
    daemon.watchdog()
    assert not webhook.received
    live.save_state(replace(live.state(), changed_at=now() - timedelta(hours=73)))
    daemon.watchdog()
    daemon.watchdog()
    materialize(select=["raw_events"])
    assert webhook.titles == ["stale data"]
    assert "73.0 hours; the limit is 72" in webhook.received[0]["message"]


def test_raw_events_has_a_freshness_policy():
    graph = build_definitions(settings={"stale_hours": 30}).resolve_asset_graph()
    policy = graph.get(dg.AssetKey("raw_events")).freshness_policy
    assert policy.fail_window.to_timedelta() == timedelta(hours=30)


def test_the_watchdog_delivers_what_a_run_could_not(daemon, export, log, webhook, monkeypatch):
    webhook.up = False
    materialize(write_log(cut_short(log), export), select=GATE)
    webhook.up = True
    assert "Undelivered alerts: 1" in daemon.watchdog()
    monkeypatch.setattr(outbox, "RESEND_AFTER", [timedelta(0)])
    assert "Undelivered alerts: 0" in daemon.watchdog()
    assert webhook.titles == ["run blocked"]


def test_a_log_that_a_rollback_would_let_pass_is_tried_again(daemon, export, log, live, republish):
    republish(live)
    write_log(cut_short(log), export)
    run_requested(daemon.schedule())
    assert "was blocked" in daemon.schedule()
    roll_back()
    assert starts(daemon.schedule())


def test_a_log_that_met_a_full_temporary_folder_is_tried_again(daemon, export, log, monkeypatch):
    def read_events(*_, **__):
        with reading("log.csv"):
            raise OSError(errno.ENOSPC, "No space left on device")

    write_log(grown(log), export)
    monkeypatch.setattr(lifecycle, "read_events", read_events)
    run_requested(daemon.schedule())
    assert starts(daemon.schedule())


def test_a_blocked_run_of_another_file_does_not_redirect_the_schedule(daemon, live, log):
    before = live.state()
    assert not materialize(write_log(cut_short(log), Path("other.csv")), GATE).success
    assert live.state() == before
    assert "unchanged since version 0001" in daemon.schedule()


def test_a_run_with_a_launchpad_override_is_not_run_again_with_the_defaults(daemon, export, log, webhook):
    write_log(cut_short(log), export)
    run_requested(daemon.sensor())
    accept_log("")
    assert materialize(launchpad={"top_k": 5}).success
    assert "unchanged since version 0002" in daemon.sensor()
    assert not materialize(select=GATE, launchpad={"min_played_share": 0.99}).success
    assert "unchanged since version 0002" in daemon.sensor()


def test_an_unreadable_export_is_not_passed_by_and_stays_in_sight(export, live, webhook, capsys):
    export.write_bytes(b"\x00\x01 no log")
    assert not materialize().success
    for asset in ("recommendations", "champion"):
        assert not materialize(select=[asset], top_k=5).success
    assert versions.live(live).number == 1
    assert webhook.titles == ["run blocked"]
    capsys.readouterr()
    show_status(as_json=False)
    assert re.search("Unresolved .* raw_events: ", capsys.readouterr().out)


def test_a_source_that_never_answers_starts_a_run_that_reports_it(daemon, live, webhook, monkeypatch):
    monkeypatch.setattr(ticks, "PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        os.environ["STEAMREC_SOURCE"] = f"http://127.0.0.1:{silent.getsockname()[1]}/log.csv"
        request = daemon.schedule()
        assert starts(daemon.sensor())
        assert "is read again at" in daemon.sensor()
    assert not run_requested(request).success
    assert len(webhook.received) == 1


def test_a_source_too_large_for_a_tick_is_left_to_a_run_that_stops_early(daemon, export, live, monkeypatch):
    monkeypatch.setattr(ticks, "LARGEST_FILE_MB", 0.001)
    last = runs.latest(live)
    result = run_requested(daemon.sensor())
    assert result.success
    assert not result.get_asset_materialization_events()
    assert runs.latest(live) == last
    assert "unchanged since version 0001" in daemon.sensor()


def test_a_run_that_lasts_far_too_long_is_reported_once(daemon, export, live, webhook):
    with live.locked():
        runs.save(live, runs.RunRecord("slow", started_at=now() - timedelta(hours=7)))
        daemon.watchdog()
        daemon.watchdog()
    assert webhook.titles == ["run overdue"]


def test_a_cancelled_run_is_no_crash_and_is_tried_again(daemon, export, log, live, webhook, monkeypatch):
    write_log(grown(log), export)
    fail_reading(monkeypatch, dg.DagsterExecutionInterruptedError())
    with suppress(dg.DagsterExecutionInterruptedError):
        run_requested(daemon.schedule())
    assert runs.latest(live).verdict == "Not published: the run was cancelled."
    assert not webhook.received
    assert starts(daemon.schedule())


def test_dagsters_history_is_pruned_with_the_runs_and_keeps_those_of_others(daemon, export, monkeypatch):
    @dg.asset
    def theirs():
        pass

    monkeypatch.setattr(retention, "KEEP_RUNS", 2)
    monkeypatch.setenv("DAGSTER_HOME", str(Path.cwd()))
    kept = [dg.materialize([theirs], instance=daemon.instance).run_id]
    job = build_definitions().resolve_job_def("retrain")
    selection = [dg.AssetKey("user_index")]
    ours = [
        job.execute_in_process(instance=daemon.instance, asset_selection=selection).run_id for _ in range(4)
    ]
    kept += ours[2:]
    assert {each.dagster_run.run_id for each in daemon.instance.get_run_records()} == set(kept)
    assert not list(Path().rglob(f"{ours[0]}*"))


@pytest.mark.parametrize("change", [grown, cut_short])
def test_a_trial_without_publishing_leaves_no_source_and_no_problem_behind(live, log, webhook, change):
    before = (live.state(), read_outbox(live).standing)
    os.environ["STEAMREC_SOURCE"] = str(write_log(change(log), Path("trial.csv")))
    record = direct.materialize(None, [*GATE, "recommendations"], lambda *_: None, publish=False)
    assert record.refused == (change is cut_short)
    assert (live.state(), read_outbox(live).standing) == before
    assert not webhook.received


@pytest.mark.parametrize(("mistyped", "alerts"), [(True, ["stale data"]), (False, [])])
def test_only_the_stores_own_unreadable_source_mutes_the_stale_alert(daemon, live, webhook, mistyped, alerts):
    if not mistyped:
        live.save_state(replace(live.state(), source=str(Path("missing.csv").absolute())))
    assert not materialize("missing.csv", GATE).success
    live.save_state(replace(live.state(), changed_at=now() - timedelta(hours=73)))
    daemon.watchdog()
    assert webhook.titles == ["run blocked", *alerts]


def test_accepting_another_file_does_not_hide_a_block_of_the_stores_own(live, log, capsys):
    own = str(write_log(cut_short(log), Path("log.csv").absolute()))
    live.save_state(replace(live.state(), source=own))
    assert not materialize(select=GATE).success
    assert not materialize(write_log(log[len(log) // 2 :], Path("other.csv")), GATE).success
    capsys.readouterr()
    show_status(as_json=False)
    accept_log("")
    assert re.search(
        r"(?s)Own source.*log\.csv.*Last run.*other\.csv.*Accepted.*other\.csv", capsys.readouterr().out
    )
    assert live.state().source == own
