"""The textbook model, repaired: honest labels, a dot product, and a loss that is about ranking.

A user's embedding is a sum over the games that they own (as in SVD++), so anyone has one without retraining.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import given_away
from steamrec_dagster.models.base import Model, ModelConfig, Training, tunable
from steamrec_dagster.models.descent import descend
from steamrec_dagster.models.tensors import scaled, tensor, times

WIDTH = 64
COHORTS = 30
HIDDEN_SHARE = 0.25
NEWCOMER_SHARE = 0.1
UNLIKELY = -20.0


@dataclass(frozen=True, kw_only=True)
class Factorization(ModelConfig):
    """Matrix factorization: the dot product of user and game embeddings, trained for ranking."""

    family = "factorization"
    max_trials = 3
    weight_decay: float = tunable(0.5, step=3)

    def fit(self, training: Training) -> "FactorizationModel":
        interactions = training.interactions
        players = interactions.players * training.candidates.listable
        head = training.head(players)
        column = np.full(interactions.n_games, -1)
        column[head] = np.arange(len(head))
        random, generator = np.random.default_rng(training.seed), torch.Generator().manual_seed(training.seed)
        owned = torch.randn(interactions.n_games, WIDTH, generator=generator) * 0.05
        games = torch.randn(len(head), WIDTH, generator=generator) * 0.05
        cohorts, bias = torch.zeros(COHORTS, WIDTH), tensor(np.log(players[head] + 0.1))

        # Among titles with a handful of owners, nine in ten owning one game is chance.
        add_ons = sparse.csr_array(training.companions * (interactions.owners >= 9))
        add_ons.eliminate_zeros()

        def loss(users: np.ndarray) -> torch.Tensor:
            """Hide some of each library, and ask for the played games among them."""
            batch = interactions.take(users)
            hidden, columns = random.random(len(batch.games)) < HIDDEN_SHARE, column[batch.games]
            wanted = hidden & batch.played & (columns >= 0)
            asked = batch.per_user(wanted)
            rows = (np.cumsum(asked > 0) - 1)[
                batch.users
            ]  # Only those who are asked for something are scored.
            shown = batch.keep(~hidden & ~given_away(batch, wanted, add_ons)).take(np.flatnonzero(asked))
            logits = torch.addmm(bias, _embed(self, forget_cohorts(shown, random), owned, cohorts), games.T)
            own = ~wanted & (columns >= 0) & (asked > 0)[batch.users]
            logits.detach().numpy()[rows[own], columns[own]] = -1e4
            share = tensor(asked[batch.users[wanted]] ** -0.5)
            return -(logits.log_softmax(1)[rows[wanted], columns[wanted]] @ share) / len(users)

        groups = [([owned, games, cohorts], self.weight_decay), ([bias], 0.0)]
        learners = np.flatnonzero(interactions.sizes >= 2)
        losses = descend(loss, groups, learners, random, epochs=12, batch=256, rate=0.025, max_steps=3_000)
        return FactorizationModel(
            recipe=self,
            candidates=training.candidates,
            losses=losses,
            head=head,
            owned=owned.numpy(),
            cohorts=cohorts.numpy(),
            games=games.numpy(),
            bias=bias.numpy(),
        )


@dataclass(frozen=True, kw_only=True)
class FactorizationModel(Model):
    head: np.ndarray  # (head,)
    owned: np.ndarray  # (games, width) what owning a game adds to a user's embedding
    cohorts: np.ndarray  # (cohorts, width) what the age of their account adds
    games: np.ndarray  # (head, width)
    bias: np.ndarray  # (head,)

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        """The log of each game's probability."""
        users = _embed(self.recipe, interactions, tensor(self.owned), tensor(self.cohorts))
        likelihood = torch.addmm(tensor(self.bias), users, tensor(self.games).T).log_softmax(1)
        scores = torch.full((len(interactions), interactions.n_games), UNLIKELY)
        return scores.index_copy_(1, tensor(self.head), likelihood.clamp_(min=UNLIKELY))


def forget_cohorts(interactions: InteractionMatrix, random: np.random.Generator) -> InteractionMatrix:
    """Pass some users off as newcomers, so that a model learns to serve those too."""
    unknown = random.random(len(interactions)) < NEWCOMER_SHARE
    return replace(interactions, cohort=np.where(unknown, np.nan, interactions.cohort))


def _embed(
    recipe: ModelConfig, interactions: InteractionMatrix, owned: torch.Tensor, cohorts: torch.Tensor
) -> torch.Tensor:
    """(users, width)"""
    pairs = recipe.weigh(interactions)
    pairs = scaled(pairs, np.maximum(interactions.per_user(pairs.data), 1) ** -0.5)
    distance = (tensor(interactions.cohort)[:, None] - torch.linspace(0, 1, COHORTS)) * COHORTS / 1.5
    return times(pairs, owned) + (-0.5 * distance**2).softmax(1).nan_to_num(0) @ cohorts
