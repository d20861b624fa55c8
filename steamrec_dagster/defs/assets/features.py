"""What every model that can be published learns from."""

import pandas as pd

from steamrec_dagster import schemas
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.indexes import index_games, index_users
from steamrec_dagster.data.interactions import to_pairs
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import Split, split_interactions
from steamrec_dagster.data.stars import rate_pairs
from steamrec_dagster.defs.gate import Checked, gated
from steamrec_dagster.defs.run import Run
from steamrec_dagster.sources.reader import RawEvents
from steamrec_dagster.validation.catalog import catalog_match
from steamrec_dagster.validation.labels import label_skew


@gated("prepare", schema=schemas.RATINGS, checks=[label_skew])
def ratings(run: Run, clean_events: pd.DataFrame) -> Checked:
    """One row per user and game. A purchase has no stars; a play is ranked among the game's players."""
    rated = rate_pairs(to_pairs(clean_events))
    return Checked(rated, [label_skew(rated, run.settings, "ERROR")])


@gated("prepare", schema=schemas.USER_INDEX)
def user_index(run: Run, ratings: pd.DataFrame) -> pd.DataFrame:
    """A number for each user, in the order of their ids."""
    return index_users(ratings)


@gated("prepare", schema=schemas.GAME_INDEX)
def game_index(run: Run, ratings: pd.DataFrame) -> pd.DataFrame:
    """A number for each game, in the order of their titles."""
    return index_games(ratings)


@gated("prepare", schema=schemas.DESCRIBED_GAMES, checks=[catalog_match], blocking=False)
def game_catalog(run: Run, raw_events: RawEvents, game_index: pd.DataFrame) -> Checked:
    """The log's games with their tags, studio, year and price, then the catalogue's other games."""
    games = describe_games(game_index, raw_events.catalog)
    return Checked(games, [catalog_match(games, game_index, run.settings)])


@gated("prepare")
def split(run: Run, ratings: pd.DataFrame, user_index: pd.DataFrame, game_index: pd.DataFrame) -> Split:
    """A fifth of each user's played games for testing, then a fifth for validation, with add-ons hidden."""
    interactions, names = (
        InteractionMatrix.of(ratings, user_index, game_index),
        (user_index["user_id"], game_index["game"]),
    )
    return split_interactions(
        interactions, *names, seed=run.settings.seed, max_users=run.settings.max_split_users
    )
