"""Games that resemble yours. The only family that can reach a game that nobody has played."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Model, ModelConfig, Training, tunable
from steamrec_dagster.models.tensors import cosines, tensor, unit
from steamrec_dagster.titles import words


@dataclass(frozen=True, kw_only=True)
class Content(ModelConfig):
    """Content-based: title words and, with a catalogue, tags, genres, studio, year and price."""

    family = "content"
    max_trials = 8
    popularity_power: float = tunable(0.4, step=1.5, most=1)
    tag_weight: float = tunable(1, step=2)
    studio_weight: float = tunable(1, step=2)

    def fit(self, training: Training) -> "ContentModel":
        features = self.describe(training.catalog.iloc[: training.interactions.n_games])
        prior = (training.interactions.players + 1) ** self.popularity_power
        return ContentModel(
            recipe=self, candidates=training.candidates, features=features, prior=prior.astype(np.float32)
        )

    def describe(self, games: pd.DataFrame) -> sparse.csr_array:
        """(games, features) Rows of length one, so that their products are cosines."""
        games = games.reset_index(drop=True)
        # A shared number says nothing: `Portal 2` is not like `Dota 2`.
        title = games["title"].map(lambda title: [word for word in words(title) if not word.isdigit()])
        era, price = games["year"] // 2, np.ceil(np.log2(games["price"] + 1))
        kinds = [
            _tf_idf(title),
            _tf_idf((games["genres"] + ";" + games["tags"]).str.split(";")) * self.tag_weight,
            _tf_idf(games["studio"].str.split(";")) * self.studio_weight,
            _tf_idf(pd.Series(era)) * 0.3,
            _tf_idf(pd.Series(price)) * 0.3,
        ]
        features = unit(sparse.hstack(kinds, format="csr", dtype=np.float32))
        return features[:, np.flatnonzero(np.bincount(features.indices, minlength=features.shape[1]) > 1)]


@dataclass(frozen=True, kw_only=True)
class ContentModel(Model):
    features: sparse.csr_array  # (games, features)
    prior: np.ndarray  # (games,)

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        # The small constant leaves popularity to order the games that resemble nothing.
        return (cosines(self.recipe.weigh(interactions) @ self.features, self.features) + 1e-3) * tensor(
            self.prior
        )


def _tf_idf(tokens: pd.Series) -> sparse.csr_array:
    flat = tokens.explode().dropna()
    flat = flat[flat != ""]
    codes, names = pd.factorize(flat, sort=True)
    has = sparse.csr_array(
        (np.ones(len(flat), np.float32), (flat.index, codes)), shape=(len(tokens), len(names))
    )
    has.data = np.log1p(len(tokens) / np.bincount(has.indices)[has.indices]).astype(np.float32)
    return unit(has)
