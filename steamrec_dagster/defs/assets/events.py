"""From the source to rows that can be trusted, and on to the interactions and games.

The assets clean_events, hour_ratings, ratings and game_catalog are the functions so named in `steps.py`.
"""

import inspect
from operator import attrgetter
from typing import Any

import pandas as pd

from steamrec_dagster.data.events import RawEvents
from steamrec_dagster.defs import metadata
from steamrec_dagster.defs.gate import GatedAsset, HeldBack, gated, input_types_of
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.sources.schemas import QUARANTINED_EVENTS, RAW_EVENTS
from steamrec_dagster.steps import Checked, Step, StepContext, data_steps
from steamrec_dagster.store.root import now
from steamrec_dagster.validation.rows import reason_counts
from steamrec_dagster.validation.source import source_is_fresh


def _describe_source(raw: RawEvents, run: Run) -> dict[str, Any]:
    shown = {
        "dagster/row_count": raw.records,
        "source": run.origin.source,
        "fingerprint": raw.fingerprint,
        "files": len(raw.files),
        "columns": metadata.plain(" ".join(raw.layouts)),
        "hours": raw.hours,
        "notes": metadata.plain(" ".join(raw.notes)),
    }
    return {name: value for name, value in shown.items() if value != ""}


def _describe_quarantine(quarantined: pd.DataFrame, run: Run) -> dict[str, Any]:
    reasons = pd.DataFrame(reason_counts(quarantined).items(), columns=["reason", "rows"])
    return {"reasons": metadata.table(reasons)}


@gated(
    "ingest",
    table=attrgetter("rows"),
    schema=RAW_EVENTS,
    checks=[source_is_fresh],
    blocking=False,
    describe=_describe_source,
)
def raw_events(run: Run) -> Checked[RawEvents] | HeldBack:
    """The source as it was read, good rows and bad, with its fingerprint."""
    raw, changed_at = run.read_source()
    if run.record.skipped:
        return HeldBack(run.record.skipped)
    return Checked(raw, [source_is_fresh(changed_at, now(), run.settings)])


@gated("ingest", schema=QUARANTINED_EVENTS, describe=_describe_quarantine)
def quarantined_events(run: Run, raw_events: RawEvents) -> pd.DataFrame:
    """Every row that breaks a rule, with its file, line, text and reasons. Kept if the log is blocked."""
    return raw_events.rejected


def _step_asset(step: Step) -> GatedAsset:
    @gated(
        step.group,
        name=step.name,
        description=inspect.getdoc(step.run),
        inputs=input_types_of(step.run),
        table=step.table,
        schema=step.schema,
        checks=step.checks,
        blocking=step.blocking,
    )
    def asset(run: Run, **inputs: Any) -> Checked[Any]:
        source, catalog = run.store.sources(run.settings)
        return step.run(StepContext(run.settings, run.store, run.origin, source, catalog), **inputs)

    return asset


def step_assets() -> list[GatedAsset]:
    return [_step_asset(step) for step in data_steps()]
