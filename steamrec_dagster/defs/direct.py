"""Materializing in this process, with progress in place of Dagster's log."""

import logging
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import OperationalError

from steamrec_dagster.alerts.watch import alert_on_failure
from steamrec_dagster.defs.asset_factory import progress
from steamrec_dagster.defs.graph import build_definitions
from steamrec_dagster.defs.history import open_instance
from steamrec_dagster.defs.holding import NO_PUBLISH_TAG, logger
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import WAITING
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import outputs, runs
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.runs import RunRecord

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

ShowProgress = Callable[[str, int, int], None]
"""Takes what the run is doing, how many assets it has begun before, and how many there are."""


class _Progress(logging.Handler):
    """Follows a run by what it logs."""

    def __init__(self, show: ShowProgress, total: int) -> None:
        super().__init__()
        self.show = show
        self.total = total
        self.begun = 0
        self.last_error: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.name == progress.name:
            self.show(message, self.begun, self.total)
            self.begun += 1
        elif message == WAITING:
            self.show(message, 0, self.total)
        elif getattr(record, "fatal", False):
            self.last_error = message
        elif record.levelno >= logging.ERROR:
            print(message, file=sys.stderr)


def materialize(
    home: Path | None, assets: list[str] | None, show: ShowProgress, *, publish: bool = True
) -> RunRecord:
    """Run the whole graph, or the named assets, and keep Dagster's history in `home`."""
    defs = build_definitions()
    run_id = str(uuid.uuid4())
    selection = [dg.AssetKey(name) for name in assets] if assets else list(defs.resolve_all_asset_keys())
    tags = {}
    if not publish:
        selection.remove(dg.AssetKey(outputs.PUBLISHED_ASSET))
        tags[NO_PUBLISH_TAG] = "true"
    handler = _Progress(show, len(selection))
    progress.setLevel(logging.INFO)
    progress.addHandler(handler)
    logger.addHandler(handler)
    try:
        with open_instance(home) as instance:
            defs.resolve_job_def(Pipeline().job_name).execute_in_process(
                QUIET, instance, run_id=run_id, asset_selection=selection, tags=tags, raise_on_error=False
            )
    except OperationalError as error:
        with alert_on_failure(load_settings()):
            raise SteamrecError(f"Dagster's history in {home} cannot be written: {error.orig}.") from None
    finally:
        progress.removeHandler(handler)
        logger.removeHandler(handler)
    record = None if handler.last_error else runs.find(open_store(load_settings()), run_id)
    if record is None:
        raise SteamrecError(handler.last_error or "The run could not be recorded. Is the store's disk full?")
    return record
