"""Rows that are new to the log are written like the old ones."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.sources.values import NO_VALUE
from steamrec_dagster.titles import APP_PREFIX, match_key
from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.hours import unit_error
from steamrec_dagster.validation.export.snapshot import Mask, Snapshot
from steamrec_dagster.validation.export.statistics import (
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    largest,
    share,
)
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check

MIN_NEW_PLAYS_TO_JUDGE = 50
MAX_ODD_TITLES = 0.2
MAX_NEW_HOURS = 10
MIN_NEWCOMER_HOURS = 0.05
CHECK_THE_NEW_ROWS = "See where the new rows came from, and that they are in hours like the rest."


@register_check
def sound_new_titles(comparison: Comparison) -> Finding:
    """Titles that are new to the log are new games: not known ones respelled, nor ids, nor a null."""
    new = comparison.new
    fresh = ~new.game_ids.isin(comparison.old.game_ids)
    keys, numeric = new.titles.map(match_key), np.asarray(new.titles.str.isdigit())
    by_title = ~new.game_ids.str.startswith(APP_PREFIX)
    null = fresh & new.titles.isin(NO_VALUE) & (new.owners > MIN_GROUP_SIZE)
    kinds = {
        "Known games have come in under a second spelling.": fresh & by_title & keys.isin(keys[~fresh]),
        "The new rows have app ids for titles, or users and games swapped.": fresh
        & by_title
        & (new.titles.isin(new.user_ids) | numeric)
        & (share(numeric[~fresh]) < 0.5),
        "A null stands where the title should be, as after a failed join.": null,
    }
    odd = np.any(list(kinds.values()), axis=0)
    value = share(odd, fresh)
    finding = Finding(
        name="sound_new_titles",
        passed=(value <= MAX_ODD_TITLES or int(odd.sum()) <= TOLERATED_COUNT) and not null.any(),
        severity="ERROR",
        summary=f"{odd.sum():,} of {fresh.sum():,} new titles are known ones respelled, numbers or nulls "
        f"(limit {MAX_ODD_TITLES:.0%}, and no null).",
        value=value,
        limit=MAX_ODD_TITLES,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause=max(kinds, key=lambda cause: new.owners[kinds[cause]].sum()),
        examples=[f"{new.titles[game]}: owned by {new.owners[game]:,}" for game in largest(new.owners * odd)],
        advice="See where the new rows came from, and that their titles are written like the rest.",
    )


@register_check
def ordinary_new_hours(comparison: Comparison) -> Finding:
    """Plays that are new to the log are not far longer than the known plays of the same games."""
    new = comparison.new
    fresh, ratio = _against_usual(comparison, comparison.joined | comparison.gained)
    value = float(np.median(ratio)) if len(fresh) else None
    finding = Finding(
        name="ordinary_new_hours",
        passed=value is None
        or value <= MAX_NEW_HOURS
        or min(len(fresh), len(comparison.old.play_hours)) < MIN_NEW_PLAYS_TO_JUDGE,
        severity="ERROR",
        summary="There are no new plays of known games."
        if value is None
        else f"The median of {len(fresh):,} new plays has {value:,.1f} times the usual hours of its game "
        f"(limit {MAX_NEW_HOURS}, from {MIN_NEW_PLAYS_TO_JUDGE} plays).",
        value=value,
        limit=MAX_NEW_HOURS,
    )
    if finding.passed or value is None:
        return finding
    one_title = np.bincount(new.game[fresh]).max() > 0.8 * len(fresh)
    unit = None if one_title else unit_error(np.median(ratio, keepdims=True), within=2)
    return replace(
        finding,
        cause=f"The new rows come from idling accounts, or are in another unit. {unit or ''}".strip(),
        examples=_unusual(new, fresh, ratio, largest(ratio)),
        advice=CHECK_THE_NEW_ROWS,
    )


@register_check
def newcomers_play(comparison: Comparison) -> Finding:
    """The plays of new users are not far shorter than the known plays of the same games."""
    fresh, ratio = _against_usual(comparison, comparison.joined)
    value = float(np.median(ratio)) if len(fresh) >= MIN_NEW_PLAYS_TO_JUDGE else None
    finding = Finding(
        name="newcomers_play",
        passed=value is None or value >= MIN_NEWCOMER_HOURS,
        severity="WARN",  # Accounts that are a day old look the same.
        summary=f"New users have under {MIN_NEW_PLAYS_TO_JUDGE} plays of known games."
        if value is None
        else f"The median play of new users has {value:,.2f} times the usual hours of its game "
        f"(at least {MIN_NEWCOMER_HOURS}).",
        value=value,
        limit=MIN_NEWCOMER_HOURS,
    )
    if finding.passed:
        return finding
    return replace(
        finding,
        cause="Their hours were divided, as if they were minutes, or the accounts are brand new.",
        examples=_unusual(comparison.new, fresh, ratio, largest(1 / ratio)),
        advice=CHECK_THE_NEW_ROWS,
    )


def _against_usual(comparison: Comparison, pairs: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Which of these new pairs are plays of known games, and their hours over the usual ones."""
    old, new = comparison.old, comparison.new
    logs, known = np.log(old.play_hours), comparison.title_now >= 0
    # The geometric mean of each game, shrunk towards that of all games where it has few players.
    sums = np.bincount(old.game[old.played], logs, len(old.titles)) + TOLERATED_COUNT * logs.sum() / max(
        len(logs), 1
    )
    usual = np.zeros(len(new.titles))
    usual[comparison.title_now[known]] = np.exp(sums / (old.per_title(old.played) + TOLERATED_COUNT))[known]
    fresh = np.flatnonzero(pairs & new.played & (usual > 0)[new.game])
    return fresh, new.hours[fresh] / usual[new.game[fresh]]


def _unusual(snapshot: Snapshot, pairs: np.ndarray, ratios: np.ndarray, shown: np.ndarray) -> list[str]:
    return [
        f"{snapshot.describe(pair)}: {snapshot.hours[pair]:,.2f} h, "
        f"usually {snapshot.hours[pair] / ratio:,.1f} h"
        for pair, ratio in zip(pairs[shown], ratios[shown], strict=True)
    ]
