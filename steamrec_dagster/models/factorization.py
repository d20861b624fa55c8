"""The textbook model, repaired: honest labels, a dot product, and a loss that is about ranking.

A user's embedding is a sum over the games that they own (as in SVD++), so anyone has one without retraining.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from scipy import sparse
from torch import nn

from steamrec_dagster.data import draws
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import mark_add_ons
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData, register_model, tunable
from steamrec_dagster.models.gradient_descent import MASKED_LOGIT, TrainingSchedule, train
from steamrec_dagster.models.tensors import (
    positions_in,
    scale_columns,
    scale_rows,
    select_columns,
    sparse_matmul,
    to_tensor,
)

INITIAL_RANGE = 0.09  # Embeddings start between minus this and this.
PRIOR_PLAYERS = 0.1  # Keeps the first bias of an unplayed game finite.
MIN_ADD_ON_OWNERS = 9  # Among titles with fewer owners, nine in ten owning one game is chance.


class FactorizationConfig(ModelConfig):
    weight_decay: PositiveFloat = tunable(0.5, step=3)
    """AdamW's decay of the embeddings."""
    embedding_size: PositiveInt = 64
    """The width of every embedding."""
    cohorts: PositiveInt = 30
    """How many ages of account have an embedding."""
    cohort_bandwidth: PositiveFloat = 1.5
    """An account's embedding is a mix of the cohorts about this near to it."""
    target_share: float = Field(0.25, gt=0, lt=1)
    """The share of a library that each training step hides and asks for."""
    new_user_share: float = Field(0.1, ge=0, le=1)
    """The share of training users whose account age is hidden, so that new users are served too."""
    min_log_probability: float = -20.0
    """The lowest score, which is also that of every game outside the head."""
    schedule: TrainingSchedule = TrainingSchedule(
        epochs=24, batch_size=256, learning_rate=0.025, max_steps=3_000
    )
    """For the model that is published."""
    trial_schedule: TrainingSchedule = TrainingSchedule(
        epochs=12, batch_size=256, learning_rate=0.025, max_steps=300
    )
    """For the many that are only measured, or that the hybrid's re-ranker learns from."""


class FactorizationNetwork(nn.Module):
    """Scores each game of the head by the dot product of its embedding and the user's."""

    def __init__(self, config: FactorizationConfig, weights: StateDict) -> None:
        super().__init__()
        self.config = config
        self.owned = nn.Parameter(to_tensor(weights["owned"]))  # (games, width) what owning a game adds
        self.cohorts = nn.Parameter(to_tensor(weights["cohorts"]))  # (cohorts, width) what account age adds
        self.games = nn.Parameter(to_tensor(weights["games"]))  # (head, width)
        self.bias = nn.Parameter(to_tensor(weights["bias"]))  # (head,)

    def forward(self, interactions: InteractionMatrix) -> torch.Tensor:
        """(users, head) Logits."""
        confidence = self.config.confidence(interactions)
        total = np.maximum(interactions.per_user(confidence.data), 1)
        users = sparse_matmul(scale_rows(confidence, total**-0.5), self.owned)
        users = users + self._cohort_mix(interactions) @ self.cohorts
        return nn.functional.linear(users, self.games, self.bias)

    def _cohort_mix(self, interactions: InteractionMatrix) -> torch.Tensor:
        """(users, cohorts) A Gaussian around each account's age. It is all 0 for a new user."""
        centres = torch.linspace(0, 1, self.config.cohorts)
        distance = (to_tensor(interactions.cohort)[:, None] - centres) * self.config.cohorts
        return (-((distance / self.config.cohort_bandwidth) ** 2) / 2).softmax(dim=1).nan_to_num(0)


