"""The hybrid's first stage: a shortlist for each user, and what is known about each game on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.models.base import Training
from steamrec_dagster.models.ease import Ease, EaseModel
from steamrec_dagster.models.factorization import Factorization, FactorizationModel
from steamrec_dagster.models.ranking import rule_out
from steamrec_dagster.models.tensors import largest, links, tensor
from steamrec_dagster.prepare.libraries import Libraries

SHORTLIST = 80
LINKS = 50
COHORTS = 40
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
    cohorts: np.ndarray  # (cohorts, games) owners among accounts of each age

    @classmethod
    def fit(
        cls, training: Training, ease: Ease, factorization: Factorization, resembles: sparse.csr_array
    ) -> Self:
        pairs = training.libraries
        owned, damped = pairs.matrix(), pairs.matrix(1 / (pairs.owners[pairs.games] + 5))
        listable = training.shelf.listable[pairs.games]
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
        by_age = sparse.csr_array(
            (np.ones(len(pairs)), (_cohort(pairs), np.arange(len(pairs)))), (COHORTS, len(pairs))
        )
        nearby = np.exp(-0.5 * (np.subtract.outer(np.arange(COHORTS), np.arange(COHORTS)) / 1.5) ** 2)
        return cls(
            ease=ease.fit(training),
            sharp=sharp.fit(training),
            factorization=factorization.fit(training),
            leads_to=links(damped, pairs.matrix(listable), LINKS),
            comes_with=links(owned, pairs.matrix(damped.data * listable), LINKS),
            resembles=resembles,
            traits=np.stack(traits, axis=1).astype(np.float32),
            cohorts=(sparse.csr_array(nearby) @ (by_age @ owned)).toarray().astype(np.float32),
        )

    def shortlist(self, libraries: Libraries, groups: list[str]) -> Shortlist:
        ease, likelihood = self.ease.score(libraries), self.factorization.score(libraries)
        best = rule_out(ease, self.ease.shelf, libraries).amax(1, keepdim=True).clamp(min=1e-3)
        blend = (ease.clamp(min=0) / best).add_(0.02).log_().add_(likelihood, alpha=0.5)
        scores, games = largest(blend + ease.clamp(max=0), SHORTLIST)  # What is ruled out stays out.
        ease, likelihood = ease.gather(1, games).nan_to_num(neginf=0), likelihood.gather(1, games)
        traits = tensor(self.traits)[games]
        size = tensor(np.log1p(libraries.sizes, dtype=np.float32))[:, None]
        played = self.ease.score_at(libraries.keep(libraries.played), games)
        features = {
            "ease": [*_relative(ease), ease, played, torch.arange(games.shape[1]).log1p()],
            "sharp": _relative(self.sharp.score_at(libraries, games)),
            "factorization": [likelihood, likelihood - likelihood.amax(1, keepdim=True)],
            "bundles": [*_along(self.leads_to, libraries, games), *_along(self.comes_with, libraries, games)],
            "content": _along(self.resembles, libraries, games),
            "game": [*traits[..., :4].unbind(2), traits[..., 3] - size],
            "user": [size, *self._habits(libraries)],
            "cohort": self._among_peers(libraries, games, traits[..., 4]),
        }
        columns = [each.expand(games.shape) for group in groups for each in features[group]]
        return Shortlist(blend, games, scores, torch.stack(columns).permute(1, 2, 0))

    def _habits(self, libraries: Libraries) -> list[torch.Tensor]:
        plays, size = libraries.per_user(libraries.played), np.maximum(libraries.sizes, 1)
        mainstream = libraries.per_user(self.traits[libraries.games, 0]) / size
        habits = (np.log1p(plays), plays / size, np.log1p(libraries.per_user(libraries.hours)), mainstream)
        return [tensor(each.astype(np.float32))[:, None] for each in habits]

    def _among_peers(
        self, libraries: Libraries, games: torch.Tensor, usual: torch.Tensor
    ) -> list[torch.Tensor]:
        """How each game does among accounts of the user's age; all zeros for a newcomer."""
        table, rows = tensor(self.cohorts), tensor(_cohort(libraries))[:, None]
        by_cohort, by_game = self._totals
        owners, total = table[rows, games], by_cohort[rows] + 1
        expected = total * by_game[games] / by_game.sum()
        age = tensor(libraries.cohort)[:, None]
        lift, share = ((owners + 1) / (expected + 1)).log(), ((owners + 0.5) / total).log()
        known = ~age.isnan()
        return [
            known.float(),
            usual,
            *(each.where(known, 0) for each in (age, (age - usual).abs(), lift, share + 6)),
        ]

    @cached_property
    def _totals(self) -> tuple[torch.Tensor, torch.Tensor]:
        return tensor(self.cohorts.sum(axis=1)), tensor(self.cohorts.sum(axis=0) + 1e-6)


def _cohort(libraries: Libraries) -> np.ndarray:
    return np.asarray(np.minimum(np.nan_to_num(libraries.cohort) * COHORTS, COHORTS - 1).astype(int))


def _relative(scores: torch.Tensor) -> list[torch.Tensor]:
    best = scores.amax(1, keepdim=True).clamp(min=1e-4)
    return [(scores / best).clamp(min=-1), (scores.clamp(min=0) + 0.02 * best).log()]


def _along(weights: sparse.csr_array, libraries: Libraries, games: torch.Tensor) -> list[torch.Tensor]:
    """(users, shortlist) each: the strongest link from an owned game, their sum, and their mean."""
    reached, places = weights[libraries.games], games.shape[1] + 1
    place = np.zeros((len(libraries), libraries.n_games), np.uint8)  # 0 for what is not on the shortlist.
    np.put_along_axis(place, games.numpy(), np.arange(1, places, dtype=np.uint8), axis=1)
    users = np.repeat(libraries.users.astype(np.int64), np.diff(reached.indptr))
    cells = tensor(users * places + place.ravel()[users * libraries.n_games + reached.indices])
    peak, total = (
        torch.zeros(len(libraries) * places)
        .scatter_reduce_(0, cells, tensor(reached.data), how)
        .view(-1, places)[:, 1:]
        for how in ("amax", "sum")
    )
    return [peak, total.log1p(), (total / tensor(np.maximum(libraries.sizes, 1))[:, None]).sqrt()]
