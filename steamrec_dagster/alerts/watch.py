"""What no run can tell: that a run was killed, or that the source is stale.

This is asked every minute, so it takes the store's lock only when it has something to write. It saves an
alert before it sends it: on a full disk, the other order would send the same alert every time.
"""

from datetime import timedelta

from steamrec_dagster.alerts.message import STALE, queue_run_alert, queue_stale_alert, what_is_live
from steamrec_dagster.alerts.outbox import Outbox, flush, read_outbox, save_outbox
from steamrec_dagster.settings import Settings
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.validation.source import source_is_fresh

RESEND_AFTER = timedelta(minutes=5)
KILLED = "It was killed, perhaps for want of memory. The next run needs no clean-up."


def close_killed_run(store: Store, settings: Settings) -> str | None:
    """The caller holds the lock, so a run that is still open was killed. Returns its id."""
    record = runs.latest(store)
    if not record or record.outcome != "running":
        return None
    record.outcome = "crashed"
    record.finished_at = now()
    record.errors["the run"] = KILLED
    record.version = versions.published_by(store, record.id)
    outbox = read_outbox(store)
    queue_run_alert(outbox, record, what_is_live(store))
    save_outbox(store, outbox)
    store.save_state(store.state().after_crash())
    runs.save(store, record)
    flush(store, outbox, settings)
    return record.id


def check_on_store(store: Store, settings: Settings) -> str:
    """Tell of a stale source, and send again what was not delivered. Returns how things stand."""
    freshness, outbox = source_is_fresh(store.state().changed_at, now(), settings), read_outbox(store)
    if (not freshness.passed and STALE not in outbox.standing) or _is_due(outbox):
        with store.locked():
            freshness, outbox = source_is_fresh(store.state().changed_at, now(), settings), read_outbox(store)
            queue_stale_alert(outbox, freshness, what_is_live(store))
            save_outbox(store, outbox)
            flush(store, outbox, settings)
    return f"{freshness.summary} Undelivered alerts: {len(outbox.pending)}."


def _is_due(outbox: Outbox) -> bool:
    return bool(outbox.pending) and (not outbox.tried_at or now() - outbox.tried_at > RESEND_AFTER)
