"""What is published: the winning model, and all that is needed to explain and extend its lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.stars import StarScale
from steamrec_dagster.models.base import Model, Training
from steamrec_dagster.models.ease import EaseModel
from steamrec_dagster.models.hybrid import HybridModel
from steamrec_dagster.models.ranking import Lists, in_blocks, rank_block
from steamrec_dagster.models.reasons import reasons
from steamrec_dagster.models.tensors import cosines
from steamrec_dagster.parallel import parallel_map


@dataclass(frozen=True)
class Champion:
    model: Model
    items: EaseModel
    """The item model, whose weights give reasons and similar games."""
    features: sparse.csr_array  # (catalogue, features) also for the games that nobody in the log owns
    scale: StarScale
    name: str
    why: str

    @classmethod
    def fit(cls, recipes: Mapping[str, Any], name: str, training: Training, why: str) -> "Champion":
        """`recipes` are those of the leaderboard, and `name` is the winner's."""
        model = recipes[name].fit(training)
        items = model.signals.ease if isinstance(model, HybridModel) else model
        items = items if isinstance(items, EaseModel) else recipes["ease"].fit(training)
        features = recipes["content"].describe(training.catalog)
        return cls(model, items, features, training.interactions.scale(), name, why)

    def recommend(self, interactions: InteractionMatrix, logged: pd.DataFrame, k: int) -> pd.DataFrame:
        """`user` (a row of `interactions`), `game`, `rank`, `score`, the reasons, `app_id`."""
        parts = parallel_map(_explained, in_blocks(interactions), self.model, self.items, k)
        games, scores, first, second = (np.concatenate(each) for each in zip(*parts, strict=True))
        filled, named = Lists(games, scores).filled, pd.CategoricalDtype(pd.Index(logged["title"]))
        users, places = (
            np.broadcast_to(each, games.shape)[filled] for each in np.indices(games.shape, np.int32, True)
        )
        game, reason_1, reason_2 = (
            pd.Categorical.from_codes(each[filled], dtype=named) for each in (games, first, second)
        )
        columns = {
            "game": game,
            "rank": places + 1,
            "score": scores[filled],
            "reason_1": reason_1,
            "reason_2": reason_2,
            "app_id": logged["app_id"].array[games[filled]],
        }
        return pd.DataFrame({"user": users, **columns}, copy=False)

    def resemblance(self, games: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(catalogue,) How much each game's content is like that of `games`."""
        profile = sparse.csr_array(weights[None].astype(np.float32)) @ self.features[games]
        return np.asarray(cosines(profile, self.features)[0].numpy())


def _explained(
    block: list[InteractionMatrix], model: Model, items: EaseModel, k: int
) -> tuple[np.ndarray, ...]:
    lists = rank_block(block, model, k)
    return lists.games, lists.scores, *reasons(items, block[0], lists.games)


def list_everyone(champion: Champion, ratings: pd.DataFrame, games: pd.DataFrame, k: int) -> pd.DataFrame:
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
