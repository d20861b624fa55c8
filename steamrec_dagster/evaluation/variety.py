"""Whether a model's lists are varied and personal. This needs no held-out games."""

from dataclasses import dataclass

import numpy as np

from steamrec_dagster.data import draws
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.evaluation.metrics import MAIN_CUTOFF, coverage
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.ranking import top_k

LIST_LENGTH = 20
COMPARED_USERS = 500
MAX_COMPARED_SHARE = 0.25  # In a small catalogue, longer lists hold all that is left and cannot differ.


@dataclass(frozen=True)
class Variety:
    coverage: float
    personalization: float


def variety(model: Model, interactions: InteractionMatrix, max_users: int = 5_000) -> Variety:
    """Measured on a sample of users, in which those with a single game come last."""
    has_one_game = interactions.sizes <= 1
    users = np.lexsort((draws.uniform(interactions.user_keys, "variety"), has_one_game))
    rankings = top_k(model, interactions.take(users[:max_users]), LIST_LENGTH)
    return Variety(
        coverage=coverage(rankings, model.candidates.listable, LIST_LENGTH),
        personalization=_personalization(model, interactions.take(users[:COMPARED_USERS])),
    )


def _personalization(model: Model, users: InteractionMatrix) -> float:
    """How much each user's list differs from the next user's, among the games that neither owns.

    Removing owned games makes any model's lists look different. With both libraries removed from both
    lists, a model whose order ignores the user scores exactly 0.
    """
    # What is ruled out only for a game's owner is not taste either.
    model = model.with_candidates(model.candidates.without_ownership_rules())
    partners = users.take(np.roll(np.arange(len(users)), 1))
    theirs = top_k(model, users, LIST_LENGTH, partners)
    partners_own = top_k(model, partners, LIST_LENGTH, users)

    length = int(np.clip(MAX_COMPARED_SHARE * model.candidates.listable.sum(), 1, MAIN_CUTOFF))
    filled = theirs.filled[:, :length]
    is_shared = (theirs.games[:, :length, None] == partners_own.games[:, None, :length]).any(axis=2)
    return float((~is_shared[filled]).mean()) if filled.any() else 0.0
