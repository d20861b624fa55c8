"""Why users, titles or games have gone."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.patterns import Pattern
from steamrec_dagster.validation.export.measures.statistics import (
    EXAMPLES,
    MAJORITY,
    MOST,
    TOLERATED_COUNT,
    Mask,
    largest,
    share,
)
from steamrec_dagster.validation.finding import Finding

_PURCHASES_MISSING = "Hardly any of what is gone had been played: the purchases are missing."
_TORN = "A file is truncated or has a hole, so no loss is excused."
_EXPORT_AGAIN = "Export again, and see that every part is there and whole."
_NOTHING_TO_DO = "If that is what happened, there is nothing to do."


def lost_users(
    finding: Finding, comparison: Comparison, pattern: Pattern | None, *, rekeyed: bool
) -> Finding:
    old, losses = comparison.old, comparison.losses
    gone = losses.gone_users
    advice = _EXPORT_AGAIN
    if comparison.notes.torn:
        cause = _TORN
    elif rekeyed:
        cause = "Their libraries are back under other ids: the user ids were re-keyed or reformatted."
        advice = "Export with the same ids as before, as text."
    elif share(losses.private_users, gone) > MAJORITY:
        cause = "Their profiles came back private or empty."
        advice = "See that the API key still works. If they did go private, there is nothing to repair."
    elif not finding.blocks:
        mostly_dormant = share(gone & ~losses.active_users, gone) > MOST
        cause = (
            "Dormant accounts were purged." if mostly_dormant else "Users have gone private, or have left."
        )
        advice = _NOTHING_TO_DO
    elif share(gone) > MAJORITY and comparison.new_users.sum() > gone.sum() / 2:
        cause = "Other accounts have taken their place: the ids were changed, or this is another data set."
        advice = "See that this is the right file. For another data set, set another STEAMREC_STORE."
    elif _never_played(comparison, ~comparison.stayed):
        cause = _PURCHASES_MISSING
    elif pattern:
        cause = f"The missing users include {pattern.description}: "
        cause += "the export is truncated, or a part of it is missing."
    else:
        cause = "The export is truncated or filtered, or one of its files is missing."
    return replace(
        finding,
        cause=cause,
        advice=advice,
        user_examples=[
            f"user {old.user_ids[user]}, who owned {old.library_sizes[user]:,}"
            for user in largest(old.library_sizes, where=gone)
        ],
        signature=comparison.signature(np.flatnonzero(gone)),
    )


def renamed_titles(finding: Finding, comparison: Comparison) -> Finding:
    old, new = comparison.old, comparison.new
    renames = sorted(comparison.renames.items(), key=lambda rename: -old.owners[rename[0]])
    return replace(
        finding,
        cause="Their owners have them under new names or ids: the titles were renamed in bulk, or garbled.",
        advice="See that the titles come from the same list, in the same encoding, as before.",
        examples=[f"{old.titles[before]} is now {new.titles[after]}" for before, after in renames[:EXAMPLES]],
        signature=comparison.signature(np.array(list(comparison.renames))),
    )


def lost_titles(finding: Finding, comparison: Comparison, titles: Mask) -> Finding:
    old, losses = comparison.old, comparison.losses
    pairs = (losses.lost | losses.trials) & titles[old.game]
    lost = old.per_title(pairs)
    advice = "Look for a filter or a failed join on the game, and export again."
    if share(losses.trials[pairs]) > MAJORITY:
        cause = "A free weekend has ended, the games were refunded, or these titles were left out."
        advice = "If none of them was free or newly launched, look for a filter on the game."
    elif _have_other_games(comparison, pairs):
        cause = "Their owners now have other games in their place: titles were mixed up or merged."
        advice = "See that the titles come from the same list as before."
    elif np.count_nonzero(lost) > TOLERATED_COUNT and _never_played(comparison, pairs):
        cause = _PURCHASES_MISSING
    elif finding.blocks:
        cause = "These titles were left out of the export."
    else:
        cause = "These titles were withdrawn from libraries, or left out of the export."
    return replace(
        finding,
        cause=cause,
        advice=advice,
        examples=[
            f"{old.titles[title]} lost {lost[title]:,} of {old.owners[title]:,} owners"
            for title in largest(lost)
        ],
        signature=comparison.signature(np.flatnonzero(pairs)),
    )


def lost_games(finding: Finding, comparison: Comparison, lost: Mask, *, cut_off: bool) -> Finding:
    old = comparison.old
    advice = _EXPORT_AGAIN
    if comparison.notes.torn:
        cause = _TORN
    elif cut_off:
        cause = f"Libraries are cut off at {comparison.new.library_sizes.max():,} games, as by a page size."
    elif _never_played(comparison, lost) and comparison.losses.fell.sum() <= TOLERATED_COUNT:
        cause = _PURCHASES_MISSING
    elif _have_other_games(comparison, lost):
        cause = "They own other games instead: titles were shuffled against users."
        advice = "Look for a column that was sorted or shifted alone, or for ids given out afresh."
    else:
        cause = "Rows are missing: the export is truncated, sampled or filtered."
    counts = old.per_user(lost)
    return replace(
        finding,
        cause=cause,
        advice=advice,
        user_examples=[
            f"user {old.user_ids[user]} lost {counts[user]:,} of {old.library_sizes[user]:,}"
            for user in largest(counts)
        ],
        signature=comparison.signature(np.flatnonzero(lost)),
    )


def gradual_loss(finding: Finding, anchor: Comparison) -> Finding:
    old = anchor.old
    lost = old.per_title(~anchor.kept)
    return replace(
        finding,
        cause="Each export loses a little, too little to block, and the losses have added up.",
        advice="Look for a retention period, or for an export that is made from the last one.",
        examples=[
            f"{old.titles[title]} lost {lost[title]:,} of {old.owners[title]:,} owners"
            for title in largest(lost)
        ],
    )


def _never_played(comparison: Comparison, pairs: Mask) -> bool:
    return comparison.old.has_hours and share(~comparison.old.played[pairs]) > MOST


def _have_other_games(comparison: Comparison, lost: Mask) -> bool:
    losers = comparison.user_now[comparison.old.per_user(lost) > 0]
    return share(comparison.new.per_user(comparison.gained)[losers] > 0) > MOST
