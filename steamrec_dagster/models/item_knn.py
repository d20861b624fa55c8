"""Item-based collaborative filtering as a three-step random walk (RP3beta; Paudel et al. 2016)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.models.base import Model, Recipe, Training, tunable
from steamrec_dagster.models.tensors import dense, links, scaled
from steamrec_dagster.prepare.libraries import Libraries

NEIGHBOURS = 100


@dataclass(frozen=True, kw_only=True)
class ItemKnn(Recipe):
    """Item-based collaborative filtering: from your games to their owners, and on to what those play."""

    family = "item_knn"
    max_trials = 8
    popularity_damping: float = tunable(0.2, step=1.6, most=1)
    library_damping: float = tunable(0.5, step=1.5, most=1.5)
    shrinkage: float = tunable(10, step=4)

    def fit(self, training: Training) -> "ItemKnnModel":
        libraries = training.libraries
        pairs, owners = self.weigh(libraries), libraries.owners[libraries.games]
        leaving = libraries.matrix(pairs.data / (owners + self.shrinkage))
        arriving = libraries.matrix(
            pairs.data * training.shelf.listable[libraries.games] / owners**self.popularity_damping
        )
        arriving = scaled(arriving, np.maximum(libraries.sizes, 1) ** -self.library_damping)
        return ItemKnnModel(recipe=self, shelf=training.shelf, walks=links(leaving, arriving, NEIGHBOURS))


@dataclass(frozen=True, kw_only=True)
class ItemKnnModel(Model):
    walks: sparse.csr_array  # (games, games)

    def score(self, libraries: Libraries) -> torch.Tensor:
        return dense(self.recipe.weigh(libraries) @ self.walks)
