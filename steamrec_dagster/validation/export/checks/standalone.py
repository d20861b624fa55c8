"""What can be told from one log, with nothing to compare it with."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import (
    EXAMPLES,
    MAJORITY,
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    Mask,
    largest,
    share,
    widened,
)
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import NothingToMeasure, only_warns, register_check

HIGH_QUANTILE = 0.995
"""The top is left out: a few real accounts leave a game running for years."""
SHORTEST_MEDIAN_HOURS = 0.25
LONGEST_WHOLE_MEDIAN = 100
MEDIAN_OF_SECONDS = 5000
MIN_PLAYS_FOR_SHORT_MEDIAN = 100
LONG_HOURS = 1000  # Some review data sets stop at 999.9, and are sound.
MAX_FILLER_SHARE = 0.1
MAX_UNBOUGHT_SHARE = 0.1
MAX_IDENTICAL_SHARE = 0.1
MIN_IDENTICAL_ACCOUNTS = 100
MAX_WORDY_ID_SHARE = 0.5
MIN_CODED_TITLE_SHARE = 0.9
LOST_LETTER = re.compile(r"\ufffd|[a-z]\?[a-z]|&(amp|quot|#\d+);|\\u[0-9a-f]{4}")


@register_check
def columns_in_place(snapshot: Snapshot) -> Finding:
    """The user column does not hold titles while the game column holds user ids."""
    coded_titles = share(np.asarray(snapshot.titles.str.fullmatch(r"\S*\d\S*")))
    # People's full names beside app ids look much the same, but nearly all app ids end in 0.
    app_ids = share(np.asarray(snapshot.titles.str.fullmatch(r"\d{1,6}0")))
    titles_are_ids = coded_titles > MIN_CODED_TITLE_SHARE and app_ids <= MAJORITY
    value = share(np.asarray(snapshot.user_ids.str.contains(" "))) if titles_are_ids else 0
    summary = f"{value:.0%} of users read like titles beside titles that read like ids (limit 50%)."
    finding = verdict(summary, value, MAX_WORDY_ID_SHARE, blocks=value > MAX_WORDY_ID_SHARE)
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="The user and game columns are swapped.",
        user_examples=[snapshot.describe(pair) for pair in range(min(EXAMPLES, len(snapshot.user)))],
        advice="Swap the columns back, or correct their names in the header.",
    )


@register_check
def has_plays(snapshot: Snapshot, limits: ExportLimits, comparison: Comparison | None = None) -> Finding:
    """A log that has hours, or had them before, holds plays and not only purchases."""
    if comparison is None or not comparison.old.has_hours:
        snapshot.require_hours()
    value = share(snapshot.played)
    limit = limits.min_played_share
    summary = f"{value:.1%} of owned games were played (at least {limit:.1%} must be)."
    finding = verdict(summary, value, limit, blocks=value < limit)
    if finding.passed:
        return finding
    if not snapshot.has_hours:
        return replace(
            finding,
            cause="The plays are missing: the earlier log had hours, and this one has none.",
            advice="Export the hours as before. To go on without them, run `steamrec accept`.",
        )
    return replace(
        finding,
        cause="The plays are missing: their rows were left out, or their hours were zeroed.",
        advice="Export the play rows too, and see that the hours come from the right column.",
    )


@register_check
def plausible_hours(snapshot: Snapshot, limits: ExportLimits) -> Finding:
    """The hours are ones that people could have played: not minutes, seconds or fractions of a day."""
    snapshot.require_hours()
    hours = snapshot.play_hours
    if not len(hours):
        raise NothingToMeasure("Nothing was played.")
    median = np.median(hours)
    high = np.quantile(hours, HIGH_QUANTILE, method="lower")
    limit = limits.max_plausible_hours
    may_be_minutes = len(hours) > MIN_GROUP_SIZE and median > LONGEST_WHOLE_MEDIAN and not (hours % 1).any()
    too_short = len(hours) >= MIN_PLAYS_FOR_SHORT_MEDIAN and median < SHORTEST_MEDIAN_HOURS
    summary = (
        f"The median play is {median:,.2f} hours, and the 99.5th percentile is {high:,.0f} "
        f"(limit {limit:,.0f})."
    )
    finding = verdict(summary, high, limit, blocks=high > limit, warns=may_be_minutes or too_short)
    if finding.passed:
        return finding
    if finding.blocks:
        unit = "seconds" if high > 60 * limit or median > MEDIAN_OF_SECONDS else "minutes"
        cause = f"The values are probably {unit}, not hours."
    elif may_be_minutes:
        cause = f"Whole numbers with a median over {LONGEST_WHOLE_MEDIAN} may be minutes, not hours."
    else:
        cause = (
            f"A median under {SHORTEST_MEDIAN_HOURS} is too short: "
            "the values may be days, or hours that were taken for minutes and divided by 60."
        )
    longest = largest(snapshot.hours)
    examples = [f"{snapshot.describe(pair)}: {snapshot.hours[pair]:,.1f}" for pair in longest]
    return replace(finding, cause=cause, user_examples=examples, advice="Convert the column to hours.")


@register_check
@only_warns
def no_filler_hours(snapshot: Snapshot) -> Finding:
    """Very long plays are not all equally long, as they are where 9999 stands for "unknown"."""
    snapshot.require_hours()
    long = np.flatnonzero(snapshot.hours >= LONG_HOURS)
    if not len(long):
        raise NothingToMeasure(f"No play has {LONG_HOURS:,} hours or more.")
    alike = long[_is_commonest(snapshot.hours[long])]
    titles = len(np.unique(snapshot.game[alike]))
    value = len(alike) / len(long) if titles > TOLERATED_COUNT else 0
    summary = (
        f"{value:.1%} of the {len(long):,} plays of {LONG_HOURS:,} hours or more share one length across "
        f"many titles (limit {MAX_FILLER_SHARE:.0%})."
    )
    finding = verdict(summary, value, MAX_FILLER_SHARE, warns=value > MAX_FILLER_SHARE)
    if finding.passed:
        return finding
    return replace(
        finding,
        cause=f"{snapshot.hours[alike[0]]:,g} stands in for unknown hours, or the hours are capped there.",
        user_examples=[snapshot.describe(pair) for pair in alike[:EXAMPLES]],
        advice="Export their real hours, or only their purchases.",
    )


@register_check
def readable_titles(snapshot: Snapshot, limits: ExportLimits) -> Finding:
    """No title is garbled by a wrong encoding."""
    titles = snapshot.titles.tolist()
    special = [title for title in titles if not title.isascii() or LOST_LETTER.search(title)]
    if not special:
        raise NothingToMeasure("No title has a special character.")
    garbled = [title for title in special if _is_garbled(title)]
    value = len(garbled) / len(special)
    limit = limits.max_garbled_share
    summary = (
        f"{len(garbled):,} of the {len(special):,} titles with special characters are garbled "
        f"(any warns, and more than {limit:.0%} blocks)."
    )
    # Stores do list the odd garbled title. A wrong encoding spoils every one that it can.
    blocks = len(garbled) > TOLERATED_COUNT and value > limit
    finding = verdict(summary, value, limit, blocks=blocks, warns=bool(garbled))
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="The text was read in the wrong encoding, or left escaped, and then saved.",
        examples=garbled[:EXAMPLES],
        advice="Export again as UTF-8, with no spreadsheet in between.",
    )


@register_check
@only_warns
def plays_match_purchases(snapshot: Snapshot) -> Finding:
    """In a log that records the purchase of played games, nearly every play has one."""
    snapshot.require_hours()
    if (snapshot.bought & snapshot.played).sum() <= TOLERATED_COUNT:
        raise NothingToMeasure("The log does not record the purchase of played games.")
    unbought = snapshot.played & ~snapshot.bought
    value = share(unbought, snapshot.played)
    limit = widened(MAX_UNBOUGHT_SHARE, snapshot.played.sum())
    summary = f"{value:.1%} of plays lack the purchase that others have (limit {limit:.0%})."
    finding = verdict(summary, value, limit, warns=value > limit)
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="Some purchases are missing, or one column was shuffled against the others.",
        user_examples=[snapshot.describe(pair) for pair in np.flatnonzero(unbought)[:EXAMPLES]],
        advice="Compare these users with the source. If free games have no purchase there, all is well.",
    )


@register_check
@only_warns
def varied_accounts(snapshot: Snapshot) -> Finding:
    """No large part of the users has the very same games and the very same hours."""
    snapshot.require_hours()
    users = len(snapshot.user_ids)
    if users < MIN_IDENTICAL_ACCOUNTS:
        raise NothingToMeasure(f"The log has fewer than {MIN_IDENTICAL_ACCOUNTS} users.")
    players = np.flatnonzero(snapshot.user_hours)
    identical = players[_is_commonest(snapshot.account_hashes[players])]
    value = len(identical) / users
    limit = max(MAX_IDENTICAL_SHARE, MIN_IDENTICAL_ACCOUNTS / users)
    summary = (
        f"The largest group of identical accounts holds {len(identical):,}, or {value:.1%} of all "
        f"(limit {limit:.0%})."
    )
    finding = verdict(summary, value, limit, warns=value > limit)
    if finding.passed:
        return finding
    pairs = np.flatnonzero(np.isin(snapshot.user, identical[:EXAMPLES]) & snapshot.played)[:EXAMPLES]
    return replace(
        finding,
        cause="They are bots or test accounts, or their hours were filled in with one value.",
        user_examples=[f"{snapshot.describe(pair)}: {snapshot.hours[pair]:,.1f} h" for pair in pairs],
        advice="Look at these accounts in the source, and leave them out if they are not people.",
    )


def _is_commonest(values: np.ndarray) -> Mask:
    groups, _ = pd.factorize(values)
    return np.asarray(groups == np.bincount(groups, minlength=1).argmax())


def _is_garbled(title: str) -> bool:
    """Text in a one-byte encoding is hardly ever valid UTF-8 by chance, so if it is, it was UTF-8."""
    if LOST_LETTER.search(title):
        return True
    for encoding in ("cp1252", "latin-1", "cp1251"):
        try:
            title.encode(encoding).decode("utf-8")
        except UnicodeError:
            continue
        return True
    return False
