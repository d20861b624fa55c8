"""The part of the first stage that needs dates: trends, recency, and which game follows which."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.cooccurrence import strongest_links
from steamrec_dagster.data.matrix import UNDATED, InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.factorization import random_embeddings
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.hybrid.features import Features, Pairs, per_user
from steamrec_dagster.models.tensors import scale_columns, scale_rows, sparse_matmul, to_dense, to_tensor
from steamrec_dagster.parallel import one_thread

SHORT_TREND = 1  # The second shortest of the half-lives.
SVD_LIBRARY_DAMPING = 0.5
SVD_POPULARITY_DAMPING = 0.25
POWER_ITERATIONS = 4


@dataclass(frozen=True)
class Timeline:
    config: HybridConfig
    now: float
    first_seen: np.ndarray  # (games,) the time of each game's first pair
    trends: np.ndarray  # (half-lives, games) the log of each game's share of recent players
    trend: np.ndarray  # (games,) the same, at the half-life that `trending` was tuned to
    links: dict[str, sparse.csr_array]  # (games, games) each
    embeddings: np.ndarray  # (games, width) of length 1

    @classmethod
    def fit(cls, config: HybridConfig, data: TrainingData) -> Self:
        interactions = data.interactions
        options = config.timeline
        first_seen = np.full(interactions.n_games, interactions.now, np.float32)
        np.minimum.at(first_seen, interactions.games, interactions.times)
        confidence = config.confidence(interactions)
        freshness = interactions.freshness(options.link_half_life)

        def log_trend(half_life: float) -> np.ndarray:
            counts = interactions.per_game(interactions.played * interactions.freshness(half_life))
            return np.asarray(np.log((counts + options.min_count) / (counts.sum() + 1)))

        return cls(
            config=config,
            now=interactions.now,
            first_seen=first_seen,
            trends=np.stack([log_trend(half_life) for half_life in options.trend_half_lives]),
            trend=log_trend(config.trending.half_life),
            links={
                "walk": _random_walk(confidence, data.candidates, config),
                "recent_walk": _random_walk(
                    interactions.matrix(confidence.data * freshness), data.candidates, config
                ),
                "follows": _follows(interactions, freshness, config),
            },
            embeddings=_embeddings(interactions, options.embedding_size, data.seed),
        )

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> dict[str, torch.Tensor]:
        """(users, len(games)) under `total`: the log of a walk's strength, plus the trend."""
        options = self.config.timeline
        profile = sum(self._profiles(interactions).values())
        walk = to_dense((profile @ self.links["recent_walk"])[:, games])
        trend = to_tensor(options.trend_weight * self.trend[games])
        return {"total": walk.add_(options.min_walk).log_().add_(trend)}

    def features(self, pairs: Pairs, scores: dict[str, torch.Tensor]) -> dict[str, Features]:
        profiles = self._profiles(pairs.interactions)
        return {
            "sequence": self._link_features(pairs, profiles),
            "embedding": {name: self._cosine(pairs, profile) for name, profile in profiles.items()},
            "trend": self._trend_features(pairs),
            "recency": self._recency_features(pairs, profiles),
        }

    def state_dict(self) -> StateDict:
        return {
            "now": np.array(self.now),
            "first_seen": self.first_seen,
            "trends": self.trends,
            "trend": self.trend,
            "links": self.links,
            "embeddings": self.embeddings,
        }

    @classmethod
    def from_state_dict(cls, config: HybridConfig, state: StateDict, candidates: CandidateFilter) -> Self:
        return cls(
            config=config,
            now=float(state["now"]),
            first_seen=state["first_seen"],
            trends=state["trends"],
            trend=state["trend"],
            links=state["links"],
            embeddings=state["embeddings"],
        )

    def _profiles(self, interactions: InteractionMatrix) -> dict[str, sparse.csr_array]:
        """(users, games) Weights that sum to 1: over the whole library, and over its latest games."""
        confidence = self.config.confidence(interactions).data
        latest = np.exp2(-_later_games(interactions) / self.config.timeline.latest_games)
        weights = {"library": confidence, "latest": confidence * latest}
        return {
            name: interactions.matrix(values / interactions.per_user(values)[interactions.users])
            for name, values in weights.items()
        }

    def _link_features(self, pairs: Pairs, profiles: dict[str, sparse.csr_array]) -> Features:
        features = {}
        for kind in sorted(self.links):
            for name, profile in profiles.items():
                strength = pairs.gather(profile @ self.links[kind], np.arange(profile.shape[0]))
                features[f"{kind}_from_{name}"] = (strength + self.config.timeline.min_link).log()
        return features

    def _cosine(self, pairs: Pairs, profile: sparse.csr_array) -> torch.Tensor:
        embeddings = to_tensor(self.embeddings)
        users = torch.nn.functional.normalize(sparse_matmul(profile, embeddings))
        return (torch.nn.functional.embedding(pairs.games, embeddings) @ users[:, :, None]).squeeze(2)

    def _trend_features(self, pairs: Pairs) -> Features:
        """A long trend and a short one, and how far each trend lies above the next longer one."""
        half_lives = self.config.timeline.trend_half_lives
        features = {"long": pairs.of_game(self.trends[-1]), "short": pairs.of_game(self.trends[SHORT_TREND])}
        for half_life, rise in zip(half_lives, -np.diff(self.trends, axis=0), strict=False):
            features[f"rise_{half_life}"] = pairs.of_game(rise)
        return features

    def _recency_features(self, pairs: Pairs, profiles: dict[str, sparse.csr_array]) -> Features:
        interactions = pairs.interactions
        min_time = self.config.timeline.min_time
        last_active = per_user(np.minimum(interactions.max_per_user(interactions.times), self.now))
        released = pairs.of_game(self.first_seen)
        log_age = np.log(self.now - self.first_seen + min_time)
        features = {
            "log_game_age": pairs.of_game(log_age),
            "log_idle_time": (self.now - last_active + min_time).log(),
            "released_since_last_active": (released > last_active).float(),
        }
        for name, profile in profiles.items():
            features[f"newer_than_{name}"] = released - per_user(profile @ self.first_seen)
            features[f"trend_of_{name}"] = per_user(profile @ self.trend)
        return features


