"""The baseline."""

import numpy as np
import torch

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, TrainingData, register_model
from steamrec_dagster.models.tensors import to_tensor


@register_model
class Popularity(Model):
    """The most played games, for everyone. Every other model must beat it, and it is never published."""

    family = "popularity"
    is_baseline = True

    scores: np.ndarray  # (games,)

    def _fit(self, data: TrainingData) -> None:
        self.scores = chart_scores(data.interactions.players)

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        return to_tensor(self.scores[games]).repeat(len(interactions), 1)

    def state_dict(self) -> StateDict:
        return {"scores": self.scores}

    def load_state_dict(self, state: StateDict) -> None:
        self.scores = state["scores"]


def chart_scores(*counts: np.ndarray) -> np.ndarray:
    """(games,) From 1 for the largest count down towards 0, with no ties. Later counts break them first.

    Ties that were settled in each user's list would pass for personal taste.
    """
    order = np.lexsort([-values for values in reversed(counts)])
    positions = np.argsort(order)
    return (1 - positions / len(order)).astype(np.float32)
