"""Every model, on every metric, for every kind of user and game."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.data.split import Split
from steamrec_dagster.evaluation import metrics
from steamrec_dagster.evaluation.segments import Segment, breakdown, everyone
from steamrec_dagster.evaluation.variety import Variety, variety
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.registry import build_model
from steamrec_dagster.models.state import ModelSpec

BASELINE = "popularity"
INCUMBENT = "incumbent"
VARIETY_USERS = 2_000

LEADERBOARD = DataFrameSchema(
    {
        "model": Column("str", description="A family, or `incumbent` for the live version's config."),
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


@dataclass(frozen=True)
class Evaluation:
    """The dictionaries are keyed by a model's name on the leaderboard."""

    leaderboard: pd.DataFrame
    specs: dict[str, ModelSpec]
    validation: dict[str, np.ndarray]
    """Each user's NDCG@10, for paired comparisons."""
    test: dict[str, np.ndarray]
    variety: dict[str, Variety]
    """Measured on training data, so that it may inform the choice."""
    note: str

    def headline(self, model: str) -> dict[str, float]:
        """A model's test scores over all users, such as `ndcg@10`."""
        rows = self.leaderboard.query("model == @model and split == 'test' and segment == 'all'")
        return {f"{row['metric']}@{row['k']}": float(row["value"]) for row in rows.to_dict("records")}


def with_incumbent(
    models: Mapping[str, Model], live: ModelSpec | None, data: TrainingData
) -> dict[str, Model]:
    """The models, and the live version's config fitted to the same `data`."""
    incumbent = build_model(live.family, live.parameters) if live else None
    if incumbent is None:
        return dict(models)
    challenger = models[incumbent.family]
    return {**models, INCUMBENT: challenger if challenger.config == incumbent.config else incumbent.fit(data)}


def evaluate(models: Mapping[str, Model], split: Split, data: TrainingData) -> Evaluation:
    """The models were fitted to `data`, which holds the split's training rows."""
    rows = []
    validation_ndcg = {}
    test_ndcg = {}
    for name, model in models.items():
        validation = everyone(model, split.validation)
        test = everyone(model, split.test)
        validation_ndcg[name] = metrics.ndcg_of(validation.rankings, validation.ground_truth)
        test_ndcg[name] = metrics.ndcg_of(test.rankings, test.ground_truth)
        rows += _measure(validation, model=name, split="validation")
        for segment in [test, *breakdown(model, test, split.test, data.interactions)]:
            rows += _measure(segment, model=name, split="test")
    return Evaluation(
        leaderboard=pd.DataFrame(rows, columns=list(LEADERBOARD.columns)),
        specs={name: model.spec for name, model in models.items()},
        validation=validation_ndcg,
        test=test_ndcg,
        variety={name: variety(model, split.train, VARIETY_USERS) for name, model in models.items()},
        note=_note(split),
    )


def _measure(segment: Segment, **labels: str) -> list[dict[str, object]]:
    """The leaderboard's rows for the users who have ground truth in the segment."""
    users = np.flatnonzero(segment.ground_truth.sizes)
    if not len(users):
        return []
    rankings = segment.rankings.take(users)
    ground_truth = segment.ground_truth.take(users)
    hit = metrics.hits(rankings, ground_truth)
    shared = {**labels, "segment": segment.name, "users": len(users)}

    rows: list[dict[str, object]] = []
    per_user = {}
    for k in metrics.CUTOFFS:
        coverage = metrics.coverage(rankings, segment.listable, k)
        rows.append({**shared, "metric": "coverage", "k": k, "value": coverage})
        for metric, values in metrics.accuracy(hit, ground_truth.sizes, k).items():
            per_user[metric, k] = values
        per_user["personalization", k] = metrics.personalization(rankings, k)

    lows, highs = metrics.bootstrap(np.stack(list(per_user.values()), axis=1))
    for ((metric, k), values), low, high in zip(per_user.items(), lows, highs, strict=True):
        rows.append({**shared, "metric": metric, "k": k, "value": values.mean(), "low": low, "high": high})
    return rows


def _note(split: Split) -> str:
    note = f"Users judged: {len(split.test.history):,} who played two or more games"
    if len(split.train) < split.users:
        return f"{note}, in a sample of {len(split.train):,} of {split.users:,}."
    return f"{note}."
