"""Users, titles and libraries go away only as they do in ordinary life."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.validation.export.diagnoses import losses as diagnose
from steamrec_dagster.validation.export.limits import DEFAULT_LOST_SHARE, ExportLimits
from steamrec_dagster.validation.export.measures.accounts import were_rekeyed
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.patterns import cut_to_one_size, find_pattern
from steamrec_dagster.validation.export.measures.statistics import (
    MAJORITY,
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    Mask,
    share,
    sum_without_largest,
    widened,
    without_largest_groups,
)
from steamrec_dagster.validation.export.measures.titles import doubtful_trials, excess_loss_of_top_titles
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import only_warns, register_check

MAX_PURGED_SHARE = 0.4
"""Of all users: dormant accounts and private profiles included."""
NOTABLE_PURGE = 0.15
NOTABLE_PART_OF_LIMIT = 0.7
"""What is notable warns."""
NOTABLE_OWNERS = 25
MIN_GAMES_CUT_OFF = 25
MAX_RENAMED_TITLES = 25
MAX_RENAMED_SHARE = 0.01
HOURS_ALLOWANCE = 6
"""A few long plays hold most hours, so lost hours may reach this many times the limit on games."""
REFUND_ALLOWANCE = 2
"""Scattered refunds may reach this many times `max_lost_share`."""


@register_check
def users_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """The users who have gone are dormant, or few and scattered, as when profiles go private."""
    old, losses = comparison.old, comparison.losses
    active = losses.active_users
    left = losses.left_users & active
    value = share(left, active)
    limit = widened(limits.private_limit, active.sum())
    gone = share(losses.left_users | losses.private_users)
    all_gone = f"{losses.gone_users.sum():,} of {len(active):,} users are gone"
    summary = f"{all_gone}. Dormant accounts aside, that is {value:.1%} (limit {limit:.1%})."
    covered = limits.covers_lost(share(losses.left_users))
    rekeyed = not covered and were_rekeyed(comparison)
    pattern = None if covered else find_pattern(old, left, active)
    too_many = value > limit or gone > widened(max(MAX_PURGED_SHARE, limit), len(active))
    torn_off = comparison.notes.torn and old.library_sizes[losses.left_users].sum() > TOLERATED_COUNT
    notable = widened(NOTABLE_PART_OF_LIMIT * limits.private_limit, active.sum())
    warns = value > notable or gone > widened(NOTABLE_PURGE, len(active))
    blocks = too_many or torn_off or rekeyed or pattern is not None
    finding = verdict(summary, value, limit, blocks=blocks, warns=warns)
    if finding.passed:
        return finding

    finding = diagnose.lost_users(finding, comparison, pattern, rekeyed=rekeyed)
    in_pattern = len(pattern.users) / active.sum() if pattern else 0
    if pattern and value - in_pattern <= limit:
        # The others left as users do, so the pattern alone is the change that a person may accept.
        return replace(
            finding,
            summary=f"{all_gone}, and at least {len(pattern.users):,} of them follow a pattern (limit 0).",
            value=float(in_pattern),
            limit=0.0,
            signature=comparison.signature(pattern.users),
        )
    return finding


@register_check
def titles_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """No title has lost owners who had really played it, and titles were not renamed in bulk."""
    old, losses = comparison.old, comparison.losses
    renamed = len(comparison.renames)
    if _is_bulk_rename(renamed, len(old.titles)):
        summary = (
            f"At least {renamed:,} of {len(old.titles):,} titles have another name or id "
            f"(limit {MAX_RENAMED_TITLES} and {MAX_RENAMED_SHARE:.0%}, or half of all)."
        )
        finding = verdict(summary, renamed / len(old.titles), MAX_RENAMED_SHARE, blocks=True)
        return diagnose.renamed_titles(finding, comparison)

    owners_lost = old.per_title(losses.lost)
    drained = _drained_titles(comparison, limits)
    gone = drained | (comparison.title_now < 0)
    value = share(owners_lost[gone], comparison.stayed)
    limit = widened(limits.max_lost_share, comparison.stayed.sum())
    blocks = value > limit or drained.any()
    notable = (gone | losses.outlying_titles) & (owners_lost > NOTABLE_OWNERS)
    notable |= doubtful_trials(old, losses.trials) > NOTABLE_OWNERS

    sentences = []
    if drained.any():
        too_many = f"{limits.max_title_loss:.0%}"
        sentences.append(
            f"Top titles that lost over {too_many} of their owners: {drained.sum():,} (limit 0)."
        )
    elif notable.any() and not blocks:
        sentences.append(f"Titles that lost over {NOTABLE_OWNERS} owners: {notable.sum():,} (any warns).")
    sentences.append(f"Titles that have gone made up {value:.1%} of owned games (limit {limit:.1%}).")
    if renamed:
        sentences.append(f"Titles under a new name: {renamed:,}.")
    if losses.trials.any():
        sentences.append(
            f"{losses.trials.sum():,} barely played games went, as after a free weekend or refunds."
        )
    finding = verdict(" ".join(sentences), value, limit, blocks=blocks, warns=notable.any())
    return (
        finding if finding.passed else diagnose.lost_titles(finding, comparison, gone if blocks else notable)
    )


@register_check
def libraries_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Users still own the games that they owned, but for refunds and free weekends."""
    old, losses = comparison.old, comparison.losses
    # What whole titles have lost is for `titles_kept` to judge.
    other_titles = (comparison.title_now >= 0) & ~_drained_titles(comparison, limits)
    lost, judged = _without_refunds(comparison, losses.lost & other_titles[old.game], limits)
    counted = without_largest_groups(lost, old.user)
    value = share(counted, judged)
    limit = widened(limits.max_lost_share, judged.sum())
    # A filter on hours takes few games, but the ones that say most about their players.
    hours = sum_without_largest(old.hours[counted]) / max(old.hours[comparison.stayed].sum(), 1)
    hours_limit = min(HOURS_ALLOWANCE * max(limit, DEFAULT_LOST_SHARE), 1)
    is_judged = lost.sum() > MIN_GAMES_CUT_OFF and not limits.covers_lost(value)
    cut_off = is_judged and cut_to_one_size(comparison, lost)

    summary = (
        f"Users who are still there have lost {value:.1%} of their games (limit {limit:.1%}) and "
        f"{hours:.1%} of their hours (limit {hours_limit:.0%}), refunds and the largest loss aside."
    )
    finding = verdict(summary, value, limit, blocks=value > limit or hours > hours_limit or cut_off)
    return finding if finding.passed else diagnose.lost_games(finding, comparison, lost, cut_off=cut_off)


