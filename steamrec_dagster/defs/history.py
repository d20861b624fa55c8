"""Dagster's history, as commands and ticks reach it from outside a run."""

import os
from pathlib import Path

import dagster as dg
from filelock import FileLock

from steamrec_dagster.defs import metadata
from steamrec_dagster.store import outputs
from steamrec_dagster.store.root import Store


def open_instance(home: Path | None) -> dg.DagsterInstance:
    """The history in `home`, or else one that is not kept."""
    if home is None:
        return dg.DagsterInstance.ephemeral()
    os.environ["DAGSTER_HOME"] = str(home)
    with FileLock(home / ".lock"):  # Of two runs that make Dagster's tables at once, one fails.
        return dg.DagsterInstance.get()


def show_live_version(instance: dg.DagsterInstance, store: Store) -> None:
    """Report a materialization of each asset that shows this store's lists at a version that is not live."""
    live = metadata.of_live_version(store)
    for key in instance.get_asset_keys():
        if key.path[-1] != outputs.PUBLISHED_ASSET:
            continue
        event = instance.get_latest_materialization_event(key)
        shown = event.asset_materialization.metadata if event and event.asset_materialization else {}
        if shown.get("lists") == live["lists"] and shown.get("version") != live["version"]:
            description = f"The live version is now {live['version'].value}."
            instance.report_runless_asset_event(dg.AssetMaterialization(key, description, live))
