"""Who owns and plays what, in the form that every model reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.indexes import cohorts
from steamrec_dagster.data.stars import StarScale, liked_hours


@dataclass(frozen=True)
class InteractionMatrix:
    """A users × games table in compressed rows: user `u` owns `games[starts[u]:starts[u + 1]]`."""

    starts: np.ndarray  # (users + 1,)
    games: np.ndarray  # (pairs,)
    hours: np.ndarray  # (pairs,) 0 where a game is only owned
    stars: np.ndarray  # (pairs,) 0 where a game is only owned
    cohort: np.ndarray  # (users,) from 0, the oldest account, to 1; NaN for someone not in the log
    n_games: int

    @classmethod
    def from_ratings(cls, ratings: pd.DataFrame) -> Self:
        """From `INTERACTIONS`, whose category codes number the users and the games."""
        users = ratings["user_id"].cat
        games = ratings["game_id"].cat
        return cls(
            starts=_starts(np.bincount(users.codes, minlength=len(users.categories))),
            games=games.codes.to_numpy(np.int32),
            hours=liked_hours(ratings),
            stars=ratings["stars"].to_numpy(np.int8, na_value=0),
            cohort=cohorts(users.categories).astype(np.float32),
            n_games=len(games.categories),
        )

    @classmethod
    def of_one(cls, games: np.ndarray, hours: np.ndarray, scale: StarScale) -> Self:
        """One newcomer's library."""
        starts, blank = _starts(np.array([len(games)])), np.zeros(len(games))
        return cls(starts, games.astype(np.int32), hours, blank, np.zeros(1), len(scale.mean)).as_newcomers(
            scale
        )

    def __len__(self) -> int:
        return len(self.cohort)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def users(self) -> np.ndarray:
        """(pairs,) The owner in each pair."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @cached_property
    def played(self) -> np.ndarray:
        return self.hours > 0

    @cached_property
    def owners(self) -> np.ndarray:
        return self.per_game()

    @cached_property
    def players(self) -> np.ndarray:
        return self.per_game(self.played)

    def per_game(self, values: np.ndarray | None = None) -> np.ndarray:
        """(games,) The sum of a value that each pair has."""
        return np.bincount(self.games, values, self.n_games).astype(np.float32)

    def per_user(self, values: np.ndarray) -> np.ndarray:
        """(users,) The sum of a value that each pair has."""
        return np.bincount(self.users, values, len(self)).astype(np.float32)

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """(users, games) With one value for each pair; by default, 1."""
        data = (
            np.ones(len(self.games), np.float32) if values is None else values.astype(np.float32, copy=False)
        )
        return sparse.csr_array((data, self.games, self.starts), shape=(len(self), self.n_games))

    def take(self, users: np.ndarray) -> Self:
        starts = _starts(self.sizes[users])
        pairs = np.repeat(self.starts[users] - starts[:-1], self.sizes[users]) + np.arange(starts[-1])
        return replace(self._with(starts, pairs), cohort=self.cohort[users])

    def keep(self, pairs: np.ndarray) -> Self:
        """The same users with only the marked pairs."""
        return self._with(_starts(np.bincount(self.users[pairs], minlength=len(self))), pairs)

    def scale(self) -> StarScale:
        return StarScale.fit(self.games, self.hours, self.n_games)

    def restarred(self) -> Self:
        """With stars that owe nothing to pairs that were taken away."""
        return replace(self, stars=self.scale().stars(self.games, self.hours))

    def as_newcomers(self, scale: StarScale) -> Self:
        """With no account age. A game with NaN for hours was only named, and counts as well liked."""
        hours = np.where(np.isnan(self.hours), scale.fond_hours(self.games), self.hours).astype(np.float32)
        cohort = np.full(len(self), np.nan, np.float32)
        return replace(self, hours=hours, stars=scale.stars(self.games, hours), cohort=cohort)

    def _with(self, starts: np.ndarray, pairs: np.ndarray) -> Self:
        return replace(
            self, starts=starts, games=self.games[pairs], hours=self.hours[pairs], stars=self.stars[pairs]
        )


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
