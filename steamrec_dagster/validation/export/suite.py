"""Every check of an export, and the one function that runs them."""

import pandas as pd

from steamrec_dagster.validation.export import alone, drift, gains, hours, losses, new_rows
from steamrec_dagster.validation.export.comparison import Change, Log
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.finding import Finding

ALONE = (
    alone.has_plays,
    alone.plausible_hours,
    alone.no_filler_hours,
    alone.columns_in_place,
    alone.readable_titles,
    alone.plays_match_purchases,
    alone.varied_accounts,
)
COMPARISONS = (
    losses.users_kept,
    losses.titles_kept,
    losses.libraries_kept,
    hours.hours_kept,
    hours.modest_hours,
    hours.precise_hours,
    gains.modest_libraries,
    gains.no_account_flood,
    gains.reviews_kept,
    new_rows.sound_new_titles,
    new_rows.ordinary_new_hours,
    new_rows.newcomers_play,
    drift.drift,
)
EXPORT_CHECKS = (*ALONE, *COMPARISONS)


def check_export(pairs: pd.DataFrame, baseline: pd.DataFrame | None, limits: ExportLimits) -> list[Finding]:
    """One finding for each of `EXPORT_CHECKS`. Both frames are as `to_interactions` makes them."""
    log = Log(pairs)
    findings = [check(log, limits) for check in ALONE]
    if baseline is None:
        summary = "There is no accepted log to compare with yet."
        return findings + [
            Finding(name=check.__name__, passed=True, severity="WARN", summary=summary)
            for check in COMPARISONS
        ]
    change = Change(Log(baseline), log)
    return findings + [check(change, limits) for check in COMPARISONS]
