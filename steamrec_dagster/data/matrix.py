"""Who owns and plays what, in the form that every model reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.draws import hash_ids
from steamrec_dagster.data.indexes import cohorts
from steamrec_dagster.data.stars import MIDDLE_STARS, StarScale, liked_hours

OWNED = 0
WISHLIST = 1
NOT_INTERESTED = 2
UNDATED = 0.0
LATEST = 1.0
MAX_TRAINING_LIBRARY = 1_000


@dataclass(frozen=True)
class InteractionMatrix:
    """A users × games table in compressed rows: user `u` has `games[indptr[u]:indptr[u + 1]]`.

    A pair is one user and one game of theirs. Its time is the share of the log that is no newer than it, so
    a log that spans ten years and one that spans ten minutes have the same scale.
    """

    indptr: np.ndarray  # (users + 1,)
    games: np.ndarray  # (pairs,) the number of each pair's game
    hours: np.ndarray  # (pairs,) 0 unless the game was played and liked
    stars: np.ndarray  # (pairs,) likewise
    relations: np.ndarray  # (pairs,) `OWNED`, `WISHLIST` or `NOT_INTERESTED`
    times: np.ndarray  # (pairs,) from `UNDATED`, which is before all others, to `LATEST`
    cohort: np.ndarray  # (users,) from 0, the oldest account, to 1; NaN for someone who is not in the log
    user_keys: np.ndarray  # (users,) the hash of each id, for `draws`
    game_keys: np.ndarray  # (games,)

    @classmethod
    def from_ratings(cls, ratings: pd.DataFrame) -> Self:
        """From `INTERACTIONS`, whose category codes number the users and the games."""
        users = ratings["user_id"].cat
        games = ratings["game_id"].cat
        hours = liked_hours(ratings)
        return cls(
            indptr=_indptr(np.bincount(users.codes, minlength=len(users.categories))),
            games=games.codes.to_numpy(np.int32),
            hours=hours,
            stars=np.where(hours > 0, ratings["stars"].to_numpy(np.int8, na_value=MIDDLE_STARS), np.int8(0)),
            relations=_relations(ratings),
            times=_times(ratings["first_seen"]),
            cohort=cohorts(users.categories).astype(np.float32),
            user_keys=hash_ids(users.categories),
            game_keys=hash_ids(games.categories),
        )

    @classmethod
    def empty(cls, n_games: int) -> Self:
        """One user who is not in the log, and owns nothing."""
        return cls(
            indptr=np.zeros(2, np.int32),
            games=np.zeros(0, np.int32),
            hours=np.zeros(0, np.float32),
            stars=np.zeros(0, np.int8),
            relations=np.zeros(0, np.int8),
            times=np.zeros(0, np.float32),
            cohort=np.full(1, np.nan, np.float32),
            user_keys=np.zeros(1, np.uint64),
            game_keys=np.zeros(n_games, np.uint64),
        )

    @classmethod
    def for_new_user(cls, games: np.ndarray, hours: np.ndarray, scale: StarScale) -> Self:
        """The library of one user who is not in the log. `hours` are NaN where they are unknown."""
        library = replace(
            cls.empty(len(scale.mean)),
            indptr=_indptr(np.array([len(games)])),
            games=games.astype(np.int32),
            hours=hours,
            relations=np.full(len(games), OWNED, np.int8),
        )
        return library.as_new_users(scale)

    def __len__(self) -> int:
        return len(self.user_keys)

    @property
    def n_games(self) -> int:
        return len(self.game_keys)

    @cached_property
    def sizes(self) -> np.ndarray:
        """(users,) How many games each user owns."""
        return np.diff(self.indptr)

    @cached_property
    def users(self) -> np.ndarray:
        """(pairs,) The number of each pair's user."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @cached_property
    def played(self) -> np.ndarray:
        """(pairs,) Whether the user played the game, and did not dislike it."""
        return self.hours > 0

    @cached_property
    def owners(self) -> np.ndarray:
        """(games,) How many users own each game."""
        return self.per_game()

    @cached_property
    def players(self) -> np.ndarray:
        """(games,) How many users played each game."""
        return self.per_game(self.played)

    @property
    def is_dated(self) -> bool:
        return bool((self.times > UNDATED).any())

    @cached_property
    def now(self) -> float:
        """The time of the latest pair."""
        return float(self.times.max(initial=UNDATED))

    def freshness(self, half_life: float) -> np.ndarray:
        """(pairs,) 1 for the latest pairs, and half as much for each `half_life` before them."""
        return np.asarray(np.exp2((self.times - self.now) / half_life))

    @property
    def taste(self) -> Self:
        """What models learn and score from: owned games and the wish list."""
        return self.keep(self.relations != NOT_INTERESTED)

    def for_training(self) -> Self:
        """The `taste`, with each library cut down to its most played games.

        Counting what is owned together costs the square of a library, and some accounts own 30,000 games.
        """
        taste = self.taste
        is_large = (taste.sizes > MAX_TRAINING_LIBRARY)[taste.users]
        large = taste.keep(is_large)
        kept = ~is_large
        kept[is_large] = (
            large.rank_in_library(-large.hours, -taste.owners[large.games]) < MAX_TRAINING_LIBRARY
        )
        return taste.keep(kept)

    @property
    def excluded(self) -> Self:
        """What must never be listed: owned games, and those that the user is not interested in."""
        return self.keep(self.relations != WISHLIST)

    @property
    def pair_keys(self) -> np.ndarray:
        """(pairs,) The hash of each pair's ids, for `draws`."""
        rehashed_users = pd.util.hash_array(self.user_keys)  # A user and a game may have the same id.
        return np.asarray(rehashed_users[self.users] ^ self.game_keys[self.games])

    def per_game(self, values: np.ndarray | None = None) -> np.ndarray:
        """(games,) The sum of a value that each pair has."""
        return np.bincount(self.games, values, self.n_games).astype(np.float32)

    def per_user(self, values: np.ndarray) -> np.ndarray:
        """(users,) The sum of a value that each pair has."""
        return np.bincount(self.users, values, len(self)).astype(np.float32)

    def rank_in_library(self, *values: np.ndarray) -> np.ndarray:
        """(pairs,) Each pair's rank among its user's, from 0 for the lowest. Later values break ties."""
        order = np.lexsort((*reversed(values), self.users))
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order)) - self.indptr[self.users]
        return ranks

    def max_per_user(self, values: np.ndarray) -> np.ndarray:
        """(users,) The largest of a value that each pair has, or 0."""
        largest = np.zeros(len(self), np.float32)
        np.maximum.at(largest, self.users, values)
        return largest

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """(users, games) With one value for each pair; by default, 1."""
        if values is None:
            values = np.ones(len(self.games), np.float32)
        data = values.astype(np.float32, copy=False)
        return sparse.csr_array((data, self.games, self.indptr), shape=(len(self), self.n_games))

    def take(self, users: np.ndarray) -> Self:
        """Only the users with these numbers, in this order."""
        sizes = self.sizes[users]
        indptr = _indptr(sizes)
        offsets = self.indptr[users] - indptr[:-1]
        pairs = np.arange(indptr[-1]) + np.repeat(offsets, sizes)
        taken = self._with_pairs(indptr, pairs)
        return replace(taken, cohort=self.cohort[users], user_keys=self.user_keys[users])

    def keep(self, pairs: np.ndarray) -> Self:
        """The same users with only the marked pairs."""
        if pairs.all():
            return self
        sizes = np.bincount(self.users[pairs], minlength=len(self))
        return self._with_pairs(_indptr(sizes), pairs)

    def star_scale(self) -> StarScale:
        return StarScale.fit(self.games, self.hours, self.n_games)

    def with_refitted_stars(self) -> Self:
        """With stars that owe nothing to pairs that were taken away."""
        return replace(self, stars=self.star_scale().stars(self.games, self.hours))

    def without_account_age(self) -> Self:
        return replace(self, cohort=np.full(len(self), np.nan, np.float32))

    def without_dates(self) -> Self:
        return replace(self, times=np.full(len(self.games), UNDATED, np.float32))

    def as_new_users(self, scale: StarScale) -> Self:
        """With no account age, and with every game as a present interest.

        A game with NaN for hours was only named, and counts as well liked.
        """
        hours = np.where(np.isnan(self.hours), scale.four_star_hours(self.games), self.hours)
        return replace(
            self.without_account_age(),
            hours=hours.astype(np.float32),
            stars=scale.stars(self.games, hours.astype(np.float32)),
            times=np.full(len(self.games), LATEST, np.float32),
        )

    def _with_pairs(self, indptr: np.ndarray, pairs: np.ndarray) -> Self:
        return replace(
            self,
            indptr=indptr,
            games=self.games[pairs],
            hours=self.hours[pairs],
            stars=self.stars[pairs],
            relations=self.relations[pairs],
            times=self.times[pairs],
        )


def _relations(ratings: pd.DataFrame) -> np.ndarray:
    relations = np.full(len(ratings), OWNED, np.int8)
    relations[ratings["relation"] == "wishlist"] = WISHLIST
    relations[ratings["relation"] == "not_interested"] = NOT_INTERESTED
    return relations


def _times(first_seen: pd.Series) -> np.ndarray:
    is_dated = first_seen.notna().to_numpy()
    times = np.full(len(first_seen), UNDATED, np.float32)
    ranks = first_seen[is_dated].rank(method="max") + (~is_dated).sum()
    times[is_dated] = ranks / len(first_seen)
    return times


def _indptr(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
