"""Materializing in this process, with progress in place of Dagster's log."""

import uuid
from collections.abc import Callable
from pathlib import Path

import dagster as dg

from steamrec_dagster.definitions import defs
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.pipeline.automation import JOB
from steamrec_dagster.pipeline.run import WAITING
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import runs
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.runs import RunRecord


def materialize(home: Path | None, selection: str | None, show: Callable[[str, int, int], None]) -> RunRecord:
    """Run the graph, or a selection, into the history at `home`. `show` gets what is being done, and how far."""
    job, run_id, started, problems = defs.resolve_job_def(JOB), str(uuid.uuid4()), [], []
    keys = dg.AssetSelection.from_string(selection or "*").resolve(defs.resolve_asset_graph())

    def listen(entry: dg.EventLogEntry) -> None:
        event = entry.dagster_event
        if event and event.event_type in (dg.DagsterEventType.STEP_START, dg.DagsterEventType.STEP_SKIPPED):
            show(str(event.step_key), len(started), len(keys))
            started.append(event.step_key)
        elif event and event.is_resource_init_failure and event.engine_event_data.error:
            problems.append(event.engine_event_data.error.message.partition(": ")[2].strip())
        elif entry.user_message == WAITING:
            show(WAITING, 0, len(keys))

    with dg.DagsterInstance.from_config(str(home)) if home else dg.DagsterInstance.ephemeral() as instance:
        instance.add_event_listener(run_id, listen)
        job.execute_in_process(
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=instance,
            run_id=run_id,
            asset_selection=list(keys) if selection else None,
            raise_on_error=False,
        )
    if problems or not (record := runs.find(open_store(load_settings()), run_id)):
        raise SteamrecError(
            problems[0] if problems else "The run could not be recorded. Is the store's disk full?"
        )
    return record
