"""The two resources: one holds the store for a run, and one lets anyone read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

import dagster as dg
import pandas as pd
from pydantic import Field, PrivateAttr, create_model

from steamrec_dagster.defs import metadata
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.retention import forget_killed_run, prune_history
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run, open_run
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.store import outputs
from steamrec_dagster.store.root import open_store

CACHE_KEY_TAG = "steamrec/cache_key"
"""On runs that a schedule or a sensor started: the cache key that it saw."""
NO_PUBLISH_TAG = "steamrec/no_publish"
"""On runs of `steamrec run --no-publish`."""

logger = dg.get_dagster_logger("steamrec")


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
        assert context.run and context.instance
        cache_key = context.run.tags.get(CACHE_KEY_TAG)
        try:
            settings = self.pipeline.settings(**self._overrides())
            with open_run(
                settings,
                context.run.run_id,
                cache_key,
                logger,
                publish=NO_PUBLISH_TAG not in context.run.tags,
                defaults=self.pipeline.settings(),
            ) as self._run:
                forget_killed_run(self._run.killed_run_id, context.instance)
                prune_history(context.instance, self._run.store)
                yield self
        except SteamrecError as error:
            logger.error(str(error), extra={"fatal": True})
            raise dg.Failure(str(error), allow_retries=False) from None

    def _overrides(self) -> dict[str, Any]:
        """The launchpad opens with every setting filled in. Those that someone has changed count."""
        defaults = self.pipeline.launchpad_defaults
        values = {name: getattr(self, name) for name in PipelineConfig.model_fields}
        return {name: value for name, value in values.items() if value not in (None, defaults.get(name))}


class StoreIOManager(dg.ConfigurableIOManager):
    """Loads any steamrec asset as a DataFrame: its last good output, with no run and no lock."""

    pipeline: dg.ResourceDependency[Pipeline]

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        return outputs.read_table(open_store(self.pipeline.settings()), context.asset_key.path[-1])

    def handle_output(self, context: dg.OutputContext, obj: None) -> None:
        """The gate has already stored the output, with its findings and under the run's lock."""


def build_resources(pipeline: Pipeline) -> dict[str, Any]:
    return {
        pipeline.resource_key: SteamrecResource(pipeline=pipeline, **pipeline.launchpad_defaults),
        pipeline.io_manager_key: StoreIOManager(pipeline=pipeline),
    }
