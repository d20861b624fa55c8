"""All checks of a log, as both the graph and `validate` run them."""

import pandas as pd

from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.raw_events import RawEvents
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
    acceptances: Acceptances | None,
) -> list[Finding]:
    """One finding for each of `log_checks`. `acceptances` is None where there is no store to accept in."""
    of_rows = [check(raw, clean, settings) for check in ROW_CHECKS]
    if clean.empty:
        others = log_checks()[len(ROW_CHECKS) :]
        return skip_symptoms([*of_rows, *(skipped(each.__name__, "No row is clean.") for each in others)])

    of_export = check_export(export, history, settings)
    if acceptances is not None:
        of_export = [acceptances.apply(finding) for finding in of_export]
    users = len(export.interactions["user_id"].cat.categories)
    games = len(export.interactions["game_id"].cat.categories)
    memory = fits_in_memory(len(clean), users, games, settings)
    return skip_symptoms([*of_rows, *of_export, memory])
