"""The re-ranker's inputs. Each is a named tensor that broadcasts to (users, shortlist)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.hybrid.config import FeatureConfig
from steamrec_dagster.models.tensors import to_tensor

Features = dict[str, torch.Tensor]

MIN_BEST_SCORE = 1e-4  # Stands in for the best score of a user whom a model knows nothing about.


@dataclass(frozen=True)
class Pairs:
    """Some users, and the games on each one's shortlist."""

    interactions: InteractionMatrix
    scored_games: np.ndarray  # (scored,) the numbers of the games that the shortlists were chosen from
    columns: torch.Tensor  # (users, shortlist) positions in `scored_games`

    @cached_property
    def games(self) -> torch.Tensor:
        """(users, shortlist) Game numbers."""
        return to_tensor(self.scored_games)[self.columns]

    def pick(self, scores: torch.Tensor) -> torch.Tensor:
        """(users, shortlist) from (users, scored)."""
        return scores.gather(1, self.columns)

    def gather(self, scores: sparse.csr_array, users: np.ndarray, reduce: str = "sum") -> torch.Tensor:
        """(users, shortlist) from (rows, games) and the user of each row. A user's rows become one."""
        n_users, length = self.columns.shape
        scores = scores[:, self.scored_games]
        user_of_entry = np.repeat(users.astype(np.int64), np.diff(scores.indptr))
        # What is off the shortlist is gathered in one more column, which is dropped.
        cells = to_tensor(user_of_entry * (length + 1) + self._places[user_of_entry, scores.indices])
        totals = torch.zeros(n_users * (length + 1)).scatter_reduce_(0, cells, to_tensor(scores.data), reduce)
        return totals.view(n_users, length + 1)[:, :length]

    def of_game(self, values: np.ndarray) -> torch.Tensor:
        """(users, shortlist) from a value for each game."""
        return to_tensor(values).take(self.games)

    @cached_property
    def _places(self) -> np.ndarray:
        """(users, scored) Each game's place on the shortlist, or one past the last if it is not on it."""
        n_users, length = self.columns.shape
        places = torch.full((n_users, len(self.scored_games)), length, dtype=torch.int16)
        on_list = torch.arange(length, dtype=torch.int16).expand_as(self.columns)
        return places.scatter_(1, self.columns, on_list).numpy()


def mean_per_game(interactions: InteractionMatrix, values: np.ndarray) -> np.ndarray:
    """(games,) The mean of a value that each pair has. One more pair, a typical one, steadies a rare game."""
    typical = float(values.mean()) if len(values) else 0.0
    return np.asarray((interactions.per_game(values) + typical) / (interactions.owners + 1))


def game_statistics(interactions: InteractionMatrix) -> dict[str, np.ndarray]:
    """(games,) each."""
    plays = interactions.keep(interactions.played)
    return {
        "log_players": np.log1p(interactions.players),
        "share_played": mean_per_game(interactions, interactions.played),
        "log_hours": mean_per_game(plays, np.log1p(plays.hours)),
        "log_library_size": mean_per_game(plays, np.log1p(interactions.sizes)[plays.users]),
    }


def score_features(scores: torch.Tensor, from_played: torch.Tensor, config: FeatureConfig) -> Features:
    """An item model's scores as they are and beside the user's best, plain and in logs."""
    best = scores.amax(dim=1, keepdim=True).clamp(min=MIN_BEST_SCORE)
    positive = scores.clamp(min=0)
    return {
        "score": scores,
        "share_of_best": (scores / best).clamp(min=-1),
        "log_score": (positive + config.score_floor).log(),
        "log_score_above_floor": (positive + config.relative_score_floor * best).log(),
        "score_from_played": from_played,
    }


def link_features(links: sparse.csr_array, pairs: Pairs) -> Features:
    """The strongest of the `links` from a user's games to each shortlisted game, their sum and their mean."""
    interactions = pairs.interactions
    outgoing = links[interactions.games]  # (owned pairs, games)
    total = pairs.gather(outgoing, interactions.users)
    return {
        "max": pairs.gather(outgoing, interactions.users, "amax"),
        "log_sum": total.log1p(),
        "root_mean": (total / per_user(np.maximum(interactions.sizes, 1))).sqrt(),
    }


def game_features(statistics: dict[str, np.ndarray], pairs: Pairs) -> Features:
    features = {name: pairs.of_game(statistics[name]) for name in sorted(statistics)}
    features["library_size_gap"] = features["log_library_size"] - per_user(np.log1p(pairs.interactions.sizes))
    return features


def user_features(statistics: dict[str, np.ndarray], interactions: InteractionMatrix) -> Features:
    plays = interactions.per_user(interactions.played)
    sizes = np.maximum(interactions.sizes, 1)
    popularity = interactions.per_user(statistics["log_players"][interactions.games])
    return {
        "log_owned": per_user(np.log1p(interactions.sizes)),
        "log_played": per_user(np.log1p(plays)),
        "share_played": per_user(plays / sizes),
        "log_hours": per_user(np.log1p(interactions.per_user(interactions.hours))),
        "mean_popularity": per_user(popularity / sizes),
    }


def per_user(values: np.ndarray) -> torch.Tensor:
    """(users, 1)"""
    return to_tensor(values.astype(np.float32))[:, None]
