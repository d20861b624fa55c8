"""Inputs for the plain functions, built without Dagster."""

from dataclasses import dataclass

import pandas as pd

from steamrec_dagster.data.events import clean_rows, events_from_frame
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.indexes import index_games, index_users
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import split_interactions
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.schemas import GAMES, INTERACTIONS
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.sources.catalog import read_catalog
from steamrec_dagster.sources.options import ReadOptions


@dataclass
class Prepared:
    events: pd.DataFrame
    ratings: pd.DataFrame
    users: pd.DataFrame
    games: pd.DataFrame
    catalog: pd.DataFrame
    interactions: InteractionMatrix

    def training(self, interactions=None, **options):
        interactions = self.interactions if interactions is None else interactions
        return TrainingData(interactions, self.catalog, PipelineConfig(**options))

    def split(self, max_users=10**6):
        return split_interactions(self.ratings, seed=0, max_users=max_users)

    def titles(self, lists, user):
        row = self.users["user_id"].tolist().index(user)
        return self.games["game"].to_numpy()[lists.games[row][lists.filled[row]]].tolist()


def prepare(log, catalog=None):
    """`log` is a frame, or `{user: {title: hours}}` in which 0 hours means only bought."""
    if isinstance(log, dict):
        rows = [(user, game, hours) for user, games in log.items() for game, hours in games.items()]
        log = pd.DataFrame(rows, columns=["user_id", "game", "hours"])
    raw = events_from_frame(log, ReadOptions())
    events = clean_rows(raw)
    ratings = add_stars(to_interactions(events))
    users, games = index_users(ratings), index_games(ratings)
    empty = read_catalog(None, None, ReadOptions())
    known = pd.DataFrame(catalog).reindex(columns=empty.columns).astype(empty.dtypes)
    described = GAMES.validate(describe_games(INTERACTIONS.validate(ratings), known))
    return Prepared(events, ratings, users, games, described, InteractionMatrix.from_ratings(ratings))


def pairs_of(interactions):
    return set(zip(interactions.users.tolist(), interactions.games.tolist(), strict=True))
