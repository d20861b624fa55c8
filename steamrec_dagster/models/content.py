"""Games that resemble yours. This is the only family that can reach a game that nobody has played."""

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse

from steamrec_dagster.data.cooccurrence import blocks
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData, register_model, tunable
from steamrec_dagster.models.tensors import cosine_similarity, normalize_rows, sparse_top_k, to_tensor
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.titles import words


class ContentConfig(ModelConfig):
    popularity_power: PositiveFloat = tunable(0.4, step=1.5, le=1)
    """A game's similarity is multiplied by this power of its number of players."""
    tag_weight: PositiveFloat = tunable(1, step=2)
    """The weight of tags and genres. The title's words weigh 1."""
    studio_weight: PositiveFloat = tunable(1, step=2)
    """The weight of the studio."""
    era_weight: NonNegativeFloat = 0.3
    """The weight of the era of release."""
    era_years: PositiveInt = 2
    """The length of an era."""
    price_weight: NonNegativeFloat = 0.3
    """The weight of the price band. Each band is twice as dear as the one before."""
    base_similarity: PositiveFloat = 1e-3
    """Added to every similarity, so that popularity orders the games that resemble nothing."""


@register_model
class Content(Model):
    """Content-based: title words and, with a catalogue, tags, genres, studio, year and price."""

    family = "content"
    max_trials = 8
    config: ContentConfig

    features: sparse.csr_array  # (games, features)
    prior: np.ndarray  # (games,)

    def _fit(self, data: TrainingData) -> None:
        self.features = content_features(data.logged_games, self.config)
        self.prior = (data.interactions.players + 1) ** self.config.popularity_power

    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        profiles = self.config.confidence(interactions) @ self.features
        similarity = cosine_similarity(profiles, self.features[games])
        return (similarity + self.config.base_similarity) * to_tensor(self.prior[games])

    def neighbours(self, k: int) -> sparse.csr_array:
        """(games, games) From each game to the k listable games that are most like it."""
        targets = self.candidates.games
        parts = parallel_map(
            _nearest, blocks(self.features.shape[0], len(targets)), self.features, targets, k
        )
        return sparse.vstack(list(parts), format="csr")

    def state_dict(self) -> StateDict:
        return {"features": self.features, "prior": self.prior}

    def load_state_dict(self, state: StateDict) -> None:
        self.features = state["features"]
        self.prior = state["prior"]


def content_features(games: pd.DataFrame, config: ContentConfig) -> sparse.csr_array:
    """(games, features) Rows of length 1, so that their products are cosines."""
    games = games.reset_index(drop=True)
    tags = games["genres"] + ";" + games["tags"]
    price_band = pd.Series(np.ceil(np.log2(games["price"] + 1)))
    groups = [
        tf_idf(games["title"].map(_title_words)),
        tf_idf(tags.str.split(";")) * config.tag_weight,
        tf_idf(games["studio"].str.split(";")) * config.studio_weight,
        tf_idf(games["year"] // config.era_years) * config.era_weight,
        tf_idf(price_band) * config.price_weight,
    ]
    features = normalize_rows(sparse.hstack(groups, format="csr", dtype=np.float32))
    is_shared = np.bincount(features.indices, minlength=features.shape[1]) > 1
    return features[:, np.flatnonzero(is_shared)]


def _title_words(title: str) -> list[str]:
    """A shared number says nothing: `Portal 2` is not like `Dota 2`."""
    return [word for word in words(title) if not word.isdigit()]


def tf_idf(tokens: pd.Series) -> sparse.csr_array:
    """(games, tokens) From one token, or a list of them, for each game."""
    flat = tokens.explode().dropna()
    flat = flat[flat != ""]
    columns, vocabulary = pd.factorize(flat, sort=True)
    ones = np.ones(len(flat), np.float32)
    matrix = sparse.csr_array((ones, (flat.index, columns)), shape=(len(tokens), len(vocabulary)))
    games_with_token = np.bincount(matrix.indices)
    matrix.data = np.log1p(len(tokens) / games_with_token[matrix.indices]).astype(np.float32)
    return normalize_rows(matrix)


def _nearest(rows: np.ndarray, features: sparse.csr_array, targets: np.ndarray, k: int) -> sparse.csr_array:
    similarity = cosine_similarity(features[rows], features[targets])
    similarity[to_tensor(rows[:, None] == targets)] = 0
    nearest = sparse_top_k(similarity, k)
    parts = (nearest.data, targets[nearest.indices].astype(np.int32), nearest.indptr)
    return sparse.csr_array(parts, shape=(len(rows), features.shape[0]))
