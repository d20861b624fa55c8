"""From the leaderboard to a champion that was fitted to the whole log, and the checks on it."""

import pandas as pd

from steamrec_dagster.evaluation.choice import choose
from steamrec_dagster.evaluation.gates import beats_popularity, catalog_coverage, personalization
from steamrec_dagster.evaluation.leaderboard import BASELINE, Evaluation
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.evaluation.variety import variety
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.validation.finding import Finding

CHAMPION_CHECKS = (beats_popularity, catalog_coverage, personalization)


def promote(
    evaluation: Evaluation, ratings: pd.DataFrame, games: pd.DataFrame, settings: PipelineConfig
) -> tuple[Champion, list[Finding]]:
    name, why = choose(evaluation, settings)
    data = TrainingData.from_tables(ratings, games, settings)
    champion = Champion.fit(evaluation.specs, name, data, why)
    over_popularity = PairedDifference.of(evaluation.test[name], evaluation.test[BASELINE])
    measured = variety(champion.model, data.interactions)
    findings = [
        beats_popularity(over_popularity, settings),
        catalog_coverage(measured, settings),
        personalization(measured, settings),
    ]
    return champion, findings


def published_metrics(evaluation: Evaluation, champion: Champion) -> dict[str, float]:
    """The test scores that a version records: the champion's, and the baseline's beside them."""
    baseline = {f"{BASELINE} {metric}": value for metric, value in evaluation.headline(BASELINE).items()}
    return evaluation.headline(champion.name) | baseline
