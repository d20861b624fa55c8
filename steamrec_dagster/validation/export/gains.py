"""What is new in a log looks like the work of people."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.snapshot import Mask, Snapshot
from steamrec_dagster.validation.export.statistics import (
    EXAMPLES,
    MIN_GAMES_TO_JUDGE,
    TOLERATED_COUNT,
    largest,
    share,
)
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check

SMALLEST_FLOOD = 25
MAX_FLIPPED_SHARE = 0.05
IDLING_HOURS = 200
EDGES = np.append(0, IDLING_HOURS / 2.0 ** np.arange(12)[::-1])
"""Hours fall into bands, each twice as long as the last. Band 0 is no play, and the last is idling."""


@register_check
def modest_libraries(comparison: Comparison, limits: ExportLimits) -> Finding:
    """The libraries of known users have not swollen."""
    # Counting the net gain keeps renamed or shuffled titles out of it.
    value = share(~comparison.joined, comparison.stayed)
    finding = Finding(
        name="modest_libraries",
        passed=value <= limits.max_library_growth or int(comparison.gained.sum()) < MIN_GAMES_TO_JUDGE,
        severity="ERROR",
        summary=f"Known users own {value:,.2f} times as many games (limit {limits.max_library_growth:g}).",
        value=value,
        limit=limits.max_library_growth,
    )
    if finding.passed:
        return finding
    new, gains = comparison.new, comparison.new.per_user(comparison.gained)
    return replace(
        finding,
        cause="Hardly any of the added games are played: wish lists or other unowned games are in the export."
        if share(new.played[comparison.gained]) < 0.05
        else "A join has multiplied the rows, or other people's rows were filed under these ids.",
        examples=[f"user {new.user_ids[user]} gained {gains[user]:,} games" for user in largest(gains)],
        advice="Compare these users with their Steam libraries, and export again.",
    )


@register_check
def no_account_flood(comparison: Comparison, limits: ExportLimits) -> Finding:
    """No crowd of new accounts with much the same hours is pushing one title."""
    old, new = comparison.old, comparison.new
    smallest = max(SMALLEST_FLOOD, limits.max_flood_share * len(old.user_ids))
    crowds = _crowds(comparison)
    crowd = int(crowds.max(initial=0))
    finding = Finding(
        name="no_account_flood",
        passed=crowd <= smallest,
        severity="ERROR",
        summary=f"{crowd:,} new accounts push one title with much the same hours (limit {smallest:,.0f}).",
        value=crowd,
        limit=smallest,
    )
    if finding.passed:
        return finding
    game, window = divmod(int(crowds.argmax()), crowds.shape[1])
    pairs = np.flatnonzero(comparison.joined & (new.game == game))
    pairs = pairs[np.isin(_bands(new.hours[pairs]), [window, window + 1] if window else [0])]
    low, high = new.hours[pairs].min(), new.hours[pairs].max()
    kind = "idling" if np.median(new.hours[pairs]) > IDLING_HOURS else "near-identical"
    hours = f"{low:,.1f}" if low == high else f"{low:,.1f} to {high:,.1f}"
    return replace(
        finding,
        cause=f"A flood of {kind} accounts has {hours} hours in {new.titles[game]}, unlike the known users."
        if window
        else f"A flood of accounts owns {new.titles[game]} and plays nothing: their plays are missing, "
        "or they are bots.",
        examples=[f"user {new.user_ids[user]}" for user in new.user[pairs[:EXAMPLES]]],
        advice="Compare these accounts with the source, and leave them out if they are not people.",
    )


@register_check
def reviews_kept(comparison: Comparison) -> Finding:
    """Users have not changed their minds about their games in bulk."""
    liked = comparison.new.liked[comparison.kept_at]
    flipped = comparison.old.liked[comparison.kept] != liked
    value = share(flipped)
    finding = Finding(
        name="reviews_kept",
        passed=value <= MAX_FLIPPED_SHARE or int(flipped.sum()) <= TOLERATED_COUNT,
        severity="ERROR",
        summary=f"{value:.1%} of owned games changed between liked and not (limit {MAX_FLIPPED_SHARE:.0%}).",
        value=value,
        limit=MAX_FLIPPED_SHARE,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="No negative review is left: their column is missing."
        if liked.all()
        else "The column of reviews was inverted, shuffled or added.",
        examples=[comparison.new.describe(pair) for pair in comparison.kept_at[flipped][:EXAMPLES]],
        advice="Export the reviews as before.",
    )


def _crowds(comparison: Comparison) -> np.ndarray:
    """(new titles, windows): how many new accounts are there, where that is a crowd of look-alikes; else 0.

    Real logs are full of identical one-game accounts, and a hit draws crowds too. A flood is all of these:
    far more than the old log would predict, bunched where people spread out, and not shared by known users.
    """
    old, new = comparison.old, comparison.new
    known = comparison.title_now >= 0
    scale = comparison.new_users.sum() / max(len(old.user_ids), 1)
    before = np.zeros((len(new.titles), len(EDGES) + 1))
    before[comparison.title_now[known]] = _by_band(old, np.ones(len(old.game), bool))[known]
    joined = _by_band(new, comparison.joined)

    crowd = _windows(joined)
    # Players hold bundle parts and free games that they never start, so only those who play nothing count.
    crowd[:, 0] = new.per_title(comparison.joined & (new.per_user(new.played) == 0)[new.user])
    # Where nobody was seen, three might have been (the rule of three).
    expected = scale * (_windows(before) + 3)
    unexpected = (crowd > 4 * expected) & (crowd > 0.05 * comparison.new_users.sum())
    owners = joined.sum(axis=1, keepdims=True)
    surplus = owners - scale * before.sum(axis=1, keepdims=True)
    bunched = (crowd > 0.5 * owners) & (crowd > 0.8 * surplus)
    unshared = crowd > 5 * _windows(_by_band(new, comparison.gained))
    return np.where(unexpected & bunched & unshared, crowd, 0)


def _bands(hours: np.ndarray) -> np.ndarray:
    return np.searchsorted(EDGES, hours)


def _by_band(snapshot: Snapshot, pairs: Mask) -> np.ndarray:
    """(titles, bands): how many of these pairs are in each."""
    bands = len(EDGES) + 1
    cells = snapshot.game[pairs].astype(np.int64) * bands + _bands(snapshot.hours[pairs])
    return np.bincount(cells, minlength=len(snapshot.titles) * bands).reshape(-1, bands)


def _windows(counts: np.ndarray) -> np.ndarray:
    """Each band with the next, so that no edge splits a crowd. No play stays by itself."""
    return np.column_stack([counts[:, 0], counts[:, 1:-1] + counts[:, 2:]])
