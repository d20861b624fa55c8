"""The hybrid's first stage: a shortlist for each user, and what is known about each game on it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Training
from steamrec_dagster.models.cohorts import lift, lift_table
from steamrec_dagster.models.ease import Ease, EaseModel
from steamrec_dagster.models.factorization import Factorization, FactorizationModel
from steamrec_dagster.models.ranking import rule_out
from steamrec_dagster.models.tensors import largest, links, tensor

SHORTLIST = 100
LINKS = 50
COHORTS = (40, 300)
GROUPS = ("ease", "sharp", "factorization", "bundles", "content", "game", "user", "cohort")


@dataclass(frozen=True)
class Shortlist:
    blend: torch.Tensor  # (users, games) the first stage's scores
    games: torch.Tensor  # (users, shortlist)
    scores: torch.Tensor  # (users, shortlist) the blend; -inf where too few games were left
    features: torch.Tensor  # (users, shortlist, features)


@dataclass(frozen=True)
class Signals:
    ease: EaseModel
    sharp: EaseModel
    """Hardly penalised, so that it sees what is missing from a bundle."""
    factorization: FactorizationModel
    leads_to: sparse.csr_array  # (games, games) the share of the row's owners who own the column
    comes_with: sparse.csr_array  # (games, games) the share of the column's owners who own the row
    resembles: sparse.csr_array  # (games, games) by content
    traits: np.ndarray  # (games, 5) players, share played, hours, players' library size, owners' cohort
    lifts: list[np.ndarray]  # (cohorts, games) for wide cohorts and for narrow ones

    @classmethod
    def fit(
        cls, training: Training, ease: Ease, factorization: Factorization, resembles: sparse.csr_array
    ) -> Self:
        pairs = training.interactions
        owned, damped = pairs.matrix(), pairs.matrix(1 / (pairs.owners[pairs.games] + 5))
        listable = training.candidates.listable[pairs.games]
        sharp = replace(
            ease,
            penalty=ease.penalty / 3,
            popularity_penalty=ease.popularity_penalty / 10,
            library_damping=0,
            purchase_weight=1,
            hours_weight=0,
        )
        traits = [
            np.log1p(pairs.players),
            (pairs.players + 1) / (pairs.owners + 2),
            pairs.per_game(np.log1p(pairs.hours)) / (pairs.players + 1),
            (pairs.per_game(np.log1p(pairs.sizes)[pairs.users] * pairs.played) + 2) / (pairs.players + 1),
            (pairs.per_game(pairs.cohort[pairs.users]) + 0.3) / (pairs.owners + 1),
        ]
        return cls(
            ease=ease.fit(training),
            sharp=sharp.fit(training),
            factorization=factorization.fit(training),
            leads_to=links(damped, pairs.matrix(listable), LINKS),
            comes_with=links(owned, pairs.matrix(damped.data * listable), LINKS),
            resembles=resembles,
            traits=np.stack(traits, axis=1).astype(np.float32),
            lifts=[lift_table(pairs, cohorts) for cohorts in COHORTS],
        )

    def shortlist(self, interactions: InteractionMatrix, groups: list[str]) -> Shortlist:
        ease, likelihood = self.ease.score(interactions), self.factorization.score(interactions)
        best = rule_out(ease, self.ease.candidates, interactions).amax(1, keepdim=True).clamp(min=1e-3)
        blend = (ease.clamp(min=0) / best).add_(0.02).log_().add_(likelihood, alpha=0.5)
        scores, games = largest(blend + ease.clamp(max=0), SHORTLIST)  # What is ruled out stays out.
        ease, likelihood = ease.gather(1, games).nan_to_num(neginf=0), likelihood.gather(1, games)
        traits = tensor(self.traits)[games]
        size = tensor(np.log1p(interactions.sizes, dtype=np.float32))[:, None]
        played = interactions.keep(interactions.played)
        features = {
            "ease": [*_views(ease), self.ease.score_at(played, games), torch.arange(games.shape[1]).log1p()],
            "sharp": [*_views(self.sharp.score_at(interactions, games)), self.sharp.score_at(played, games)],
            "factorization": [likelihood, likelihood - likelihood.amax(1, keepdim=True)],
            "bundles": [
                *_along(self.leads_to, interactions, games),
                *_along(self.comes_with, interactions, games),
            ],
            "content": _along(self.resembles, interactions, games),
            "game": [*traits[..., :4].unbind(2), traits[..., 3] - size],
            "user": [size, *self._habits(interactions)],
            "cohort": self._among_peers(interactions, games, traits[..., 4]),
        }
        columns = [each.expand(games.shape) for group in groups for each in features[group]]
        return Shortlist(blend, games, scores, torch.stack(columns).permute(1, 2, 0))

    def _habits(self, interactions: InteractionMatrix) -> list[torch.Tensor]:
        plays, size = interactions.per_user(interactions.played), np.maximum(interactions.sizes, 1)
        mainstream = interactions.per_user(self.traits[interactions.games, 0]) / size
        habits = (
            np.log1p(plays),
            plays / size,
            np.log1p(interactions.per_user(interactions.hours)),
            mainstream,
        )
        return [tensor(each.astype(np.float32))[:, None] for each in habits]

    def _among_peers(
        self, interactions: InteractionMatrix, games: torch.Tensor, usual: torch.Tensor
    ) -> list[torch.Tensor]:
        """How each game does among accounts of the user's age, which a newcomer does not have."""
        age = tensor(interactions.cohort)[:, None]
        aged = [age, (age - usual).abs(), *(lift(table, interactions, games) for table in self.lifts)]
        return [usual, age.isnan().float(), *(each.masked_fill(age.isnan(), 0) for each in aged)]


def _views(scores: torch.Tensor) -> list[torch.Tensor]:
    """A score as it is and beside the user's best, plain and in logs."""
    best, positive = scores.amax(1, keepdim=True).clamp(min=1e-4), scores.clamp(min=0)
    return [scores, (scores / best).clamp(min=-1), (positive + 0.002).log(), (positive + 0.02 * best).log()]


def _along(
    weights: sparse.csr_array, interactions: InteractionMatrix, games: torch.Tensor
) -> list[torch.Tensor]:
    """(users, shortlist) each: the strongest link from an owned game, their sum, and their mean."""
    reached, places = weights[interactions.games], games.shape[1] + 1
    place = np.zeros(
        (len(interactions), interactions.n_games), np.uint8
    )  # 0 for what is not on the shortlist.
    np.put_along_axis(place, games.numpy(), np.arange(1, places, dtype=np.uint8), axis=1)
    users = np.repeat(interactions.users.astype(np.int64), np.diff(reached.indptr))
    cells = tensor(users * places + place.ravel()[users * interactions.n_games + reached.indices])
    peak, total = (
        torch.zeros(len(interactions) * places)
        .scatter_reduce_(0, cells, tensor(reached.data), how)
        .view(-1, places)[:, 1:]
        for how in ("amax", "sum")
    )
    return [peak, total.log1p(), (total / tensor(np.maximum(interactions.sizes, 1))[:, None]).sqrt()]
