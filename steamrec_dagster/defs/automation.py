"""Retraining that can be left alone."""

from datetime import timedelta

import dagster as dg

from steamrec_dagster.alerts.watch import check_on_store, close_killed_run
from steamrec_dagster.defs.resources import CACHE_KEY_TAG, forget_killed_run
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, load_settings
from steamrec_dagster.sources.listing import state_by_content, state_by_listing
from steamrec_dagster.store import runs
from steamrec_dagster.store.cache_key import cache_key
from steamrec_dagster.store.lock import Busy
from steamrec_dagster.store.root import Store, now, open_store
from steamrec_dagster.store.source import reason_to_skip, seconds_until_settled

JOB = "retrain"
RETRY_AFTER = timedelta(minutes=15)
STARTS_WITHIN = timedelta(minutes=5)
"""A run that has not taken the store by then is dead, whatever Dagster says."""

Answer = dg.RunRequest | dg.SkipReason


def schedule(cron: str, *, running: bool) -> dg.ScheduleDefinition:
    status = dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED

    @dg.schedule(cron_schedule=cron, execution_timezone="UTC", job_name=JOB, default_status=status)
    def retraining(context: dg.ScheduleEvaluationContext) -> Answer:
        """Retrains, unless data, settings and code are unchanged."""
        settings = load_settings()
        try:
            store = open_store(settings)
            if reason := _reason_to_wait(store, settings, context.instance):
                return dg.SkipReason(reason)
            return _answer(store, state_by_content(*store.sources(settings), settings).fingerprint, settings)
        except (SteamrecError, OSError):
            # The run waits for a source that is being written, and tells of one that cannot be read.
            return dg.RunRequest(tags={CACHE_KEY_TAG: ""})

    return retraining


def sensors(settle_seconds: float) -> list[dg.SensorDefinition]:
    interval = int(min(max(settle_seconds, 1), 60))
    return [
        dg.sensor(job_name=JOB, minimum_interval_seconds=interval)(source_changed),
        dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)(watchdog),
    ]


def source_changed(context: dg.SensorEvaluationContext) -> Answer:
    """Retrains as soon as the source has changed and settled. Off until you turn it on."""
    settings = load_settings()
    try:
        store = open_store(settings)
        if reason := _reason_to_wait(store, settings, context.instance):
            return dg.SkipReason(reason)
        listing = state_by_listing(*store.sources(settings))
        if seconds_until_settled(listing, settings):
            return dg.SkipReason("The source changed moments ago, and may still be being written.")
        # The cursor pairs the files' names and times with their content's fingerprint, to read them once.
        listing_key = cache_key(listing.fingerprint, settings)
        known_key, _, fingerprint = (context.cursor or "").partition(" ")
        if not listing.fingerprint or known_key != listing_key:
            fingerprint = state_by_content(*store.sources(settings), settings).fingerprint
            context.update_cursor(f"{listing_key} {fingerprint}")
        answer = _answer(store, fingerprint, settings)
        last = runs.latest(store)
    except SteamrecError as error:
        return dg.SkipReason(str(error))
    same_run_failed = last and last.errors and last.cache_key == cache_key(fingerprint, settings)
    failed_at = last.finished_at if last and same_run_failed else None
    if isinstance(answer, dg.RunRequest) and failed_at and now() - failed_at < RETRY_AFTER:
        return dg.SkipReason(
            f"The last run failed. It is tried again at {failed_at + RETRY_AFTER:%H:%M} UTC."
        )
    return answer


def watchdog(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Tells what no run can: that a run was killed, or the source is stale. Retries undelivered alerts."""
    settings = load_settings()
    store = open_store(settings)
    try:
        _require_idle(store, settings, context.instance)
        return dg.SkipReason(check_on_store(store, settings))
    except Busy as busy:
        return dg.SkipReason(str(busy))


def _answer(store: Store, fingerprint: str, settings: Settings) -> Answer:
    if reason := reason_to_skip(store, fingerprint, settings):
        return dg.SkipReason(reason)
    return dg.RunRequest(tags={CACHE_KEY_TAG: cache_key(fingerprint, settings)})


def _reason_to_wait(store: Store, settings: Settings, instance: dg.DagsterInstance) -> str | None:
    if store.sources(settings)[0] == "sample":
        return "There is no real source. Set STEAMREC_SOURCE, or use `steamrec run SOURCE`."
    try:
        _require_idle(store, settings, instance)
    except Busy as busy:
        return str(busy)
    status = dg.DagsterRunStatus
    starting = [status.NOT_STARTED, status.STARTING, status.STARTED]
    coming = [
        dg.RunsFilter(job_name=JOB, statuses=[status.QUEUED]),
        dg.RunsFilter(job_name=JOB, statuses=starting, updated_after=now() - STARTS_WITHIN),
    ]
    return "A run is under way." if any(instance.get_run_records(each, limit=1) for each in coming) else None


def _require_idle(store: Store, settings: Settings, instance: dg.DagsterInstance) -> None:
    """Only the lock tells a running run from a killed one. With neither, a tick leaves it alone."""
    if (last := runs.latest(store)) and last.outcome == "running":
        with store.locked():
            forget_killed_run(close_killed_run(store, settings), instance)
