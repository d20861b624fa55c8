"""What can be told from one log, with nothing to compare it with."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.snapshot import Mask, Snapshot
from steamrec_dagster.validation.export.statistics import (
    EXAMPLES,
    MIN_GROUP_SIZE,
    MIN_PLAYS_TO_JUDGE,
    TOLERATED_COUNT,
    largest,
    share,
)
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check

SHORTEST_MEDIAN_HOURS = 0.25
LONGEST_WHOLE_MEDIAN = 100
LONG_HOURS = 1000  # Some review data sets stop at 999.9, and are sound.
MAX_FILLER_SHARE = 0.1
MAX_UNBOUGHT_SHARE = 0.1
MAX_IDENTICAL_SHARE = 0.1
LOST_LETTER = re.compile(r"\ufffd|[a-z]\?[a-z]|&(amp|quot|#\d+);|\\u[0-9a-f]{4}")


@register_check
def has_plays(snapshot: Snapshot, limits: ExportLimits) -> Finding:
    """The log holds hours of play, not only purchases."""
    played = share(snapshot.played)
    finding = Finding(
        name="has_plays",
        passed=played >= limits.min_played_share,
        severity="ERROR",
        summary=f"{played:.1%} of owned games were played (at least {limits.min_played_share:.1%} must be).",
        value=played,
        limit=limits.min_played_share,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="The plays are missing: their rows were left out, or their hours were zeroed.",
        examples=[
            f"{snapshot.titles[game]}: owned by {snapshot.owners[game]:,}"
            for game in largest(snapshot.owners)
        ],
        advice="Export the play rows too, and see that the hours come from the right column.",
    )


@register_check
def plausible_hours(snapshot: Snapshot, limits: ExportLimits) -> Finding:
    """The hours are ones that people could have played: not minutes, seconds or fractions of a day."""
    hours, limit = snapshot.play_hours, limits.max_plausible_hours
    # The top is left out: a few real accounts leave a game running for years.
    median, high = np.quantile(hours, [0.5, 0.995], method="lower") if len(hours) else (0.0, 0.0)
    finding = Finding(
        name="plausible_hours",
        passed=True,
        severity="ERROR",
        summary=f"The median play is {median:,.2f} hours, and the 99.5th percentile is {high:,.0f} "
        f"(limit {limit:,.0f}).",
        value=float(high),
        limit=limit,
    )
    severity = finding.severity
    if high > limit:
        unit = "seconds" if high > 60 * limit or median > 5000 else "minutes"
        cause = f"The values are probably {unit}, not hours."
    elif len(hours) > MIN_GROUP_SIZE and median > LONGEST_WHOLE_MEDIAN and not (hours % 1).any():
        severity = "WARN"
        cause = f"Whole numbers with a median over {LONGEST_WHOLE_MEDIAN} may be minutes, not hours."
    elif len(hours) >= MIN_PLAYS_TO_JUDGE and median < SHORTEST_MEDIAN_HOURS:
        severity = "WARN"
        cause = (
            f"A median under {SHORTEST_MEDIAN_HOURS} is too short: "
            "the values may be days, or hours that were taken for minutes and divided by 60."
        )
    else:
        return finding
    return replace(
        finding,
        passed=False,
        severity=severity,
        cause=cause,
        examples=[
            f"{snapshot.describe(pair)}: {snapshot.hours[pair]:,.1f}" for pair in largest(snapshot.hours)
        ],
        advice="Convert the column to hours.",
    )


@register_check
def no_filler_hours(snapshot: Snapshot) -> Finding:
    """Very long plays are not all equally long, as they are where 9999 stands for "unknown"."""
    long = np.flatnonzero(snapshot.hours >= LONG_HOURS)
    alike = long[_commonest(snapshot.hours[long])]
    value = len(alike) / max(len(long), 1)
    finding = Finding(
        name="no_filler_hours",
        passed=value <= MAX_FILLER_SHARE or len(np.unique(snapshot.game[alike])) <= TOLERATED_COUNT,
        severity="WARN",
        summary=f"{len(alike):,} of the {len(long):,} plays of {LONG_HOURS:,} hours or more are equally "
        f"long (limit {MAX_FILLER_SHARE:.0%}, in over {TOLERATED_COUNT} titles).",
        value=value,
        limit=MAX_FILLER_SHARE,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause=f"{snapshot.hours[alike[0]]:,g} stands in for unknown hours, or the hours are capped there.",
        examples=[snapshot.describe(pair) for pair in alike[:EXAMPLES]],
        advice="Export their real hours, or only their purchases.",
    )


@register_check
def columns_in_place(snapshot: Snapshot) -> Finding:
    """The user column does not hold titles while the game column holds user ids."""
    wordy_ids = share(np.asarray(snapshot.user_ids.str.contains(" ")))
    coded_titles = share(np.asarray(snapshot.titles.str.fullmatch(r"\S*\d\S*")))
    # People's full names beside app ids look much the same, but nearly all app ids end in 0.
    app_ids = share(np.asarray(snapshot.titles.str.fullmatch(r"\d{1,6}0")))
    finding = Finding(
        name="columns_in_place",
        passed=wordy_ids <= 0.5 or coded_titles <= 0.9 or app_ids > 0.5,
        severity="ERROR",
        summary=f"{wordy_ids:.0%} of user ids read like titles (limit 50%, where the titles read like ids).",
        value=wordy_ids,
        limit=0.5,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="The user and game columns are swapped.",
        examples=[snapshot.describe(pair) for pair in range(min(EXAMPLES, len(snapshot.user)))],
        advice="Swap the columns back, or correct their names in the header.",
    )


@register_check
def readable_titles(snapshot: Snapshot, limits: ExportLimits) -> Finding:
    """No title is garbled by a wrong encoding."""
    special = [
        title for title in snapshot.titles.tolist() if not title.isascii() or LOST_LETTER.search(title)
    ]
    garbled = [title for title in special if _garbled(title)]
    value = len(garbled) / max(len(special), 1)
    # Stores do list the odd garbled title. A wrong encoding spoils every one that it can.
    throughout = len(garbled) > TOLERATED_COUNT and value > limits.max_garbled_share
    finding = Finding(
        name="readable_titles",
        passed=not garbled,
        severity="WARN" if garbled and not throughout else "ERROR",
        summary=f"{len(garbled):,} of the {len(special):,} titles with special characters are garbled "
        f"(any warns; more than {limits.max_garbled_share:.0%} blocks).",
        value=value,
        limit=limits.max_garbled_share,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="The text was read in the wrong encoding, or left escaped, and then saved.",
        examples=garbled[:EXAMPLES],
        advice="Export again as UTF-8, with no spreadsheet in between.",
    )


@register_check
def plays_match_purchases(snapshot: Snapshot) -> Finding:
    """In a log that records the purchase of played games, nearly every play has one."""
    bought = snapshot.bought & snapshot.played
    # Many layouts have no purchase beside a play at all.
    unbought = snapshot.played & ~snapshot.bought & (bought.sum() > TOLERATED_COUNT)
    value = share(unbought, snapshot.played)
    finding = Finding(
        name="plays_match_purchases",
        passed=value <= MAX_UNBOUGHT_SHARE or int(unbought.sum()) <= TOLERATED_COUNT,
        severity="WARN",
        summary=f"{value:.1%} of plays lack the purchase that others have (limit {MAX_UNBOUGHT_SHARE:.0%}).",
        value=value,
        limit=MAX_UNBOUGHT_SHARE,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="Some purchases are missing, or one column was shuffled against the others.",
        examples=[snapshot.describe(pair) for pair in np.flatnonzero(unbought)[:EXAMPLES]],
        advice="Compare these users with the source. If free games have no purchase there, all is well.",
    )


@register_check
def varied_accounts(snapshot: Snapshot) -> Finding:
    """No large part of the users has the very same games and the very same hours."""
    hours = np.bincount(snapshot.user, snapshot.hours, len(snapshot.user_ids))
    players = np.flatnonzero(hours)
    identical = players[_commonest(snapshot.library_hashes[players] + pd.util.hash_array(hours[players]))]
    value = len(identical) / max(len(snapshot.user_ids), 1)
    finding = Finding(
        name="varied_accounts",
        passed=value <= MAX_IDENTICAL_SHARE or len(identical) < MIN_PLAYS_TO_JUDGE,
        severity="WARN",
        summary=f"The largest group of identical accounts holds {len(identical):,}, or {value:.1%} of all "
        f"(limit {MAX_IDENTICAL_SHARE:.0%}).",
        value=value,
        limit=MAX_IDENTICAL_SHARE,
    )
    if finding.passed:
        return finding
    pairs = np.flatnonzero(np.isin(snapshot.user, identical[:EXAMPLES]) & snapshot.played)[:EXAMPLES]
    return replace(
        finding,
        cause="They are bots or test accounts, or their hours were filled in with one value.",
        examples=[f"{snapshot.describe(pair)}: {snapshot.hours[pair]:,.1f} h" for pair in pairs],
        advice="Look at these accounts in the source, and leave them out if they are not people.",
    )


def _commonest(values: np.ndarray) -> Mask:
    """Where the most frequent value is."""
    group, _ = pd.factorize(values)
    return np.asarray(group == np.bincount(group, minlength=1).argmax())


def _garbled(title: str) -> bool:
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
