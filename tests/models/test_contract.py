"""Our families keep the contract that plug-ins inherit."""

from dataclasses import replace

import numpy as np
import pytest

from steamrec_dagster.evaluation.metrics import ndcg
from steamrec_dagster.models.content import Content
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.hybrid.model import Hybrid
from steamrec_dagster.models.item_knn import ItemKnn
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.models.trending import Trending
from steamrec_dagster.models.user_knn import UserKnn
from steamrec_dagster.testing import ModelContract


class TestPopularity(ModelContract):
    model_class = Popularity


class TestTrending(ModelContract):
    model_class = Trending


class TestContent(ModelContract):
    model_class = Content


class TestUserKnn(ModelContract):
    model_class = UserKnn


class TestItemKnn(ModelContract):
    model_class = ItemKnn


class TestEase(ModelContract):
    model_class = Ease


class TestFactorization(ModelContract):
    model_class = Factorization


class TestHybrid(ModelContract):
    model_class = Hybrid


class TestHybridWithDates(ModelContract):
    model_class = Hybrid
    test_tiny_logs_give_short_lists = None  # They have no dates.

    @pytest.fixture(scope="class", params=[0, 0.8], ids=["dated", "mostly undated"])
    @classmethod
    def data(cls, request, sample):
        times = np.random.default_rng(0).random(len(sample.ratings), np.float32)
        return sample.training(replace(sample.interactions, times=np.where(times > request.param, times, 0)))


@pytest.mark.parametrize(
    "name", [name for name, family in registered_models().items() if not family.is_baseline]
)
def test_a_personal_family_beats_popularity(name, sample):
    split = sample.split()
    data = sample.training(split.train)
    ours = ndcg(registered_models()[name]().fit(data), split.test)
    assert ours.mean() > ndcg(Popularity().fit(data), split.test).mean()
