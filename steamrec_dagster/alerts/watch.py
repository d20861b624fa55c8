"""What no run can report: that a run was killed or hangs, that the store is damaged, or the source is stale.

Ticks ask this every minute, so the store's lock is taken only when there is something to write. An alert is
saved before it is sent: on a full disk, the other order would send the same alert every time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from steamrec_dagster.alerts.message import (
    STALE,
    queue_alert,
    queue_run_alert,
    queue_stale_alert,
    what_is_live,
)
from steamrec_dagster.alerts.outbox import Outbox, deliver, read_outbox, save_outbox
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.store import files, repair, runs, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.lock import Busy
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.source import source_is_fresh

KILLED = "It was killed, perhaps for want of memory. The next run needs no clean-up."
BEYOND_REPAIR = "the store/error"


def recover(store: Store, settings: Settings, own_run_id: str | None = None) -> str | None:
    """Clear up after a kill or damage, and report it. Returns the id of a run that was killed.

    The caller holds the lock, so a run that is still open was killed.
    """
    was_live = store.state().live
    if notes := repair.repair(store):
        outbox = read_outbox(store)
        queue_alert(outbox, "warning", "store repaired", notes, what_is_live(store))
        save_outbox(store, outbox)
        _send_due(store, outbox, settings)
        if store.state().live != was_live:
            from steamrec_dagster.report.page import refresh_reports  # Slow to import.

            refresh_reports(store)

    killed = _open_run(store)
    if killed is None or killed.id == own_run_id:
        return None
    _close_killed_run(store, killed, settings)
    return killed.id


def recover_if_needed(store: Store, settings: Settings) -> str | None:
    """`recover`, for a tick. Raises `Busy` while a run holds the store."""
    try:
        if not _open_run(store) and not repair.needs_repair(store):
            return None
        with store.locked():
            return recover(store, settings)
    except Busy:
        _report_overdue_run(store, settings)
        raise
    except Damaged as error:
        _report_beyond_repair(store, settings, error)
        raise


def report_staleness_and_resend(store: Store, settings: Settings) -> str:
    """Returns how things stand."""
    state = store.state()
    freshness = source_is_fresh(state.changed_at, now(), settings)
    outbox = read_outbox(store)
    # Of a source that cannot be read, it is not known whether it has changed.
    newly_stale = not freshness.passed and STALE not in outbox.standing and state.unreadable is None
    if newly_stale or any(alert.is_due for alert in outbox.alerts):
        with store.locked():
            outbox = read_outbox(store)
            if newly_stale:
                freshness = source_is_fresh(store.state().changed_at, now(), settings)
                queue_stale_alert(outbox, freshness, what_is_live(store))
            save_outbox(store, outbox)
            _send_due(store, outbox, settings)
    return f"{freshness.summary} Undelivered alerts: {len(outbox.undelivered)}."


def is_overdue(run: RunRecord, settings: Settings) -> bool:
    return now() - run.started_at > timedelta(hours=settings.max_run_hours)


@contextmanager
def alert_on_failure(settings: Settings) -> Iterator[None]:
    """For what comes before a run has its store. With nowhere to keep the alert, it gets one attempt."""
    try:
        yield
    except (SteamrecError, OSError) as error:
        outbox = Outbox()
        record = RunRecord("", outcome="crashed", errors={"the store": str(error)})
        queue_run_alert(outbox, record, "Nothing was changed.")
        deliver(outbox.pending, settings)
        raise


def _open_run(store: Store) -> RunRecord | None:
    run = runs.latest(store)
    return run if run and run.outcome == "running" and not run.between_steps else None


def _close_killed_run(store: Store, run: RunRecord, settings: Settings) -> None:
    run.outcome = "crashed"
    run.finished_at = now()
    run.errors["the run"] = KILLED
    run.version = versions.published_by(store, run.id)
    outbox = read_outbox(store)
    queue_run_alert(outbox, run, what_is_live(store))
    save_outbox(store, outbox)
    store.save_state(store.state().without_results())
    runs.save(store, run)
    _send_due(store, outbox, settings)


def _send_due(store: Store, outbox: Outbox, settings: Settings) -> None:
    deliver([alert for alert in outbox.alerts if alert.is_due], settings)
    save_outbox(store, outbox)


def _report_overdue_run(store: Store, settings: Settings) -> None:
    """The run holds the lock, and with it the outbox. So this alert is kept beside the run's record."""
    run = _open_run(store)
    if run is None or not is_overdue(run, settings):
        return
    path = runs.folder_of(store, run) / "overdue.json"
    outbox = files.read_record(path, Outbox) or Outbox()
    if not outbox.alerts:
        paragraphs = [
            f"The run that started at {run.started_at:%Y-%m-%d %H:%M} UTC has lasted more than "
            f"{settings.max_run_hours:g} hours, and no other can start.",
            "Stop it, or raise STEAMREC_MAX_RUN_HOURS.",
        ]
        queue_alert(outbox, "failure", "run overdue", paragraphs, what_is_live(store))
    if outbox.alerts[0].is_due:
        deliver(outbox.alerts, settings)
        files.write_record(path, outbox)


def _report_beyond_repair(store: Store, settings: Settings, error: Damaged) -> None:
    with store.locked():
        outbox = read_outbox(store)
        if BEYOND_REPAIR not in outbox.standing:
            outbox.standing[BEYOND_REPAIR] = "ERROR"
            queue_alert(outbox, "failure", "store damaged", [str(error)], what_is_live(store))
            save_outbox(store, outbox)
        _send_due(store, outbox, settings)
