"""Builds one pipeline's assets, job, automation and resources."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dagster as dg

from steamrec_dagster.defs import automation
from steamrec_dagster.defs.asset_factory import build_asset
from steamrec_dagster.defs.assets import champion, events, features, models, publishing, textbook
from steamrec_dagster.defs.gate import GatedAsset
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.resources import build_resources
from steamrec_dagster.plugins import load_plugins


def build_definitions(
    *,
    key_prefix: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    deps: Any = (),
) -> dg.Definitions:
    """The steamrec graph, for `dg.Definitions.merge`. It sets no executor, and no resource but its own.

    Args:
        key_prefix: Goes before each asset key, and before the names of the groups, the job, the schedule,
            the sensors and the resources. Each pipeline in a code location needs its own, and its own store.
        settings: Such as `{"store": "data/shop", "source": dg.EnvVar("SHOP_DB")}`. The rest come from
            STEAMREC_* variables. Dagster's history records none that can hold a credential.
        deps: The assets that write the source, as `@dg.asset(deps=...)` takes them, or as "shop/plays".
    """
    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or []
    pipeline = Pipeline(tuple(filter(None, prefix)), dict(settings or {}))
    load_plugins(pipeline.settings().plugins)

    graph = _gated_assets()
    upstream = _as_deps(deps)
    assets = [build_asset(asset, graph, pipeline, upstream) for asset in graph.values()]
    job = dg.define_asset_job(
        pipeline.job_name,
        assets,
        description="The whole graph.",
        # A process for each step would spend longer on imports than on work.
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        schedules=[automation.schedule(pipeline)],
        sensors=automation.sensors(pipeline),
        resources=build_resources(pipeline),
    )


def _as_deps(deps: Any) -> list[Any]:
    is_single = isinstance(deps, str | dg.AssetKey | dg.AssetSpec) or not isinstance(deps, Iterable)
    listed = [deps] if is_single else deps
    return [dg.AssetKey.from_user_string(dep) if isinstance(dep, str) else dep for dep in listed]


def _gated_assets() -> dict[str, GatedAsset]:
    """Those that are declared in `defs/assets`, and those that follow from the registries."""
    modules = (events, textbook, features, models, champion, publishing)
    declared = [each for module in modules for each in vars(module).values() if isinstance(each, GatedAsset)]
    return {asset.name: asset for asset in [*declared, *events.step_assets(), *models.model_assets()]}
