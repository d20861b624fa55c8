"""What lies behind the last gate."""

from typing import Any

import dagster as dg
import pandas as pd

from steamrec_dagster.defs.gate import gated
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.promotion import published_metrics
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.champion import RECOMMENDATIONS, Champion, list_everyone
from steamrec_dagster.store import publishing, versions


def _describe_version(lists: pd.DataFrame, run: Run) -> dict[str, Any]:
    live = versions.live(run.store)
    scores = {name: score for name, score in live.metrics.items() if name.endswith("@10")} if live else {}
    path = dg.MetadataValue.path(str(versions.live_lists(run.store)))
    return {"version": run.record.version, "lists": path, **scores}


@gated("publish", schema=RECOMMENDATIONS, describe=_describe_version)
def recommendations(
    run: Run,
    champion: Champion,
    evaluation_report: Evaluation,
    backtest: Backtest,
    ratings: pd.DataFrame,
    game_catalog: pd.DataFrame,
) -> pd.DataFrame:
    """The champion's list for every user, with reasons. Making this asset publishes a new version."""
    lists = list_everyone(champion, ratings, game_catalog, run.settings.top_k)
    RECOMMENDATIONS.validate(lists, inplace=True)
    metrics = published_metrics(evaluation_report, champion) | backtest.figures
    contents = publishing.Contents(lists, ratings, game_catalog, champion, metrics)
    run.record.version = publishing.publish(run.store, contents, run.origin, run.settings, run.record.id).name
    return lists
