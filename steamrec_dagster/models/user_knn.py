"""User-based collaborative filtering. Neighbours come from a bounded pool, so the cost is linear in users."""

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from steamrec_dagster.data import draws
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData, register_model, tunable
from steamrec_dagster.models.tensors import normalize_rows, sparse_top_k, to_dense


class UserKnnConfig(ModelConfig):
    neighbours: PositiveInt = tunable(400, step=2, le=1_600)
    """How many of the most similar users have a say."""
    sharpness: PositiveFloat = tunable(2, step=1.5)
    """A neighbour counts by this power of their cosine similarity."""
    pool_size: PositiveInt = 4_000
    """Neighbours are sought in a sample of this many users."""


@register_model
class UserKnn(Model):
    """User-based collaborative filtering: what the players with the most similar libraries play."""

    family = "user_knn"
    max_trials = 5
    config: UserKnnConfig

    profiles: sparse.csr_array  # (games, pool) each column has a length of 1
    plays: sparse.csr_array  # (pool, games)

    def _fit(self, data: TrainingData) -> None:
        # Someone with one game is similar only to those who own it already.
        pool = data.interactions.take(np.flatnonzero(data.interactions.sizes > 1))
        pool = pool.take(draws.sample(pool.user_keys, self.config.pool_size, data.seed, "pool"))
        self.profiles = sparse.csr_array(normalize_rows(self.config.confidence(pool)).T)
        self.plays = self.config.confidence(pool.keep(pool.played))

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        similarity = to_dense(normalize_rows(self.config.confidence(interactions)) @ self.profiles)
        neighbours = sparse_top_k(similarity, self.config.neighbours)
        neighbours.data **= self.config.sharpness
        return to_dense(neighbours @ self.plays[:, games])

    def state_dict(self) -> StateDict:
        return {"profiles": self.profiles, "plays": self.plays}

    def load_state_dict(self, state: StateDict) -> None:
        self.profiles = state["profiles"]
        self.plays = state["plays"]
