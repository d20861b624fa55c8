"""A closed-form item model: each game is regressed on all the others (Steck 2019, arXiv 1905.03375).

The penalty grows with popularity, as in EDLAE (Steck 2020), and large libraries count for less. EASE forbids
a game to predict itself. Here its add-ons may not either: whoever lacks the game lacks those too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from steamrec_dagster.data.cooccurrence import cooccurrence
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Model, ModelConfig, Training, tunable
from steamrec_dagster.models.tensors import dense, links, scaled, tensor, times

TAIL_LINKS = 50
MAX_COMPANIONS = 64


@dataclass(frozen=True, kw_only=True)
class Ease(ModelConfig):
    """Item-to-item weights in closed form (EASE, with the penalty of EDLAE). They also give the reasons."""

    family = "ease"
    penalty: float = tunable(100, step=2.5)
    popularity_penalty: float = tunable(1, step=2)
    library_damping: float = tunable(0.25, step=2, most=1)
    hours_weight: float = tunable(0.15, step=2)
    purchase_weight: float = tunable(0.8, step=1.5, most=1.5)

    def fit(self, training: Training) -> "EaseModel":
        interactions = training.interactions
        pairs = scaled(
            self.weigh(interactions), np.maximum(interactions.sizes, 1) ** (-self.library_damping / 2)
        )
        squares = interactions.per_game(pairs.data**2)
        diagonal = squares * (1 + self.popularity_penalty) + self.penalty
        head = training.head(interactions.owners)
        listed = np.flatnonzero(training.candidates.listable[head])

        of_head = pairs[:, head]
        gram = dense(cooccurrence(of_head, of_head))
        gram.diagonal().copy_(tensor(diagonal[head]))
        inverse = torch.cholesky_inverse(
            torch.linalg.cholesky(gram.T)
        ).T  # Symmetric; `.T` only saves a copy.
        weights = _regress(inverse, listed, training.companions[head[listed]][:, head])
        return EaseModel(
            recipe=self,
            candidates=training.candidates,
            head=head,
            targets=head[listed],
            weights=weights.T.contiguous().numpy(),
            tail=_tail_weights(pairs, head, diagonal, training.candidates.listable),
        )


@dataclass(frozen=True, kw_only=True)
class EaseModel(Model):
    head: np.ndarray  # (head,)
    targets: np.ndarray  # (targets,) the games of the head that can be listed
    weights: np.ndarray  # (head, targets)
    tail: sparse.csr_array  # (games, games) the weights from and to all other games

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        of_head, of_tail = self._parts(interactions)
        return of_tail.scatter_add_(1, tensor(self.targets).expand(len(interactions), -1), of_head)

    def score_at(self, interactions: InteractionMatrix, games: torch.Tensor) -> torch.Tensor:
        """(users, n) `score(interactions).gather(1, games)`, but cheaper."""
        (of_head, of_tail), columns = self._parts(interactions), tensor(self._places[1])[games]
        return of_tail.gather(1, games) + functional.pad(of_head, (1, 0)).gather(1, columns + 1)

    def weight(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """How much each source game speaks for the target beside it."""
        rows, columns = self._places[0][sources], self._places[1][targets]
        inside = (rows >= 0) & (columns >= 0)
        weights = np.zeros(len(sources), np.float32)
        weights[inside] = self.weights[rows[inside], columns[inside]]
        if not inside.all():
            weights[~inside] = self.tail[sources[~inside], targets[~inside]]
        return weights

    def _parts(self, interactions: InteractionMatrix) -> tuple[torch.Tensor, torch.Tensor]:
        """(users, targets) by the dense weights and (users, games) by the sparse ones."""
        pairs = self.recipe.weigh(interactions)
        return times(pairs[:, self.head], tensor(self.weights)), dense(pairs @ self.tail)

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.full((2, self.tail.shape[0]), -1)
        places[0, self.head], places[1, self.targets] = (
            np.arange(len(self.head)),
            np.arange(len(self.targets)),
        )
        return places


def _regress(inverse: torch.Tensor, targets: np.ndarray, barred: sparse.csr_array) -> torch.Tensor:
    """(targets, head) Ridge weights for each target, with zeros where its row of `barred` is marked.

    With P the inverse and S the target j and its barred sources, Lagrange multipliers give
    `w = e_j - P[:, S] @ inv(P[S, S]) @ e_j`. For S = {j} that is EASE's `-P[:, j] / P[j, j]`.
    """
    sets = [
        [target, *[game for game in barred.indices[start:end] if game != target][: MAX_COMPANIONS - 1]]
        for target, start, end in zip(targets, barred.indptr, barred.indptr[1:], strict=False)
    ]
    sizes = np.array([len(each) for each in sets], dtype=int)
    sources, owner = (
        np.array([game for each in sets for game in each], dtype=int),
        np.repeat(np.arange(len(sets)), sizes),
    )
    multipliers = np.empty(len(sources), np.float32)
    for size in np.unique(sizes):
        alike = sizes[owner] == size
        members = sources[alike].reshape(-1, size)
        systems = inverse.numpy()[members[:, :, None], members[:, None, :]]
        multipliers[alike] = -np.linalg.inv(systems)[:, :, 0].ravel()
    weights = times(
        sparse.csr_array((multipliers, (owner, sources)), shape=(len(sets), len(inverse))), inverse
    )
    weights[owner, sources] = 0
    return weights


def _tail_weights(
    pairs: sparse.csr_array, head: np.ndarray, diagonal: np.ndarray, listable: np.ndarray
) -> sparse.csr_array:
    """(games, games) The strongest weights from and to games outside the head.

    Each source is regressed alone. A user's games share the credit, which stands in for the inverse.
    """
    in_tail = ~np.isin(np.arange(len(diagonal)), head)
    shared = scaled(pairs, 1 / np.sqrt(np.maximum(np.diff(pairs.indptr), 1)))

    def weighted(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(rows @ sparse.diags_array(factors.astype(np.float32)))

    outward = links(weighted(shared, in_tail / diagonal), weighted(pairs, listable), TAIL_LINKS)
    inward = links(weighted(pairs, in_tail & listable), weighted(shared, ~in_tail / diagonal), TAIL_LINKS)
    return sparse.csr_array(outward + inward.T).sorted_indices()
