"""Holds games out of a log before any contestant sees it, and scores lists against them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.files import CATALOG, LOG
from steamrec_dagster.data.cooccurrence import find_add_ons
from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.indexes import index_games, index_users
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import hold_out
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.sources.catalog import read_catalog
from steamrec_dagster.sources.options import ReadOptions

DEPTH = 50
CUTOFF = 10


class Log:
    """Clean events, and the tables that are made of them."""

    def __init__(self, events, store_catalog):
        self.events = events
        self.store_catalog = store_catalog
        self.ratings = add_stars(to_interactions(events))
        self.users = index_users(self.ratings)
        self.games = index_games(self.ratings)
        self.interactions = InteractionMatrix.from_ratings(self.ratings)
        self.catalog = describe_games(self.ratings, store_catalog)

    @classmethod
    def read(cls, folder):
        """The real log, with its catalogue."""
        return cls.from_file(folder / LOG, str(folder / CATALOG))

    @classmethod
    def from_file(cls, path, catalog=None):
        options = ReadOptions()
        return cls(clean_rows(read_events(str(path), None, options)), read_catalog(None, catalog, options))

    def training(self, **settings):
        return TrainingData.from_tables(self.ratings, self.catalog, PipelineConfig(**settings))

    def named(self, users, games):
        """Ids and titles from numbers."""
        return pd.DataFrame(
            {"user_id": self.users["user_id"].array[users], "game": self.games["game"].array[games]}
        )

    def lists(self, users, games):
        """From (users,) and (users, k) numbers."""
        k = games.shape[1]
        ranks = np.tile(np.arange(k) + 1, len(users))
        return self.named(np.repeat(users, k), games.ravel()).assign(rank=ranks)


@dataclass
class Judge:
    train: Log
    ground_truth: pd.DataFrame
    hidden: pd.DataFrame

    @staticmethod
    def hold_out(log, seed):
        pairs = log.interactions
        played = np.flatnonzero(pairs.played)
        priority = np.zeros(len(pairs.games))
        priority[played] = np.argsort(np.random.RandomState(seed).permutation(len(played)))
        return hold_out(pairs, priority, find_add_ons(pairs))

    @classmethod
    def of(cls, log, seed):
        """Holds out a fifth of each user's played games, at random."""
        rest, holdout = cls.hold_out(log, seed)
        judged = np.flatnonzero(np.isin(log.interactions.user_keys, holdout.history.user_keys))
        events = log.events.astype({"user_id": "str", "game": "str"}).merge(log.named(rest.users, rest.games))
        return cls(
            train=Log(events.astype(log.events.dtypes.astype(str).to_dict()), log.store_catalog),
            ground_truth=log.named(judged[holdout.ground_truth.users], holdout.ground_truth.games),
            hidden=log.named(judged[holdout.hidden.users], holdout.hidden.games),
        )

    @property
    def users(self):
        return np.flatnonzero(self.train.users["user_id"].isin(self.ground_truth["user_id"]))

    def write(self, path):
        """The training rows, in the layout of the real log."""
        rows = self.train.events[["user_id", "game", "action", "value"]]
        rows.assign(unused=0).to_csv(path, header=False, index=False)
        return path

    def score(self, lists):
        """NDCG@10 and Recall@10. Hidden add-ons are passed over: they are neither hits nor misses."""
        ranked = lists[["user_id", "game", "rank"]].sort_values("rank")
        ranked = ranked.merge(self.hidden, "left", indicator=True).query("_merge == 'left_only'")
        ranked = ranked.assign(place=ranked.groupby("user_id").cumcount())
        hits = ranked[ranked["place"] < CUTOFF].merge(self.ground_truth)

        discounts = 1 / np.log2(np.arange(CUTOFF) + 2)
        relevant = self.ground_truth.groupby("user_id").size()
        gains = pd.Series(discounts[hits["place"]]).groupby(hits["user_id"]).agg(["sum", "size"])
        gains = gains.reindex(relevant.index, fill_value=0)
        ideal = discounts.cumsum()[relevant.clip(upper=CUTOFF) - 1]
        return {"NDCG@10": (gains["sum"] / ideal).mean(), "Recall@10": (gains["size"] / relevant).mean()}

    def score_model(self, model):
        rankings = top_k(model, self.train.interactions.take(self.users), DEPTH)
        return self.score(self.train.lists(self.users, rankings.games))
