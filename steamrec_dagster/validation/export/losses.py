"""Users, titles and libraries do not go away."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.sources.values import NO_VALUE
from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.snapshot import Mask
from steamrec_dagster.validation.export.statistics import (
    MIN_GAMES_TO_JUDGE,
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    TOP_TITLES,
    largest,
    share,
)
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check

LONGEST_GAP = 25
"""People do not delete their accounts in order of id."""
MANY_OWNERS = 25
MAX_SHARE_OF_A_FEW = 0.1
"""Of owned games. An API that times out drops the largest accounts, which may be few."""
PURCHASES_MISSING = "Hardly any of what is gone had been played: the purchases are missing."
EXPORT_AGAIN = "Export again, and see that every part is there and whole."


@register_check
def users_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """The users of the last accepted log are still there."""
    old, gone = comparison.old, comparison.user_now < 0
    # A cut through a file takes a share of its rows, which may be few users. One collector is no such cut.
    their_games = share(np.sort(old.library_sizes[gone])[:-1], old.library_sizes)
    value = max(share(gone), their_games)
    gap = _longest_gap(comparison, gone)
    few = int(gone.sum()) <= TOLERATED_COUNT and (
        their_games <= MAX_SHARE_OF_A_FEW or (~comparison.stayed).sum() < MIN_GAMES_TO_JUDGE
    )
    finding = Finding(
        name="users_kept",
        passed=(value <= limits.max_lost_share or bool(few)) and len(gap) <= LONGEST_GAP,
        severity="ERROR",
        summary=f"{gone.sum():,} of {len(gone):,} users are gone ({share(gone):.1%}), with "
        f"{their_games:.1%} of owned games, the largest library aside (limit {limits.max_lost_share:.1%}, "
        f"or {LONGEST_GAP} ids in a row).",
        value=value,
        limit=limits.max_lost_share,
    )
    if finding.passed:
        return finding
    distinctive = gone & (old.library_sizes >= min(3, old.library_sizes[gone].max()))
    advice = EXPORT_AGAIN
    if (
        share(np.isin(old.library_hashes[distinctive], comparison.new.library_hashes[comparison.new_users]))
        > 0.3
    ):
        cause = "Their libraries are back under other ids: the user ids were re-keyed or reformatted."
        advice = "Export with the same ids as before, as text."
    elif share(gone) > 0.2 and comparison.joined.sum() > 0.5 * (~comparison.stayed).sum():
        cause = "Other accounts have taken their place: the ids were changed, or this is another data set."
        advice = "See that this is the right file, with the same ids as before."
    elif _never_played(comparison, ~comparison.stayed):
        cause = PURCHASES_MISSING
    elif len(gap) > max(LONGEST_GAP, gone.sum() / 2):
        cause = f"A block of users is missing: every id from {gap[0]} to {gap[-1]}."
    else:
        cause = "The export is truncated or filtered, or one of its files is missing."
    examples = [
        f"user {old.user_ids[user]}, who owned {old.library_sizes[user]:,}"
        for user in largest(old.library_sizes * gone)
    ]
    return replace(finding, cause=cause, examples=examples, advice=advice)


@register_check
def titles_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """No top title has lost its owners, and titles have not vanished or been renamed in bulk."""
    old = comparison.old
    owners, lost = old.per_title(comparison.stayed), old.per_title(comparison.lost)
    top = largest(owners * (owners > MIN_GROUP_SIZE), max(TOP_TITLES, len(owners) // 50))
    loss = lost[top] / owners[top]
    # What every title has lost alike is for `libraries_kept` to explain.
    excess = loss - (np.median(loss) if len(top) > 2 else 0)
    hit = np.zeros(len(owners), bool)
    hit[top] = excess > limits.max_title_loss
    gone = (hit | (comparison.title_now < 0)) & (lost > 0)
    value = share(lost[gone], owners)
    limit = limits.max_lost_share
    in_bulk = value > limit and lost[gone].sum() > TOLERATED_COUNT
    missed = lost[gone].max(initial=0) > MANY_OWNERS
    finding = Finding(
        name="titles_kept",
        passed=not (in_bulk or hit.any() or missed),
        severity="ERROR" if in_bulk or hit.any() or not missed else "WARN",
        summary=f"Titles that have gone from libraries: {gone.sum():,}, with {value:.1%} of owned games "
        f"(limit {limits.max_lost_share:.1%}); {hit.sum()} of the top titles lost over "
        f"{limits.max_title_loss:.0%} of their owners. Any with over {MANY_OWNERS} owners is a warning.",
        value=value,
        limit=limits.max_lost_share,
    )
    if finding.passed:
        return finding
    worst = largest(lost * gone)
    new_titles = {
        game: new_title
        for game in worst
        if (new_title := _new_title(comparison, game)) and new_title not in NO_VALUE
    }
    renamed = np.isin(np.arange(len(lost)), list(new_titles))
    if lost[renamed].sum() <= lost[worst].sum() / 2:
        unplayed = gone.sum() > TOLERATED_COUNT and _never_played(
            comparison, comparison.lost & gone[old.game]
        )
        return replace(
            finding,
            cause=PURCHASES_MISSING if unplayed else "These titles were left out of the export.",
            examples=[f"{old.titles[game]} lost {lost[game]:,} of {owners[game]:,} owners" for game in worst],
            advice="Look for a filter or a failed join on the game, and export again.",
        )
    mixed_up = any(new_title in old.titles for new_title in new_titles.values())
    # Where a game or two took a new name and kept its players, training is still sound.
    sound = not (mixed_up or hit[~renamed].any() or share(lost[gone & ~renamed], owners) > limit)
    return replace(
        finding,
        severity="WARN" if sound else "ERROR",
        cause="Their owners now have other games in their place: titles were mixed up or merged."
        if mixed_up
        else "Their owners have them under new names: the titles were renamed or garbled.",
        examples=[f"{old.titles[game]} is now {new_title}" for game, new_title in new_titles.items()],
        advice="See that the titles come from the same list, in the same encoding, as before.",
    )


@register_check
def libraries_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Users still own the games that they owned."""
    old, new = comparison.old, comparison.new
    # Titles that are gone altogether are for `titles_kept` to explain.
    lost = comparison.lost & (comparison.title_now >= 0)[old.game]
    value = share(lost, comparison.stayed)
    finding = Finding(
        name="libraries_kept",
        passed=value <= limits.max_lost_share or int(lost.sum()) <= TOLERATED_COUNT,
        severity="ERROR",
        summary=f"Users who are still there have lost {lost.sum():,} games, {value:.1%} of what they owned "
        f"(limit {limits.max_lost_share:.1%}).",
        value=value,
        limit=limits.max_lost_share,
    )
    if finding.passed:
        return finding
    losses, advice = old.per_user(lost), EXPORT_AGAIN
    plays_lost = share(comparison.after[comparison.before > 0] == 0) > limits.max_fallen_share
    if _never_played(comparison, lost) and not plays_lost:
        cause = PURCHASES_MISSING
    elif share(new.library_sizes[comparison.user_now[losses > 0]] == new.library_sizes.max()) > 0.8:
        cause = f"Libraries are cut off at {new.library_sizes.max():,} games, as by a page size."
    elif share(new.per_user(comparison.gained)[comparison.user_now[losses > 0]] > 0) > 0.8:
        cause = "They own other games instead: titles were shuffled against users."
        advice = "Look for a column that was sorted or shifted alone, or for ids given out afresh."
    else:
        cause = "Rows are missing: the export is truncated, sampled or filtered."
    examples = [
        f"user {old.user_ids[user]} lost {losses[user]:,} of {old.library_sizes[user]:,}"
        for user in largest(losses)
    ]
    return replace(finding, cause=cause, examples=examples, advice=advice)


def _never_played(comparison: Comparison, pairs: Mask) -> bool:
    return share(comparison.old.played[pairs]) < 0.05


def _longest_gap(comparison: Comparison, gone: Mask) -> list[str]:
    """The longest run of neighbouring ids that are all gone."""
    if not gone.any():
        return []
    ids = comparison.old.user_ids
    order = ids.argsort()
    order = order[np.argsort(ids.str.len().to_numpy()[order], kind="stable")]  # 9 comes before 10
    starts, ends = np.flatnonzero(np.diff(gone[order], prepend=False, append=False)).reshape(-1, 2).T
    longest = (ends - starts).argmax()
    return list(ids[order[starts[longest] : ends[longest]]])


def _new_title(comparison: Comparison, game: int) -> str | None:
    """The title that was gained by the users who lost `game`, and by few others."""
    old, new = comparison.old, comparison.new
    losers = np.zeros(len(new.user_ids), bool)
    losers[comparison.user_now[old.user[comparison.lost & (old.game == game)]]] = True
    both = new.per_title(comparison.gained & losers[new.user])
    overlap = both / (losers.sum() + new.per_title(comparison.gained) - both)
    return str(new.titles[overlap.argmax()]) if overlap.max() > 0.5 else None
