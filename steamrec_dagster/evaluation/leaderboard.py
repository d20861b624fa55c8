"""Every model, on every metric, for every kind of user and game."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.data.split import Split
from steamrec_dagster.evaluation import metrics
from steamrec_dagster.evaluation.contest import record_contest
from steamrec_dagster.evaluation.segments import Segment, breakdown, everyone
from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.evaluation.variety import Variety, variety
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.registry import build_model
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.models.tuning_record import TuningRecord

BASELINE = "popularity"
TRENDING = "trending"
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
    cutoff: str | None = None
    """For a split by time, the moment from which rows were held out, in ISO format."""
    is_contest: bool = True
    """False for a routine run, which measures only the live family and the baselines."""
    tuning: TuningRecord | None = None
    warm_starts: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)

    @property
    def baselines(self) -> tuple[str, ...]:
        return (BASELINE, TRENDING) if self.cutoff else (BASELINE,)

    def headline(self, model: str) -> dict[str, float]:
        """A model's test scores over all users, such as `ndcg@10`."""
        rows = self.leaderboard.query("model == @model and split == 'test' and segment == 'all'")
        return {f"{row['metric']}@{row['k']}": float(row["value"]) for row in rows.to_dict("records")}


def compare(
    candidates: Collection[Candidate],
    live: ModelSpec | None,
    last_contest: TuningRecord | None,
    split: Split,
    data: TrainingData,
) -> Evaluation:
    """The candidates beside the live version's config. `last_contest` is given in a routine run."""
    specs = {candidate.spec.family: candidate.spec for candidate in candidates}
    models = {candidate.spec.family: candidate.model for candidate in candidates if candidate.model}
    if not split.cutoff:
        models.pop(TRENDING, None)  # It would be popularity over again.
    if incumbent := live and build_model(live.family, live.parameters):
        twin = models.get(incumbent.family)
        models[INCUMBENT] = twin if twin and twin.config == incumbent.config else incumbent.fit(data)
    evaluation = evaluate(models, split, data)
    return replace(
        evaluation,
        specs=specs | evaluation.specs,
        is_contest=last_contest is None,
        tuning=last_contest or record_contest(specs, split, data.games, data.settings),
    )


def evaluate(models: Mapping[str, Model], split: Split, data: TrainingData) -> Evaluation:
    """The models were fitted to `data`, which holds the split's training rows."""
    # The incumbent is often one of the others, and is then measured once.
    measured = {model: _measure_model(model, split, data) for model in dict.fromkeys(models.values())}
    results = {name: measured[model] for name, model in models.items()}
    rows = [{"model": name, **row} for name, result in results.items() for row in result.rows]
    return Evaluation(
        leaderboard=pd.DataFrame(rows, columns=list(LEADERBOARD.columns)),
        specs={name: model.spec for name, model in models.items()},
        validation={name: result.validation for name, result in results.items()},
        test={name: result.test for name, result in results.items()},
        variety={name: result.variety for name, result in results.items()},
        note=_note(split),
        cutoff=split.cutoff,
        warm_starts={name: model.warm_start for name, model in models.items()},
    )


@dataclass(frozen=True)
class _Result:
    rows: list[dict[str, object]]
    validation: np.ndarray
    test: np.ndarray
    variety: Variety


def _measure_model(model: Model, split: Split, data: TrainingData) -> _Result:
    validation = everyone(model, split.validation)
    test = everyone(model, split.test)
    rows = _measure(validation, "validation")
    for segment in [test, *breakdown(model, test, split.test, data.interactions)]:
        rows += _measure(segment, "test")
    return _Result(
        rows=rows,
        validation=metrics.ndcg_of(validation.rankings, validation.ground_truth),
        test=metrics.ndcg_of(test.rankings, test.ground_truth),
        variety=variety(model, split.train, VARIETY_USERS),
    )


def _measure(segment: Segment, split: str) -> list[dict[str, object]]:
    """The leaderboard's rows for the users who have ground truth in the segment."""
    users = np.flatnonzero(segment.ground_truth.sizes)
    if not len(users):
        return []
    rankings = segment.rankings.take(users)
    ground_truth = segment.ground_truth.take(users)
    hit = metrics.hits(rankings, ground_truth)
    shared = {"split": split, "segment": segment.name, "users": len(users)}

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
    who = "who played two or more games"
    how = "Games were held out at random."
    if split.cutoff:
        who = "who went on to play a game that was known by then"
        how = f"Games were held out by time, from {pd.Timestamp(split.cutoff):%Y-%m-%d %H:%M} UTC on."
    sample = ""
    if split.sampled_share < 1:
        sample = f", in a sample of {round(split.sampled_share * split.n_users):,} of {split.n_users:,}"
    return f"{how} Users judged: {len(split.test.history):,} {who}{sample}."
