"""Every model, on every metric, for every kind of user and game."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import Holdout, Split
from steamrec_dagster.data.stars import StarScale
from steamrec_dagster.evaluation import metrics
from steamrec_dagster.evaluation.variety import Variety, variety
from steamrec_dagster.models.base import Model, ModelConfig, Training
from steamrec_dagster.models.ranking import Lists, top_k

LIBRARY_SIZES = {"1 game": (1, 1), "2–4 games": (2, 4), "5–19 games": (5, 19), "20+ games": (20, np.inf)}
HEAD_SHARE = 0.5
NEWCOMER_TITLES = 3
DEEPEST = max(metrics.CUTOFFS)

LEADERBOARD = DataFrameSchema(
    {
        "model": Column("str", description="A family, or `incumbent` for the live version's recipe."),
        "split": Column(
            "str", Check.isin(["validation", "test"]), description="Validation chooses; test reports."
        ),
        "segment": Column(
            "str", description="all, a library size, head or tail games, or a kind of cold start."
        ),
        "metric": Column(
            "str", description="ndcg, recall, precision, map, hit_rate, coverage or personalization."
        ),
        "k": Column(int, Check.isin(metrics.CUTOFFS), description="The length of the list."),
        "value": Column(float, Check.in_range(0, 1 + 1e-9), description="The mean over users."),
        "low": Column(float, nullable=True, description="The 95% bootstrap interval. Coverage has none."),
        "high": Column(float, nullable=True, description="Its upper end."),
        "users": Column(int, Check.ge(1), description="How many users were judged."),
    },
    strict=True,
    coerce=True,
    name="evaluation_report",
)

Row = tuple[str, str, int, float, float, float, int]


@dataclass(frozen=True)
class Evaluation:
    leaderboard: pd.DataFrame
    recipes: dict[str, ModelConfig]
    validation: dict[str, np.ndarray]
    """Each model's NDCG@10 for each user, for paired comparisons."""
    test: dict[str, np.ndarray]
    variety: dict[str, Variety]
    """Measured on training data, so that it may inform the choice."""
    note: str

    def headline(self, model: str) -> dict[str, float]:
        rows = self.leaderboard.query("model == @model and split == 'test' and segment == 'all'")
        return {f"{row.metric}@{row.k}": float(row.value) for row in rows.itertuples()}  # type: ignore[arg-type]


def evaluate(models: Mapping[str, Model], split: Split, training: Training) -> Evaluation:
    rows: list[tuple[object, ...]] = []
    per_user: dict[str, dict[str, np.ndarray]] = {"validation": {}, "test": {}}
    for name, model in models.items():
        for part, holdout in (("validation", split.validation), ("test", split.test)):
            lists = top_k(model, holdout.history, DEEPEST, holdout.hidden)
            per_user[part][name] = metrics.accuracy(
                metrics.hits(lists, holdout.ground_truth), holdout.ground_truth.sizes, 10
            )["ndcg"]
            rows += [(name, part, *row) for row in _measure("all", lists, holdout.ground_truth, model)]
        rows += [(name, "test", *row) for row in _segments(model, lists, split.test, training)]
    sampled = (
        f", in a sample of {len(split.train):,} of {split.users:,}" if len(split.train) < split.users else ""
    )
    return Evaluation(
        pd.DataFrame(rows, columns=list(LEADERBOARD.columns)),
        {name: model.recipe for name, model in models.items()},
        per_user["validation"],
        per_user["test"],
        {name: variety(model, split.train, max_users=2_000) for name, model in models.items()},
        f"Users judged: {len(split.test.history):,} who played two or more games{sampled}.",
    )


def _segments(model: Model, lists: Lists, holdout: Holdout, training: Training) -> Iterator[Row]:
    wanted, players = holdout.ground_truth, training.interactions.players
    for name, (least, most) in LIBRARY_SIZES.items():
        sized = (holdout.history.sizes >= least) & (holdout.history.sizes <= most)
        yield from _measure(name, lists, wanted.keep(sized[wanted.users]), model)

    order = np.argsort(-players, kind="stable")
    head = np.isin(
        wanted.games, order[: np.searchsorted(players[order].cumsum(), HEAD_SHARE * players.sum()) + 1]
    )
    yield from _measure("head games", lists, wanted.keep(head), model)
    yield from _measure("tail games", lists, wanted.keep(~head), model)

    newcomers = top_k(
        model,
        _as_newcomers(holdout.history, training.interactions.scale()),
        DEEPEST,
        holdout.history,
        holdout.hidden,
    )
    yield from _measure("newcomers", newcomers, wanted, model)

    if model.recipe.family in (
        "content",
        "popularity",
    ):  # Popularity knows nothing here: it stands for chance.
        unowned = training.interactions.owners + holdout.history.owners == 0
        asked = np.unique(wanted.users[unowned[wanted.games]])
        blind = replace(model, candidates=replace(model.candidates, listable=unowned))
        lists = top_k(blind, holdout.history.take(asked), DEEPEST, holdout.hidden.take(asked))
        yield from _measure("unplayed games", lists, wanted.keep(unowned[wanted.games]).take(asked), blind)


def _as_newcomers(interactions: InteractionMatrix, scale: StarScale) -> InteractionMatrix:
    """A few of the games that each user played most, with neither their hours nor the account's age."""
    order = np.lexsort((-interactions.hours, interactions.users))
    named = np.zeros(len(order), bool)
    named[order[np.arange(len(order)) - interactions.starts[interactions.users] < NEWCOMER_TITLES]] = True
    few = interactions.keep(named)
    return replace(few, hours=np.full_like(few.hours, np.nan)).as_newcomers(scale)


def _measure(segment: str, lists: Lists, wanted: InteractionMatrix, model: Model) -> Iterator[Row]:
    """All metrics over the users who want something."""
    users = np.flatnonzero(wanted.sizes)
    if not len(users):
        return
    lists, wanted = Lists(lists.games[users], lists.scores[users]), wanted.take(users)
    hit = metrics.hits(lists, wanted)
    values: dict[tuple[str, int], np.ndarray] = {}
    for k in metrics.CUTOFFS:
        at_k = metrics.accuracy(hit, wanted.sizes, k) | {"personalization": metrics.personalization(lists, k)}
        values |= {(metric, k): each for metric, each in at_k.items()}
        yield (
            segment,
            "coverage",
            k,
            metrics.coverage(lists, model.candidates.listable, k),
            np.nan,
            np.nan,
            len(users),
        )
    table = np.stack(list(values.values()), axis=1)
    for (metric, k), mean, low, high in zip(
        values, table.mean(axis=0), *metrics.bootstrap(table), strict=True
    ):
        yield segment, metric, k, mean, low, high, len(users)
