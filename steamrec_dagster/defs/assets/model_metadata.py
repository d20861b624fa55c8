"""The table of each asset that is not a DataFrame, and what else the UI shows of it."""

from typing import Any

import pandas as pd

from steamrec_dagster.data.split import Split
from steamrec_dagster.defs import metadata
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.textbook import TextbookReport
from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.models.textbook import TrainedTextbook
from steamrec_dagster.store import outputs


def split_sizes(split: Split) -> pd.DataFrame:
    parts = {
        "train": split.train,
        "validation": split.validation.ground_truth,
        "test": split.test.ground_truth,
    }
    return pd.DataFrame(
        [{"part": name, "users": len(part), "pairs": len(part.games)} for name, part in parts.items()]
    )


def candidate_parameters(candidate: Candidate) -> pd.DataFrame:
    return _parameter_table(candidate.spec)


def champion_parameters(champion: Champion) -> pd.DataFrame:
    return _parameter_table(champion.model.spec)


def _parameter_table(spec: ModelSpec) -> pd.DataFrame:
    flat = pd.json_normalize({"family": spec.family, **spec.parameters})
    return flat.iloc[0].astype(str).rename_axis("setting").reset_index(name="value")


def backtest_counts(backtest: Backtest) -> pd.DataFrame:
    return pd.DataFrame(
        [{"started": backtest.started, "listed": backtest.listed, "popular": backtest.popular}]
    )


def describe_candidate(candidate: Candidate, run: Run) -> dict[str, Any]:
    model = candidate.model
    if model is None:
        return {"note": "Not fitted: this is a routine run, and another family is live."}
    entries: dict[str, Any] = {}
    if candidate.trials:
        entries |= {"trials": len(candidate.trials), "best validation ndcg@20": max(candidate.trials)}
    if model.losses:
        curve = metadata.image(metadata.plots().training_curve(model.losses))
        entries |= {"final loss": float(model.losses[-1]), "training curve": curve}
    if isinstance(model, Factorization):
        from steamrec_dagster.report.game_map import game_map  # Imports Matplotlib.

        if drawn := game_map(model, outputs.read_table(run.store, "game_catalog")):
            entries["map of the games"] = metadata.image(drawn)
    return entries


def describe_evaluation(evaluation: Evaluation, run: Run) -> dict[str, Any]:
    board = evaluation.leaderboard
    top = board.query("split == 'test' and segment == 'all' and metric == 'ndcg' and k == 10")
    entries = {"preview": metadata.table(top.sort_values("value", ascending=False)), "note": evaluation.note}
    if len(top):
        entries["recall against precision"] = metadata.image(metadata.plots().recall_against_precision(board))
    return entries | {
        f"{model} ndcg@10": ndcg for model, ndcg in zip(top["model"], top["value"], strict=True)
    }


def describe_champion(champion: Champion, run: Run) -> dict[str, Any]:
    return {"family": champion.model.family, "why": champion.why}


def describe_backtest(backtest: Backtest, run: Run) -> dict[str, Any]:
    return backtest.figures


def describe_textbook_model(model: TrainedTextbook, run: Run) -> dict[str, Any]:
    return {"training curve": metadata.image(metadata.plots().training_curve(model.mean_losses))}


def describe_textbook_report(report: TextbookReport, run: Run) -> dict[str, Any]:
    return {"diagnosis": " ".join(report.diagnoses)}
