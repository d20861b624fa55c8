"""Item-based collaborative filtering as a three-step random walk (RP3beta; Paudel et al. 2016)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Model, ModelConfig, Training, tunable
from steamrec_dagster.models.tensors import dense, links, scaled

NEIGHBOURS = 100


@dataclass(frozen=True, kw_only=True)
class ItemKnn(ModelConfig):
    """Item-based collaborative filtering: from your games to their owners, and on to what those play."""

    family = "item_knn"
    max_trials = 8
    popularity_damping: float = tunable(0.2, step=1.6, most=1)
    library_damping: float = tunable(0.5, step=1.5, most=1.5)
    shrinkage: float = tunable(10, step=4)

    def fit(self, training: Training) -> "ItemKnnModel":
        interactions = training.interactions
        pairs, owners = self.weigh(interactions), interactions.owners[interactions.games]
        leaving = interactions.matrix(pairs.data / (owners + self.shrinkage))
        arriving = interactions.matrix(
            pairs.data * training.candidates.listable[interactions.games] / owners**self.popularity_damping
        )
        arriving = scaled(arriving, np.maximum(interactions.sizes, 1) ** -self.library_damping)
        return ItemKnnModel(
            recipe=self, candidates=training.candidates, walks=links(leaving, arriving, NEIGHBOURS)
        )


@dataclass(frozen=True, kw_only=True)
class ItemKnnModel(Model):
    walks: sparse.csr_array  # (games, games)

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        return dense(self.recipe.weigh(interactions) @ self.walks)
