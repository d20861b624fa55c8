"""The last gate, and the look back at the live lists."""

import pandas as pd

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.assets.models import training
from steamrec_dagster.defs.gate import gated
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
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.steps import Checked
from steamrec_dagster.store import versions


@gated(
    "publish",
    checks=[backtest_holds],
    blocking=False,
    table=model_metadata.backtest_counts,
    describe=model_metadata.describe_backtest,
)
def backtest(run: Run, ratings: pd.DataFrame) -> Checked[Backtest]:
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


@gated(
    "publish",
    checks=[beats_popularity, catalog_coverage, personalization],
    table=model_metadata.parameters,
    describe=model_metadata.describe_champion,
)
def champion(
    run: Run,
    evaluation_report: Evaluation,
    ratings: pd.DataFrame,
    game_catalog: pd.DataFrame,
) -> Checked[Champion]:
    """The best recipe on validation data, refitted to the whole log. The live one stays unless beaten."""
    name, why = choose(evaluation_report, run.settings)
    data = training(run, InteractionMatrix.from_ratings(ratings), game_catalog)
    winner = Champion.fit(evaluation_report.recipes, name, data, why)
    lead = PairedDifference.of(evaluation_report.test[name], evaluation_report.test[BASELINE])
    varied = variety(winner.model, data.interactions)
    findings = [check(varied, run.settings) for check in (catalog_coverage, personalization)]
    return Checked(winner, [beats_popularity(lead, run.settings), *findings])
