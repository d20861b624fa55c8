"""Retraining that can be left alone: a schedule, a sensor for new data, and a watchdog."""

from contextlib import suppress
from datetime import timedelta

import dagster as dg
from pydantic import TypeAdapter, ValidationError

from steamrec_dagster import ticks
from steamrec_dagster.alerts import watch
from steamrec_dagster.defs.history import show_live_version
from steamrec_dagster.defs.holding import CACHE_KEY_TAG
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.retention import clear_history, forget_killed_run
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.store import runs
from steamrec_dagster.store.lock import Busy
from steamrec_dagster.store.root import Store, now, open_store

TICK_SECONDS = 60
STARTS_WITHIN = timedelta(minutes=5)
"""A run that has not taken the store by then is dead, whatever Dagster says."""

Answer = dg.RunRequest | dg.SkipReason

_MEMORY = TypeAdapter(ticks.SensorMemory)


def schedule(pipeline: Pipeline) -> dg.ScheduleDefinition:
    running = _has_real_source(pipeline.settings())

    @dg.schedule(
        name=pipeline.name("retraining"),
        cron_schedule=pipeline.settings().schedule,
        execution_timezone="UTC",
        job_name=pipeline.job_name,
        default_status=dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED,
    )
    def retraining(context: dg.ScheduleEvaluationContext) -> Answer:
        """Retrains, unless data, settings and code are unchanged."""
        settings = pipeline.settings()
        try:
            store = open_store(settings)
            if reason := _reason_to_wait(pipeline, store, settings, context.instance):
                return dg.SkipReason(reason)
            return _answer(ticks.schedule_tick(store, settings))
        except (SteamrecError, OSError):
            return _answer(ticks.Start())  # The run will report what is wrong with the store.

    return retraining


def sensors(pipeline: Pipeline) -> list[dg.SensorDefinition]:
    interval = int(min(max(pipeline.settings().settle_seconds, 1), TICK_SECONDS))

    @dg.sensor(
        name=pipeline.name("source_changed"), job_name=pipeline.job_name, minimum_interval_seconds=interval
    )
    def source_changed(context: dg.SensorEvaluationContext) -> Answer:
        """Retrains as soon as the source has changed and settled. Off until you turn it on."""
        settings = pipeline.settings()
        memory = ticks.SensorMemory()
        with suppress(ValidationError):
            memory = _MEMORY.validate_json(context.cursor or "{}")
        try:
            store = open_store(settings)
            if reason := _reason_to_wait(pipeline, store, settings, context.instance):
                return dg.SkipReason(reason)
            decision = ticks.sensor_tick(store, settings, memory)
        except SteamrecError as error:
            return dg.SkipReason(str(error))
        context.update_cursor(_MEMORY.dump_json(memory).decode())
        return _answer(decision)

    @dg.sensor(
        name=pipeline.name("watchdog"),
        minimum_interval_seconds=TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watchdog(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Reports killed and overdue runs and stale data, mends the live lists, and resends alerts."""
        settings = pipeline.settings()
        try:
            store = open_store(settings)
            forget_killed_run(watch.recover_if_needed(store, settings), context.instance)
            _clear_history_after_an_erasure(context, store)
            show_live_version(context.instance, store)
            return dg.SkipReason(watch.report_staleness_and_resend(store, settings))
        except SteamrecError as error:
            return dg.SkipReason(str(error))

    return [source_changed, watchdog]


def _answer(decision: ticks.Skip | ticks.Start) -> Answer:
    if isinstance(decision, ticks.Skip):
        return dg.SkipReason(decision.reason)
    return dg.RunRequest(tags={CACHE_KEY_TAG: decision.cache_key})


def _has_real_source(settings: Settings) -> bool:
    if source := reveal(settings.source):
        return source != "sample"
    with suppress(SteamrecError):  # A run will say what is wrong with the store.
        return open_store(settings).state().source is not None
    return True


def _reason_to_wait(
    pipeline: Pipeline, store: Store, settings: Settings, instance: dg.DagsterInstance
) -> str | None:
    try:
        forget_killed_run(watch.recover_if_needed(store, settings), instance)
    except Busy as busy:
        return str(busy)
    if store.sources(settings)[0] == "sample":
        return "There is no real source. Set STEAMREC_SOURCE, or use `steamrec run SOURCE`."
    if _is_about_to_start(pipeline, instance) or _is_between_steps(store, settings, instance):
        return "A run is under way."
    return None


def _is_about_to_start(pipeline: Pipeline, instance: dg.DagsterInstance) -> bool:
    status = dg.DagsterRunStatus
    starting = [status.NOT_STARTED, status.STARTING, status.STARTED]
    filters = [
        dg.RunsFilter(job_name=pipeline.job_name, statuses=[status.QUEUED]),
        dg.RunsFilter(job_name=pipeline.job_name, statuses=starting, updated_after=now() - STARTS_WITHIN),
    ]
    return any(instance.get_run_records(each, limit=1) for each in filters)


def _is_between_steps(store: Store, settings: Settings, instance: dg.DagsterInstance) -> bool:
    """Under an executor with a process for each step, the lock is free now and then."""
    last = runs.latest(store)
    if last is None or not last.between_steps or watch.is_overdue(last, settings):
        return False
    run = instance.get_run_by_id(last.id)
    return run is not None and not run.is_finished


def _clear_history_after_an_erasure(context: dg.SensorEvaluationContext, store: Store) -> None:
    """`steamrec erase` may not have known of this history. The cursor counts the erasures seen."""
    erasures = str(sum(decision.kind == "erase" for decision in store.state().decisions))
    if erasures != (context.cursor or "0"):
        clear_history(context.instance, store)
        context.update_cursor(erasures)
