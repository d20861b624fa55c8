"""User-based collaborative filtering. Neighbours come from a bounded pool, so cost is linear in users."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Model, ModelConfig, Training, tunable
from steamrec_dagster.models.tensors import dense, strongest, unit

POOL = 8_000


@dataclass(frozen=True, kw_only=True)
class UserKnn(ModelConfig):
    """User-based collaborative filtering: what the players with the most similar libraries play."""

    family = "user_knn"
    max_trials = 5
    neighbours: float = tunable(400, step=2, most=1_600)
    sharpness: float = tunable(2, step=1.5)

    def fit(self, training: Training) -> "UserKnnModel":
        interactions = training.interactions
        telling = np.flatnonzero(interactions.sizes >= 2)
        pool = interactions.take(np.sort(np.random.default_rng(training.seed).permutation(telling)[:POOL]))
        return UserKnnModel(
            recipe=self,
            candidates=training.candidates,
            tastes=sparse.csr_array(unit(self.weigh(pool)).T),
            plays=self.weigh(pool.keep(pool.played)),
        )


@dataclass(frozen=True, kw_only=True)
class UserKnnModel(Model):
    recipe: UserKnn
    tastes: sparse.csr_array  # (games, pool)
    plays: sparse.csr_array  # (pool, games)

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        cosines = dense(unit(self.recipe.weigh(interactions)) @ self.tastes)
        nearest = strongest(cosines, max(1, round(self.recipe.neighbours)))
        nearest.data **= self.recipe.sharpness
        return dense(nearest @ self.plays)
