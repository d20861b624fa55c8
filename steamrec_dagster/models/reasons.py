"""Why a game is on a list."""

import numpy as np
import torch

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.tensors import to_tensor

NO_REASON = -1
MIN_SECOND_SHARE = 0.25  # A second reason that adds less than this share of the first is left out.
UNPLAYED_DISCOUNT = 1e-3  # So that a game that the user played is named before one that they only own.


def reasons(
    item_model: Ease, interactions: InteractionMatrix, listed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(users, k) twice: the two owned games that add most to each listed game's score, or `NO_REASON`."""
    targets = listed[interactions.users]  # (pairs, k)
    sources = np.broadcast_to(interactions.games[:, None], targets.shape)
    weights = item_model.weight(sources.ravel(), targets.ravel()).reshape(targets.shape)
    confidence = item_model.config.confidence(interactions).data
    contributions = (
        weights * np.where(interactions.played, confidence, confidence * UNPLAYED_DISCOUNT)[:, None]
    )

    first, largest = _largest_contributor(interactions, contributions)
    contributions[sources == first[interactions.users]] = 0
    second, next_largest = _largest_contributor(interactions, contributions)
    return first, np.where(next_largest > MIN_SECOND_SHARE * largest, second, NO_REASON)


def _largest_contributor(
    interactions: InteractionMatrix, contributions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(users, k) twice: from (pairs, k), the owned game that adds most to each place, and what it adds."""
    largest = _max_per_user(interactions, contributions, initial=0)
    is_largest = (contributions == largest[interactions.users]) & (contributions > 0)
    games = np.where(is_largest, interactions.games[:, None], NO_REASON)
    return _max_per_user(interactions, games, initial=NO_REASON), largest


def _max_per_user(interactions: InteractionMatrix, values: np.ndarray, initial: int) -> np.ndarray:
    """(users, k) from (pairs, k)."""
    source = to_tensor(values)
    users = to_tensor(interactions.users).long()[:, None].expand_as(source)
    result = torch.full((len(interactions), source.shape[1]), initial, dtype=source.dtype)
    return result.scatter_reduce_(0, users, source, "amax").numpy()
