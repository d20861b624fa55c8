"""What every model that can be published learns from."""

import pandas as pd

from steamrec_dagster.checks.catalog import catalog_match
from steamrec_dagster.checks.labels import label_skew
from steamrec_dagster.ingest.log import RawLog
from steamrec_dagster.pipeline.gate import Checked, gated
from steamrec_dagster.pipeline.run import Run
from steamrec_dagster.prepare import schemas
from steamrec_dagster.prepare.catalog import describe_games
from steamrec_dagster.prepare.indexes import index_games, index_users
from steamrec_dagster.prepare.libraries import Libraries
from steamrec_dagster.prepare.pairs import to_pairs
from steamrec_dagster.prepare.split import Split, split_libraries
from steamrec_dagster.prepare.stars import rate_pairs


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
def game_catalog(run: Run, raw_events: RawLog, game_index: pd.DataFrame) -> Checked:
    """The log's games with their tags, studio, year and price, then the catalogue's other games."""
    games = describe_games(game_index, raw_events.catalog)
    return Checked(games, [catalog_match(games, game_index, run.settings)])


@gated("prepare")
def split(run: Run, ratings: pd.DataFrame, user_index: pd.DataFrame, game_index: pd.DataFrame) -> Split:
    """A fifth of each user's played games for testing, then a fifth for validation, with add-ons hidden."""
    libraries, names = (
        Libraries.of(ratings, user_index, game_index),
        (user_index["user_id"], game_index["game"]),
    )
    return split_libraries(libraries, *names, seed=run.settings.seed, max_users=run.settings.max_split_users)
