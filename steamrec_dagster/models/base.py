"""The interface of a family: a `ModelConfig` is fitted to `Training` data, and gives a `Model`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from steamrec_dagster.data.cooccurrence import companions
from steamrec_dagster.data.matrix import InteractionMatrix


@dataclass(frozen=True)
class CandidateFilter:
    """What may go on a list."""

    listable: np.ndarray  # (games,) someone plays it, and it is a game
    series: np.ndarray  # (games,)
    edition: np.ndarray  # (games,)


@dataclass(frozen=True)
class Training:
    """All that a model may learn from."""

    interactions: InteractionMatrix
    catalog: pd.DataFrame
    """As `describe_games` makes it: the first rows are the games of `interactions`."""
    seed: int = 0
    max_head: int = 6_000

    @cached_property
    def companions(self) -> sparse.csr_array:
        return companions(self.interactions)

    @cached_property
    def candidates(self) -> CandidateFilter:
        logged = self.catalog.iloc[: self.interactions.n_games]
        listable = (self.interactions.players > 0) & logged["is_game"].to_numpy()
        # A beta that comes with another game is its test build. One that stands alone is a game.
        test_build = logged["key"].str.endswith("beta").to_numpy() & (self.companions.sum(axis=0) > 1)
        return CandidateFilter(
            listable & ~test_build, logged["series"].to_numpy(), logged["edition"].to_numpy()
        )

    def head(self, counts: np.ndarray) -> np.ndarray:
        """The games that get dense weights, in order: the commonest, down to 98% of all that is counted."""
        order = np.argsort(-counts, kind="stable")
        enough = np.searchsorted(np.cumsum(counts[order], dtype=float), 0.98 * counts.sum(dtype=float)) + 1
        return np.sort(order[: min(max(int(enough), 1_000), self.max_head)])


def tunable(start: float, step: float, most: float = float("inf")) -> Any:
    """A hyperparameter. Tuning multiplies or divides it by `step` for as long as that helps."""
    return field(default=start, metadata={"step": step, "most": most})


@dataclass(frozen=True, kw_only=True)
class ModelConfig(ABC):
    """A family's hyperparameters. The class's docstring describes its asset."""

    family: ClassVar[str]
    max_trials: ClassVar[int] = 12

    purchase_weight: float = 0.8
    hours_weight: float = 0.15
    star_weight: float = 0.03

    @abstractmethod
    def fit(self, training: Training) -> "Model": ...

    @classmethod
    def built_on(cls, tuned: Mapping[str, "ModelConfig"]) -> "ModelConfig":
        """Where tuning starts, given the tuned recipes of the families that this one `needs`."""
        return cls()

    needs: ClassVar[tuple[str, ...]] = ()

    def weigh(self, interactions: InteractionMatrix) -> sparse.csr_array:
        """(users, games) How much each pair says about its owner's taste."""
        play = (1 + self.hours_weight * np.log1p(interactions.hours)) * (
            1 + self.star_weight * (interactions.stars - 3)
        )
        return interactions.matrix(np.where(interactions.played, play, self.purchase_weight))


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """Scores any interactions, so that someone new needs no retraining. Its fields are what is saved."""

    recipe: ModelConfig
    candidates: CandidateFilter
    losses: list[float] = field(default_factory=list)
    """The mean of each epoch, for a model that is trained by gradient."""

    @abstractmethod
    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        """(users, games) Finite, higher is better, and the caller's to overwrite."""
