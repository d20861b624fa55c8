"""Builds one pipeline's assets, job, automation and resources."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

import dagster as dg

from steamrec_dagster.defs import automation
from steamrec_dagster.defs.asset_factory import build_asset
from steamrec_dagster.defs.assets import champion, events, features, models, publishing, textbook
from steamrec_dagster.defs.gate import GatedAsset
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.resources import build_resources
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.plugins import load_plugins
from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.store.root import open_store

SOURCE_ASSET = "raw_events"
SHORTEST_FRESHNESS = timedelta(minutes=1)  # Dagster refuses a shorter window.


def build_definitions(
    *,
    key_prefix: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    deps: Iterable[Any] = (),
) -> dg.Definitions:
    """The steamrec graph, for `dg.Definitions.merge`. It sets no executor, and no resource but its own.

    Args:
        key_prefix: Goes before each asset key, and before the names of the groups, the job, the schedule,
            the sensors and the resources. Each pipeline in a code location needs its own, and its own store.
        settings: Such as `{"store": "data/shop", "source": dg.EnvVar("SHOP_DB")}`. The rest come from
            STEAMREC_* variables. Dagster's history records none that can hold a credential.
        deps: The assets that write the source, in any form that `@dg.asset(deps=...)` takes.
    """
    overrides = dict(settings or {})
    if unknown := overrides.keys() - Settings.model_fields.keys():
        raise SteamrecError(f"There is no setting called {', '.join(sorted(unknown))}.")
    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or []
    pipeline = Pipeline(tuple(filter(None, prefix)), overrides)
    load_plugins()

    graph = _gated_assets()
    assets = {name: build_asset(asset, graph, pipeline) for name, asset in graph.items()}
    assets[SOURCE_ASSET] = _as_source(assets[SOURCE_ASSET], deps, pipeline.settings())
    job = dg.define_asset_job(
        pipeline.job_name,
        list(assets.values()),
        description="The whole graph.",
        # A process for each step would spend longer on imports than on work.
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        assets=list(assets.values()),
        jobs=[job],
        schedules=[
            automation.schedule(pipeline.settings().schedule, running=_has_real_source(pipeline.settings()))
        ],
        sensors=automation.sensors(pipeline.settings().settle_seconds),
        resources=build_resources(pipeline),
    )


def _gated_assets() -> dict[str, GatedAsset]:
    """Those that are declared in `defs/assets`, and those that follow from the registries."""
    modules = (events, textbook, features, models, champion, publishing)
    declared = [each for module in modules for each in vars(module).values() if isinstance(each, GatedAsset)]
    return {asset.name: asset for asset in [*declared, *events.step_assets(), *models.family_assets]}


def _as_source(asset: dg.AssetsDefinition, deps: Iterable[Any], settings: Settings) -> dg.AssetsDefinition:
    # Unchanged sources are skipped, so the age of this asset is the age of the data.
    window = max(timedelta(hours=settings.stale_hours), SHORTEST_FRESHNESS)
    freshness = dg.FreshnessPolicy.time_window(fail_window=window)
    return asset.map_asset_specs(lambda spec: spec.replace_attributes(deps=deps, freshness_policy=freshness))


def _has_real_source(settings: Settings) -> bool:
    if source := reveal(settings.source):
        return source != "sample"
    with suppress(SteamrecError):  # A run will say what is wrong with the store.
        return open_store(settings).state().source is not None
    return True
