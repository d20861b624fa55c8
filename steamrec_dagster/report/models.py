"""The parts of the report that are about the models: how they compare, what they learnt, what they list."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.segments import LIBRARY_SIZES, NEWCOMER_TITLES
from steamrec_dagster.evaluation.textbook import TextbookReport
from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.game_map import game_map
from steamrec_dagster.store import outputs, versions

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
    evaluation = evidence.value("evaluation_report", Evaluation)
    if evaluation is None:
        return None
    table = evaluation.leaderboard
    scores = {(row.model, row.split, row.segment, row.metric, row.k): row for row in table.itertuples()}
    ndcg = table[(table["metric"] == "ndcg") & (table["k"] == 10) & (table["segment"] == "all")]
    tested = ndcg[ndcg["split"] == "test"]
    order = {model: -each.sum() for model, each in evaluation.validation.items()}
    return {
        "note": evaluation.note,
        "champion": evidence.value("champion", Champion),
        "models": sorted(tested["model"], key=order.__getitem__),
        "scores": scores,
        "scale": np.nan_to_num(ndcg["high"].max()) or 1,
        "cutoffs": sorted(set(table["k"])),
        "segments": SEGMENTS,
        "plot": plots.recall_against_precision(table) if len(tested) else None,
    }


def training(evidence: Evidence) -> dict[str, Any] | None:
    families = [family for family in registered_models() if f"{family}_model" in evidence]
    if not families:
        return None
    section: dict[str, Any] = {"trials": {}, "tuned": {}, "curves": {}, "map": None}
    for family in families:  # One model is in memory at a time.
        candidate = outputs.get(evidence.store, f"{family}_model", Candidate)
        model = candidate.model
        section["trials"][family] = candidate.trials
        section["tuned"][family] = {name: getattr(model.config, name) for name in model.config.tuning_steps()}
        if model.losses:
            section["curves"][family] = plots.training_curve(model.losses)
        if isinstance(model, Factorization):
            section["map"] = game_map(model, outputs.read_table(evidence.store, "game_catalog"))
    was_tuned = any(section["trials"].values())
    return section | {"trials_plot": plots.tuning_trials(section["trials"]) if was_tuned else None}


def textbook(evidence: Evidence) -> dict[str, Any] | None:
    if (report := evidence.value("textbook_report", TextbookReport)) is None:
        return None
    return {"report": report, "plot": plots.training_curve(report.losses["mean loss"].tolist())}


def players(evidence: Evidence) -> list[dict[str, Any]] | None:
    """A light, a middling and a heavy player, from the first rows so that a large log costs no more."""
    live = versions.live(evidence.store) if evidence.run.version else None
    if live is None or live.name != evidence.run.version:
        return None
    with evidence.table_file("ratings").open("rb") as file:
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
