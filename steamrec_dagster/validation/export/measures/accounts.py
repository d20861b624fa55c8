"""Accounts that are not people: crowds of look-alikes, copies of known users, and many users merged."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import (
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    Mask,
    largest,
    most_by_chance,
    share,
)

CANDIDATES = 20
SURPLUS_FACTOR = 4
UNSEEN_COUNT = 3
"""Where nobody was seen, three might have been (the rule of three)."""
MIN_KNOWN_USERS_SHARE = 0.05
"""A launch or a giveaway also draws known users: at least one for every twenty new accounts."""
ALIKE_FACTOR = 2
IDLING_HOURS = 100
MAX_STRAGGLER_SHARE = 0.1
PLACEHOLDER_IDS = ["-1", "null", "none", "nan", "na", "n/a", "<na>", "unknown", "undefined", "anonymous"]
REPEAT_FACTOR = 4
MIN_COPIES = 3


@dataclass(frozen=True)
class Crowd:
    """New accounts in one title, far more than the old log predicts, whom known users have not joined."""

    title: int
    pairs: np.ndarray
    alike: bool
    """Whether they are bunched at much the same hours, where people spread out."""


def find_crowds(comparison: Comparison) -> Iterator[Crowd]:
    old, new = comparison.old, comparison.new
    arrivals = np.flatnonzero(comparison.joined)
    for title in largest(new.per_title(comparison.joined), CANDIDATES):
        pairs = arrivals[new.game[arrivals] == title]
        if len(pairs) < MIN_GROUP_SIZE:
            return
        hours = new.hours[pairs]
        old_hours = old.hours[(comparison.title_now == title)[old.game]]
        gained_hours = new.hours[comparison.gained & (new.game == title)]

        for low, high in _windows(hours, old.resolution):
            inside, was_inside, gained_inside = (
                (low <= each) & (each <= high) for each in (hours, old_hours, gained_hours)
            )
            # Ordinary newcomers may have come at the same time, and own the title as known users do.
            others = comparison.new_users.sum() - inside.sum()
            stragglers = (~inside).sum() - others * (~was_inside).sum() / len(old.user_ids)
            bunched = stragglers <= MAX_STRAGGLER_SHARE * inside.sum()
            if bunched and _stands_out(comparison, inside.sum(), was_inside.sum(), gained_inside.sum()):
                yield Crowd(title, pairs[inside], alike=True)
        if _stands_out(comparison, len(pairs), len(old_hours), len(gained_hours)):
            yield Crowd(title, pairs, alike=False)


def _stands_out(comparison: Comparison, arrived: int, before: int, gained: int) -> bool:
    expected = (before + UNSEEN_COUNT) * comparison.new_users.sum() / len(comparison.old.user_ids)
    return bool(arrived > SURPLUS_FACTOR * expected and gained < MIN_KNOWN_USERS_SHARE * arrived)


def _windows(hours: np.ndarray, resolution: float) -> Iterator[tuple[float, float]]:
    """The fullest range of hours within a factor of two, and that of idling."""
    # In a log of whole hours, every first evening looks alike.
    lows = np.sort(hours[hours > resolution])
    if len(lows):
        counts = np.searchsorted(lows, ALIKE_FACTOR * lows, side="right") - np.arange(len(lows))
        low = lows[counts.argmax()]
        yield low, ALIKE_FACTOR * low
        yield IDLING_HOURS, np.inf


def find_copies(comparison: Comparison, originals: Mask) -> Mask:
    """The new users who have the very games and hours that one of these old users had, or has now."""
    old, new = comparison.old, comparison.new
    now = comparison.user_now[originals]
    known = np.concatenate([old.account_hashes[originals], new.account_hashes[now[now >= 0]]])
    return np.asarray(comparison.new_users & new.distinctive & pd.Index(new.account_hashes).isin(known))


def count_beyond_chance(comparison: Comparison, copies: Mask) -> int:
    """How many copies there are, or 0 if the old log's own equal accounts would explain so many."""
    old = comparison.old
    count = int(copies.sum())
    if count < MIN_COPIES:
        return 0
    # The buyers of one bundle may well be equal. Twice the rate allows for its being an estimate.
    twin_rate = share(pd.Index(old.account_hashes[old.distinctive]).duplicated(keep=False))
    candidates = (comparison.new_users & comparison.new.distinctive).sum()
    return count if count > most_by_chance(candidates, min(2 * twin_rate, 1)) else 0


