"""Stars from hours: the textbook's way, and ours."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd

from steamrec_dagster.data.identity import identify_games

QUINTILES = [NormalDist().inv_cdf(share) for share in (0.2, 0.4, 0.6, 0.8)]
PRIOR_PLAYERS = 5


@dataclass(frozen=True)
class StarScale:
    """How long each game is usually played: the mean and spread of its players' log hours."""

    mean: np.ndarray  # (games,)
    spread: np.ndarray  # (games,)

    @classmethod
    def fit(cls, games: np.ndarray, hours: np.ndarray, n_games: int) -> Self:
        """Each game starts with `PRIOR_PLAYERS` who are typical of all games, which steadies a rare one."""
        games, logs = games[hours > 0], np.log(hours[hours > 0], dtype=float)
        mean, variance = (logs.mean(), logs.var()) if len(logs) else (0.0, 0.0)
        players = np.bincount(games, minlength=n_games) + PRIOR_PLAYERS
        means = (np.bincount(games, logs, n_games) + PRIOR_PLAYERS * mean) / players
        squares = np.bincount(games, (logs - means[games]) ** 2, n_games) + PRIOR_PLAYERS * variance
        return cls(means, np.maximum(np.sqrt(squares / players), 1e-3))

    def stars(self, games: np.ndarray, hours: np.ndarray) -> np.ndarray:
        """1 to 5, by the fifth of the game's players that the hours fall in; 0 for a game never played."""
        stars = np.zeros(len(games), np.int8)
        games, logs = games[hours > 0], np.log(hours[hours > 0], dtype=float)
        stars[hours > 0] = 1 + np.searchsorted(QUINTILES, (logs - self.mean[games]) / self.spread[games])
        return stars

    def fond_hours(self, games: np.ndarray) -> np.ndarray:
        """The hours of someone who gives each game four stars."""
        return np.asarray(np.exp(self.mean[games] + self.spread[games] / 2))


def liked_hours(pairs: pd.DataFrame) -> np.ndarray:
    """The hours that speak for a game. After a negative review, it is only owned."""
    return np.where(pairs["liked"], pairs["hours"], 0).astype(np.float32)


def add_stars(pairs: pd.DataFrame) -> pd.DataFrame:
    games, hours = pairs["game_id"].cat.codes.to_numpy(), liked_hours(pairs)
    stars = StarScale.fit(games, hours, len(pairs["game_id"].cat.categories)).stars(games, hours)
    return pairs.assign(stars=pd.arrays.IntegerArray(stars, mask=stars == 0))


def rate_like_the_textbook(events: pd.DataFrame, cutoffs: list[float]) -> pd.DataFrame:
    """Every row gets stars from its value, even where that is a purchase flag."""
    games, titles = identify_games(events)
    events = events.assign(game=pd.Categorical(titles)[games.codes])
    stars = 1 + np.searchsorted(cutoffs, events["value"], side="right").astype(np.int8)
    return events[["user_id", "game", "action", "value"]].assign(stars=stars)
