"""Materializing in this process, with progress in place of Dagster's log."""

import itertools
import sys
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path

import dagster as dg
from filelock import FileLock
from sqlalchemy.exc import OperationalError

from steamrec_dagster.definitions import defs
from steamrec_dagster.defs.automation import JOB
from steamrec_dagster.defs.run import TROUBLE, WAITING
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import runs
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.runs import RunRecord


def materialize(home: Path | None, selection: str | None, show: Callable[[str, int, int], None]) -> RunRecord:
    """Run the graph, or a selection, into the history at `home`. `show` gets the step, and how far it is."""
    job, run_id = defs.resolve_job_def(JOB), str(uuid.uuid4())
    with warnings.catch_warnings(action="ignore"):  # Dagster's parser uses one of its own beta options.
        keys = dg.AssetSelection.from_string(selection or "*").resolve(defs.resolve_asset_graph())
    steps = itertools.count()
    problems: list[str] = []

    def listen(entry: dg.EventLogEntry) -> None:
        event = entry.dagster_event
        if event and event.event_type in (dg.DagsterEventType.STEP_START, dg.DagsterEventType.STEP_SKIPPED):
            show(str(event.step_key), next(steps), len(keys))
        elif event and event.is_resource_init_failure and event.engine_event_data.error:
            error = event.engine_event_data.error
            problems.append((error.cause or error).message.partition(": ")[2].strip())
        elif entry.user_message == WAITING:
            show(WAITING, 0, len(keys))
        elif entry.user_message.startswith(TROUBLE):
            print(entry.user_message, file=sys.stderr)

    try:
        with _history(home) as history:
            history.add_event_listener(run_id, listen)
            job.execute_in_process(
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                instance=history,
                run_id=run_id,
                asset_selection=list(keys) if selection else None,
                raise_on_error=False,
            )
    except OperationalError as error:
        raise SteamrecError(f"Dagster's history in {home} cannot be written: {error.orig}.") from None
    if problems or not (record := runs.find(open_store(load_settings()), run_id)):
        raise SteamrecError(
            problems[0] if problems else "The run could not be recorded. Is the store's disk full?"
        )
    return record


def _history(home: Path | None) -> dg.DagsterInstance:
    if home is None:
        return dg.DagsterInstance.ephemeral()
    with FileLock(home / ".lock"):  # Of two runs that make Dagster's tables at once, one fails.
        return dg.DagsterInstance.from_config(str(home))
