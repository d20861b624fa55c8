"""What lies behind the last gate."""

from typing import Any

import pandas as pd

from steamrec_dagster.defs import metadata
from steamrec_dagster.defs.gate import gated
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.promotion import published_metrics
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.schemas import RECOMMENDATIONS
from steamrec_dagster.serving.listing import recommend_all
from steamrec_dagster.store import outputs, publishing


def _describe_version(lists: pd.DataFrame, run: Run) -> dict[str, Any]:
    return metadata.of_live_version(run.store)


@gated("publish", schema=RECOMMENDATIONS, describe=_describe_version)
def recommendations(
    run: Run,
    champion: Champion,
    evaluation_report: Evaluation,
    backtest: Backtest,
    ratings: pd.DataFrame,
    game_catalog: pd.DataFrame,
) -> pd.DataFrame:
    """The champion's list for every user, with reasons. Making this asset publishes them."""
    lists = recommend_all(champion, ratings, game_catalog, run.settings.pipeline_config)
    RECOMMENDATIONS.validate(lists, inplace=True)  # The gate would do so only after the commit.
    metrics = published_metrics(evaluation_report, champion) | backtest.figures
    user_order = outputs.read_field(run.store, "clean_events", "user_order")
    contents = publishing.Contents(lists, ratings, game_catalog, champion, metrics, user_order)
    version = publishing.publish(run.store, contents, run.origin, run.settings, run.record.id)
    run.record.version = version.name
    run.record.unchanged = version.run_id != run.record.id
    return lists
