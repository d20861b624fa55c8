"""The first stage: a shortlist for each user, and the features of each game on it."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import UNDATED, InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.hybrid import features
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.hybrid.library_models import LibraryModels
from steamrec_dagster.models.hybrid.timeline import Timeline
from steamrec_dagster.models.ranking import mask_excluded

Part = LibraryModels | Timeline
PARTS: dict[str, type[Part]] = {"library": LibraryModels, "timeline": Timeline}
MOSTLY_DATED = 0.5
MIN_SCORE = -50.0  # Keeps the scores of excluded games finite.


def parts_for(interactions: InteractionMatrix) -> list[str]:
    """Where most pairs are dated, the library models add little, and fitting them at each cut-off is slow."""
    if not interactions.is_dated:
        return ["library"]
    # Times are quantiles of the whole log, so a model of its past gets the published one's parts.
    dated_share = 1 - interactions.times[interactions.times > UNDATED].min()
    return ["timeline"] if dated_share > MOSTLY_DATED else ["library", "timeline"]


@dataclass(frozen=True)
class Shortlist:
    all_scores: torch.Tensor  # (users, games asked for) the first stage's
    columns: torch.Tensor  # (users, shortlist) in `all_scores`
    filled: torch.Tensor  # (users, shortlist) false where too few games were left
    features: torch.Tensor  # (users, shortlist, features) the first is the first stage's score
    feature_names: list[str]


@dataclass(frozen=True)
class FirstStage:
    config: HybridConfig
    parts: dict[str, Part]
    resembles: sparse.csr_array  # (games, games) by content
    statistics: dict[str, np.ndarray]  # (games,) each

    @classmethod
    def fit(
        cls, config: HybridConfig, parts: list[str], resembles: sparse.csr_array, data: TrainingData
    ) -> Self:
        return cls(
            config=config,
            parts={name: PARTS[name].fit(config, data) for name in parts},
            resembles=resembles,
            statistics=features.game_statistics(data.interactions),
        )

    def shortlist(self, interactions: InteractionMatrix, games: np.ndarray) -> Shortlist:
        """The best of `games` that each user does not own, by the sum of the parts' scores."""
        scores = {name: part.score(interactions, games) for name, part in self.parts.items()}
        total = reduce(torch.add, (named["total"] for named in scores.values()))
        mask_excluded(total, games, interactions.excluded)
        top = total.topk(min(self.config.shortlist_size, len(games)))
        filled = top.values.isfinite()
        total.clamp_(min=MIN_SCORE)

        pairs = features.Pairs(interactions, games, top.indices)
        groups = self._shared_features(pairs, pairs.pick(total))
        for name, part in self.parts.items():
            groups |= part.features(pairs, scores[name])
        named = {
            f"{group}.{name}": values.expand_as(filled)
            for group, group_features in groups.items()
            if group not in self.config.features.without
            for name, values in group_features.items()
        }
        stacked = torch.stack(list(named.values())).permute(1, 2, 0)
        return Shortlist(total, top.indices, filled, stacked, list(named))

    def state_dict(self) -> StateDict:
        parts = {name: part.state_dict() for name, part in self.parts.items()}
        return parts | {"resembles": self.resembles, "statistics": self.statistics}

    @classmethod
    def from_state_dict(cls, config: HybridConfig, state: StateDict, candidates: CandidateFilter) -> Self:
        parts = {
            name: part.from_state_dict(config, state[name], candidates)
            for name, part in PARTS.items()
            if name in state
        }
        if not parts:
            raise KeyError("library")
        return cls(config, parts, state["resembles"], state["statistics"])

    def _shared_features(self, pairs: features.Pairs, scores: torch.Tensor) -> dict[str, features.Features]:
        return {
            "shortlist": {
                "gap_to_best": scores - scores[:, :1],
                "log_rank": torch.arange(scores.shape[1]).log1p(),
            },
            "content": features.link_features(self.resembles, pairs),
            "game": features.game_features(self.statistics, pairs),
            "user": features.user_features(self.statistics, pairs.interactions),
        }
