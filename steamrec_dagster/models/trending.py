"""The baseline for a log with dates."""

from pydantic import PositiveFloat

from steamrec_dagster.models.base import ModelConfig, TrainingData, register_model, tunable
from steamrec_dagster.models.popularity import Popularity, chart_scores


class TrendingConfig(ModelConfig):
    half_life: PositiveFloat = tunable(0.02, step=3, ge=1e-4, le=1)
    """A play counts half as much once this share of the log is newer than it."""


@register_model
class Trending(Popularity):
    """The games that most people have started lately, for everyone. Without dates, it is popularity."""

    family = "trending"
    uses_dates = True
    config: TrendingConfig

    def _fit(self, data: TrainingData) -> None:
        interactions = data.interactions
        recent_players = interactions.per_game(
            interactions.played * interactions.freshness(self.config.half_life)
        )
        self.scores = chart_scores(recent_players, interactions.players)
