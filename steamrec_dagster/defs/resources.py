"""The two resources: one holds the store for a run, and one lets anyone read it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args

import dagster as dg
import pandas as pd
from pydantic import Field, PrivateAttr, create_model

from steamrec_dagster.alerts.watch import alert_on_failure
from steamrec_dagster.defs import metadata
from steamrec_dagster.defs.host_checks import HostChecks
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.retention import forget_killed_run, prune_history
from steamrec_dagster.defs.run_events import RunEvents
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run, open_run
from steamrec_dagster.settings import PipelineConfig, Settings
from steamrec_dagster.store import outputs, runs
from steamrec_dagster.store.root import open_store

CACHE_KEY_TAG = "steamrec/cache_key"
"""On runs that a schedule or a sensor started: the cache key that it saw."""
NO_PUBLISH_TAG = "steamrec/no_publish"
"""On runs of `steamrec run --no-publish`."""

logger = dg.get_dagster_logger("steamrec")

_held: set[tuple[str, str]] = set()
"""The stores that this process holds, each with the id of its run."""


def _optional_settings() -> dict[str, Any]:
    """Each pipeline setting as a field that may be left out, in a type that Dagster's config knows."""
    fields = {}
    for name, setting in PipelineConfig.model_fields.items():
        kinds = get_args(setting.annotation) or [setting.annotation]
        kind = next((each for each in (bool, int, float) if each in kinds), str)
        fields[name] = (kind | None, Field(None, description=metadata.plain(setting.description)))
    return fields


_Overrides: Any = create_model("Overrides", __base__=dg.ConfigurableResource, **_optional_settings())


class SteamrecResource(_Overrides):
    """The store, locked for one run. Settings that are left out here come from STEAMREC_* variables."""

    pipeline: dg.ResourceDependency[Pipeline]
    _run: Run = PrivateAttr()

    @property
    def run(self) -> Run:
        return self._run

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Any]:
        """A resource ends when the run does, so the report and the alert need no daemon."""
        with _hold_store(self.pipeline, context, self._overrides()) as self._run:
            yield self

    def _overrides(self) -> dict[str, Any]:
        """The launchpad opens with every setting filled in. Those that someone has changed count."""
        defaults = self.pipeline.launchpad_defaults
        values = {name: getattr(self, name) for name in PipelineConfig.model_fields}
        return {name: value for name, value in values.items() if value not in (None, defaults.get(name))}


class StoreIOManager(dg.ConfigurableIOManager):
    """Loads any steamrec asset as a DataFrame: its last good output, with no run and no lock."""

    pipeline: dg.ResourceDependency[Pipeline]

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        store = open_store(self.pipeline.settings())
        asset = context.asset_key.path[-1]
        if events := _events_of(self.get_resource_context()):
            HostChecks(self.pipeline, store, events).require_passed(asset)
        return outputs.read_table(store, asset)

    def handle_output(self, context: dg.OutputContext, obj: None) -> None:
        """The gate has already stored the output, with its findings and under the run's lock."""

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        """With a process for each step, nothing else of ours runs after a host's check has failed."""
        events = _events_of(context)
        if events is None:
            return
        with suppress(SteamrecError):  # The steps have reported what is wrong with the settings or the store.
            store = open_store(self.pipeline.settings())
            is_held = (str(store), events.run_id) in _held
            record = runs.find(store, events.run_id)
            if not is_held and HostChecks(self.pipeline, store, events).unrecorded(record):
                with _hold_store(self.pipeline, context, {}):
                    pass


def build_resources(pipeline: Pipeline) -> dict[str, Any]:
    return {
        pipeline.resource_key: SteamrecResource(pipeline=pipeline, **pipeline.launchpad_defaults),
        pipeline.io_manager_key: StoreIOManager(pipeline=pipeline),
    }


@contextmanager
def _hold_store(
    pipeline: Pipeline, context: dg.InitResourceContext, overrides: dict[str, Any]
) -> Iterator[Run]:
    """Open the run, and at its end record what the host's steps have done."""
    events = _events_of(context)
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


def _events_of(context: dg.InitResourceContext) -> RunEvents | None:
    """None where an asset is loaded outside a run."""
    return RunEvents(context.instance, context.run.run_id) if context.instance and context.run else None
