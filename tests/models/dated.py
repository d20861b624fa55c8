"""Synthetic logs with dates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.schemas import TIMESTAMP

START = pd.Timestamp("2020-01-01", tz="UTC")


def with_dates(data, days=None, unit="D"):
    """By default each game is released on a day of its own, and is bought within weeks of that."""
    if days is None:
        random = np.random.default_rng(0)
        released = random.uniform(0, 700, len(data.games))
        days = released[data.interactions.games] + random.exponential(30, len(data.ratings))
        days = np.where(days < 700, days, random.uniform(0, 700, len(days))).round()
    first_seen = pd.Series(START + pd.to_timedelta(days, unit)).astype(TIMESTAMP)
    ratings = data.ratings.assign(first_seen=first_seen)
    return replace(data, ratings=ratings, interactions=InteractionMatrix.from_ratings(ratings))
