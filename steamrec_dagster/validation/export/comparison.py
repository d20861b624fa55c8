"""A log as arrays, and two logs lined up, so that no check has to join or group strings."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steamrec_dagster.data.identity import logged_titles

Mask = NDArray[np.bool_]

FEW = 5
"""So many oddities prove nothing, however small the log: accounts do get deleted, and games refunded."""
ENOUGH_GAMES = 100
ENOUGH_PLAYS = 100
EXAMPLES = 3
TOP_TITLES = 50


class Log:
    """`user`, `game`, `hours`, `bought` and `liked` have one entry per pair.

    `user` is a position in `ids` and `sizes`; `game` is a position in `titles` and `owners`.
    """

    def __init__(self, pairs: pd.DataFrame) -> None:
        self.user, self.ids, self.sizes = _coded(pairs["user_id"])
        self.game, self.game_ids, self.owners = _coded(pairs["game_id"])
        self.titles = pd.Index(logged_titles(pairs).reindex(self.game_ids))
        self.hours: np.ndarray = pairs["hours"].to_numpy()
        self.bought: Mask = pairs["bought"].to_numpy()
        self.liked: Mask = pairs["liked"].to_numpy()
        self.played: Mask = self.hours > 0
        self.play_hours: np.ndarray = self.hours[self.played]

    def per_user(self, pairs: Mask) -> np.ndarray:
        return np.bincount(self.user[pairs], minlength=len(self.ids))

    def per_title(self, pairs: Mask) -> np.ndarray:
        return np.bincount(self.game[pairs], minlength=len(self.titles))

    def describe(self, pair: int) -> str:
        return f"user {self.ids[self.user[pair]]}, {self.titles[self.game[pair]]}"

    @cached_property
    def libraries(self) -> np.ndarray:
        """A hash for each user, equal where two users own the same titles, in this log or another."""
        hashes = np.zeros(len(self.ids), np.uint64)
        np.add.at(hashes, self.user, pd.util.hash_array(self.game_ids.to_numpy())[self.game])
        return hashes

    @cached_property
    def tenths(self) -> np.ndarray:
        """The share of plays at each tenth of an hour, up to 20,000 hours."""
        bins = np.minimum(self.play_hours * 10, 200_000).round().astype(np.int32)
        return np.bincount(bins, minlength=200_001) / max(len(bins), 1)


class Change:
    """How the new log differs from the last accepted one.

    Losses are masks over the old log; gains are masks over the new.
    """

    def __init__(self, old: Log, new: Log) -> None:
        self.old, self.new = old, new
        self.user_now = new.ids.get_indexer(old.ids)
        self.title_now = new.game_ids.get_indexer(old.game_ids)
        """For each old id and title, its position in the new log, or -1."""
        user, game = self.user_now[old.user], self.title_now[old.game]
        # `to_interactions` sorts by user and game, so the new keys are in order.
        keys = new.user.astype(np.int64) * len(new.titles) + new.game
        wanted = user * len(new.titles) + game
        found = np.searchsorted(keys, wanted)
        self.stayed: Mask = user >= 0
        """Old pairs whose user is still there."""
        self.kept: Mask = self.stayed & (game >= 0) & (np.append(keys, -1)[found] == wanted)
        self.lost: Mask = self.stayed & ~self.kept
        self.kept_at = found[self.kept]
        """Where in the new log the kept pairs are."""
        self.before, self.after = old.hours[self.kept], new.hours[self.kept_at]
        """The hours of the kept pairs."""

        self.new_users = _all_but(self.user_now[self.user_now >= 0], len(new.ids))
        self.joined: Mask = self.new_users[new.user]
        """New pairs of new users."""
        self.gained: Mask = _all_but(self.kept_at, len(keys)) & ~self.joined
        """New pairs of known users."""

    def sweeping(self, kept: Mask) -> Mask:
        """Of these kept pairs, those that are over ten in a title, and most of its plays of 1 h or more."""
        games, titles = self.new.game[self.kept_at], len(self.new.titles)
        judged = self.before >= 1
        hit, plays = (np.bincount(games[each], minlength=titles) for each in (kept & judged, judged))
        return np.asarray(kept & ((hit > 2 * FEW) & (hit > plays / 2))[games])

    def hours_examples(self, kept: Mask) -> list[str]:
        """The largest changes among these of the kept pairs."""
        return [
            f"{self.new.describe(self.kept_at[i])}: {self.before[i]:,.1f} h, now {self.after[i]:,.1f} h"
            for i in largest(np.abs(self.after - self.before) * kept)
        ]


def share(part: np.ndarray, whole: np.ndarray | None = None) -> float:
    """The sum of `part` over that of `whole`, or over its own length. A share of nothing is 0."""
    total = len(part) if whole is None else whole.sum()
    return float(part.sum() / total) if total else 0.0


def largest(values: np.ndarray, count: int = EXAMPLES) -> np.ndarray:
    """The positions of the largest positive values, largest first."""
    positive = np.flatnonzero(values > 0)
    return positive[np.argsort(-values[positive].astype(float), kind="stable")[:count]]


def _coded(column: pd.Series) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    values = pd.Categorical(column)
    counts = np.bincount(values.codes, minlength=len(values.categories))
    if not counts.all():
        values, counts = values.remove_unused_categories(), counts[counts > 0]
    return values.codes, values.categories.astype("str"), counts


def _all_but(positions: np.ndarray, size: int) -> Mask:
    mask = np.ones(size, bool)
    mask[positions] = False
    return mask
