"""Stored models outlive changes to the code."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models import registry
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.ease import EaseConfig
from steamrec_dagster.models.item_knn import ItemKnn
from steamrec_dagster.models.registry import build_model, register_model
from steamrec_dagster.models.state import IncompatibleState
from steamrec_dagster.serving.listing import recommend_all
from steamrec_dagster.settings import PipelineConfig


def refit(family, data):
    return Champion.refit(family, {}, data.ratings, data.catalog, PipelineConfig(), why="It won.")


def lists_of(champion, data):
    return recommend_all(champion, data.ratings, data.catalog, {"top_k": 5})


@pytest.fixture(scope="module")
def hybrid_state(sample):
    return refit("hybrid", sample).to_state()


def test_a_state_names_no_module_or_class(hybrid_state):
    text = json.dumps(vars(hybrid_state) | {"arrays": list(hybrid_state.arrays)})
    assert "steamrec" not in text
    assert "Hybrid" not in text
    assert "ease.score" in hybrid_state.feature_names


def test_a_champion_loads_after_its_class_has_moved(sample, monkeypatch):
    champion = refit("item_knn", sample)
    state = champion.to_state()

    class Moved(ItemKnn):
        pass

    monkeypatch.setitem(registry._families, "item_knn", Moved)
    loaded = Champion.from_state(state)
    assert isinstance(loaded.model, Moved)
    assert loaded.why == "It won."
    pd.testing.assert_frame_equal(lists_of(loaded, sample), lists_of(champion, sample))


@pytest.mark.parametrize(
    "change",
    [
        lambda state: {"family": "gone"},
        lambda state: {"schema_version": state.schema_version + 1},
        lambda state: {"parameters": state.parameters | {"renamed": 1}},
        lambda state: {"parameters": {"ease": state.parameters["ease"]}},
        lambda state: {"feature_names": state.feature_names[::-1]},
        lambda state: {"arrays": {}},
        lambda state: {"metadata": {}},
    ],
    ids=["family", "schema", "unknown parameter", "missing parameter", "features", "arrays", "champion"],
)
def test_weights_that_would_score_otherwise_are_refused(hybrid_state, change):
    with pytest.raises(IncompatibleState):
        Champion.from_state(replace(hybrid_state, **change(hybrid_state)))


def test_stale_parameters_never_stop_a_refit():
    stale = {"regularization": 40, "renamed": 1, "library_damping": "much"}
    assert build_model("ease", stale).config == EaseConfig(regularization=40)
    nested = {"ease": {"regularization": 40, "renamed": 1}}
    assert build_model("hybrid", nested).config.ease == EaseConfig(regularization=40)


def test_no_other_model_passes_for_a_family_that_is_gone(sample):
    assert build_model("gone", {}) is None
    with pytest.raises(SteamrecError, match="STEAMREC_PLUGINS"):
        refit("gone", sample)


@pytest.mark.parametrize("name", ["ease", "incumbent", "My Model"])
def test_a_name_that_cannot_be_used_is_refused(name):
    with pytest.raises(SteamrecError, match="family"):
        register_model(type("Mine", (ItemKnn,), {"family": name}))
