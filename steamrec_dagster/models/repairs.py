"""The textbook's model with a choice of labels, scoring and loss. Like the book's, it is never published."""

from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveInt
from torch import nn

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData
from steamrec_dagster.models.textbook import EMBEDDING_SIZE, EPOCHS, TextbookNetwork, train_epochs

INITIAL_DEVIATION = 0.1  # With PyTorch's default of 1, dot products would start far from any label.


class RepairsConfig(ModelConfig):
    """The defaults are the book's."""

    labels: Literal["book", "quintiles"] = "book"
    """`book` cuts hours at fixed numbers and gives a purchase one star. `quintiles` are the pipeline's."""
    scoring: Literal["concat", "dot"] = "concat"
    """Whether the two embeddings go through one linear layer, or are multiplied."""
    loss: Literal["mse", "bpr"] = "mse"
    """Whether to predict the stars, or to rank a user's game above a random one (Rendle et al. 2009)."""
    epochs: PositiveInt = EPOCHS


class DotProductNetwork(nn.Module):
    """Matrix factorization: how much a game's embedding counts depends on the user's."""

    def __init__(self, n_users: int, n_games: int) -> None:
        super().__init__()
        self.user_embedding = nn.Embedding(n_users, EMBEDDING_SIZE)
        self.game_embedding = nn.Embedding(n_games, EMBEDDING_SIZE)
        nn.init.normal_(self.user_embedding.weight, std=INITIAL_DEVIATION)
        nn.init.normal_(self.game_embedding.weight, std=INITIAL_DEVIATION)

    def forward(self, users: torch.Tensor, games: torch.Tensor) -> torch.Tensor:
        products: torch.Tensor = self.user_embedding(users) * self.game_embedding(games)
        return products.sum(dim=1)


NETWORKS = {"concat": TextbookNetwork, "dot": DotProductNetwork}


class RepairedTextbook(Model):
    """It has an embedding for each user, so it can score only those whom it was fitted to."""

    family = "textbook"

    config: RepairsConfig
    network: nn.Module
    user_keys: np.ndarray  # (users,)

    def _fit(self, data: TrainingData) -> None:
        n_games = data.interactions.n_games
        examples = training_examples(data.interactions, self.config, data.settings.cutoffs)
        users = torch.tensor(examples["user"].to_numpy(np.int64))
        games = torch.tensor(examples["game"].to_numpy(np.int64))
        stars = torch.tensor(examples["stars"].to_numpy(np.float32))

        def batch_loss(rows: torch.Tensor) -> torch.Tensor:
            predicted = self.network(users[rows], games[rows])
            if self.config.loss == "mse":
                return nn.functional.mse_loss(predicted, stars[rows])
            for_random_games = self.network(users[rows], torch.randint(n_games, rows.shape))
            return -(stars[rows] * nn.functional.logsigmoid(predicted - for_random_games)).mean()

        self.user_keys = data.interactions.user_keys
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(data.seed)
            self.network = NETWORKS[self.config.scoring](len(self.user_keys), n_games)
            losses = train_epochs(self.network, batch_loss, torch.arange(len(examples)), self.config.epochs)
        self.losses = losses.mean(axis=1).tolist()

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        users = pd.Index(self.user_keys).get_indexer(pd.Index(interactions.user_keys))
        columns = torch.tensor(games, dtype=torch.int64)
        scores = torch.empty(len(users), len(games))
        with torch.no_grad():
            for row, user in enumerate(users):
                scores[row] = self.network(torch.full_like(columns, user), columns)
        return scores

    def state_dict(self) -> StateDict:
        raise NotImplementedError("The textbook's model is never stored.")

    def load_state_dict(self, state: StateDict) -> None:
        raise NotImplementedError("The textbook's model is never stored.")


def training_examples(pairs: InteractionMatrix, config: RepairsConfig, cutoffs: list[float]) -> pd.DataFrame:
    """`user`, `game` and `stars`. The book has a purchase row for each pair, and a row for each play."""
    owned = pd.DataFrame({"user": pairs.users, "game": pairs.games})
    if config.labels == "quintiles":
        return owned.assign(stars=pairs.stars)[pairs.played]
    plays = owned.assign(stars=1 + np.searchsorted(cutoffs, pairs.hours, side="right"))[pairs.played]
    return pd.concat([owned.assign(stars=1), plays])
