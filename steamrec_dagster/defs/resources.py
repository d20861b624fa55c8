"""The two resources: one holds the store for a run, and one lets anyone read it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args

import dagster as dg
import pandas as pd
from pydantic import Field, PrivateAttr, create_model

from steamrec_dagster.defs import metadata
from steamrec_dagster.defs.holding import hold_store, record_host_checks
from steamrec_dagster.defs.host_checks import HostChecks
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.run_events import RunEvents
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.store import outputs
from steamrec_dagster.store.root import open_store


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
        with hold_store(self.pipeline, context, self._overrides()) as self._run:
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
        if events := RunEvents.of(self.get_resource_context()):
            HostChecks(self.pipeline, store, events).require_passed(asset)
        return outputs.read_table(store, asset)

    def handle_output(self, context: dg.OutputContext, obj: None) -> None:
        """The gate has already stored the output, with its findings and under the run's lock."""

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        """With a process for each step, nothing else of ours runs after a host's check has failed."""
        with suppress(SteamrecError):  # The steps have reported what is wrong with the settings or the store.
            record_host_checks(self.pipeline, context)


def build_resources(pipeline: Pipeline) -> dict[str, Any]:
    return {
        pipeline.resource_key: SteamrecResource(pipeline=pipeline, **pipeline.launchpad_defaults),
        pipeline.io_manager_key: StoreIOManager(pipeline=pipeline),
    }