def _later_games(interactions: InteractionMatrix) -> np.ndarray:
    """(pairs,) How many of the user's games came later. Games of one time share the mean of their places."""
    ties_forward = interactions.rank_in_library(-interactions.times, interactions.games)
    ties_backward = interactions.rank_in_library(-interactions.times, -interactions.games)
    places = (ties_forward + ties_backward) / 2
    first_place = np.full(len(interactions), np.inf)
    np.minimum.at(first_place, interactions.users, places)
    return np.asarray(places - first_place[interactions.users], np.float32)


def _random_walk(
    weights: sparse.csr_array, candidates: CandidateFilter, config: HybridConfig
) -> sparse.csr_array:
    """(games, games) From a game to its owners and on to their games, with popular targets damped."""
    per_game = weights.sum(axis=0) + config.features.link_shrinkage
    library_weight = weights.sum(axis=1) + 1
    to_user = scale_columns(weights, 1 / per_game)
    to_game = scale_columns(
        scale_rows(weights, library_weight**-0.5), candidates.listable / np.sqrt(per_game)
    )
    return strongest_links(to_user, to_game, config.timeline.links)


def _follows(
    interactions: InteractionMatrix, freshness: np.ndarray, config: HybridConfig
) -> sparse.csr_array:
    """(games, games) The share of a game's owners who got the column's game soon after it."""
    order = np.lexsort((interactions.pair_keys, interactions.times, interactions.users))
    shape = (interactions.n_games, interactions.n_games)
    counts = sparse.csr_array(shape, dtype=np.float32)
    for step in range(1, config.timeline.follow_steps + 1):
        earlier = order[:-step]
        later = order[step:]
        in_order = (interactions.users[earlier] == interactions.users[later]) & (
            interactions.times[later] > UNDATED
        )
        cells = (interactions.games[earlier[in_order]], interactions.games[later[in_order]])
        counts += sparse.csr_array((freshness[later[in_order]] / step, cells), shape=shape)
    return scale_rows(counts, 1 / (interactions.per_game(freshness) + config.features.link_shrinkage))


def _embeddings(interactions: InteractionMatrix, width: int, seed: int) -> np.ndarray:
    """(games, width) The leading singular vectors, by subspace iteration from a start that is keyed by id."""
    owned = scale_rows(interactions.matrix(), np.maximum(interactions.sizes, 1) ** -SVD_LIBRARY_DAMPING)
    owned = scale_columns(owned, np.maximum(interactions.owners, 1) ** -SVD_POPULARITY_DAMPING)
    basis = to_tensor(random_embeddings(interactions.game_keys, width, seed, "svd"))
    with one_thread():  # Rounding depends on the number of threads, and a rerun must give the same lists.
        for _ in range(POWER_ITERATIONS):
            basis = torch.linalg.qr(to_tensor(owned.T @ (owned @ basis.numpy()))).Q.contiguous()
    return torch.nn.functional.normalize(basis).numpy()
