"""The part of the first stage that needs no dates: the item models, the factorization and account age."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.cooccurrence import strongest_links
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.ease import Ease, EaseConfig
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.hybrid import cohorts
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.hybrid.features import (
    MIN_BEST_SCORE,
    Features,
    Pairs,
    link_features,
    score_features,
)
from steamrec_dagster.models.ranking import mask_excluded
from steamrec_dagster.models.tensors import scale_columns
from steamrec_dagster.parallel import parallel_map


@dataclass(frozen=True)
class LibraryModels:
    config: HybridConfig
    ease: Ease
    bundle_ease: Ease
    """Hardly regularised, so that it sees what is missing from a bundle."""
    factorization: Factorization
    leads_to: sparse.csr_array  # (games, games) the share of the row's owners who own the column
    comes_with: sparse.csr_array  # (games, games) the share of the column's owners who own the row
    eras: np.ndarray  # (games,) the mean age of each game's owners' accounts
    lift_tables: dict[str, np.ndarray]  # (cohorts, games) each

    @classmethod
    def fit(cls, config: HybridConfig, data: TrainingData) -> Self:
        options = config.features
        owned = data.interactions.matrix()
        share_of_owners = scale_columns(owned, 1 / (data.interactions.owners + options.link_shrinkage))
        listable = data.candidates.listable
        models = [Factorization(config.factorization), Ease(config.ease), Ease(_bundle_config(config))]
        factorization, ease, bundle_ease = parallel_map(_fit, models, data)
        return cls(
            config=config,
            ease=ease,
            bundle_ease=bundle_ease,
            factorization=factorization,
            leads_to=strongest_links(share_of_owners, scale_columns(owned, listable), options.links),
            comes_with=strongest_links(owned, scale_columns(share_of_owners, listable), options.links),
            eras=cohorts.eras(data.interactions),
            lift_tables={
                str(count): cohorts.lift_table(data.interactions, count, options.cohort_bandwidth)
                for count in options.cohorts
            },
        )

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> dict[str, torch.Tensor]:
        """(users, len(games)) for each model, and under `total` a weighted sum of their logs."""
        ease = self.ease.score(interactions, games)
        log_probability = self.factorization.score(interactions, games)
        total = mask_excluded(ease.clone(), games, interactions.excluded).clamp_(min=0)
        best = total.amax(dim=1, keepdim=True).clamp(min=MIN_BEST_SCORE)
        total.div_(best).add_(self.config.features.relative_score_floor).log_()
        total.add_(log_probability, alpha=self.config.factorization_weight)
        return {"total": total, "ease": ease, "factorization": log_probability}

    def features(self, pairs: Pairs, scores: dict[str, torch.Tensor]) -> dict[str, Features]:
        options = self.config.features
        owned = pairs.interactions
        played = owned.keep(owned.played)
        log_probability = pairs.pick(scores["factorization"])

        def score(model: Ease, libraries: InteractionMatrix) -> torch.Tensor:
            return pairs.pick(model.score(libraries, pairs.scored_games))

        return {
            "ease": score_features(pairs.pick(scores["ease"]), score(self.ease, played), options),
            "bundle_ease": score_features(
                score(self.bundle_ease, owned), score(self.bundle_ease, played), options
            ),
            "factorization": {
                "log_probability": log_probability,
                "gap_to_best": log_probability - log_probability.amax(dim=1, keepdim=True),
            },
            "leads_to": link_features(self.leads_to, pairs),
            "comes_with": link_features(self.comes_with, pairs),
            "era": cohorts.era_features(self.eras, pairs),
            "cohort": cohorts.cohort_features(self.eras, self.lift_tables, pairs),
        }

    def state_dict(self) -> StateDict:
        return {
            "ease": self.ease.state_dict(),
            "bundle_ease": self.bundle_ease.state_dict(),
            "factorization": self.factorization.state_dict(),
            "leads_to": self.leads_to,
            "comes_with": self.comes_with,
            "eras": self.eras,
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
            eras=state["eras"],
            lift_tables=state["lift"],
        )


def _fit(model: Model, data: TrainingData) -> Any:
    return model.fit(data)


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
