"""Which games may go on a list."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict


@dataclass(frozen=True)
class CandidateFilter:
    listable: np.ndarray  # (games,) someone plays it, and it is a game
    series: np.ndarray  # (games,) a number that the titles of one series share
    edition: np.ndarray  # (games,) a number that the editions of one game share

    @classmethod
    def fit(cls, interactions: InteractionMatrix, games: pd.DataFrame, add_ons: sparse.csr_array) -> Self:
        """`games` has one row for each column of `interactions`."""
        # A beta that comes with another game is its test build. One that stands alone is a game.
        comes_with_another = add_ons.sum(axis=0) > 1
        is_test_build = games["key"].str.endswith("beta").to_numpy() & comes_with_another
        listable = (interactions.players > 0) & games["is_game"].to_numpy() & ~is_test_build
        return cls(listable, games["series"].to_numpy(), games["edition"].to_numpy())

    @property
    def games(self) -> np.ndarray:
        """The numbers of the listable games. Only these are scored."""
        return np.flatnonzero(self.listable)

    def state_dict(self) -> StateDict:
        return {"listable": self.listable, "series": self.series, "edition": self.edition}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        return cls(state["listable"], state["series"], state["edition"])
