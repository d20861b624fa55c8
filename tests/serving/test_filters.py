import json

import numpy as np
import pandas as pd
import pytest

from steamrec_dagster import SteamrecError
from steamrec_dagster.sample import CATALOG
from tests.driving import live_lists, steamrec


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"genre": "strategy"}, {"Tundra Grand War", "Steppe Tactics", "Clover Market"}),
        ({"tag": ["turn based", "Farming"]}, {"Steppe Tactics", "Turnip Acres", "Clover Market"}),
        ({"genre": "Strategy", "min_price": 0.01, "max_price": 4}, {"Steppe Tactics", "Clover Market"}),
        ({"max_price": 0}, {"Turnip Acres"}),
        ({"min_year": 2012, "max_year": 2013}, {"Steppe Tactics", "Turnip Acres"}),
        ({"genre": "Strategy", "exclude": [10, "clover market"]}, {"Steppe Tactics"}),
        ({"genre": "Strategy; Action", "exclude": "10,40", "max_price": ""}, {"Steppe Tactics"}),
        ({"tag": "Farming", "genre": "", "exclude": "10;turnip acres"}, {"Clover Market"}),
        ({"tag": "Farming", "exclude": np.int64(30)}, {"Clover Market"}),
        ({"min_year": 2030}, set()),
    ],
)
def test_filters_apply_to_users_and_baskets_alike(publish, shop, filters, expected):
    live = publish(*shop)
    assert set(live.recommend("monk0", **filters)["game"]) == expected
    assert set(live.recommend(games=["Divine Souls"], **filters)["game"]) == expected
    assert set(live.recommend(games=["Divine Souls", "Honey Valley"], **filters)["game"]) == expected


def test_a_filtered_list_is_full(recommender):
    catalog = pd.read_csv(CATALOG).set_index("name")
    users = recommender.users[:50]
    lists = recommender.recommend(users, k=5, genre="Strategy", max_price=15)
    assert lists.groupby("user_id").size().tolist() == [5] * 50
    listed = catalog.loc[lists["game"]]
    assert set(listed["genres"]) == {"Strategy"}
    assert listed["price"].max() < 15


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"genre": "Stratgy"}, "No game has the genre 'Stratgy'. Did you mean 'Strategy'"),
        ({"max_price": -1}, "max_price: Input should be greater"),
        ({"colour": "red"}, "colour: .* The filters are .*genre, tag"),
        ({"min_price": 10, "max_price": 5}, "max_price: it is below min_price"),
    ],
)
def test_a_filter_that_makes_no_sense_is_named(recommender, filters, message):
    with pytest.raises(SteamrecError, match=message):
        recommender.recommend(**filters)


def test_filters_need_a_catalogue_and_an_unknown_exclusion_only_warns(publish, shop):
    live = publish(shop[0])
    for filters in ({"tag": "4X"}, {"max_price": 5}):
        with pytest.raises(SteamrecError, match="STEAMREC_CATALOG"):
            live.recommend("monk0", **filters)
    with pytest.warns(UserWarning, match=r"not excluded \(Nope\)"):
        assert len(live.recommend("monk0", k=3, exclude="Nope")) == 3


def test_settings_keep_what_is_not_for_sale_off_every_list(publish, shop, store):
    live = publish(*shop, exclude="Turnip Acres; 20;70", top_k=3)
    assert live_lists(store).groupby("user_id").size().min() == 3
    for lists in [
        live_lists(store),
        live.recommend("monk0", k=9),
        live.recommend(games=["Clover Market"]),
        live.recommend("farmer0", unplayed=True),
        live.similar("Clover Market"),
        live.recommend(),
    ]:
        assert len(lists)
        assert not {"Turnip Acres", "Steppe Tactics", "Honey Valley"} & set(lists["game"])


def test_settings_that_leave_nothing_publish_nothing(publish, shop):
    with pytest.raises(SteamrecError, match="passes the filters"):
        publish(*shop, min_price=100)


def test_the_command_line_has_the_same_filters(publish, shop):
    publish(*shop)
    options = ["--genre", "Strategy", "--genre", "Simulation", "--max-price", 5, "--exclude", 30, "--json"]
    done = steamrec("recommend", "monk0", "nobody", "--on-unknown", "skip", *options)
    assert {row["game"] for row in json.loads(done.stdout)} == {"Steppe Tactics", "Clover Market"}
    assert "1 of the 2 users (nobody)" in done.stderr
    assert [row["game"] for row in json.loads(steamrec("similar", 10, *options).stdout)] == ["Steppe Tactics"]


def test_an_excluded_title_may_hold_a_semicolon(publish):
    live = publish({"a": {"Stone;Gate": 1, "Gate": 1}, "b": {"Harbor": 1}})
    assert live.recommend("b", exclude="Stone;Gate")["game"].tolist() == ["Gate"]
