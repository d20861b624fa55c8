"""The textbook's recommender, exactly. It is here to be diagnosed, and is never published."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import nn

from steamrec_dagster.parallel import one_thread

EMBEDDING_SIZE = 32
BATCH_SIZE = 128
EPOCHS = 8
LEARNING_RATE = 0.001
VALIDATION_SHARE = 0.2


class TextbookNetwork(nn.Module):
    """Two embeddings side by side, then one linear layer: a term for the user plus a term for the game."""

    def __init__(self, n_users: int, n_games: int) -> None:
        super().__init__()
        self.user_embedding = nn.Embedding(n_users, EMBEDDING_SIZE)
        self.game_embedding = nn.Embedding(n_games, EMBEDDING_SIZE)
        self.output = nn.Linear(2 * EMBEDDING_SIZE, 1)

    def forward(self, users: torch.Tensor, games: torch.Tensor) -> torch.Tensor:
        joined = torch.cat([self.user_embedding(users), self.game_embedding(games)], dim=1)
        stars: torch.Tensor = self.output(joined)
        return stars.squeeze(1)


@dataclass(frozen=True)
class TrainedTextbook:
    """The network's weights, and how its training went."""

    weights: dict[str, np.ndarray]
    validation: np.ndarray  # (rows,) marks the fifth that was not trained on
    mean_losses: list[float]
    last_losses: list[float]
    """Each epoch's last batch, which is what the book prints."""

    def network(self) -> TextbookNetwork:
        n_users = len(self.weights["user_embedding.weight"])
        n_games = len(self.weights["game_embedding.weight"])
        network = TextbookNetwork(n_users, n_games)
        network.load_state_dict({key: torch.tensor(values) for key, values in self.weights.items()})
        # In single precision, rounding would swap near ties for some users, and look like personal taste.
        return network.double().requires_grad_(False)

    def loss_table(self) -> pd.DataFrame:
        epochs = range(1, len(self.mean_losses) + 1)
        return pd.DataFrame({"epoch": epochs, "mean loss": self.mean_losses, "last batch": self.last_losses})


def encode_ids(ratings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's user and game, numbered in order of first appearance."""
    return pd.factorize(ratings["user_id"])[0], pd.factorize(ratings["game"])[0]


def train_textbook(ratings: pd.DataFrame, seed: int) -> TrainedTextbook:
    users, games = map(torch.tensor, encode_ids(ratings))
    stars = torch.tensor(ratings["stars"].to_numpy(np.float32))

    def batch_loss(rows: torch.Tensor) -> torch.Tensor:
        return nn.functional.mse_loss(network(users[rows], games[rows]), stars[rows])

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        validation = torch.randperm(len(ratings)) < int(VALIDATION_SHARE * len(ratings))
        network = TextbookNetwork(int(users.max()) + 1, int(games.max()) + 1)
        losses = train_epochs(network, batch_loss, torch.arange(len(ratings))[~validation], EPOCHS)

    return TrainedTextbook(
        weights={key: values.numpy() for key, values in network.state_dict().items()},
        validation=validation.numpy(),
        mean_losses=losses.mean(axis=1).tolist(),
        last_losses=losses[:, -1].tolist(),
    )


def train_epochs(
    network: nn.Module, batch_loss: Callable[[torch.Tensor], torch.Tensor], rows: torch.Tensor, epochs: int
) -> np.ndarray:
    """The book's training loop. Returns the (epochs, batches) losses."""
    optimizer = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE, fused=True)
    losses = []
    with one_thread():
        for _ in range(epochs):
            shuffled_rows = rows[torch.randperm(len(rows))]
            for batch in torch.split(shuffled_rows, BATCH_SIZE):
                loss = batch_loss(batch)
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()
                losses.append(loss.item())
    return np.reshape(losses, (epochs, -1))
