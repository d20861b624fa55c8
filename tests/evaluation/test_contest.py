from dataclasses import replace

import numpy as np
import pytest

from steamrec_dagster.evaluation.contest import record_contest, still_holds
from steamrec_dagster.evaluation.leaderboard import evaluate
from steamrec_dagster.evaluation.leads import measure_leads
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.settings import PipelineConfig
from tests.building import prepare
from tests.models.dated import with_dates


def holds(before, after, **settings):
    record = record_contest({}, before.split(), before.catalog, PipelineConfig())
    return still_holds(record, after.split(), after.catalog, PipelineConfig(**settings))


def first_rows(data, share):
    log = data.events[["user_id", "game", "action", "value"]]
    return prepare(log.head(int(share * len(log))))


def test_a_contest_holds_until_the_log_has_grown_by_a_tenth(sample):
    assert holds(first_rows(sample, 0.97), sample)
    assert not holds(first_rows(sample, 0.8), sample)


def test_other_games_dates_or_settings_call_for_a_contest(sample):
    log = sample.events[["user_id", "game", "action", "value"]]
    assert not holds(sample, prepare(log.assign(game=log["game"].astype(str) + " Again")))
    assert not holds(sample, with_dates(sample))
    assert not holds(sample, sample, max_head_games=50)
    assert not holds(sample, sample, retune=True)
    assert holds(sample, sample, top_k=5)


@pytest.mark.parametrize("dated", [False, True], ids=["at random", "by time"])
def test_further_holdouts_prove_a_lead_that_one_cannot(sample, dated):
    order = np.random.default_rng(0).integers(500, size=len(sample.ratings))
    data = with_dates(sample, order) if dated else sample
    split = data.split()
    split = replace(split, test=split.test.take(np.arange(4)))
    training = data.training(split.train)
    models = {"ease": Ease(), "popularity": Popularity(), "trending": Popularity()}
    evaluation = evaluate({name: model.fit(training) for name, model in models.items()}, split, training)
    assert PairedDifference.of(evaluation.test["ease"], evaluation.test["popularity"]).low < 0
    assert measure_leads(evaluation, "ease", split, data.training())["popularity"].low > 0