@register_check
@only_warns
def no_gradual_loss(anchor: Comparison, comparison: Comparison, limits: ExportLimits) -> Finding:
    """Losses that were small in each export have not added up since an older log."""
    old, losses = anchor.old, anchor.losses
    lasting = anchor.stayed & ~losses.refundable
    active_left = losses.left_users & losses.active_users
    shares = {
        "games": share(without_largest_groups(losses.lost & lasting, old.user), lasting),
        "users": max(share(active_left, losses.active_users) - anchor.new_users.sum() / len(old.user_ids), 0),
        "plays": share(losses.fell, anchor.kept & old.played),
    }
    value = max(shares.values())
    limit = widened(limits.max_gradual_loss, losses.active_users.sum())
    goes_on = comparison.losses.left_users.any() or comparison.losses.lost.any() or comparison.fell.any()
    summary = (
        f"Since an older log, the remaining users have lost {shares['games']:.1%} of their games, the users "
        f"have shrunk by {shares['users']:.1%}, and hours have fallen in {shares['plays']:.1%} of plays "
        f"(limit {limit:.1%} of each, while losses go on)."
    )
    finding = verdict(summary, value, limit, warns=value > limit and goes_on)
    return finding if finding.passed else diagnose.gradual_loss(finding, anchor)


def _drained_titles(comparison: Comparison, limits: ExportLimits) -> Mask:
    """Top titles that lost too many of their owners."""
    excess = excess_loss_of_top_titles(comparison.old, comparison.losses.lost, comparison.stayed)
    return np.asarray(comparison.losses.outlying_titles & (excess > limits.max_title_loss))


def _is_bulk_rename(renamed: int, titles: int) -> bool:
    many = renamed > max(MAX_RENAMED_TITLES, MAX_RENAMED_SHARE * titles)
    most_of_a_small_log = renamed > max(MIN_GROUP_SIZE, MAJORITY * titles)
    return many or most_of_a_small_log


def _without_refunds(comparison: Comparison, lost: Mask, limits: ExportLimits) -> tuple[Mask, Mask]:
    """The lost pairs and all pairs, both without the refundable ones, unless too many of those are lost."""
    refundable = comparison.losses.refundable
    allowance = widened(min(REFUND_ALLOWANCE * limits.max_lost_share, 1), comparison.stayed.sum())
    if share(lost & refundable, comparison.stayed) > allowance:
        return lost, comparison.stayed
    return lost & ~refundable, comparison.stayed & ~refundable
