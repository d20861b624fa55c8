"""The last gate, and what lies behind it."""

from typing import Any

import pandas as pd

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.defs.assets.models import training
from steamrec_dagster.defs.gate import gated
from steamrec_dagster.defs.run import Run
from steamrec_dagster.evaluation.backtest import Backtest, look_back
from steamrec_dagster.evaluation.choice import BASELINE, choose
from steamrec_dagster.evaluation.gates import (
    backtest_holds,
    beats_popularity,
    catalog_coverage,
    personalization,
)
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.evaluation.variety import variety
from steamrec_dagster.models.champion import RECOMMENDATIONS, Champion, list_everyone
from steamrec_dagster.steps import Checked
from steamrec_dagster.store import codec, outputs, versions
from steamrec_dagster.store.cache_key import cache_key, code_version, made_with


@gated("publish", checks=[backtest_holds], blocking=False)
def backtest(run: Run, ratings: pd.DataFrame) -> Checked[Any]:
    """Of the games that users have started since the live version, how many were on their lists."""
    result, earlier = Backtest(), {}
    live = versions.baseline(run.store, run.origin)
    if live and live.origin.fingerprint != run.origin.fingerprint:
        before, catalog = (versions.load(run.store, live, part) for part in ("ratings", "game_catalog"))
        result = look_back(ratings, before, catalog, versions.read_lists(run.store, live).to_pandas())
        earlier = next(
            (each.metrics for each in versions.history(run.store) if "backtest_listed" in each.metrics), {}
        )
    return Checked(result, [backtest_holds(result, earlier, run.settings)])


@gated("publish", checks=[beats_popularity, catalog_coverage, personalization])
def champion(
    run: Run,
    evaluation_report: Evaluation,
    ratings: pd.DataFrame,
    game_catalog: pd.DataFrame,
) -> Checked[Any]:
    """The best recipe on validation data, refitted to the whole log. The live one stays unless beaten."""
    name, why = choose(evaluation_report, run.settings)
    data = training(run, InteractionMatrix.from_ratings(ratings), game_catalog)
    winner = Champion.fit(evaluation_report.recipes, name, data, why)
    lead = PairedDifference.of(evaluation_report.test[name], evaluation_report.test[BASELINE])
    varied = variety(winner.model, data.interactions)
    findings = [check(varied, run.settings) for check in (catalog_coverage, personalization)]
    return Checked(winner, [beats_popularity(lead, run.settings), *findings])


@gated(
    "publish",
    schema=RECOMMENDATIONS,
    inputs=[
        "champion",
        "evaluation_report",
        "backtest",
        "ratings",
        "game_catalog",
    ],
)
def recommendations(
    run: Run, evaluation_report: Evaluation, backtest: Backtest, **parts: Any
) -> versions.Receipt:
    """The champion's list for every user, with reasons. Making this asset publishes a new version."""
    winner, user_ids = parts["champion"], parts["ratings"]["user_id"].cat.categories
    lists = list_everyone(winner, parts["ratings"], parts["game_catalog"], run.settings.top_k)
    RECOMMENDATIONS.validate(lists, inplace=True)
    baseline = {f"{BASELINE} {name}": value for name, value in evaluation_report.headline(BASELINE).items()}
    draft = versions.Version(
        origin=run.origin,
        settings=run.settings.pipeline_config,
        code=code_version(),
        exceptions=outputs.exceptions(run.store, "champion", made_with(run.settings)),
        cache_key=cache_key(run.origin.fingerprint, run.settings),
        family=winner.model.recipe.family,
        recipe=codec.outline(winner.model.recipe),
        why=winner.why,
        users=len(user_ids),
        games=int(parts["game_catalog"]["in_log"].sum()),
        metrics=evaluation_report.headline(winner.name) | baseline | backtest.figures,
        findings=outputs.current_findings(run.store),
    )
    version = versions.publish(run.store, draft, lists, parts, keep=run.settings.keep_versions)
    run.record.version = version.name
    preview = versions.read_lists(run.store, version, user_ids[:1].tolist())
    return versions.Receipt(version.name, len(lists), preview.to_pandas(strings_to_categorical=True))
