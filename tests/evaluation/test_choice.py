import numpy as np
import pandas as pd
import pytest

from steamrec_dagster.evaluation.choice import choose
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.metrics import ndcg
from steamrec_dagster.evaluation.tuning import tune
from steamrec_dagster.evaluation.variety import Variety
from steamrec_dagster.models.ease import Ease, EaseConfig
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.settings import PipelineConfig

NOISE = np.random.default_rng(0).normal(0, 0.1, 400)
BASE = np.full(400, 0.3)


def winner(impersonal=(), cutoff=None, **validation):
    varieties = {name: Variety(0.5, 0.0 if name in impersonal else 0.5) for name in validation}
    specs = {name: ModelSpec(name, {}) for name in validation}
    return choose(Evaluation(pd.DataFrame(), specs, validation, {}, varieties, "", cutoff), PipelineConfig())[
        0
    ]


def test_the_best_family_wins_but_never_popularity():
    assert winner(popularity=BASE + 0.2, ease=BASE + 0.1, content=BASE) == "ease"


def test_a_model_that_the_gate_would_stop_does_not_win():
    assert winner(impersonal=["ease"], ease=BASE + 0.1, content=BASE) == "content"


@pytest.mark.parametrize(("gain", "expected"), [(0.005, "incumbent"), (0.05, "ease")])
def test_the_live_config_stays_unless_clearly_beaten(gain, expected):
    assert winner(incumbent=BASE, ease=BASE + NOISE - NOISE.mean() + gain) == expected


@pytest.mark.parametrize(("gain", "expected"), [(0.005, "hybrid"), (0.05, "ease")])
def test_by_time_a_model_that_ignores_dates_must_lead_clearly(gain, expected):
    ease = BASE + NOISE - NOISE.mean() + gain
    assert winner(cutoff="2020-01-01", trending=BASE + 0.2, hybrid=BASE, ease=ease) == expected


def test_tuning_repairs_a_start_that_does_not_suit_the_data(sample):
    split, start = sample.split(), Ease(EaseConfig(regularization=1, popularity_regularization=0.05))
    training = sample.training(split.train)
    tuned = tune(start, training, split.validation).model
    assert tuned.config.regularization > start.config.regularization
    assert ndcg(tuned, split.test).mean() > ndcg(start.fit(training), split.test).mean()
