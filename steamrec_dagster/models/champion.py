"""What is published: the winning model, and all that is needed to explain and extend its lists."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationError

from steamrec_dagster.data.stars import StarScale
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models.arrays import flatten, unflatten
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.ease import Ease, EaseConfig
from steamrec_dagster.models.hybrid.model import Hybrid
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.registry import build_model, registered_models
from steamrec_dagster.models.state import IncompatibleState, ModelSpec, ModelState
from steamrec_dagster.models.trending import Trending
from steamrec_dagster.models.tuning_record import TuningRecord, stored_record
from steamrec_dagster.settings import PipelineConfig

# Of the arrays that a champion adds to its model's. Versions only ever rise, so the sum rises with either.
SCHEMA_VERSION = 2 + Ease.schema_version


@dataclass(frozen=True)
class Champion:
    model: Model
    item_model: Ease
    """Its weights give the reasons and the similar games."""
    star_scale: StarScale
    name: str
    """The model's name on the leaderboard: its family, or `incumbent`."""
    why: str
    charts: dict[str, np.ndarray]
    """(games,) scores for everyone: `popular` and, with dates, `trending`."""
    tuning: TuningRecord | None = None
    trial_warm_start: dict[str, np.ndarray] = field(default_factory=dict)
    """That of the same config as it was fitted to the split, for the next routine run's evaluation."""

    @classmethod
    def fit(
        cls,
        specs: Mapping[str, ModelSpec],
        name: str,
        data: TrainingData,
        why: str,
        warm_start: dict[str, np.ndarray] | None = None,
    ) -> Self:
        """Fit `specs[name]`. Other families' specs, if given, serve the item model and the charts."""
        model = _build(specs.get(name), Ease)
        model.warm_start = warm_start or {}
        model.fit(data)
        charts = {"popular": Popularity().fit(data).scores}
        if data.interactions.is_dated:
            charts["trending"] = _build(specs.get("trending"), Trending).fit(data).scores
        return cls(
            model=model,
            item_model=_item_model_inside(model) or _build(specs.get("ease"), Ease).fit(data),
            star_scale=data.interactions.star_scale(),
            name=name,
            why=why,
            charts=charts,
        )

    @classmethod
    def refit(
        cls,
        family: str,
        parameters: Mapping[str, Any],
        ratings: pd.DataFrame,
        games: pd.DataFrame,
        settings: PipelineConfig,
        why: str = "",
    ) -> Self:
        """For a version whose weights cannot be read."""
        if family not in registered_models():
            raise SteamrecError(
                f"The published model {family!r} is not registered. "
                "Name its module in STEAMREC_PLUGINS, or publish another version."
            )
        specs = {family: ModelSpec(family, dict(parameters))}
        return cls.fit(specs, family, TrainingData.from_tables(ratings, games, settings), why)

    def to_state(self) -> ModelState:
        """The model's state, with the rest under the key `champion`."""
        state = self.model.to_state()
        metadata = {
            "name": self.name,
            "why": self.why,
            "champion_schema_version": SCHEMA_VERSION,
            "tuning": asdict(self.tuning) if self.tuning else None,
        }
        arrays = {
            "charts": self.charts,
            "trial_warm_start": self.trial_warm_start,
            "log_hours": {"mean": self.star_scale.mean, "deviation": self.star_scale.deviation},
        }
        if _item_model_inside(self.model) is None:
            metadata["item_model"] = self.item_model.spec.parameters
            arrays["item_model"] = self.item_model.state_dict()
        return replace(
            state, metadata=state.metadata | metadata, arrays=state.arrays | flatten({"champion": arrays})
        )

    @classmethod
    def from_state(cls, state: ModelState) -> Self:
        changed = "The champion's format has changed since these weights were saved."
        if state.metadata.get("champion_schema_version") != SCHEMA_VERSION:
            raise IncompatibleState(changed)
        model = Model.from_state(state)
        try:
            arrays = unflatten(state.arrays)["champion"]
            item_model = _item_model_inside(model)
            if item_model is None:
                config = EaseConfig.model_validate(state.metadata["item_model"])
                item_model = Ease(config).restore(arrays["item_model"], model.candidates)
            return cls(
                model=model,
                item_model=item_model,
                star_scale=StarScale(arrays["log_hours"]["mean"], arrays["log_hours"]["deviation"]),
                name=state.metadata["name"],
                why=state.metadata["why"],
                charts=arrays["charts"],
                tuning=stored_record(state.metadata),
                trial_warm_start=arrays.get("trial_warm_start", {}),
            )
        except (ValidationError, KeyError) as error:
            raise IncompatibleState(changed) from error


def _build(spec: ModelSpec | None, fallback: type[Model]) -> Any:
    """The spec's model, or the fallback with its default config where the spec or its family is gone."""
    if spec is None:
        return fallback()
    return build_model(spec.family, spec.parameters) or fallback()


def _item_model_inside(model: Model) -> Ease | None:
    if isinstance(model, Hybrid):
        return model.ease
    return model if isinstance(model, Ease) else None
