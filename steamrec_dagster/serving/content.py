"""How alike games are by what the catalogue says, for games that the log has too little on."""

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.models.content import tf_idf
from steamrec_dagster.models.tensors import normalize_rows

# Tags and genres together weigh 1. Genres count again, since features such as `Steam Cloud` crowd the tags.
GENRE_WEIGHT = 0.6
SERIES_WEIGHT = 1.0  # A title counts only through its series: `Dark Souls` is not like `Divine Souls`.
STUDIO_WEIGHT = 0.7
ERA_WEIGHT = 0.3
ERA_YEARS = 2


class ContentIndex:
    def __init__(self, games: pd.DataFrame) -> None:
        groups = [
            tf_idf((games["genres"] + ";" + games["tags"]).str.split(";")),
            tf_idf(games["genres"].str.split(";")) * GENRE_WEIGHT,
            tf_idf(games["series"]) * SERIES_WEIGHT,
            tf_idf(games["studio"].str.split(";")) * STUDIO_WEIGHT,
            tf_idf(games["year"] // ERA_YEARS) * ERA_WEIGHT,
        ]
        self._features = normalize_rows(sparse.hstack(groups, format="csr", dtype=np.float32))
        self._by_feature = sparse.csr_array(self._features.T)

    def similarity(self, games: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(catalogue,) The cosine of each game with the weighted sum of `games`."""
        profile = sparse.csr_array(weights[None].astype(np.float32)) @ self._features[games]
        return np.asarray((normalize_rows(profile) @ self._by_feature).toarray()[0])

    def to_each(self, games: np.ndarray) -> np.ndarray:
        """(games, catalogue) Their cosines with every game."""
        return np.asarray((self._features[games] @ self._by_feature).toarray())

    def between(self, games: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(games, others) Their cosines."""
        return np.asarray((self._features[games] @ self._features[others].T).toarray())
