"""Retraining that can be left alone."""

import time

import dagster as dg

from steamrec_dagster.alerts.message import tell_of_staleness, what_is_live
from steamrec_dagster.alerts.outbox import flush, read_outbox
from steamrec_dagster.checks.source import source_is_fresh
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.ingest.sources import survey
from steamrec_dagster.pipeline.run import STAMP_TAG, close_abandoned
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store.lock import Busy
from steamrec_dagster.store.root import now, open_store
from steamrec_dagster.store.source import reason_to_skip, seconds_until_settled
from steamrec_dagster.store.stamp import stamp

JOB = "retrain"
RETRY_SECONDS = 900
_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING]


def retrain_if_changed(instance: dg.DagsterInstance, *, patient: bool) -> dg.RunRequest | dg.SkipReason:
    """A `patient` caller will ask again soon. For another, the run itself waits for the source, or reports it."""
    settings = load_settings()
    try:
        store = open_store(settings)
        source, catalog = store.sources(settings)
        if source == "sample":
            return dg.SkipReason(
                "There is no real source. Set STEAMREC_SOURCE, or use `steamrec run SOURCE`."
            )
        if instance.get_run_ids(dg.RunsFilter(job_name=JOB, statuses=_WAITING), limit=1):
            return dg.SkipReason("A run is about to start.")
        with store.locked():
            close_abandoned(store, settings)
        seen = survey(source, catalog, settings)
        current = stamp(seen.fingerprint, settings)
        if reason := reason_to_skip(store, current):
            return dg.SkipReason(reason)
    except SteamrecError as error:
        skip = patient or isinstance(error, Busy)
        return dg.SkipReason(str(error)) if skip else dg.RunRequest(tags={STAMP_TAG: ""})
    if patient and seconds_until_settled(seen, settings):
        return dg.SkipReason("The source changed moments ago, and may still be being written.")
    return dg.RunRequest(tags={STAMP_TAG: current})


def schedule(cron: str, *, running: bool) -> dg.ScheduleDefinition:
    status = dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED

    @dg.schedule(cron_schedule=cron, job_name=JOB, default_status=status)
    def retraining(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Retrains, unless data, settings and code are unchanged."""
        return retrain_if_changed(context.instance, patient=False)

    return retraining


@dg.sensor(job_name=JOB, minimum_interval_seconds=60)
def source_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Retrains as soon as the source has changed and settled. Off until you turn it on."""
    answer = retrain_if_changed(context.instance, patient=True)
    if isinstance(answer, dg.RunRequest):
        asked, _, when = (context.cursor or "").partition(" ")
        if asked == answer.tags[STAMP_TAG] and time.time() - float(when) < RETRY_SECONDS:
            return dg.SkipReason(f"A run that crashed is tried again after {RETRY_SECONDS // 60} minutes.")
        context.update_cursor(f"{answer.tags[STAMP_TAG]} {time.time()}")
    return answer


@dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def watchdog() -> dg.SkipReason:
    """Tells what no run can: that a run was killed, or the source is stale. Retries undelivered alerts."""
    settings = load_settings()
    store = open_store(settings)
    try:
        with store.locked():
            close_abandoned(store, settings)
            outbox = read_outbox(store)
            freshness = source_is_fresh(store.state().changed_at, now(), settings)
            tell_of_staleness(outbox, freshness, what_is_live(store))
            if outbox.pending:
                flush(store, outbox, settings)
    except Busy as busy:
        return dg.SkipReason(str(busy))
    return dg.SkipReason(f"{freshness.summary} Undelivered alerts: {len(outbox.pending)}.")
