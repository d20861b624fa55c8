"""The one place where scores become lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from steamrec_dagster.data.cooccurrence import blocks
from steamrec_dagster.data.matrix import OWNED, InteractionMatrix
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.tensors import positions_in
from steamrec_dagster.parallel import parallel_map

MAX_PER_SERIES = 3
NO_SERIES = -1
RESERVES = 12  # Ranked beyond k, to take the places of games that are dropped or demoted.


@dataclass(frozen=True)
class Rankings:
    """Each user's games, best first."""

    games: np.ndarray  # (users, k)
    scores: np.ndarray  # (users, k)

    @property
    def filled(self) -> np.ndarray:
        """(users, k) False for the last places of a user who had fewer than k games left to list."""
        return np.asarray(self.scores > -np.inf)

    def take(self, users: np.ndarray) -> Self:
        return type(self)(self.games[users], self.scores[users])


def top_k(model: Model, interactions: InteractionMatrix, k: int, *exclude: InteractionMatrix) -> Rankings:
    """The best k listable games for each user, without those that they own or have in `exclude`."""
    parts = list(parallel_map(rank_block, in_blocks(model.candidates, interactions, *exclude), model, k))
    return Rankings(
        games=np.concatenate([part.games for part in parts]),
        scores=np.concatenate([part.scores for part in parts]),
    )


def in_blocks(candidates: CandidateFilter, *matrices: InteractionMatrix) -> Iterator[list[InteractionMatrix]]:
    """The same rows of each matrix, a block of users at a time."""
    for users in blocks(len(matrices[0]), len(candidates.games)):
        yield [matrix.take(users) for matrix in matrices]


@torch.inference_mode()
def rank_block(block: list[InteractionMatrix], model: Model, k: int) -> Rankings:
    """`block` holds the users' interactions, and then whatever else is excluded."""
    interactions, *exclude = block
    games = model.candidates.games
    if not len(games):
        shape = (len(interactions), 0)
        return Rankings(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
    scores = mask_excluded(model.score(interactions.taste, games), games, interactions.excluded, *exclude)
    owned = interactions.keep(interactions.relations == OWNED)
    scores.numpy()[model.candidates.ruled_out(owned.matrix())] = -np.inf
    return rank(scores, model.candidates, k)


def mask_excluded(scores: torch.Tensor, games: np.ndarray, *exclude: InteractionMatrix) -> torch.Tensor:
    """In the (users, len(games)) scores, set the excluded pairs to minus infinity, in place."""
    for pairs in exclude:
        columns = positions_in(games, pairs.n_games)[pairs.games]
        is_scored = columns >= 0
        scores.numpy()[pairs.users[is_scored], columns[is_scored]] = -np.inf
    return scores


def rank(scores: torch.Tensor, candidates: CandidateFilter, k: int) -> Rankings:
    """From the (users, listable games) scores.

    A list has one edition of a game, and a series' fourth game is demoted.
    """
    top = scores.topk(min(k + RESERVES, scores.shape[1]))
    games = candidates.games[top.indices.numpy()].astype(np.int32)

    is_repeat = _count_earlier(candidates.edition[games]) > 0
    values = np.where(is_repeat, -np.inf, top.values.numpy())
    series = np.where(is_repeat, NO_SERIES, candidates.series[games])
    is_demoted = _count_earlier(series) >= MAX_PER_SERIES

    # First the games in good standing, then the demoted ones, and then the places that stay empty.
    order = np.lexsort((is_demoted, values == -np.inf))[:, :k]
    # A demoted game takes the score of the game before it, so that scores never rise down a list.
    values = np.minimum.accumulate(np.take_along_axis(values, order, axis=1), axis=1)
    return Rankings(np.take_along_axis(games, order, axis=1), values)


def _count_earlier(labels: np.ndarray) -> np.ndarray:
    """(users, k) How many earlier places in the same row have the same label."""
    order = np.argsort(labels, axis=1, kind="stable")
    grouped = np.take_along_axis(labels, order, axis=1)
    places = np.arange(labels.shape[1])
    starts_group = grouped != np.roll(grouped, 1, axis=1)
    group_starts = np.maximum.accumulate(np.where(starts_group, places, 0), axis=1)
    counts = np.empty_like(order)
    np.put_along_axis(counts, order, places - group_starts, axis=1)
    return counts
