"""Holds games out of a log before any contestant sees it, and scores lists against them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.files import CATALOG, LOG
from steamrec_dagster.data.cooccurrence import companions
from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.indexes import index_games, index_users
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import hold_out
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.models.base import Training
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.sources.options import ReadOptions

DEPTH = 50


class Log:
    """Clean events, numbered."""

    def __init__(self, events, catalog):
        ratings = add_stars(to_interactions(events))
        self.events, self.raw_catalog = events, catalog
        self.users, self.games = index_users(ratings), index_games(ratings)
        self.interactions = InteractionMatrix.of(ratings, self.users, self.games)
        self.catalog = describe_games(self.games, catalog)

    @classmethod
    def read(cls, folder):
        raw = read_events(str(folder / LOG), str(folder / CATALOG), ReadOptions())
        return cls(clean_rows(raw), raw.catalog)

    def training(self, **options):
        return Training(self.interactions, self.catalog, **options)

    def named(self, users, games):
        return pd.DataFrame(
            {"user_id": self.users["user_id"].array[users], "game": self.games["game"].array[games]}
        )

    def lists(self, users, games):
        """From (users,) and (users, k) numbers."""
        k = games.shape[1]
        return self.named(np.repeat(users, k), games.ravel()).assign(
            rank=np.tile(np.arange(k) + 1, len(users))
        )


@dataclass
class Judge:
    train: Log
    wanted: pd.DataFrame
    hidden: pd.DataFrame

    @staticmethod
    def hold_out(log, seed):
        pairs, lots = log.interactions, np.zeros(len(log.interactions.games))
        played = np.flatnonzero(pairs.played)
        lots[played[np.random.RandomState(seed).permutation(len(played))]] = np.arange(len(played)) / len(
            played
        )
        return hold_out(pairs, lots, companions(pairs))

    @classmethod
    def of(cls, log, seed):
        rest, holdout = cls.hold_out(log, seed)
        judged = np.flatnonzero(np.isin(log.interactions.cohort, holdout.history.cohort))
        events = log.events.astype({"user_id": "str", "game": "str"}).merge(log.named(rest.users, rest.games))
        answers = (
            log.named(judged[part.users], part.games) for part in (holdout.ground_truth, holdout.hidden)
        )
        return cls(Log(events, log.raw_catalog), *answers)

    @property
    def users(self):
        return np.flatnonzero(self.train.users["user_id"].isin(self.wanted["user_id"]))

    def write(self, path):
        self.train.events.drop(columns="liked").assign(unused=0).to_csv(path, header=False, index=False)
        return path

    def score(self, lists):
        """NDCG@10 and Recall@10. Hidden add-ons are passed over: they are neither hits nor misses."""
        ranked = (
            lists[["user_id", "game", "rank"]].sort_values("rank").merge(self.hidden, "left", indicator=True)
        )
        ranked = ranked[ranked["_merge"] == "left_only"]
        ranked = (
            ranked.assign(place=ranked.groupby("user_id").cumcount()).query("place < 10").merge(self.wanted)
        )
        wanted, gains = self.wanted.groupby("user_id").size(), 1 / np.log2(np.arange(10) + 2)
        found = pd.Series(gains[ranked["place"]]).groupby(ranked["user_id"]).agg(["sum", "size"])
        found = found.reindex(wanted.index, fill_value=0)
        ideal = gains.cumsum()[wanted.clip(upper=10) - 1]
        return {"NDCG@10": (found["sum"] / ideal).mean(), "Recall@10": (found["size"] / wanted).mean()}

    def score_model(self, model):
        users = self.users
        return self.score(
            self.train.lists(users, top_k(model, self.train.interactions.take(users), DEPTH).games)
        )
