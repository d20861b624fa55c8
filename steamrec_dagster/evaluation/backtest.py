"""What really happened: did users start the games that were on their lists?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import Training
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k


@dataclass(frozen=True)
class Backtest:
    started: int = 0
    """Games that known users did not own in the last log, and have played in this one."""
    listed: int = 0
    popular: int = 0
    """How many of them a list of the most played games would have held."""

    @property
    def figures(self) -> dict[str, float]:
        if not self.started:
            return {}
        shares = {
            "backtest_listed": self.listed / self.started,
            "backtest_popular": self.popular / self.started,
        }
        return {"backtest_started": float(self.started), **shares}


def look_back(
    ratings: pd.DataFrame, before: pd.DataFrame, catalog: pd.DataFrame, lists: pd.DataFrame
) -> Backtest:
    """`before`, `catalog` and `lists` are those of the live version."""
    users, games = before["user_id"].cat.categories, before["game_id"].cat.categories
    id_of_title = catalog.set_index("title")["game_id"]
    lists = lists.assign(game_id=lists["game"].map(id_of_title).astype("category"))
    width = len(games) + 1

    def numbered(pairs: pd.DataFrame) -> np.ndarray:
        """One number for each pair: negative for an unknown user, and the last column for an unknown game."""
        user = users.get_indexer(pairs["user_id"].cat.categories)[pairs["user_id"].cat.codes]
        game = games.get_indexer(pairs["game_id"].cat.categories)[pairs["game_id"].cat.codes]
        return np.asarray(user * width + game % width)

    owned, now = numbered(before), numbered(ratings)
    # For someone who has lost a title, a new one may be the same game under another name.
    unchanged = np.ones(len(users), bool)
    unchanged[owned[~pd.Index(owned).isin(now)] // width] = False
    played = now[ratings["stars"].notna() & (now >= 0)]
    started = played[unchanged[played // width] & ~pd.Index(played).isin(owned)]
    if not len(started):
        return Backtest()
    interactions, starters = InteractionMatrix.from_ratings(before), np.unique(started // width)
    popular = top_k(
        Popularity().fit(Training(interactions, catalog)),
        interactions.take(starters),
        int(lists["rank"].max()),
    )
    offered = (starters[:, None] * width + popular.games)[popular.filled]
    return Backtest(
        len(started), *(int(pd.Index(each).isin(started).sum()) for each in (numbered(lists), offered))
    )
