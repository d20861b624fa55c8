"""What really happened: did users start the games that were on their lists?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steamrec_dagster.data.interactions import is_positive
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.settings import PipelineConfig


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


def run_backtest(
    ratings: pd.DataFrame, live_ratings: pd.DataFrame, live_games: pd.DataFrame, live_lists: pd.DataFrame
) -> Backtest:
    """Compare the live version's tables and lists with the `ratings` of a later log."""
    users = live_ratings["user_id"].cat.categories
    games = live_ratings["game_id"].cat.categories
    new_game = len(games)  # The number of every game that the live version does not know.
    width = len(games) + 1

    def pair_numbers(table: pd.DataFrame) -> pd.Index:
        """`user * width + game`, as the live version numbers them. It is negative for a new user."""
        user = _positions(table["user_id"], users)
        game = _positions(table["game_id"], games)
        numbers: pd.Index = pd.Index(user * width + np.where(game < 0, new_game, game))
        return numbers

    # A wish may be listed, so starting such a game counts, and dropping the wish is no loss.
    then = pair_numbers(live_ratings[live_ratings["relation"] != "wishlist"])
    now = pair_numbers(ratings)
    started = now[is_positive(ratings).to_numpy() & (now >= 0) & ~now.isin(then)]
    # For someone who has lost a title, a new one may be the same game under another name.
    lost_a_title = then[~then.isin(now)] // width
    started = started[~(started // width).isin(lost_a_title)]
    if started.empty:
        return Backtest()

    id_of_title = live_games.set_index("title")["game_id"]
    listed = pair_numbers(live_lists.assign(game_id=live_lists["game"].map(id_of_title).astype("category")))
    data = TrainingData.from_tables(live_ratings, live_games, PipelineConfig())
    starters = np.unique(started // width)
    charts = top_k(
        Popularity().fit(data),
        InteractionMatrix.from_ratings(live_ratings).take(starters),
        int(live_lists["rank"].max()),
    )
    popular = (starters[:, None] * width + charts.games)[charts.filled]
    return Backtest(
        started=len(started),
        listed=int(listed.isin(started).sum()),
        popular=int(np.isin(popular, started).sum()),
    )


def latest_figures(history: Iterable[dict[str, float]]) -> dict[str, float]:
    """Of the metrics of earlier versions, newest first, those of the last one that had a backtest."""
    return next((metrics for metrics in history if "backtest_listed" in metrics), {})


def _positions(column: pd.Series, ids: pd.Index) -> np.ndarray:
    """(rows,) Where each value of a categorical column stands in `ids`, or -1."""
    return np.asarray(ids.get_indexer(column.cat.categories)[column.cat.codes])
