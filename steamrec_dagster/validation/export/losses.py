"""Users, titles and libraries do not go away."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.sources.schemas import NO_VALUE
from steamrec_dagster.validation.export.comparison import (
    ENOUGH_GAMES,
    FEW,
    TOP_TITLES,
    Change,
    Mask,
    largest,
    share,
)
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.finding import Finding

LONGEST_GAP = 25
"""People do not delete their accounts in order of id."""
MANY_OWNERS = 25
MAX_SHARE_OF_A_FEW = 0.1
"""Of owned games. An API that times out drops the largest accounts, which may be few."""
PURCHASES_MISSING = "Hardly any of what is gone had been played: the purchases are missing."
EXPORT_AGAIN = "Export again, and see that every part is there and whole."


def users_kept(change: Change, limits: ExportLimits) -> Finding:
    """The users of the last accepted log are still there."""
    old, gone = change.old, change.user_now < 0
    # A cut through a file takes a share of its rows, which may be few users. One collector is no such cut.
    their_games = share(np.sort(old.sizes[gone])[:-1], old.sizes)
    value = max(share(gone), their_games)
    gap = _longest_gap(change, gone)
    few = int(gone.sum()) <= FEW and (
        their_games <= MAX_SHARE_OF_A_FEW or (~change.stayed).sum() < ENOUGH_GAMES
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
    telling = gone & (old.sizes >= min(3, old.sizes[gone].max()))
    advice = EXPORT_AGAIN
    if share(np.isin(old.libraries[telling], change.new.libraries[change.new_users])) > 0.3:
        cause = "Their libraries are back under other ids: the user ids were re-keyed or reformatted."
        advice = "Export with the same ids as before, as text."
    elif share(gone) > 0.2 and change.joined.sum() > 0.5 * (~change.stayed).sum():
        cause = "Other accounts have taken their place: the ids were changed, or this is another data set."
        advice = "See that this is the right file, with the same ids as before."
    elif _never_played(change, ~change.stayed):
        cause = PURCHASES_MISSING
    elif len(gap) > max(LONGEST_GAP, gone.sum() / 2):
        cause = f"A block of users is missing: every id from {gap[0]} to {gap[-1]}."
    else:
        cause = "The export is truncated or filtered, or one of its files is missing."
    examples = [f"user {old.ids[user]}, who owned {old.sizes[user]:,}" for user in largest(old.sizes * gone)]
    return replace(finding, cause=cause, examples=examples, advice=advice)


def titles_kept(change: Change, limits: ExportLimits) -> Finding:
    """No top title has lost its owners, and titles have not vanished or been renamed in bulk."""
    old = change.old
    owners, lost = old.per_title(change.stayed), old.per_title(change.lost)
    top = largest(owners * (owners > 2 * FEW), max(TOP_TITLES, len(owners) // 50))
    loss = lost[top] / owners[top]
    # What every title has lost alike is for `libraries_kept` to explain.
    excess = loss - (np.median(loss) if len(top) > 2 else 0)
    hit = np.zeros(len(owners), bool)
    hit[top] = excess > limits.max_title_loss
    gone = (hit | (change.title_now < 0)) & (lost > 0)
    value = share(lost[gone], owners)
    limit = limits.max_lost_share
    in_bulk = value > limit and lost[gone].sum() > FEW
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
    heirs = {game: heir for game in worst if (heir := _heir(change, game)) and heir not in NO_VALUE}
    renamed = np.isin(np.arange(len(lost)), list(heirs))
    if lost[renamed].sum() <= lost[worst].sum() / 2:
        unplayed = gone.sum() > FEW and _never_played(change, change.lost & gone[old.game])
        return replace(
            finding,
            cause=PURCHASES_MISSING if unplayed else "These titles were left out of the export.",
            examples=[f"{old.titles[game]} lost {lost[game]:,} of {owners[game]:,} owners" for game in worst],
            advice="Look for a filter or a failed join on the game, and export again.",
        )
    mixed_up = any(heir in old.titles for heir in heirs.values())
    # Where a game or two took a new name and kept its players, training is still sound.
    sound = not (mixed_up or hit[~renamed].any() or share(lost[gone & ~renamed], owners) > limit)
    return replace(
        finding,
        severity="WARN" if sound else "ERROR",
        cause="Their owners now have other games in their place: titles were mixed up or merged."
        if mixed_up
        else "Their owners have them under new names: the titles were renamed or garbled.",
        examples=[f"{old.titles[game]} is now {heir}" for game, heir in heirs.items()],
        advice="See that the titles come from the same list, in the same encoding, as before.",
    )


def libraries_kept(change: Change, limits: ExportLimits) -> Finding:
    """Users still own the games that they owned."""
    old, new = change.old, change.new
    # Titles that are gone altogether are for `titles_kept` to explain.
    lost = change.lost & (change.title_now >= 0)[old.game]
    value = share(lost, change.stayed)
    finding = Finding(
        name="libraries_kept",
        passed=value <= limits.max_lost_share or int(lost.sum()) <= FEW,
        severity="ERROR",
        summary=f"Users who are still there have lost {lost.sum():,} games, {value:.1%} of what they owned "
        f"(limit {limits.max_lost_share:.1%}).",
        value=value,
        limit=limits.max_lost_share,
    )
    if finding.passed:
        return finding
    losses, advice = old.per_user(lost), EXPORT_AGAIN
    plays_lost = share(change.after[change.before > 0] == 0) > limits.max_fallen_share
    if _never_played(change, lost) and not plays_lost:
        cause = PURCHASES_MISSING
    elif share(new.sizes[change.user_now[losses > 0]] == new.sizes.max()) > 0.8:
        cause = f"Libraries are cut off at {new.sizes.max():,} games, as by a page size."
    elif share(new.per_user(change.gained)[change.user_now[losses > 0]] > 0) > 0.8:
        cause = "They own other games instead: titles were shuffled against users."
        advice = "Look for a column that was sorted or shifted alone, or for ids given out afresh."
    else:
        cause = "Rows are missing: the export is truncated, sampled or filtered."
    examples = [
        f"user {old.ids[user]} lost {losses[user]:,} of {old.sizes[user]:,}" for user in largest(losses)
    ]
    return replace(finding, cause=cause, examples=examples, advice=advice)


def _never_played(change: Change, pairs: Mask) -> bool:
    return share(change.old.played[pairs]) < 0.05


def _longest_gap(change: Change, gone: Mask) -> list[str]:
    """The longest run of neighbouring ids that are all gone."""
    if not gone.any():
        return []
    ids = change.old.ids
    order = ids.argsort()
    order = order[np.argsort(ids.str.len().to_numpy()[order], kind="stable")]  # 9 comes before 10
    starts, ends = np.flatnonzero(np.diff(gone[order], prepend=False, append=False)).reshape(-1, 2).T
    longest = (ends - starts).argmax()
    return list(ids[order[starts[longest] : ends[longest]]])


def _heir(change: Change, game: int) -> str | None:
    """The title that was gained by the users who lost `game`, and by few others."""
    old, new = change.old, change.new
    losers = np.zeros(len(new.ids), bool)
    losers[change.user_now[old.user[change.lost & (old.game == game)]]] = True
    both = new.per_title(change.gained & losers[new.user])
    overlap = both / (losers.sum() + new.per_title(change.gained) - both)
    return str(new.titles[overlap.argmax()]) if overlap.max() > 0.5 else None
