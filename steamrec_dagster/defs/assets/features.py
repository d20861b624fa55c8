"""What the models learn from."""

import pandas as pd

from steamrec_dagster import schemas
from steamrec_dagster.data.indexes import index_games, index_users
from steamrec_dagster.data.split import Split, split_interactions
from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.gate import gated
from steamrec_dagster.lifecycle import Run


@gated("prepare", schema=schemas.USER_INDEX)
def user_index(run: Run, ratings: pd.DataFrame) -> pd.DataFrame:
    """Each user's row in the models' matrices, in the order of the ids."""
    return index_users(ratings)


@gated("prepare", schema=schemas.GAME_INDEX)
def game_index(run: Run, ratings: pd.DataFrame) -> pd.DataFrame:
    """Each game's column in the models' matrices, in the order of the ids."""
    return index_games(ratings)


@gated("prepare", table=model_metadata.split_sizes)
def split(run: Run, ratings: pd.DataFrame) -> Split:
    """Rows for validation and testing: with dates the latest, and otherwise some of each user's games."""
    return split_interactions(ratings, seed=run.settings.seed, max_users=run.settings.max_split_users)
