"""From the source to rows that can be trusted."""

import pandas as pd

from steamrec_dagster.data.interactions import to_pairs
from steamrec_dagster.defs.gate import Checked, gated
from steamrec_dagster.defs.run import Run
from steamrec_dagster.sources.quarantine import clean_rows, quarantined_rows
from steamrec_dagster.sources.reader import RawEvents, read_log
from steamrec_dagster.sources.schemas import CLEAN_EVENTS, QUARANTINED_EVENTS, RAW_EVENTS
from steamrec_dagster.store.acceptance import baseline_pairs, is_accepted
from steamrec_dagster.store.cache_key import cache_key
from steamrec_dagster.store.root import now
from steamrec_dagster.store.source import origin_of, remember, wait_until_settled
from steamrec_dagster.validation.source import source_is_fresh
from steamrec_dagster.validation.suite import LOG_CHECKS, check_log


@gated("ingest", schema=RAW_EVENTS, checks=[source_is_fresh], blocking=False)
def raw_events(run: Run) -> Checked:
    """The source as it was read, good rows and bad, with its fingerprint."""
    source, catalog = run.store.sources(run.settings)
    if run.automatic:
        wait_until_settled(source, catalog, run.settings)
    raw = read_log(source, catalog, run.settings)
    changed_at = remember(run.store, origin_of(raw, source), catalog)
    run.record.origin, run.record.cache_key = origin_of(raw, source), cache_key(raw.fingerprint, run.settings)
    return Checked(raw, [source_is_fresh(changed_at, now(), run.settings)])


@gated("ingest", schema=QUARANTINED_EVENTS)
def quarantined_events(run: Run, raw_events: RawEvents) -> pd.DataFrame:
    """Every row that breaks a rule, with its file, line, text and reasons. Kept if the log is blocked."""
    return quarantined_rows(raw_events)


@gated("ingest", schema=CLEAN_EVENTS, checks=LOG_CHECKS)
def clean_events(run: Run, raw_events: RawEvents) -> Checked:
    """Every valid row, typed. The log is checked by itself, and against the last one published."""
    clean, baseline = clean_rows(raw_events), baseline_pairs(run.store, run.origin)
    accepted = is_accepted(run.store, run.origin)
    return Checked(
        clean, check_log(raw_events, clean, to_pairs(clean), baseline, run.settings, accepted=accepted)
    )
