"""The textbook's recommender, exactly. It is here to be diagnosed, and is never published."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import nn

from steamrec_dagster.models.descent import Adam
from steamrec_dagster.models.tensors import tensor
from steamrec_dagster.parallel import one_thread

WIDTH, BATCH, EPOCHS, RATE = 32, 128, 8, 0.001


@dataclass(frozen=True)
class Textbook:
    """Two embeddings side by side, then one linear layer: a term for the user plus a term for the game."""

    users: np.ndarray  # (users, width)
    games: np.ndarray  # (games, width)
    weight: np.ndarray  # (2 * width,)
    bias: np.ndarray  # (1,)
    validation: np.ndarray  # (rows,) marks the fifth that was not trained on
    mean_losses: list[float]
    last_losses: list[float]
    """Each epoch's last batch, which is what the book prints."""

    def predict(self, users: np.ndarray, games: np.ndarray) -> np.ndarray:
        """Stars for users and games that broadcast against each other."""
        of_user, of_game = self.users[users] @ self.weight[:WIDTH], self.games[games] @ self.weight[WIDTH:]
        return np.asarray(of_user.astype(float) + of_game + self.bias)


def numbered(ratings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's user and game, numbered in order of first appearance."""
    return pd.factorize(ratings["user_id"])[0], pd.factorize(ratings["game"])[0]


def train_textbook(ratings: pd.DataFrame, seed: int) -> Textbook:
    users, games = numbered(ratings)
    n_users, n_games, random = users.max() + 1, games.max() + 1, np.random.default_rng(seed)
    validation = random.permutation(len(ratings)) < len(ratings) // 5
    rows, stars = (
        tensor(np.stack([users, n_users + games], axis=1)),
        tensor(ratings["stars"].to_numpy(np.float32)),
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        embeddings, layer = nn.Embedding(n_users + n_games, WIDTH), nn.Linear(2 * WIDTH, 1)
    orders = (tensor(random.permutation(np.flatnonzero(~validation))) for _ in range(EPOCHS))
    with one_thread():
        losses = descend_batches(embeddings, layer, ((rows[order], stars[order]) for order in orders))
    table, weight, bias = (each.detach().numpy() for each in (embeddings.weight, layer.weight[0], layer.bias))
    means, lasts = [float(np.mean(epoch)) for epoch in losses], [epoch[-1] for epoch in losses]
    return Textbook(table[:n_users], table[n_users:], weight, bias, validation, means, lasts)


@torch.inference_mode()
def descend_batches(
    embeddings: nn.Embedding, layer: nn.Linear, epochs: Iterable[tuple[torch.Tensor, torch.Tensor]]
) -> list[list[float]]:
    """Adam on the mean squared error, in place. Returns the loss of each batch of each epoch.

    An epoch is (rows, 2) embedding numbers and (rows,) stars. The gradients are written out, since autograd
    would spend most of each step on allocating the embeddings' dense gradient.
    """
    table, weight, bias = parameters = [embeddings.weight.data, layer.weight.data[0], layer.bias.data]
    of_table = torch.zeros_like(table)
    optimizer, losses = Adam(parameters), []
    for rows, stars in epochs:
        epoch = []
        for batch, labels in zip(torch.split(rows, BATCH), torch.split(stars, BATCH), strict=True):
            touched = batch.flatten()
            inputs = table.index_select(0, touched).view(len(batch), -1)
            errors = torch.addmv(bias, inputs, weight).sub_(labels)
            epoch.append(float(errors @ errors) / len(batch))
            errors *= 2 / len(batch)
            of_table.index_add_(0, touched, torch.outer(errors, weight).view(-1, WIDTH))
            optimizer.step([of_table, errors @ inputs, errors.sum(0, keepdim=True)], RATE)
            of_table.numpy()[touched.numpy()] = 0
        losses.append(epoch)
    return losses
