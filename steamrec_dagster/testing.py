"""What every model family promises, as tests that a plug-in can inherit. This module needs pytest.

class TestDevotion(ModelContract):
    model_class = Devotion
"""

import json
from dataclasses import replace
from functools import cache
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from steamrec_dagster.data.events import clean_rows, events_from_frame
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import split_interactions
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.evaluation.tuning import tune
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.state import ModelState
from steamrec_dagster.sample.generate import generate
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.sources.catalog import read_catalog

LIST_LENGTH = 20
SETTINGS = PipelineConfig()

Libraries = dict[str, dict[str, float]]
"""Each user's titles and hours."""
TINY_LOGS: list[tuple[Libraries, list[list[str]]]] = [
    ({"a": {"X": 1}}, [[]]),
    ({"a": {"X": 0}, "b": {"Y": 0}}, [[], []]),
    ({"a": {"X": 1, "Y": 2}, "b": {"X": 3}}, [[], ["Y"]]),
    ({"a": {"X": 1, "Y": 2, "Pack": 0}, "b": {"X": 3}, "c": {"Y": 1}}, [[], ["Y"], ["X"]]),
]


class ModelContract:
    model_class: ClassVar[type[Model]]

    @pytest.fixture(scope="class")
    @classmethod
    def data(cls) -> TrainingData:
        return _sample_data()

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, data: TrainingData) -> Model:
        return cls.model_class().fit(data)

    def test_fitting_again_gives_the_same_lists(self, model: Model, data: TrainingData) -> None:
        _assert_same_lists(model, self.model_class().fit(data), data.interactions)

    def test_saving_and_loading_gives_the_same_lists(self, model: Model, data: TrainingData) -> None:
        state = model.to_state()
        stored = json.loads(json.dumps(vars(state) | {"arrays": {}}))
        stored["arrays"] = safetensors.numpy.load(safetensors.numpy.save(state.arrays))
        loaded = Model.from_state(ModelState(**stored))
        assert loaded.config == model.config
        _assert_same_lists(model, loaded, data.interactions)

    def test_it_scores_the_games_that_it_is_asked_for(self, model: Model, data: TrainingData) -> None:
        games = model.candidates.games[::2]
        scores = model.score(data.interactions.take(np.arange(5)), games)
        assert scores.shape == (5, len(games))
        assert scores.isfinite().all()

    def test_lists_are_full_and_hold_nothing_owned_or_unplayed(
        self, model: Model, data: TrainingData
    ) -> None:
        rankings = top_k(model, data.interactions, LIST_LENGTH)
        owned = data.interactions.matrix().toarray()
        assert rankings.filled.all()
        assert (np.diff(rankings.scores) <= 0).all()
        assert all(len(set(games)) == LIST_LENGTH for games in rankings.games)
        assert not np.take_along_axis(owned, rankings.games, axis=1).any()
        assert (data.interactions.players[rankings.games] > 0).all()

    @pytest.mark.parametrize("games", [[], [0], [0, 5]])
    def test_a_new_user_gets_a_list(self, model: Model, data: TrainingData, games: list[int]) -> None:
        unknown_hours = np.full(len(games), np.nan)
        scale = data.interactions.star_scale()
        library = InteractionMatrix.for_new_user(np.array(games, int), unknown_hours, scale)
        assert top_k(model, library, LIST_LENGTH).filled.all()

    @pytest.mark.parametrize(("libraries", "expected"), TINY_LOGS)
    def test_tiny_logs_give_short_lists(self, libraries: Libraries, expected: list[list[str]]) -> None:
        rows = [(user, game, hours) for user, games in libraries.items() for game, hours in games.items()]
        ratings, games = _tables(pd.DataFrame(rows, columns=["user_id", "game", "hours"]))
        split = split_interactions(ratings, seed=SETTINGS.seed, max_users=SETTINGS.max_split_users)
        tuned = tune(self.model_class(), TrainingData(split.train, games, SETTINGS), split.validation)

        data = TrainingData.from_tables(ratings, games, SETTINGS)
        model = self.model_class(self.model_class.parse_config(tuned.spec.parameters)).fit(data)
        rankings = top_k(model, data.interactions, LIST_LENGTH)
        titles = games["title"].to_numpy()[rankings.games]
        assert [list(row[filled]) for row, filled in zip(titles, rankings.filled, strict=True)] == expected


@cache
def _sample_data() -> TrainingData:
    """A synthetic log in which nobody owns game 0."""
    log, _ = generate(seed=3, users=500)
    data = TrainingData.from_tables(*_tables(log), SETTINGS)
    return replace(data, interactions=data.interactions.keep(data.interactions.games != 0))


def _tables(log: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    ratings = add_stars(to_interactions(clean_rows(events_from_frame(log, SETTINGS))))
    return ratings, describe_games(ratings, read_catalog(None, None, SETTINGS))


def _assert_same_lists(one: Model, other: Model, interactions: InteractionMatrix) -> None:
    first = top_k(one, interactions, LIST_LENGTH)
    second = top_k(other, interactions, LIST_LENGTH)
    np.testing.assert_array_equal(first.games, second.games)
    np.testing.assert_array_equal(first.scores, second.scores)
