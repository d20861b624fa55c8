"""The first stage: a shortlist for each user, and the features of each game on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.cooccurrence import strongest_links
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.ease import Ease, EaseConfig
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.hybrid import features
from steamrec_dagster.models.hybrid.cohorts import lift_table
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.ranking import mask_excluded
from steamrec_dagster.models.tensors import scale_columns


@dataclass(frozen=True)
class Shortlist:
    all_scores: torch.Tensor  # (users, games asked for) the first stage's
    columns: torch.Tensor  # (users, shortlist) in `all_scores`
    filled: torch.Tensor  # (users, shortlist) false where too few games were left
    features: torch.Tensor  # (users, shortlist, features)
    feature_names: list[str]


@dataclass(frozen=True)
class FirstStage:
    config: HybridConfig
    ease: Ease
    bundle_ease: Ease
    """Hardly regularised, so that it sees what is missing from a bundle."""
    factorization: Factorization
    leads_to: sparse.csr_array  # (games, games) the share of the row's owners who own the column
    comes_with: sparse.csr_array  # (games, games) the share of the column's owners who own the row
    resembles: sparse.csr_array  # (games, games) by content
    statistics: dict[str, np.ndarray]  # (games,) each
    lift_tables: dict[str, np.ndarray]  # (cohorts, games) each

    @classmethod
    def fit(cls, config: HybridConfig, data: TrainingData, resembles: sparse.csr_array) -> Self:
        interactions = data.interactions
        options = config.features
        owned = interactions.matrix()
        share_of_owners = scale_columns(owned, 1 / (interactions.owners + options.link_shrinkage))
        listable = data.candidates.listable
        return cls(
            config=config,
            ease=Ease(config.ease).fit(data),
            bundle_ease=Ease(_bundle_config(config)).fit(data),
            factorization=Factorization(config.factorization).fit(data),
            leads_to=strongest_links(share_of_owners, scale_columns(owned, listable), options.links),
            comes_with=strongest_links(owned, scale_columns(share_of_owners, listable), options.links),
            resembles=resembles,
            statistics=features.game_statistics(interactions),
            lift_tables={
                str(cohorts): lift_table(interactions, cohorts, options.cohort_bandwidth)
                for cohorts in options.cohorts
            },
        )

    def shortlist(self, interactions: InteractionMatrix, games: np.ndarray) -> Shortlist:
        """The best of `games` that each user does not own."""
        ease = mask_excluded(self.ease.score(interactions, games), games, interactions.excluded)
        log_probability = self.factorization.score(interactions, games)
        scores = self._blend(ease, log_probability)
        # Adding the negative scores keeps out what is excluded, since that is minus infinity.
        top = (scores + ease.clamp(max=0)).topk(min(self.config.shortlist_size, len(games)))

        pairs = features.Pairs(interactions, games, top.indices)
        groups = self._features(pairs, pairs.pick(ease).nan_to_num(neginf=0), pairs.pick(log_probability))
        named_features = {
            f"{group}.{name}": values.expand_as(top.values)
            for group, named in groups.items()
            if group not in self.config.features.without
            for name, values in named.items()
        }
        stacked = torch.stack(list(named_features.values())).permute(1, 2, 0)
        return Shortlist(scores, top.indices, top.values.isfinite(), stacked, list(named_features))

    def state_dict(self) -> StateDict:
        return {
            "ease": self.ease.state_dict(),
            "bundle_ease": self.bundle_ease.state_dict(),
            "factorization": self.factorization.state_dict(),
            "leads_to": self.leads_to,
            "comes_with": self.comes_with,
            "resembles": self.resembles,
            "statistics": self.statistics,
            "lift": self.lift_tables,
        }

    @classmethod
    def from_state_dict(cls, config: HybridConfig, state: StateDict, candidates: CandidateFilter) -> Self:
        return cls(
            config=config,
            ease=Ease(config.ease).restore(state["ease"], candidates),
            bundle_ease=Ease(_bundle_config(config)).restore(state["bundle_ease"], candidates),
            factorization=Factorization(config.factorization).restore(state["factorization"], candidates),
            leads_to=state["leads_to"],
            comes_with=state["comes_with"],
            resembles=state["resembles"],
            statistics=state["statistics"],
            lift_tables=state["lift"],
        )

    def _blend(self, ease: torch.Tensor, log_probability: torch.Tensor) -> torch.Tensor:
        """(users, games) A weighted sum of the two models' scores, both in logs."""
        best = ease.amax(dim=1, keepdim=True).clamp(min=features.MIN_BEST_SCORE)
        log_ease = ease.clamp(min=0).div_(best).add_(self.config.features.relative_score_floor).log_()
        return log_ease.add_(log_probability, alpha=self.config.factorization_weight)

    def _features(
        self, pairs: features.Pairs, ease: torch.Tensor, log_probability: torch.Tensor
    ) -> dict[str, features.Features]:
        """By group. `ease` and `log_probability` are the two models' scores of the shortlisted games."""
        options = self.config.features
        owned = pairs.interactions
        played = owned.keep(owned.played)

        def score(model: Ease, libraries: InteractionMatrix) -> torch.Tensor:
            return pairs.pick(model.score(libraries, pairs.scored_games))

        return {
            "shortlist": {"log_rank": torch.arange(ease.shape[1]).log1p()},
            "ease": features.score_features(ease, score(self.ease, played), options),
            "bundle_ease": features.score_features(
                score(self.bundle_ease, owned), score(self.bundle_ease, played), options
            ),
            "factorization": {
                "log_probability": log_probability,
                "gap_to_best": log_probability - log_probability.amax(dim=1, keepdim=True),
            },
            "leads_to": features.link_features(self.leads_to, pairs),
            "comes_with": features.link_features(self.comes_with, pairs),
            "content": features.link_features(self.resembles, pairs),
            "game": features.game_features(self.statistics, pairs),
            "user": features.user_features(self.statistics, owned),
            "cohort": features.cohort_features(self.statistics, self.lift_tables, pairs),
        }


def _bundle_config(config: HybridConfig) -> EaseConfig:
    """A bundle is about what is owned, so every pair has the same confidence."""
    options = config.features
    return EaseConfig(
        regularization=config.ease.regularization * options.bundle_regularization,
        popularity_regularization=(
            config.ease.popularity_regularization * options.bundle_popularity_regularization
        ),
        library_damping=0,
        purchase_weight=1,
        hours_weight=0,
    )
