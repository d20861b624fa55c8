"""Whether a model's lists are varied and personal. This needs no held-out games."""

from dataclasses import dataclass, replace

import numpy as np

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.evaluation.metrics import coverage
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.ranking import top_k

K = 20
PAIRS = 500


@dataclass(frozen=True)
class Variety:
    coverage: float
    personalization: float


def variety(model: Model, interactions: InteractionMatrix, max_users: int = 5_000) -> Variety:
    """Personalization is measured on pairs of users, among the games that neither owns.

    Removing owned games makes any model's lists look different. With both libraries removed from both
    lists, a model whose order ignores the user scores exactly 0.
    """
    order = np.random.default_rng(0).permutation(len(interactions))
    order = order[np.argsort(interactions.sizes[order] < 2, kind="stable")][
        :max_users
    ]  # Those with a taste first.
    reach = coverage(top_k(model, interactions.take(order), K), model.candidates.listable, K)

    # An edition gives way only for its owner, which is not taste either.
    model = replace(model, candidates=replace(model.candidates, edition=np.arange(interactions.n_games)))
    ones, others = interactions.take(order[:PAIRS]), interactions.take(np.roll(order[:PAIRS], 1))
    first, second = top_k(model, ones, K, others), top_k(model, others, K, ones)
    # In a small catalogue, long lists hold everything that is left and cannot differ.
    depth = min(K // 2, max(1, int(model.candidates.listable.sum()) // 4))
    filled = first.filled[:, :depth]
    shared = (first.games[:, :depth, None] == second.games[:, None, :depth]).any(axis=2)
    return Variety(reach, float((~shared[filled]).mean()) if filled.any() else 0.0)
