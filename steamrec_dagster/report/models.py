"""The parts of the report that are about the models: how they compare, what they learnt, what they list."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from steamrec_dagster.evaluation.leaderboard import LIBRARY_SIZES, NEWCOMER_TITLES, Evaluation
from steamrec_dagster.models.base import ModelConfig
from steamrec_dagster.models.families import FAMILIES
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.game_map import game_map
from steamrec_dagster.store import versions

SEGMENTS = {
    "By library size": dict.fromkeys(LIBRARY_SIZES, ""),
    "By the game to find": {"head games": "the hits, with half of all plays", "tail games": "all others"},
    "Cold start": {
        "newcomers": f"known by {NEWCOMER_TITLES} titles alone",
        "unplayed games": "owned by nobody in training",
    },
}
FIRST_PAIRS = 20_000
GAMES_PLAYED = (3, 10, 40)
SHOWN_GAMES = 8


def leaderboard(evidence: Evidence) -> dict[str, Any] | None:
    evaluation: Evaluation | None = evidence.value("evaluation_report")
    if evaluation is None:
        return None
    table = evaluation.leaderboard
    scores = {(row.model, row.split, row.segment, row.metric, row.k): row for row in table.itertuples()}
    ndcg = table[(table["metric"] == "ndcg") & (table["k"] == 10) & (table["segment"] == "all")]
    tested = ndcg[ndcg["split"] == "test"]
    order = {model: -each.sum() for model, each in evaluation.validation.items()}
    return {
        "note": evaluation.note,
        "champion": evidence.outline("champion"),
        "models": sorted(tested["model"], key=order.__getitem__),
        "scores": scores,
        "scale": np.nan_to_num(ndcg["high"].max()) or 1,
        "cutoffs": sorted(set(table["k"])),
        "segments": SEGMENTS,
        "plot": plots.recall_against_precision(table) if len(tested) else None,
    }


def training(evidence: Evidence) -> dict[str, Any] | None:
    outlines = {family.family: evidence.outline(f"{family.family}_model") for family in FAMILIES}
    tuned = {name: outline for name, outline in outlines.items() if outline}
    if not tuned:
        return None
    trials = {name: each["trials"] for name, each in tuned.items()}
    losses = {name: each["model"]["losses"] for name, each in tuned.items()}
    factorization = evidence.value("factorization_model")
    return {
        "trials": trials,
        "trials_plot": plots.tuning_trials(trials) if any(trials.values()) else None,
        "knobs": {
            family.family: {knob: tuned[family.family]["model"]["recipe"][knob] for knob in _knobs(family)}
            for family in FAMILIES
            if family.family in tuned
        },
        "curves": {name: plots.training_curve(each) for name, each in losses.items() if each},
        "map": factorization and game_map(factorization.model, evidence.value("game_catalog")),
    }


def _knobs(family: type[ModelConfig]) -> list[str]:
    return [each.name for each in fields(family) if "step" in each.metadata]


def textbook(evidence: Evidence) -> dict[str, Any] | None:
    if (report := evidence.value("textbook_report")) is None:
        return None
    return {"report": report, "plot": plots.training_curve(report.losses["mean loss"].tolist())}


def players(evidence: Evidence) -> list[dict[str, Any]] | None:
    """A light, a middling and a heavy player, from the first rows so that a large log costs no more."""
    live = versions.live(evidence.store) if evidence.run.version else None
    if live is None or live.name != evidence.run.version:
        return None
    with evidence.file("ratings", "ratings.parquet").open("rb") as file:
        pairs: pd.DataFrame = next(pq.ParquetFile(file).iter_batches(FIRST_PAIRS)).to_pandas()
    if len(pairs) == FIRST_PAIRS:  # The last library may go on.
        pairs = pairs[pairs["user_id"] != pairs["user_id"].iloc[-1]]
    played = (pairs["hours"] > 0).groupby(pairs["user_id"], observed=True).sum()
    chosen = list({str((played - count).abs().idxmin()): None for count in GAMES_PLAYED if len(played)})
    lists = versions.read_lists(evidence.store, live, chosen).to_pylist()
    return [
        {
            "id": user,
            "owned": len(library := pairs[pairs["user_id"] == user]),
            "played": played[user],
            "library": library.nlargest(SHOWN_GAMES, "hours").fillna({"stars": 0}).to_dict("records"),
            "listed": [row for row in lists if row["user_id"] == user][:SHOWN_GAMES],
        }
        for user in chosen
    ]
