"""The one place where scores become lists."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from steamrec_dagster.data.cooccurrence import blocks
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import CandidateFilter, Model
from steamrec_dagster.models.tensors import largest, tensor
from steamrec_dagster.parallel import parallel_map

MAX_PER_SERIES = 3
RESERVES = 12  # Ranked beyond k, to take the places of those that give way.


@dataclass(frozen=True)
class Lists:
    """Best first. A user with fewer than k games left to list has fewer places `filled`."""

    games: np.ndarray  # (users, k)
    scores: np.ndarray  # (users, k)

    @property
    def filled(self) -> np.ndarray:
        filled: np.ndarray = self.scores > -np.inf
        return filled


def top_k(model: Model, interactions: InteractionMatrix, k: int, *skip: InteractionMatrix) -> Lists:
    """The best k for each user: never a game that they own, that `skip` gives them, or that nobody plays."""
    parts = list(parallel_map(rank_block, in_blocks(interactions, *skip), model, k))
    return Lists(
        np.concatenate([part.games for part in parts]), np.concatenate([part.scores for part in parts])
    )


def in_blocks(
    interactions: InteractionMatrix, *others: InteractionMatrix
) -> Iterator[list[InteractionMatrix]]:
    for users in blocks(len(interactions), interactions.n_games):
        yield [each.take(users) for each in (interactions, *others)]


@torch.inference_mode()
def rank_block(block: list[InteractionMatrix], model: Model, k: int) -> Lists:
    scores = rule_out(model.score(block[0]), model.candidates, *block)
    return rank(scores, model.candidates, k, owned=(block[0].users, block[0].games))


def rank(
    scores: torch.Tensor, candidates: CandidateFilter, k: int, *, owned: tuple[np.ndarray, np.ndarray]
) -> Lists:
    """From (users, games) scores, and the users and games of what is `owned`.

    A second edition of a game that is owned or listed gives way to others, as does a series' fourth game.
    """
    values, games = (each.numpy() for each in largest(scores, k + RESERVES))
    editions, has = candidates.edition[games], np.zeros((len(games), candidates.edition.max() + 1), bool)
    has[owned[0], candidates.edition[owned[1]]] = True
    again = np.take_along_axis(has, editions, 1) | (_earlier_alike(editions) > 0)
    crowding = again | (_earlier_alike(np.where(again, -1, candidates.series[games])) >= MAX_PER_SERIES)
    order = np.argsort(np.where(values == -np.inf, 2, crowding).astype(np.int8), axis=1, kind="stable")[:, :k]
    values = np.minimum.accumulate(np.take_along_axis(values, order, 1), axis=1)
    return Lists(np.take_along_axis(games, order, 1).astype(np.int32), values)


def rule_out(scores: torch.Tensor, candidates: CandidateFilter, *owned: InteractionMatrix) -> torch.Tensor:
    """Sink, in place, what may not be listed."""
    scores += tensor(np.where(candidates.listable, 0, -np.inf).astype(np.float32))
    for each in owned:
        scores.numpy()[each.users, each.games] = -np.inf
    return scores


def _earlier_alike(labels: np.ndarray) -> np.ndarray:
    """(n, k) How many places before each one in its row have the same label."""
    places = np.arange(labels.shape[1])
    grouped, order = np.divmod(np.sort(labels * len(places) + places, axis=1), len(places))
    first = np.maximum.accumulate(np.where(np.diff(grouped, axis=1, prepend=-1) != 0, places, 0), axis=1)
    counts = np.empty_like(order)
    np.put_along_axis(counts, order, places - first, axis=1)
    return counts
