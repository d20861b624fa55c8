"""What the families' configs share."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.stars import MIDDLE_STARS


def tunable(default: float, *, step: float, **options: Any) -> Any:
    """A pydantic `Field` that tuning multiplies or divides by `step`, within the field's constraints."""
    return Field(default, json_schema_extra={"tuning_step": step}, **options)


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def tuning_steps(cls) -> dict[str, float]:
        """The step of each `tunable` field."""
        extras: dict[str, Any] = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return {
            name: extra["tuning_step"] for name, extra in extras.items() if "tuning_step" in (extra or {})
        }


class ModelConfig(Config):
    """A family's hyperparameters. They are stored with its weights, and every field needs a default."""

    purchase_weight: NonNegativeFloat = 0.8
    """The confidence in a game that is owned and was never played. A play starts at 1."""
    hours_weight: NonNegativeFloat = 0.15
    """How much a play's confidence grows with the log of its hours."""
    star_weight: NonNegativeFloat = 0.03
    """How much a play's confidence grows with each star."""

    def confidence(self, interactions: InteractionMatrix) -> sparse.csr_array:
        """(users, games) How much each pair says about the user's taste (Hu, Koren and Volinsky 2008)."""
        by_hours = 1 + self.hours_weight * np.log1p(interactions.hours)
        by_stars = 1 + self.star_weight * (interactions.stars - MIDDLE_STARS)
        return interactions.matrix(np.where(interactions.played, by_hours * by_stars, self.purchase_weight))
