"""What every family promises."""

import json

import numpy as np
import pytest
import safetensors.numpy

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.evaluation.metrics import ndcg
from steamrec_dagster.evaluation.tuning import tune
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.models.state import ModelState
from tests.building import pairs_of, prepare


@pytest.fixture(scope="module", params=list(registered_models()))
def family(request):
    return registered_models()[request.param]


@pytest.fixture(scope="module")
def training(sample):
    """Nobody in it owns game 0."""
    train = sample.split().train
    return sample.training(train.keep(train.games != 0))


@pytest.fixture(scope="module")
def model(family, training):
    return family().fit(training)


def assert_same_lists(one, other, interactions):
    first, second = top_k(one, interactions, 20), top_k(other, interactions, 20)
    np.testing.assert_array_equal(first.games, second.games)
    np.testing.assert_array_equal(first.scores, second.scores)


def test_fitting_again_gives_the_same_lists(family, model, training, sample):
    assert_same_lists(model, family().fit(training), sample.interactions)


def test_saving_and_loading_gives_the_same_lists(model, sample):
    state = model.to_state()
    stored = json.loads(json.dumps(vars(state) | {"arrays": {}}))
    arrays = safetensors.numpy.load(safetensors.numpy.save(state.arrays))
    loaded = Model.from_state(ModelState(**stored | {"arrays": arrays}))
    assert loaded.config == model.config
    assert_same_lists(model, loaded, sample.interactions)


def test_lists_are_full_and_hold_nothing_owned_or_unplayed(model, training, sample):
    lists = top_k(model, sample.interactions, 20)
    assert lists.filled.all()
    assert (np.diff(lists.scores) <= 0).all()
    assert all(len(set(row)) == 20 for row in lists.games)
    assert not {(user, game) for user, row in enumerate(lists.games) for game in row} & pairs_of(
        sample.interactions
    )
    assert (training.interactions.players[lists.games] > 0).all()


def test_a_personal_family_beats_popularity(family, model, training, sample):
    split = sample.split()
    ratio = ndcg(model, split.test).mean() / ndcg(Popularity().fit(training), split.test).mean()
    assert ratio == 1 if family is Popularity else ratio > 1


def test_strangers_get_a_list_whatever_they_own(model, sample):
    for games in ([], [0], [0, 5]):
        stranger = InteractionMatrix.for_new_user(
            np.array(games, int), np.full(len(games), np.nan), sample.interactions.star_scale()
        )
        assert top_k(model, stranger, 10).filled.all()


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ({"a": {"X": 1}}, {"a": []}),
        ({"a": {"X": 0}, "b": {"Y": 0}}, {"a": [], "b": []}),
        ({"a": {"X": 1, "Y": 2}, "b": {"X": 3}}, {"a": [], "b": ["Y"]}),
        ({"a": {"X": 1, "Y": 2, "Pack": 0}, "b": {"X": 3}, "c": {"Y": 1}}, {"a": [], "b": ["Y"], "c": ["X"]}),
    ],
)
def test_tiny_logs_give_short_lists(family, log, expected):
    data = prepare(log)
    tuned = tune(family(), data.training(data.split().train), data.split().validation).model.config
    lists = top_k(family(tuned).fit(data.training()), data.interactions, 20)
    assert {user: data.titles(lists, user) for user in log} == expected
