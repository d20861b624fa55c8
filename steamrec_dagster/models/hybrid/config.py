"""The hybrid's hyperparameters."""

from pydantic import Field, PositiveFloat, PositiveInt

from steamrec_dagster.models.config import Config, ModelConfig
from steamrec_dagster.models.content import ContentConfig
from steamrec_dagster.models.ease import EaseConfig
from steamrec_dagster.models.factorization import FactorizationConfig
from steamrec_dagster.models.gradient_descent import TrainingSchedule
from steamrec_dagster.models.trending import TrendingConfig


class FeatureConfig(Config):
    """The constants that the re-ranker's inputs are computed with."""

    without: tuple[str, ...] = ()
    """Groups of features to leave out, to measure what they add. `shortlist` has to stay."""
    links: PositiveInt = 50
    """How many links each game keeps in a game-to-game table."""
    link_shrinkage: PositiveFloat = 5
    """Added to a game's number of owners, so that a share of a few owners counts for less."""
    bundle_regularization: PositiveFloat = 1 / 3
    """The share of the item model's `regularization` that the bundle model keeps."""
    bundle_popularity_regularization: PositiveFloat = 0.1
    """The share of its `popularity_regularization` that the bundle model keeps."""
    cohorts: tuple[PositiveInt, ...] = (40, 300)
    """Accounts are grouped by age into this many cohorts: wide ones, and narrow ones."""
    cohort_bandwidth: PositiveFloat = 1.5
    """A cohort's counts are smoothed with those about this near to it."""
    score_floor: PositiveFloat = 0.002
    """Added to an item model's score before its log is taken."""
    relative_score_floor: PositiveFloat = 0.02
    """The same, as a share of the user's best score."""


class TimelineConfig(Config):
    """The constants of the features that need dates. Times are shares of the log."""

    trend_half_lives: tuple[PositiveFloat, ...] = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
    """Each game's share of new players is measured at each of these."""
    link_half_life: PositiveFloat = 0.1
    """How fast a pair fades in the links that are about the present."""
    latest_games: PositiveFloat = 2
    """In a user's latest taste, a game counts half as much as one this many places later."""
    links: PositiveInt = 200
    """How many links each game keeps in a random walk."""
    follow_steps: PositiveInt = 4
    """A game follows those that are at most this many places before it in a library."""
    embedding_size: PositiveInt = 48
    """The rank of the singular value decomposition."""
    min_count: PositiveFloat = 0.2
    """Added to a count of players before its log is taken."""
    min_time: PositiveFloat = 0.001
    """Added to a span of time before its log is taken."""
    min_link: PositiveFloat = 1e-4
    """Added to the strength of a link before its log is taken."""
    min_walk: PositiveFloat = 0.0005
    """In the first stage's score, the strength of a link that every game has."""
    trend_weight: PositiveFloat = 0.8
    """The weight of the trend in the first stage's score."""


class RerankerConfig(Config):
    hidden_sizes: tuple[PositiveInt, ...] = (64, 32)
    """The widths of the hidden layers."""
    weight_decay: PositiveFloat = 0.6
    """AdamW's decay of the weights."""
    schedule: TrainingSchedule = TrainingSchedule(
        epochs=5, batch_size=128, learning_rate=0.01, max_steps=1_000
    )


class HybridConfig(ModelConfig):
    ease: EaseConfig = EaseConfig()
    factorization: FactorizationConfig = FactorizationConfig()
    content: ContentConfig = ContentConfig()
    features: FeatureConfig = FeatureConfig()
    trending: TrendingConfig = TrendingConfig()
    timeline: TimelineConfig = TimelineConfig()
    reranker: RerankerConfig = RerankerConfig()

    shortlist_size: PositiveInt = 100
    """How many games are re-ranked for each user."""
    factorization_weight: PositiveFloat = 0.5
    """The factorization's weight in the first stage's score. The item model's is 1."""
    examples: PositiveInt = 16_000
    """The re-ranker learns from about this many shortlists."""
    min_examples: PositiveInt = 100
    """With fewer, there is no re-ranker, and the first stage ranks alone."""
    min_dated_examples: PositiveInt = 4_000
    """A mostly undated log with fewer examples from cut-offs also gets some from random holdouts."""
    max_holdouts: PositiveInt = 4
    """How many times the training data may be held out to gather the examples."""
    max_trial_holdouts: PositiveInt = 2
    """The same for a model that is only measured. It scores about 0.002 lower, in half the time."""
    max_cutoffs: PositiveInt = 6
    """With dates, how many earlier cut-offs the examples may come from."""
    new_user_share: float = Field(0.1, ge=0, le=1)
    """The share of examples whose account age is hidden, so that new users are served too."""
