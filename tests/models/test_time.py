from dataclasses import replace

import numpy as np
import pytest

from steamrec_dagster.evaluation.metrics import PairedDifference, ndcg
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.hybrid.model import Hybrid
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.trending import Trending, TrendingConfig
from steamrec_dagster.settings import PipelineConfig
from tests.building import prepare
from tests.models.dated import with_dates


@pytest.fixture(scope="module")
def dated(sample):
    return with_dates(sample)


def test_trending_puts_a_new_hit_above_an_old_one():
    log = {f"old{n}": {"Classic": 1} for n in range(8)} | {f"new{n}": {"Release": 1} for n in range(3)}
    data = prepare(log | {"me": {"Mine": 1}})
    data = with_dates(data, np.where(data.ratings["game"] == "Release", 400, 0))
    trending = Trending(TrendingConfig(half_life=0.1)).fit(data.training())
    assert data.titles(top_k(trending, data.interactions, 2), "me") == ["Release", "Classic"]
    assert data.titles(top_k(Popularity().fit(data.training()), data.interactions, 1), "me") == ["Classic"]


def test_the_hybrid_foresees_more_than_the_trend_or_the_libraries_alone(dated):
    split = dated.split()
    data = dated.training(split.train)
    hybrid = ndcg(Hybrid().fit(data), split.test)
    for other in (Trending, Ease):
        assert PairedDifference.of(hybrid, ndcg(other().fit(data), split.test)).low > 0


def test_only_a_log_with_enough_dates_has_a_trending_chart(dated, sample):
    def charts(data):
        return set(Champion.refit("ease", {}, data.ratings, data.catalog, PipelineConfig()).charts)

    few = with_dates(
        sample, np.where(np.arange(len(sample.ratings)) < 20, np.arange(len(sample.ratings)), np.nan)
    )
    assert charts(dated) == {"popular", "trending"}
    assert charts(few) == {"popular"}


def test_a_reranker_for_other_features_is_not_reused(dated, sample):
    undated = Hybrid().fit(sample.training())
    data = TrainingData.from_tables(dated.ratings, dated.catalog, PipelineConfig())
    assert Hybrid(warm_start=undated.warm_start).fit(data).losses
    fewer = replace(sample.training(), interactions=sample.interactions.take(np.arange(800)))
    assert not Hybrid(warm_start=undated.warm_start).fit(fewer).losses
