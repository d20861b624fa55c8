"""All that a model may learn from."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.cooccurrence import find_add_ons
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import find_cutoff, sample_users
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.settings import PipelineConfig

HEAD_SHARE = 0.98
MIN_HEAD_GAMES = 1_000
MAX_WEIGHTS_PER_PAIR = 100  # In a wide, thin log, more dense weights cost much and learn nothing.


@dataclass(frozen=True)
class TrainingData:
    interactions: InteractionMatrix
    games: pd.DataFrame
    """The `GAMES` table. Its first rows are the columns of `interactions`."""
    settings: PipelineConfig
    is_whole_log: bool = False
    """False for a split's training rows. A model that is fitted to those is measured, and never published."""

    @classmethod
    def from_tables(cls, ratings: pd.DataFrame, games: pd.DataFrame, settings: PipelineConfig) -> Self:
        """The whole log. It keeps its dates only if they are enough to evaluate a model by time."""
        interactions = InteractionMatrix.from_ratings(ratings).for_training()
        if find_cutoff(sample_users(interactions, settings.max_split_users, settings.seed)) is None:
            interactions = interactions.without_dates()
        return cls(interactions, games, settings, is_whole_log=True)

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def logged_games(self) -> pd.DataFrame:
        """One row for each column of `interactions`."""
        return self.games.iloc[: self.interactions.n_games]

    @cached_property
    def add_ons(self) -> sparse.csr_array:
        return find_add_ons(self.interactions)

    @cached_property
    def candidates(self) -> CandidateFilter:
        return CandidateFilter.fit(self.interactions, self.logged_games, self.add_ons)

    def head(self, counts: np.ndarray) -> np.ndarray:
        """The sorted numbers of the games that get dense weights: those that hold most of `counts`."""
        commonest = np.argsort(-counts, kind="stable")
        running_total = np.cumsum(counts[commonest], dtype=float)
        needed = int(np.searchsorted(running_total, HEAD_SHARE * counts.sum(dtype=float))) + 1
        supported = math.isqrt(MAX_WEIGHTS_PER_PAIR * len(self.interactions.games))
        size = min(max(min(needed, supported), MIN_HEAD_GAMES), self.settings.max_head_games)
        return np.sort(commonest[:size])
