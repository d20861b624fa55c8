"""Dagster's history holds previews of the tables, so it is pruned with the runs and cleared by an erasure.

Only runs that made nothing but this store's assets are deleted. The history may be shared with others.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import dagster as dg

from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import KEEP_RUNS

IMPLICIT_JOB = "__ASSET_JOB"  # What Dagster calls a run of selected assets.


def prune_history(instance: dg.DagsterInstance, store: Store) -> None:
    """Make room for the run that is starting."""
    if not instance.get_run_records(limit=KEEP_RUNS + 1)[KEEP_RUNS:]:
        return
    own, others = _asset_keys(instance, store)
    for run_id in _finished_runs(instance, own, others)[KEEP_RUNS - 1 :]:
        _delete_run(instance, run_id)


def clear_history(instance: dg.DagsterInstance, store: Store) -> None:
    own, others = _asset_keys(instance, store)
    run_ids = _finished_runs(instance, own, others)
    # An asset that was always blocked has no materialization, but its checks have results.
    entries = [record.asset_entry for record in instance.get_asset_records()]
    attempted = {entry.asset_key for entry in entries if entry.last_run_id in run_ids}
    for run_id in run_ids:
        _delete_run(instance, run_id)
    instance.wipe_assets(list(own | (attempted - others)))
    if own and (home := _home()):
        # SQLite keeps deleted rows in its file until it is rebuilt.
        for database in (home / "history/runs.db", home / "history/runs/index.db"):
            if database.exists():
                with closing(sqlite3.connect(database)) as connection:
                    connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def forget_killed_run(run_id: str | None, instance: dg.DagsterInstance) -> None:
    """Dagster takes a killed run for a running one, which would keep its place in the queue for ever.

    Its public API cannot mark a run as failed, so the run is deleted there. The store keeps its record.
    """
    run = instance.get_run_by_id(run_id) if run_id else None
    if run and not run.is_finished:
        _delete_run(instance, run.run_id)


def _asset_keys(instance: dg.DagsterInstance, store: Store) -> tuple[set[dg.AssetKey], set[dg.AssetKey]]:
    """The assets whose last materialization names a path in this store, and all others.

    A history that lies within the store is wholly its own, even if the store has been moved since.
    """
    within_store = _home() == Path(store.root.path, "dagster")
    own = set()
    others = set()
    for record in instance.get_asset_records():
        event = record.asset_entry.last_materialization
        if event and event.asset_materialization:
            shown = event.asset_materialization.metadata.values()
            paths = [str(each.path) for each in shown if isinstance(each, dg.PathMetadataValue)]
            if within_store or any(path.startswith(f"{store}/") for path in paths):
                own.add(record.asset_entry.asset_key)
            else:
                others.add(record.asset_entry.asset_key)
    return own, others


def _finished_runs(
    instance: dg.DagsterInstance, own: set[dg.AssetKey], others: set[dg.AssetKey]
) -> list[str]:
    """The newest first."""
    if not own:
        return []
    jobs = {Pipeline(tuple(key.path[:-1])).job_name for key in own}
    records = [
        record
        for job in [*jobs, IMPLICIT_JOB]
        for record in instance.get_run_records(dg.RunsFilter(job_name=job))
    ]
    found = []
    for record in sorted(records, key=lambda record: record.storage_id, reverse=True):
        run = record.dagster_run
        selected = run.asset_selection or own | others
        if run.is_finished and (run.job_name in jobs or (selected & own and not selected & others)):
            found.append(run.run_id)
    return found


def _delete_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """With local storage, Dagster leaves the run's database file and its logs behind."""
    instance.delete_run(run_id)
    if home := _home():
        for path in (home / "history/runs").glob(f"{run_id}.db*"):
            path.unlink(missing_ok=True)
        shutil.rmtree(home / "storage" / run_id, ignore_errors=True)


def _home() -> Path | None:
    home = os.environ.get("DAGSTER_HOME")
    return Path(home).expanduser() if home else None
