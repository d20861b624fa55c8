"""The last gate, and the backtest of the live lists."""

import pandas as pd

from steamrec_dagster.data.split import Split
from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.assets.models import live_warm_start
from steamrec_dagster.defs.gate import gated
from steamrec_dagster.evaluation.backtest import Backtest, latest_figures, run_backtest
from steamrec_dagster.evaluation.checks import ProvenLead, backtest_holds
from steamrec_dagster.evaluation.leaderboard import INCUMBENT, Evaluation
from steamrec_dagster.evaluation.promotion import CHAMPION_CHECKS, check_champion, promote
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.tuning_record import PUBLISHED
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
    live = versions.baseline(run.store, run.origin)
    result = Backtest()
    if live and live.origin.fingerprint != run.origin.fingerprint:
        result = run_backtest(
            ratings,
            live_ratings=versions.read_interactions(run.store, live),
            live_games=versions.read_games(run.store, live),
            live_lists=versions.read_lists(run.store, live).to_pandas(),
        )
    earlier = latest_figures(version.metrics for version in versions.history(run.store))
    return Checked(result, [backtest_holds(result, earlier, run.settings)])


@gated(
    "publish",
    checks=CHAMPION_CHECKS,
    table=model_metadata.champion_parameters,
    describe=model_metadata.describe_champion,
)
def champion(
    run: Run,
    evaluation_report: Evaluation,
    split: Split,
    ratings: pd.DataFrame,
    game_catalog: pd.DataFrame,
) -> Checked[Champion]:
    """The best config on validation data, refitted to the whole log. The live one stays unless beaten."""
    data = TrainingData.from_tables(ratings, game_catalog, run.settings)
    warm_start = None
    if not evaluation_report.is_contest:
        warm_start = live_warm_start(run, evaluation_report.specs[INCUMBENT].family, PUBLISHED)
    winner = promote(evaluation_report, data, warm_start)
    live = versions.baseline(run.store, run.origin)
    live_lead = ProvenLead.among(live.findings.get("champion", [])) if live else None
    return Checked(winner, check_champion(winner, evaluation_report, split, data, live_lead))