@register_model
class Factorization(Model):
    """Matrix factorization: the dot product of user and game embeddings, trained for ranking."""

    family = "factorization"
    max_trials = 3
    config: FactorizationConfig

    head: np.ndarray  # (head,) the numbers of the games that it can score
    network: FactorizationNetwork

    def _fit(self, data: TrainingData) -> None:
        interactions = data.interactions
        self.head = data.head(interactions.players * data.candidates.listable)
        self.network = FactorizationNetwork(self.config, self._initial_weights(data))
        add_ons = scale_columns(data.add_ons, interactions.owners >= MIN_ADD_ON_OWNERS)
        examples = interactions.take(np.flatnonzero(interactions.sizes > 1))

        def batch_loss(users: np.ndarray, epoch: int) -> torch.Tensor:
            batch = hide_cohorts(examples.take(users), self.config.new_user_share, data.seed, epoch)
            hidden = draws.uniform(batch.pair_keys, data.seed, "hide", epoch) < self.config.target_share
            return self._loss(batch, hidden, add_ons)

        embeddings = [self.network.owned, self.network.cohorts, self.network.games]
        groups: list[dict[str, Any]] = [
            {"params": embeddings, "weight_decay": self.config.weight_decay},
            {"params": [self.network.bias], "weight_decay": 0},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = self.config.schedule if data.is_whole_log else self.config.trial_schedule
        self.losses = train(optimizer, batch_loss, examples.user_keys, schedule, data.seed)

    @torch.no_grad()
    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        """The log of each game's probability."""
        lowest = self.config.min_log_probability
        log_probability = self.network(interactions).log_softmax(dim=1).clamp_(min=lowest)
        columns = positions_in(self.head, interactions.n_games)[games]
        return select_columns(log_probability, columns, missing=lowest)

    @property
    def uses_account_age(self) -> bool:
        return True

    @property
    def game_embeddings(self) -> np.ndarray:
        """(head, width)"""
        return self.network.games.detach().numpy()

    def state_dict(self) -> StateDict:
        return {
            "head": self.head,
            "owned": self.network.owned.detach().numpy(),
            "cohorts": self.network.cohorts.detach().numpy(),
            "games": self.game_embeddings,
            "bias": self.network.bias.detach().numpy(),
        }

    def load_state_dict(self, state: StateDict) -> None:
        self.head = state["head"]
        self.network = FactorizationNetwork(self.config, state)

    def _initial_weights(self, data: TrainingData) -> StateDict:
        width = self.config.embedding_size
        keys = data.interactions.game_keys
        return {
            "owned": random_embeddings(keys, width, data.seed, "owned"),
            "cohorts": np.zeros((self.config.cohorts, width), np.float32),
            "games": random_embeddings(keys[self.head], width, data.seed, "games"),
            "bias": np.log(data.interactions.players[self.head] + PRIOR_PLAYERS),
        }

    def _loss(self, batch: InteractionMatrix, hidden: np.ndarray, add_ons: sparse.csr_array) -> torch.Tensor:
        """The cross-entropy of the played games among the `hidden` pairs, given the rest of each library."""
        column_of_game = positions_in(self.head, batch.n_games)
        in_head = column_of_game[batch.games] >= 0
        is_target = hidden & batch.played & in_head
        is_history = ~hidden & ~mark_add_ons(batch, is_target, add_ons)

        with_target = np.flatnonzero(batch.per_user(is_target))
        targets = batch.keep(is_target).take(with_target)
        others = batch.keep(in_head & ~is_target).take(with_target)
        logits = self.network(batch.keep(is_history).take(with_target))
        # The user's other games are not wrong answers. Autograd would copy all logits to record this.
        logits.detach()[others.users, column_of_game[others.games]] = MASKED_LOGIT

        log_probability = logits.log_softmax(dim=1)[targets.users, column_of_game[targets.games]]
        weights = to_tensor(targets.sizes[targets.users] ** -0.5).float()
        loss: torch.Tensor = -(log_probability @ weights) / len(batch)
        return loss


def hide_cohorts(interactions: InteractionMatrix, share: float, *seed: int) -> InteractionMatrix:
    """Pass some users off as new ones, whose account age is unknown."""
    is_new = draws.uniform(interactions.user_keys, *seed, "new user") < share
    return replace(interactions, cohort=np.where(is_new, np.nan, interactions.cohort))


def random_embeddings(keys: np.ndarray, width: int, *seed: int | str) -> np.ndarray:
    """(keys, width) Each game starts from the same point, whichever other games there are."""
    columns = [draws.uniform(keys, *seed, column) for column in range(width)]
    return np.asarray((2 * np.stack(columns, axis=1) - 1) * INITIAL_RANGE, np.float32)
