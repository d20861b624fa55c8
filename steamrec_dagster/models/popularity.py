"""The baseline."""

from dataclasses import dataclass

import numpy as np
import torch

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Model, ModelConfig, Training
from steamrec_dagster.models.tensors import tensor


@dataclass(frozen=True, kw_only=True)
class Popularity(ModelConfig):
    """The most played games, for everyone. Every other model must beat it, and it is never published."""

    family = "popularity"
    purchase_weight: float = 0.0
    hours_weight: float = 0.0
    star_weight: float = 0.0

    def fit(self, training: Training) -> "PopularityModel":
        players = self.weigh(training.interactions).sum(axis=0)
        # Ties are settled once, here: settled in each user's list, they would pass for personal taste.
        order = np.argsort(np.argsort(-players, kind="stable"))
        return PopularityModel(
            recipe=self, candidates=training.candidates, scores=(1 - order / len(order)).astype(np.float32)
        )


@dataclass(frozen=True, kw_only=True)
class PopularityModel(Model):
    scores: np.ndarray  # (games,)

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        return tensor(self.scores).repeat(len(interactions), 1)
