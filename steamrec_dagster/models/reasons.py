"""Why a game is on a list."""

import numpy as np
import torch

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.ease import EaseModel
from steamrec_dagster.models.tensors import tensor

MINOR = 0.25  # A second reason that adds less than this share of the first is left out.


def reasons(items: EaseModel, interactions: InteractionMatrix, games: np.ndarray) -> list[np.ndarray]:
    """(users, k) twice: the two owned games that add most to each listed game's score, or -1.

    A game that the user played is named before one that they only own.
    """
    targets = games[interactions.users]  # (pairs, k)
    sources = np.repeat(interactions.games[:, None], games.shape[1], axis=1)
    weights = items.weight(sources.ravel(), targets.ravel()).reshape(targets.shape)
    taste = items.recipe.weigh(interactions).data * np.where(interactions.played, 1, 1e-3)
    parts, owner = (
        tensor(weights * taste[:, None]),
        tensor(interactions.users).long()[:, None].expand(targets.shape),
    )
    floor, nothing = (
        torch.zeros(games.shape, dtype=parts.dtype),
        torch.full(games.shape, -1, dtype=torch.int32),
    )
    found = []
    for _ in range(2):
        most = floor.scatter_reduce(0, owner, parts, "amax")
        best = (parts == most.gather(0, owner)) & (parts > floor.gather(0, owner))
        game = nothing.scatter_reduce(0, owner, tensor(sources).where(best, -1), "amax")
        parts, floor = parts.masked_fill(tensor(sources) == game.gather(0, owner), 0), most * MINOR
        found.append(game.numpy())
    return found
