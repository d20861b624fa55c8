"""Holds a pipeline's store for a Dagster run, or for one step of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from steamrec_dagster.alerts.watch import alert_on_failure
from steamrec_dagster.defs.host_checks import HostChecks
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.retention import forget_killed_run, prune_history
from steamrec_dagster.defs.run_events import RunEvents
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run, open_run
from steamrec_dagster.settings import Settings
from steamrec_dagster.store import outputs, runs
from steamrec_dagster.store.root import open_store

CACHE_KEY_TAG = "steamrec/cache_key"
"""On runs that a schedule or a sensor started: the cache key that it saw."""
NO_PUBLISH_TAG = "steamrec/no_publish"
"""On runs of `steamrec run --no-publish`."""

logger = dg.get_dagster_logger("steamrec")

_held: set[tuple[str, str]] = set()
"""The stores that this process holds, each with the id of its run."""


@contextmanager
def hold_store(
    pipeline: Pipeline, context: dg.InitResourceContext, overrides: dict[str, Any]
) -> Iterator[Run]:
    """Open the run, and at its end record what the host's steps have done."""
    events = RunEvents.of(context)
    assert events and context.run
    tags = context.run.tags
    try:
        settings = pipeline.settings(**overrides)
        with (
            _only_holder(settings, events.run_id),
            open_run(
                settings,
                events.run_id,
                tags.get(CACHE_KEY_TAG),
                logger,
                publish=NO_PUBLISH_TAG not in tags,
                defaults=pipeline.settings(),
            ) as run,
        ):
            forget_killed_run(run.killed_run_id, events.instance)
            prune_history(events.instance, run.store)
            try:
                yield run
            finally:
                HostChecks(pipeline, run.store, events).record(run)
                _note_steps_to_come(run, pipeline, events)
    except SteamrecError as error:
        logger.error(str(error), extra={"fatal": True})
        raise dg.Failure(str(error), allow_retries=False) from None


def record_host_checks(pipeline: Pipeline, context: dg.InitResourceContext) -> None:
    """Open the run again if a host's check has a result that no open run is going to record."""
    events = RunEvents.of(context)
    if events is None:
        return
    store = open_store(pipeline.settings())
    if (str(store), events.run_id) in _held:
        return
    if HostChecks(pipeline, store, events).unrecorded(runs.find(store, events.run_id)):
        with hold_store(pipeline, context, {}):
            pass


@contextmanager
def _only_holder(settings: Settings, run_id: str) -> Iterator[None]:
    """A second pipeline with the same store would wait for ever for the first one's lock."""
    with alert_on_failure(settings):
        hold = (str(open_store(settings)), run_id)
    if hold in _held:
        raise SteamrecError(f"Two pipelines use the store {hold[0]}. Give each its own store.")
    _held.add(hold)
    try:
        yield
    finally:
        _held.remove(hold)


def _note_steps_to_come(run: Run, pipeline: Pipeline, events: RunEvents) -> None:
    """If the lists are planned and not made, either more processes follow, or the host's upstream failed."""
    record = run.record
    is_decided = record.errors or record.refused or run.cancelled or outputs.PUBLISHED_ASSET in record.made
    if is_decided or pipeline.key(outputs.PUBLISHED_ASSET) not in events.planned_assets():
        return
    if record.made:
        run.continues = True
        return
    for step in events.failed_steps():
        run.crashed = True
        record.errors[step] = "This step of your Dagster project failed, and steamrec's did not start."
