"""Each account is one person."""

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.diagnoses import gains as diagnose
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures import accounts
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import register_check

SMALLEST_FLOOD = 25


@register_check
def no_account_flood(comparison: Comparison, limits: ExportLimits) -> Finding:
    """No crowd of new accounts with much the same hours is pushing one title."""
    limit = max(SMALLEST_FLOOD, limits.max_flood_share * len(comparison.old.user_ids))
    crowds = [crowd for crowd in accounts.find_crowds(comparison) if len(crowd.pairs) > limit]
    if not crowds:
        return verdict(f"No title has drawn over {limit:,.0f} new accounts without known users.", 0, limit)
    crowd = max(crowds, key=lambda each: (each.alike, len(each.pairs)))
    size = len(crowd.pairs)
    summary = f"{size:,} new accounts crowd into a title that known users have not (limit {limit:,.0f})."
    finding = verdict(summary, size, limit, blocks=crowd.alike, warns=True)
    return diagnose.flood(finding, comparison, crowd)


@register_check
def no_repeated_accounts(comparison: Comparison, limits: ExportLimits) -> Finding:
    """New accounts are not known users over again, with the very same games and hours."""
    copies = accounts.find_copies(comparison, comparison.user_now >= 0)
    count = accounts.count_beyond_chance(comparison, copies)
    value = count / max(comparison.old.distinctive.sum(), 1)
    summary = (
        f"{count:,} new accounts are copies of known ones, which is {value:.1%} of the known accounts that "
        f"can be told apart (limit {limits.max_flood_share:.1%})."
    )
    finding = verdict(summary, value, limits.max_flood_share, blocks=value > limits.max_flood_share)
    return finding if finding.passed else diagnose.copied_accounts(finding, comparison, copies)


@register_check
def no_merged_account(
    snapshot: Snapshot, events: pd.DataFrame | None = None, comparison: Comparison | None = None
) -> Finding:
    """No account is made of the rows of many users. A real collector's library may be of any size."""
    signs = {"Its id is a stand-in for a missing one": accounts.placeholder_accounts(snapshot)}
    if events is not None and snapshot.activity is None and not snapshot.sessions:
        signs["It holds the same games many times over"] = accounts.repeating_accounts(snapshot, events)
    if comparison is not None:
        signs["Its plays are those that other users have lost"] = accounts.absorbing_accounts(comparison)
    merged = np.any(list(signs.values()), axis=0)
    summary = f"Accounts that are made of the rows of many users: {merged.sum():,} (limit 0)."
    finding = verdict(summary, merged.sum(), 0, blocks=merged.any())
    return finding if finding.passed else diagnose.merged_accounts(finding, snapshot, signs)
