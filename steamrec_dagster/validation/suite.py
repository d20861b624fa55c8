"""All checks of a log, as both the graph and `validate` run them."""

from dataclasses import replace

import pandas as pd

from steamrec_dagster.data.events import RawEvents
from steamrec_dagster.settings import Settings
from steamrec_dagster.validation.acceptance import Acceptances
from steamrec_dagster.validation.export.suite import Export, History, check_export, export_checks
from steamrec_dagster.validation.finding import Finding, skipped
from steamrec_dagster.validation.registry import CheckFunction
from steamrec_dagster.validation.rows import ROW_CHECKS
from steamrec_dagster.validation.source import fits_in_memory
from steamrec_dagster.validation.symptoms import skip_symptoms


def log_checks() -> list[CheckFunction]:
    """Every check of `clean_events`, with those that plug-ins have registered so far."""
    return [*ROW_CHECKS, *export_checks(), fits_in_memory]


def check_log(
    raw: RawEvents,
    clean: pd.DataFrame,
    export: Export,
    history: History,
    settings: Settings,
    acceptances: Acceptances,
) -> list[Finding]:
    """One finding for each of `log_checks`."""
    of_rows = [check(raw, clean, settings) for check in ROW_CHECKS]
    if clean.empty:
        others = log_checks()[len(ROW_CHECKS) :]
        return skip_symptoms([*of_rows, *(skipped(each.__name__, "No row is clean.") for each in others)])

    of_export = [acceptances.waive(finding) for finding in check_export(export, history, settings)]
    users = len(export.interactions["user_id"].cat.categories)
    games = len(export.interactions["game_id"].cat.categories)
    memory = fits_in_memory(len(clean), users, games, settings)
    return skip_symptoms([*of_rows, *map(_with_way_out, of_export), memory])


def _with_way_out(finding: Finding) -> Finding:
    is_change = bool(finding.signature)
    if finding.blocks and is_change:
        return replace(finding, advice=f"{finding.advice} If this is deliberate, run `steamrec accept`.")
    return finding
