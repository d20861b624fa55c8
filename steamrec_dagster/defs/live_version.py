"""Keeps Dagster's `recommendations` at the live version when that changes outside a run."""

import dagster as dg

from steamrec_dagster.defs import metadata
from steamrec_dagster.store import outputs, versions
from steamrec_dagster.store.root import Store


def show_live_version(instance: dg.DagsterInstance, store: Store) -> None:
    """Report a materialization for each asset that shows this store's lists, but not the live version."""
    shown = metadata.of_live_version(store)
    for key in instance.get_asset_keys():
        if key.path[-1] != outputs.PUBLISHED_ASSET:
            continue
        event = instance.get_latest_materialization_event(key)
        latest = event.asset_materialization.metadata if event and event.asset_materialization else {}
        if latest.get("lists") == shown["lists"] and latest.get("version") != shown["version"]:
            description = f"The live version is now {shown['version'].value}."
            instance.report_runless_asset_event(dg.AssetMaterialization(key, description, shown))
