"""From the leaderboard to a champion that was fitted to the whole log, and the checks on it."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.data.split import Split
from steamrec_dagster.evaluation.checks import (
    ProvenLead,
    beats_popularity,
    catalog_coverage,
    keeps_up_with_trending,
    personalization,
)
from steamrec_dagster.evaluation.choice import choose
from steamrec_dagster.evaluation.leaderboard import BASELINE, TRENDING, Evaluation
from steamrec_dagster.evaluation.leads import measure_leads
from steamrec_dagster.evaluation.variety import variety
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.validation.finding import Finding

CHAMPION_CHECKS = (beats_popularity, keeps_up_with_trending, catalog_coverage, personalization)


def promote(
    evaluation: Evaluation, data: TrainingData, warm_start: dict[str, np.ndarray] | None = None
) -> Champion:
    """`data` is the whole log. `warm_start` is the live model's, in a routine run."""
    name, why = choose(evaluation, data.settings)
    champion = Champion.fit(evaluation.specs, name, data, why, warm_start)
    return replace(champion, tuning=evaluation.tuning, trial_warm_start=evaluation.warm_starts[name])


def check_champion(
    champion: Champion, evaluation: Evaluation, split: Split, data: TrainingData, live: ProvenLead | None
) -> list[Finding]:
    leads = measure_leads(evaluation, champion.name, split, data)
    measured = variety(champion.model, data.interactions)
    return [
        beats_popularity(leads[BASELINE], data.settings, live, by_time=split.cutoff is not None),
        keeps_up_with_trending(leads.get(TRENDING)),
        catalog_coverage(measured, data.settings),
        personalization(measured, data.settings),
    ]


def published_metrics(evaluation: Evaluation, champion: Champion) -> dict[str, float]:
    """The test scores that a version records: the champion's, and the baselines' beside them."""
    metrics = evaluation.headline(champion.name)
    for baseline in evaluation.baselines:
        metrics |= {f"{baseline} {metric}": value for metric, value in evaluation.headline(baseline).items()}
    return metrics
