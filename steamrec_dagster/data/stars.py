"""Stars from hours: the textbook's way, and ours."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd

from steamrec_dagster.data.frames import rows_where
from steamrec_dagster.data.identity import identify_games
from steamrec_dagster.data.interactions import is_positive

QUINTILES = [NormalDist().inv_cdf(share) for share in (0.2, 0.4, 0.6, 0.8)]
FOURTH_QUINTILE_MIDDLE = NormalDist().inv_cdf(0.7)
MIDDLE_STARS = 3
HOURS_IF_NONE_KNOWN = 1.0  # Any value would do for a log without hours, since all pairs get the same.
PRIOR_PLAYERS = 5
MIN_DEVIATION = 1e-3  # For a log in which everyone has the same hours.


@dataclass(frozen=True)
class StarScale:
    """How long each game is usually played: a normal distribution of its players' log hours."""

    mean: np.ndarray  # (games,)
    deviation: np.ndarray  # (games,)

    @classmethod
    def fit(cls, games: np.ndarray, hours: np.ndarray, n_games: int) -> Self:
        """Each game starts with `PRIOR_PLAYERS` who are typical of all games, which steadies a rare one."""
        played = hours > 0
        games = games[played]
        log_hours = np.log(hours[played], dtype=float)
        prior_mean = log_hours.mean() if played.any() else 0.0
        prior_variance = log_hours.var() if played.any() else 0.0

        players = np.bincount(games, minlength=n_games) + PRIOR_PLAYERS
        mean = (np.bincount(games, log_hours, n_games) + PRIOR_PLAYERS * prior_mean) / players
        squared_errors = np.bincount(games, (log_hours - mean[games]) ** 2, n_games)
        variance = (squared_errors + PRIOR_PLAYERS * prior_variance) / players
        return cls(mean, np.maximum(np.sqrt(variance), MIN_DEVIATION))

    def stars(self, games: np.ndarray, hours: np.ndarray) -> np.ndarray:
        """1 to 5, by the quintile of the hours among the game's players; 0 for a game never played."""
        played = hours > 0
        log_hours = np.log(hours[played], dtype=float)
        z_scores = (log_hours - self.mean[games[played]]) / self.deviation[games[played]]
        stars = np.zeros(len(games), np.int8)
        stars[played] = 1 + np.searchsorted(QUINTILES, z_scores)
        return stars

    def four_star_hours(self, games: np.ndarray) -> np.ndarray:
        """The hours in the middle of each game's fourth quintile."""
        return np.asarray(np.exp(self.mean[games] + FOURTH_QUINTILE_MIDDLE * self.deviation[games]))


def liked_hours(interactions: pd.DataFrame) -> np.ndarray:
    """The hours that speak for a game: 0 unless it is a positive example, and typical where unknown."""
    hours = interactions["hours"].where(is_positive(interactions), 0)
    if hours.hasnans:
        known = hours[hours > 0]
        hours = hours.fillna(known.median() if len(known) else HOURS_IF_NONE_KNOWN)
    return hours.to_numpy(np.float32)


def add_stars(interactions: pd.DataFrame) -> pd.DataFrame:
    """Only a positive example with known hours has stars."""
    games = interactions["game_id"].cat.codes.to_numpy()
    hours = np.where(interactions["hours"].isna(), 0, liked_hours(interactions))
    stars = StarScale.fit(games, hours, len(interactions["game_id"].cat.categories)).stars(games, hours)
    return interactions.assign(stars=pd.arrays.IntegerArray(stars, mask=stars == 0))


def rate_like_the_textbook(events: pd.DataFrame, cutoffs: list[float]) -> pd.DataFrame:
    """Every row gets stars from its value, even where that is a purchase flag."""
    events = rows_where(
        events, (events["action"].isin(["purchase", "play"]) & events["value"].notna()).to_numpy()
    )
    games, titles = identify_games(events)
    events = events.assign(game=pd.Categorical(titles)[games.codes])
    stars = 1 + np.searchsorted(cutoffs, events["value"], side="right").astype(np.int8)
    return events[["user_id", "game", "action", "value"]].assign(stars=stars)
