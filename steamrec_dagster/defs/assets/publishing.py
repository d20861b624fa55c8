"""What lies behind the last gate."""

from operator import attrgetter
from typing import Any

import dagster as dg
import pandas as pd

from steamrec_dagster.defs.gate import gated
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.promotion import published_metrics
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.champion import RECOMMENDATIONS, Champion, list_everyone
from steamrec_dagster.store import outputs, versions
from steamrec_dagster.store.cache_key import cache_key, code_version, made_with


def _describe_version(receipt: versions.Receipt, run: Run) -> dict[str, Any]:
    live = versions.live(run.store)
    scores = {name: score for name, score in live.metrics.items() if name.endswith("@10")} if live else {}
    path = dg.MetadataValue.path(str(versions.live_lists(run.store)))
    return {"dagster/row_count": receipt.rows, "version": receipt.version, "lists": path, **scores}


@gated("publish", table=attrgetter("preview"), schema=RECOMMENDATIONS, describe=_describe_version)
def recommendations(
    run: Run,
    champion: Champion,
    evaluation_report: Evaluation,
    backtest: Backtest,
    ratings: pd.DataFrame,
    game_catalog: pd.DataFrame,
) -> versions.Receipt:
    """The champion's list for every user, with reasons. Making this asset publishes a new version."""
    user_ids = ratings["user_id"].cat.categories
    parts = {"champion": champion, "ratings": ratings, "game_catalog": game_catalog}
    lists = list_everyone(champion, ratings, game_catalog, run.settings.top_k)
    RECOMMENDATIONS.validate(lists, inplace=True)
    draft = versions.Version(
        origin=run.origin,
        settings=run.settings.pipeline_config,
        code=code_version(),
        exceptions=outputs.exceptions(run.store, "champion", made_with(run.settings)),
        cache_key=cache_key(run.origin.fingerprint, run.settings),
        family=champion.model.family,
        recipe=champion.model.spec.parameters,
        why=champion.why,
        users=len(user_ids),
        games=int(game_catalog["in_log"].sum()),
        metrics=published_metrics(evaluation_report, champion) | backtest.figures,
        findings=outputs.current_findings(run.store),
    )
    version = versions.publish(run.store, draft, lists, parts, keep=run.settings.keep_versions)
    run.record.version = version.name
    preview = versions.read_lists(run.store, version, user_ids[:1].tolist())
    return versions.Receipt(version.name, len(lists), preview.to_pandas(strings_to_categorical=True))
