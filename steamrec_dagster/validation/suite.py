"""All checks of a log, as both the graph and `validate` run them."""

from dataclasses import replace

import pandas as pd

from steamrec_dagster.data.events import RawEvents
from steamrec_dagster.settings import Settings
from steamrec_dagster.validation.export.suite import EXPORT_CHECKS, check_export, export_checks
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import Check
from steamrec_dagster.validation.rows import ROW_CHECKS
from steamrec_dagster.validation.source import fits_in_memory

LOG_CHECKS = (*ROW_CHECKS, *EXPORT_CHECKS, fits_in_memory)
ACCEPTABLE = {check.__name__ for check in EXPORT_CHECKS}
_HOW_TO_ACCEPT = (
    "If this is deliberate, run `steamrec accept`; for another data set, set another STEAMREC_STORE."
)


def log_checks() -> list[Check]:
    """Every check of `clean_events`, with those that plug-ins have registered so far."""
    return [*ROW_CHECKS, *export_checks(), fits_in_memory]


def check_log(
    raw: RawEvents,
    clean: pd.DataFrame,
    interactions: pd.DataFrame,
    baseline: pd.DataFrame | None,
    settings: Settings,
    *,
    accepted: bool,
) -> list[Finding]:
    """`accepted` says that a person has vouched for this very log: what would block it only warns."""
    findings = [check(raw, clean, settings) for check in ROW_CHECKS]
    if clean.empty:
        return findings
    # With a torn file, what is gone was lost with it, however little that is.
    limits = settings.model_copy(update={"max_lost_share": 0.0}) if raw.torn else settings
    for finding in check_export(interactions, baseline, limits):
        if raw.torn and finding.blocks and finding.limit == 0:
            finding = replace(
                finding, cause=f"{raw.torn[0]} is truncated or has a hole, so no loss is excused."
            )
        if finding.blocks and accepted:
            finding = replace(
                finding, severity="WARN", advice="This log was let through by `steamrec accept`."
            )
        elif finding.blocks:
            finding = replace(finding, advice=f"{finding.advice} {_HOW_TO_ACCEPT}")
        findings.append(finding)
    users, games = (len(interactions[column].cat.categories) for column in ("user_id", "game_id"))
    return [*findings, fits_in_memory(len(clean), users, games, settings)]
