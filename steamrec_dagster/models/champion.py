"""What is published: the winning model, and all that is needed to explain and extend its lists."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema
from pydantic import ValidationError
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.stars import StarScale
from steamrec_dagster.models.arrays import flatten, unflatten
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.content import Content, content_features
from steamrec_dagster.models.ease import Ease, EaseConfig
from steamrec_dagster.models.hybrid.model import Hybrid
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import in_blocks, rank_block
from steamrec_dagster.models.reasons import reasons
from steamrec_dagster.models.registry import build_model
from steamrec_dagster.models.state import IncompatibleState, ModelSpec, ModelState
from steamrec_dagster.models.tensors import cosine_similarity
from steamrec_dagster.models.trending import Trending
from steamrec_dagster.models.tuning_record import TuningRecord, stored_record
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.settings import PipelineConfig

SCHEMA_VERSION = 2 + Ease.schema_version  # Of the arrays that a champion adds to its model's.


@dataclass(frozen=True)
class Champion:
    model: Model
    item_model: Ease
    """Its weights give the reasons and the similar games."""
    features: sparse.csr_array  # (catalogue, features) also for the games that nobody in the log owns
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

        def build(name: str, fallback: type[Model]) -> Any:
            spec = specs.get(name)
            return (spec and build_model(spec.family, spec.parameters)) or fallback()

        model = build(name, Ease)
        model.warm_start = warm_start or {}
        model.fit(data)
        charts = {"popular": Popularity().fit(data).scores}
        if data.interactions.is_dated:
            charts["trending"] = build("trending", Trending).fit(data).scores
        return cls(
            model=model,
            item_model=_item_model_inside(model) or build("ease", Ease).fit(data),
            features=content_features(data.games, build("content", Content).config),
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
        """For a version whose weights cannot be read. The item model stands in for a family that is gone."""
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
            "features": self.features,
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
                features=arrays["features"],
                star_scale=StarScale(arrays["log_hours"]["mean"], arrays["log_hours"]["deviation"]),
                name=state.metadata["name"],
                why=state.metadata["why"],
                charts=arrays["charts"],
                tuning=stored_record(state.metadata),
                trial_warm_start=arrays.get("trial_warm_start", {}),
            )
        except (ValidationError, KeyError) as error:
            raise IncompatibleState(changed) from error

    def recommend(self, interactions: InteractionMatrix, logged_games: pd.DataFrame, k: int) -> pd.DataFrame:
        """The columns of `RECOMMENDATIONS`, but with `user`, a row of `interactions`, for the id."""
        blocks = in_blocks(self.model.candidates, interactions)
        parts = list(parallel_map(_list_block, blocks, self.model, self.item_model, k))
        lengths = np.concatenate([lengths for lengths, _ in parts])
        lists = pd.concat([rows for _, rows in parts], ignore_index=True)
        lists.insert(0, "user", np.repeat(np.arange(len(interactions), dtype=np.int32), lengths))
        lists["app_id"] = logged_games["app_id"].array[lists["game"].to_numpy()]
        titles = pd.CategoricalDtype(pd.Index(logged_games["title"]))
        for column in ("game", "reason_1", "reason_2"):
            lists[column] = pd.Categorical.from_codes(lists[column], dtype=titles)
        return lists

    def resemblance(self, games: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(catalogue,) How much each game's content is like that of `games`."""
        profile = sparse.csr_array(weights[None].astype(np.float32)) @ self.features[games]
        return np.asarray(cosine_similarity(profile, self.features)[0].numpy())


def _item_model_inside(model: Model) -> Ease | None:
    if isinstance(model, Hybrid):
        return model.ease
    return model if isinstance(model, Ease) else None


def _list_block(
    block: list[InteractionMatrix], model: Model, item_model: Ease, k: int
) -> tuple[np.ndarray, pd.DataFrame]:
    """The length of each user's list, and the lists' rows with games as numbers."""
    rankings = rank_block(block, model, k)
    first_reason, second_reason = reasons(item_model, block[0], rankings.games)
    filled = rankings.filled
    rows = {
        "game": rankings.games[filled],
        "rank": filled.cumsum(axis=1, dtype=np.int32)[filled],
        "score": rankings.scores[filled],
        "reason_1": first_reason[filled],
        "reason_2": second_reason[filled],
    }
    return filled.sum(axis=1), pd.DataFrame(rows)


def list_everyone(champion: Champion, ratings: pd.DataFrame, games: pd.DataFrame, k: int) -> pd.DataFrame:
    """`RECOMMENDATIONS` for every user of the log."""
    lists = champion.recommend(InteractionMatrix.from_ratings(ratings), games[games["in_log"]], k)
    ids = pd.Categorical.from_codes(lists.pop("user"), ratings["user_id"].cat.categories)
    lists.insert(0, "user_id", pd.Series(ids))
    return lists


RECOMMENDATIONS = DataFrameSchema(
    {
        "user_id": Column("category", description="The player's id. Plain text in the published file."),
        "game": Column("category", description="A title that they do not own."),
        "rank": Column("int32", Check.ge(1), description="From 1, the best."),
        "score": Column(
            "float32", Check(np.isfinite), description="Orders one user's list, and means no more."
        ),
        "reason_1": Column("category", nullable=True, description="The owned game that speaks for it most."),
        "reason_2": Column("category", nullable=True, description="The next, unless it adds little."),
        "app_id": Column("Int64", nullable=True, description="Steam's id of the game, if it is known."),
    },
    strict=True,
    name="recommendations",
)
