"""A closed-form item model: each game is regressed on all the others (Steck 2019, arXiv 1905.03375).

The penalty grows with popularity, as in EDLAE (Steck 2020), and large libraries count for less. EASE forbids
a game to predict itself. Here its add-ons may not either: whoever lacks the game lacks those too.

Only the head of the catalogue gets dense weights. Each game of the tail keeps its strongest links.
"""

from functools import cached_property

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse

from steamrec_dagster.data.cooccurrence import cooccurrence, strongest_links
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData, register_model, tunable
from steamrec_dagster.models.tensors import (
    positions_in,
    scale_columns,
    scale_rows,
    select_columns,
    sparse_matmul,
    to_dense,
    to_tensor,
)


class EaseConfig(ModelConfig):
    regularization: PositiveFloat = tunable(100, step=2.5)
    """The L2 penalty on every weight."""
    popularity_regularization: NonNegativeFloat = tunable(1, step=2)
    """A further penalty on a game's weights, in proportion to its popularity."""
    library_damping: NonNegativeFloat = tunable(0.25, step=2, le=1)
    """A user's say is divided by this power of the size of their library."""
    hours_weight: NonNegativeFloat = tunable(0.15, step=2)
    """How much a play's confidence grows with the log of its hours."""
    purchase_weight: NonNegativeFloat = tunable(0.8, step=1.5, le=1.5)
    """The confidence in a game that is owned and was never played. A play starts at 1."""
    tail_links: PositiveInt = 50
    """How many links a game outside the head keeps, in each direction."""
    max_add_ons: PositiveInt = 63
    """How many of a game's add-ons are barred from predicting it."""


@register_model
class Ease(Model):
    """Item-to-item weights in closed form (EASE, with the penalty of EDLAE). They also give the reasons."""

    family = "ease"
    config: EaseConfig

    head: np.ndarray  # (head,) game numbers
    targets: np.ndarray  # (targets,) the games of the head that can be listed
    weights: np.ndarray  # (head, targets)
    tail_weights: sparse.csr_array  # (games, games) from and to all other games

    def _fit(self, data: TrainingData) -> None:
        config = self.config
        interactions = data.interactions
        damping = np.maximum(interactions.sizes, 1) ** (-config.library_damping / 2)
        confidence = scale_rows(config.confidence(interactions), damping)
        squares = interactions.per_game(confidence.data**2)
        diagonal = squares * (1 + config.popularity_regularization) + config.regularization

        self.head = data.head(interactions.owners)
        target_positions = np.flatnonzero(data.candidates.listable[self.head])
        self.targets = self.head[target_positions]
        precision = _inverse_gram(confidence[:, self.head], diagonal[self.head])
        barred = _barred_sources(
            target_positions, data.add_ons[self.targets][:, self.head], config.max_add_ons
        )
        self.weights = _constrained_ridge(precision, barred).T.contiguous().numpy()
        self.tail_weights = _tail_weights(
            confidence, self.head, diagonal, data.candidates.listable, config.tail_links
        )

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        confidence = self.config.confidence(interactions)
        head_scores = sparse_matmul(confidence[:, self.head], to_tensor(self.weights))
        scores = select_columns(head_scores, self._column_of_game[games], missing=0)
        return scores.add_(to_dense((confidence @ self.tail_weights)[:, games]))

    def weight(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(n,) How much each source game speaks for the target beside it."""
        rows = self._row_of_game[sources]
        columns = self._column_of_game[targets]
        is_dense = (rows >= 0) & (columns >= 0)
        weights = np.zeros(len(sources), np.float32)
        weights[is_dense] = self.weights[rows[is_dense], columns[is_dense]]
        if not is_dense.all():
            weights[~is_dense] = self.tail_weights[sources[~is_dense], targets[~is_dense]]
        return weights

    def state_dict(self) -> StateDict:
        return {
            "head": self.head,
            "targets": self.targets,
            "weights": self.weights,
            "tail": self.tail_weights,
        }

    def load_state_dict(self, state: StateDict) -> None:
        self.head = state["head"]
        self.targets = state["targets"]
        self.weights = state["weights"]
        self.tail_weights = state["tail"]

    @cached_property
    def _row_of_game(self) -> np.ndarray:
        return positions_in(self.head, self.tail_weights.shape[0])

    @cached_property
    def _column_of_game(self) -> np.ndarray:
        return positions_in(self.targets, self.tail_weights.shape[0])


def _inverse_gram(confidence: sparse.csr_array, diagonal: np.ndarray) -> torch.Tensor:
    """(head, head) The inverse of the Gram matrix, once its diagonal is replaced by the penalised one."""
    gram = to_dense(cooccurrence(confidence, confidence))
    gram.diagonal().copy_(to_tensor(diagonal))
    # Both matrices are symmetric. The transposes give LAPACK its column order without a copy.
    return torch.cholesky_inverse(torch.linalg.cholesky(gram.T)).T


def _barred_sources(targets: np.ndarray, add_ons: sparse.csr_array, limit: int) -> list[list[int]]:
    """For each target, the games that may not predict it: itself first, then its add-ons."""
    barred = []
    for row, target in enumerate(targets):
        games = add_ons.indices[add_ons.indptr[row] : add_ons.indptr[row + 1]]
        barred.append([target, *games[games != target][:limit]])
    return barred


def _constrained_ridge(precision: torch.Tensor, barred: list[list[int]]) -> torch.Tensor:
    """(targets, head) The ridge weights of each target, with zeros for its barred sources.

    With P the precision matrix and S the barred sources of target j, Lagrange multipliers give
    `w = e_j - P[:, S] @ inv(P[S, S]) @ e_j`. For S = {j} that is EASE's `-P[:, j] / P[j, j]`.
    """
    sizes = np.array([len(games) for games in barred], dtype=int)
    rows = np.repeat(np.arange(len(barred)), sizes)
    columns = np.array([game for games in barred for game in games], dtype=int)
    multipliers = np.empty(len(columns), np.float32)
    for size in np.unique(sizes):  # Systems of one size are solved as a batch.
        in_batch = sizes[rows] == size
        games = columns[in_batch].reshape(-1, size)
        systems = precision.numpy()[games[:, :, None], games[:, None, :]]
        multipliers[in_batch] = -np.linalg.inv(systems)[:, :, 0].ravel()
    combination = sparse.csr_array((multipliers, (rows, columns)), shape=(len(barred), len(precision)))
    weights = sparse_matmul(combination, precision)
    weights[rows, columns] = 0
    return weights


def _tail_weights(
    confidence: sparse.csr_array, head: np.ndarray, diagonal: np.ndarray, listable: np.ndarray, links: int
) -> sparse.csr_array:
    """(games, games) The strongest weights from and to games outside the head.

    Each source is regressed alone. A user's games share the credit, which stands in for the inverse.
    """
    in_head = np.isin(np.arange(len(diagonal)), head)
    library_sizes = np.maximum(np.diff(confidence.indptr), 1)
    credit = scale_columns(scale_rows(confidence, library_sizes**-0.5), 1 / diagonal)
    from_tail = strongest_links(scale_columns(credit, ~in_head), scale_columns(confidence, listable), links)
    to_tail = strongest_links(
        scale_columns(confidence, ~in_head & listable), scale_columns(credit, in_head), links
    )
    return sparse.csr_array(from_tail + to_tail.T).sorted_indices()
