"""Item-based collaborative filtering as a three-step random walk (RP3beta; Paudel et al. 2016)."""

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from steamrec_dagster.data.cooccurrence import strongest_links
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData, register_model, tunable
from steamrec_dagster.models.tensors import scale_columns, scale_rows, to_dense


class ItemKnnConfig(ModelConfig):
    popularity_damping: PositiveFloat = tunable(0.2, step=1.6, le=1)
    """A step to a game is divided by this power of its number of owners (the paper's beta)."""
    library_damping: PositiveFloat = tunable(0.5, step=1.5, le=1.5)
    """A step from a user is divided by this power of the size of their library."""
    shrinkage: PositiveFloat = tunable(10, step=4)
    """Added to a game's number of owners, so that the steps from a rare game count for less."""
    neighbours: PositiveInt = 100
    """How many links each game keeps."""


@register_model
class ItemKnn(Model):
    """Item-based collaborative filtering: from your games to their owners, and on to what those play."""

    family = "item_knn"
    max_trials = 8
    config: ItemKnnConfig

    weights: sparse.csr_array  # (games, games)

    def _fit(self, data: TrainingData) -> None:
        confidence = self.config.confidence(data.interactions)
        owners = np.maximum(data.interactions.owners, 1)
        sizes = np.maximum(data.interactions.sizes, 1)
        game_to_user = scale_columns(confidence, 1 / (owners + self.config.shrinkage))
        user_to_game = scale_rows(confidence, sizes**-self.config.library_damping)
        targets = data.candidates.listable / owners**self.config.popularity_damping
        user_to_game = scale_columns(user_to_game, targets)
        self.weights = strongest_links(game_to_user, user_to_game, self.config.neighbours)

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        return to_dense((self.config.confidence(interactions) @ self.weights)[:, games])

    def state_dict(self) -> StateDict:
        return {"weights": self.weights}

    def load_state_dict(self, state: StateDict) -> None:
        self.weights = state["weights"]
