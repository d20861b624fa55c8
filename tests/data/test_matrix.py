import numpy as np
import pandas as pd

from steamrec_dagster.data.matrix import MAX_TRAINING_LIBRARY, InteractionMatrix
from tests.building import prepare


def test_a_wish_is_a_signal_and_no_interest_is_an_exclusion():
    ratings = prepare({"a": {"Disliked": 0, "Owned": 2, "Wished": 0}}).ratings
    relations = pd.Series(["not_interested", "owned", "wishlist"], dtype=ratings["relation"].dtype)
    matrix = InteractionMatrix.from_ratings(ratings.assign(relation=relations))
    assert matrix.taste.games.tolist() == [1, 2]
    assert matrix.excluded.games.tolist() == [0, 1]


def test_unknown_hours_count_as_a_typical_play():
    ratings = prepare({"a": {"W": 2, "X": 10, "Y": 1, "Z": 0}}).ratings
    some = InteractionMatrix.from_ratings(ratings.assign(hours=[2, 10, np.nan, 0]))
    none = InteractionMatrix.from_ratings(ratings.assign(hours=np.nan))
    assert some.hours.tolist() == [2, 10, 6, 0]
    assert none.played.all()


def test_a_collector_is_trained_on_with_their_most_played_games():
    collection = {f"Game {n:04}": 0 for n in range(MAX_TRAINING_LIBRARY + 500)} | {"Zeal": 9}
    data = prepare({"collector": collection, "other": {"Game 1400": 1}})
    matrix = data.interactions.for_training()
    assert matrix.sizes.tolist() == [MAX_TRAINING_LIBRARY, 1]
    assert {"Zeal", "Game 1400"} <= set(data.games["game"][matrix.take(np.array([0])).games])
