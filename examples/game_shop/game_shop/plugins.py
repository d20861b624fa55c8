"""The shop's own row rule, check and model."""

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveFloat

from steamrec_dagster import Finding, Model, ModelConfig, register, tunable
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import TrainingData

MAX_SHARE_OF_HOURS = 0.5


@register(column="user_id", reason="the account belongs to staff")
def no_staff(user_ids: pd.Series) -> pd.Series:
    return ~user_ids.str.startswith("staff-")


@register
def no_game_dominates(interactions: pd.DataFrame) -> Finding:
    """No game has more than half of all hours."""
    hours = interactions.groupby("game_id")["hours"].sum()
    share = float(hours.max() / hours.sum())
    return Finding(
        passed=share <= MAX_SHARE_OF_HOURS,
        summary=f"The most played game has {share:.0%} of all hours; the limit is {MAX_SHARE_OF_HOURS:.0%}.",
        value=share,
        limit=MAX_SHARE_OF_HOURS,
        advice="Look for a game whose minutes were exported as hours.",
    )


class DevotionConfig(ModelConfig):
    power: PositiveFloat = tunable(0.5, step=2)
    """Each player's hours are raised to this power."""


@register
class Devotion(Model):
    """The games that are played longest."""

    family = "devotion"
    config: DevotionConfig

    def _fit(self, data: TrainingData) -> None:
        # (games,) A sum over each game's owners.
        self.hours = data.interactions.per_game(data.interactions.hours**self.config.power)

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        # (users, len(games)) Every user gets the same scores.
        return torch.tensor(self.hours[games]).repeat(len(interactions), 1)

    def state_dict(self) -> dict[str, np.ndarray]:
        return {"hours": self.hours}

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        self.hours = state["hours"]