def were_rekeyed(comparison: Comparison) -> bool:
    """Whether more than a few of the users who left are back under other ids."""
    left = comparison.losses.left_users
    if left.sum() <= TOLERATED_COUNT:
        return False
    return count_beyond_chance(comparison, find_copies(comparison, left)) > TOLERATED_COUNT


def placeholder_accounts(log: Snapshot) -> Mask:
    """Accounts with many games under an id that stands for no id."""
    placeholders = log.user_ids.str.lower().isin(PLACEHOLDER_IDS)
    if not log.user_ids.isin(["1", "2", "3"]).any():  # Otherwise, the users are numbered from 0.
        placeholders |= log.user_ids == "0"
    return np.asarray(placeholders & (log.library_sizes >= MIN_GROUP_SIZE))


def repeating_accounts(log: Snapshot, events: pd.DataFrame) -> Mask:
    """The large account, if any, that holds one game in many times as many rows as the others do."""
    repeating = np.zeros(len(log.user_ids), bool)
    candidates = log.user_ids[largest(log.library_sizes, CANDIDATES)]
    rows = events.loc[events["user_id"].isin(candidates)]
    games = rows.columns.intersection(["game", "app_id"]).tolist()
    counts = rows.groupby(["user_id", *games], dropna=False).size()
    repeats = counts.groupby("user_id").max().nlargest(2)
    if len(repeats) > 1 and repeats.iloc[0] > REPEAT_FACTOR * repeats.iloc[1]:
        repeating = np.asarray(log.user_ids == repeats.index[0])
    return repeating


def absorbing_accounts(comparison: Comparison) -> Mask:
    """Accounts whose new plays are mostly the very ones, game and hours, that other users have lost."""
    old, new = comparison.old, comparison.new
    lost = np.flatnonzero((~comparison.kept | comparison.fell) & old.played)
    added = np.flatnonzero((comparison.joined | comparison.gained) & new.played)
    # Each play is paired with its former user, because an account that only changed its id has just one.
    lost_plays = pd.DataFrame(
        {"game": comparison.title_now[old.game[lost]], "hours": old.hours[lost], "former": old.user[lost]}
    ).drop_duplicates(["game", "hours"])
    added_plays = pd.DataFrame({"game": new.game[added], "hours": new.hours[added], "user": new.user[added]})
    moved = added_plays.merge(lost_plays, on=["game", "hours"])

    n_users = len(new.user_ids)
    plays = np.bincount(added_plays["user"], minlength=n_users)
    taken = np.bincount(moved["user"], minlength=n_users)
    from_one = moved.groupby(["user", "former"]).size().groupby("user").max()
    taken[from_one.index] -= from_one.to_numpy()
    absorbing = (taken >= MIN_GROUP_SIZE) & (taken > plays / 2)
    if absorbing.any():
        # With few games and round hours, any play may equal a lost one by chance.
        kept = np.flatnonzero(comparison.kept & ~comparison.fell & old.played)
        kept_plays = pd.DataFrame({"game": comparison.title_now[old.game[kept]], "hours": old.hours[kept]})
        chance = len(kept_plays.merge(lost_plays, on=["game", "hours"])) / max(len(kept), 1)
        absorbing &= taken > most_by_chance(plays, min(2 * chance, 1))
    return np.asarray(absorbing)
