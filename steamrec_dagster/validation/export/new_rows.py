"""Rows that are new to the log are written like the old ones."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.sources.schemas import NO_VALUE
from steamrec_dagster.titles import APP_PREFIX, match_key
from steamrec_dagster.validation.export.comparison import FEW, Change, Log, Mask, largest, share
from steamrec_dagster.validation.export.hours import unit_slip
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.finding import Finding

ENOUGH_NEW_PLAYS = 50
MAX_ODD_TITLES = 0.2
MAX_NEW_HOURS = 10
MIN_NEWCOMER_HOURS = 0.05
CHECK_THE_NEW_ROWS = "See where the new rows came from, and that they are in hours like the rest."


def sound_new_titles(change: Change, limits: ExportLimits) -> Finding:
    """Titles that are new to the log are new games: not known ones respelled, nor ids, nor a null."""
    new = change.new
    fresh = ~new.game_ids.isin(change.old.game_ids)
    keys, numeric = new.titles.map(match_key), np.asarray(new.titles.str.isdigit())
    by_title = ~new.game_ids.str.startswith(APP_PREFIX)
    null = fresh & new.titles.isin(NO_VALUE) & (new.owners > 2 * FEW)
    kinds = {
        "Known games have come in under a second spelling.": fresh & by_title & keys.isin(keys[~fresh]),
        "The new rows have app ids for titles, or users and games swapped.": fresh
        & by_title
        & (new.titles.isin(new.ids) | numeric)
        & (share(numeric[~fresh]) < 0.5),
        "A null stands where the title should be, as after a failed join.": null,
    }
    odd = np.any(list(kinds.values()), axis=0)
    value = share(odd, fresh)
    finding = Finding(
        name="sound_new_titles",
        passed=(value <= MAX_ODD_TITLES or int(odd.sum()) <= FEW) and not null.any(),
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


def ordinary_new_hours(change: Change, limits: ExportLimits) -> Finding:
    """Plays that are new to the log are not far longer than the known plays of the same games."""
    new = change.new
    fresh, ratio = _against_usual(change, change.joined | change.gained)
    value = float(np.median(ratio)) if len(fresh) else None
    finding = Finding(
        name="ordinary_new_hours",
        passed=value is None
        or value <= MAX_NEW_HOURS
        or min(len(fresh), len(change.old.play_hours)) < ENOUGH_NEW_PLAYS,
        severity="ERROR",
        summary="There are no new plays of known games."
        if value is None
        else f"The median of {len(fresh):,} new plays has {value:,.1f} times the usual hours of its game "
        f"(limit {MAX_NEW_HOURS}, from {ENOUGH_NEW_PLAYS} plays).",
        value=value,
        limit=MAX_NEW_HOURS,
    )
    if finding.passed or value is None:
        return finding
    one_title = np.bincount(new.game[fresh]).max() > 0.8 * len(fresh)
    unit = None if one_title else unit_slip(np.median(ratio, keepdims=True), within=2)
    return replace(
        finding,
        cause=f"The new rows come from idling accounts, or are in another unit. {unit or ''}".strip(),
        examples=_unusual(new, fresh, ratio, largest(ratio)),
        advice=CHECK_THE_NEW_ROWS,
    )


def newcomers_play(change: Change, limits: ExportLimits) -> Finding:
    """The plays of new users are not far shorter than the known plays of the same games."""
    fresh, ratio = _against_usual(change, change.joined)
    value = float(np.median(ratio)) if len(fresh) >= ENOUGH_NEW_PLAYS else None
    finding = Finding(
        name="newcomers_play",
        passed=value is None or value >= MIN_NEWCOMER_HOURS,
        severity="WARN",  # Accounts that are a day old look the same.
        summary=f"New users have under {ENOUGH_NEW_PLAYS} plays of known games."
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
        examples=_unusual(change.new, fresh, ratio, largest(1 / ratio)),
        advice=CHECK_THE_NEW_ROWS,
    )


def _against_usual(change: Change, pairs: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Which of these new pairs are plays of known games, and their hours over the usual ones."""
    old, new = change.old, change.new
    logs, known = np.log(old.play_hours), change.title_now >= 0
    # The geometric mean of each game, shrunk towards that of all games where it has few players.
    sums = np.bincount(old.game[old.played], logs, len(old.titles)) + FEW * logs.sum() / max(len(logs), 1)
    usual = np.zeros(len(new.titles))
    usual[change.title_now[known]] = np.exp(sums / (old.per_title(old.played) + FEW))[known]
    fresh = np.flatnonzero(pairs & new.played & (usual > 0)[new.game])
    return fresh, new.hours[fresh] / usual[new.game[fresh]]


def _unusual(log: Log, pairs: np.ndarray, ratios: np.ndarray, shown: np.ndarray) -> list[str]:
    return [
        f"{log.describe(pair)}: {log.hours[pair]:,.2f} h, usually {log.hours[pair] / ratio:,.1f} h"
        for pair, ratio in zip(pairs[shown], ratios[shown], strict=True)
    ]
