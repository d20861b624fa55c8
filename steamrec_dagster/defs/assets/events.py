"""From the source to rows that can be trusted."""

import inspect
from typing import Any

import dagster as dg
import pandas as pd

from steamrec_dagster.defs.gate import gated
from steamrec_dagster.defs.run import Run
from steamrec_dagster.sources.quarantine import quarantined_rows
from steamrec_dagster.sources.reader import RawEvents, read_events
from steamrec_dagster.sources.schemas import QUARANTINED_EVENTS, RAW_EVENTS
from steamrec_dagster.steps import DATA_STEPS, Checked, Step, StepContext
from steamrec_dagster.store.cache_key import cache_key
from steamrec_dagster.store.root import now
from steamrec_dagster.store.source import origin_of, remember, wait_until_settled
from steamrec_dagster.validation.source import source_is_fresh


@gated("ingest", schema=RAW_EVENTS, checks=[source_is_fresh], blocking=False)
def raw_events(run: Run) -> Checked[RawEvents]:
    """The source as it was read, good rows and bad, with its fingerprint."""
    source, catalog = run.store.sources(run.settings)
    if run.automatic:
        wait_until_settled(source, catalog, run.settings)
    raw = read_events(source, catalog, run.settings)
    changed_at = remember(run.store, origin_of(raw, source), catalog)
    run.record.origin, run.record.cache_key = origin_of(raw, source), cache_key(raw.fingerprint, run.settings)
    return Checked(raw, [source_is_fresh(changed_at, now(), run.settings)])


@gated("ingest", schema=QUARANTINED_EVENTS)
def quarantined_events(run: Run, raw_events: RawEvents) -> pd.DataFrame:
    """Every row that breaks a rule, with its file, line, text and reasons. Kept if the log is blocked."""
    return quarantined_rows(raw_events)


def data_asset(step: Step) -> dg.AssetsDefinition:
    def make(run: Run, **inputs: Any) -> Checked[Any]:
        context = StepContext(run.settings, run.store, run.origin, *run.store.sources(run.settings))
        return step.run(context, **inputs)

    return gated(
        step.group,
        name=step.name,
        description=inspect.getdoc(step.run),
        schema=step.schema,
        checks=step.checks,
        inputs=step.inputs,
    )(make)


data_assets = [data_asset(step) for step in DATA_STEPS]
