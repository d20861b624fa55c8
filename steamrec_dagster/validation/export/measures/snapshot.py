"""An interactions table as arrays, so that no check has to group by strings."""

from functools import cached_property

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.statistics import MOST, Mask, share
from steamrec_dagster.validation.registry import NothingToMeasure

FINEST_HOURS = 0.1
MIN_DISTINCTIVE_PLAYS = 2
MIN_DISTINCTIVE_GAMES = 8
DAY = pd.Timedelta(days=1)


class Snapshot:
    """The owned games of one log. Wish lists change freely, so they are left out.

    `user`, `game`, `hours`, `played`, `bought` and `liked` have one entry per pair of a user and a game.
    `user` is a position in `user_ids` and `library_sizes`, and `game` is one in `game_ids`, `titles` and
    `owners`. Unknown hours are 0.
    """

    def __init__(
        self, interactions: pd.DataFrame, user_order: pd.Series | None = None, *, sessions: bool = False
    ) -> None:
        owned = interactions["relation"] == "owned"
        pairs = interactions if owned.all() else interactions[owned]
        self.user, self.user_ids, self.library_sizes = _encode(pairs["user_id"])
        self.game, self.game_ids, self.owners = _encode(pairs["game_id"])
        any_pair = np.zeros(len(self.game_ids), int)
        any_pair[self.game] = np.arange(len(pairs))
        self.titles = pd.Index(pairs["game"].iloc[any_pair].astype("str"))

        self.has_hours = bool(pairs["hours"].notna().any())
        hours = pairs["hours"]
        self.hours: np.ndarray = (hours.fillna(0) if hours.hasnans else hours).to_numpy()
        self.played: Mask = self.hours > 0
        self.bought: Mask = pairs["bought"].to_numpy()
        self.liked: Mask = pairs["liked"].to_numpy()
        self.first_seen = pairs["first_seen"]
        self.last_played = pairs["last_played"]
        self.sessions = sessions
        self.user_order = user_order
        """The user ids in the order in which the source first has them, if that is known."""

    def require_hours(self) -> None:
        if not self.has_hours:
            raise NothingToMeasure("The log has no hours.")

    def per_user(self, pairs: Mask) -> np.ndarray:
        return np.bincount(self.user[pairs], minlength=len(self.user_ids))

    def per_title(self, pairs: Mask) -> np.ndarray:
        return np.bincount(self.game[pairs], minlength=len(self.titles))

    def describe(self, pair: int) -> str:
        return f"user {self.user_ids[self.user[pair]]}, {self.titles[self.game[pair]]}"

    @cached_property
    def play_hours(self) -> np.ndarray:
        return self.hours[self.played]

    @cached_property
    def user_hours(self) -> np.ndarray:
        return np.bincount(self.user, self.hours, len(self.user_ids))

    @cached_property
    def resolution(self) -> float:
        """The step in which hours are recorded, such as 1 for whole hours, or a tenth if they are finer."""
        gaps = np.diff(np.sort(pd.unique(self.play_hours)))
        return float(np.clip(gaps.min(initial=1), FINEST_HOURS, 1))

    @cached_property
    def activity(self) -> pd.Series | None:
        """When each pair was last active, if that is known for most plays."""
        dates = self.last_played.fillna(self.first_seen)
        is_dated = dates.notna().to_numpy()
        return dates if share(is_dated[self.played | (not self.has_hours)]) > MOST else None

    @cached_property
    def days_covered(self) -> float | None:
        if self.activity is None or self.first_seen.hasnans:
            return None
        return float((self.activity.max() - self.first_seen.min()) / DAY) + 1

    @cached_property
    def account_hashes(self) -> np.ndarray:
        """For each user, a hash that is equal where the games and their hours are, in any log."""
        games = pd.util.hash_array(self.game_ids.to_numpy(), categorize=False)
        pairs = pd.util.hash_array(games[self.game] + pd.util.hash_array(self.hours))
        hashes = np.zeros(len(self.user_ids), np.uint64)
        np.add.at(hashes, self.user, pairs)
        return hashes

    @cached_property
    def distinctive(self) -> Mask:
        """Users with so much in their account that another is unlikely to have just the same."""
        if self.has_hours:
            return self.per_user(self.played) >= MIN_DISTINCTIVE_PLAYS
        return self.library_sizes >= MIN_DISTINCTIVE_GAMES


def _encode(column: pd.Series) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    """The code of each value, the value of each code, and how often each code occurs."""
    values = pd.Categorical(column)
    counts = np.bincount(values.codes, minlength=len(values.categories))
    if not counts.all():
        values = values.remove_unused_categories()
        counts = counts[counts > 0]
    return values.codes, values.categories.astype("str"), counts
