import pandas as pd
import pytest

from steamrec_dagster import SteamrecError
from tests.driving import live_lists

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def live(publish, shop):
    return publish(*shop)


def games(lists):
    return lists["game"].tolist()


@pytest.mark.parametrize("name", [20, "20", "app:20", "App 20", 60, "steppe tactics: gold edition"])
def test_a_game_counts_and_is_not_listed_under_any_of_its_names(live, name):
    pd.testing.assert_frame_equal(live.recommend(games=[name]), live.recommend(games=["Steppe Tactics"]))
    assert games(live.similar(name)) == games(live.similar("Steppe Tactics"))
    for unplayed in (False, True):
        listed = games(live.recommend(games={name: 5}, unplayed=unplayed))
        assert listed and not [game for game in listed if game.startswith("Steppe")]


@pytest.mark.parametrize(
    "row",
    [
        {"app_id": 10},
        {"app_id": 10, "game": "Grand War Reborn"},
        {"app_id": 999, "game": "Grand War: Tundra"},
    ],
)
def test_a_librarys_row_is_known_by_its_id_or_by_its_title(live, row):
    lists = live.recommend(games=pd.DataFrame([row]))
    assert "Tundra Grand War" not in games(lists)
    assert lists["reason_1"].dropna().unique().tolist() == ["Tundra Grand War"]


def test_a_number_is_first_an_app_id_and_text_is_first_a_title(publish):
    live = publish({"a": {"140": 1, "Harbor": 1}}, {"title": ["140", "Harbor"], "app_id": [10, 140]})
    assert games(live.recommend(games=[140])) == games(live.recommend(games=["app:140"])) == ["140"]
    assert games(live.recommend(games=["140"])) == ["Harbor"]


def test_an_owner_is_not_offered_their_game_under_a_store_title(live):
    assert set(games(live.recommend("general0", unplayed=True))) == {
        "Honey Valley",
        "Dark Souls III",
        "Kick 2019",
    }


def test_a_season_that_only_the_catalogue_knows_rules_out_the_older_ones(live):
    assert not {"Kick 2014", "Kick 2015"} & set(games(live.recommend(games=["Steppe Tactics", "Kick 2019"])))


def test_a_game_that_nobody_owns_leads_to_its_like_and_to_what_their_players_play(live):
    lists = live.recommend(games=["Honey Valley"], k=3)
    assert set(games(lists)) == {"Turnip Acres", "Clover Market", "Dark Souls II"}
    assert lists.loc[0, ["reason_1", "basis"]].tolist() == ["Honey Valley", "content"]


def test_a_game_that_nobody_owns_counts_beside_the_others(live):
    alone = live.recommend(games=["Divine Souls"], k=3)
    both = live.recommend(games=["Divine Souls", "Honey Valley"], k=3)
    assert "Kick 2015" in set(games(both)) & set(games(alone))
    assert "Honey Valley" in both["reason_1"].tolist()
    assert games(both) != games(alone)


def test_a_word_of_a_title_makes_no_likeness_but_a_series_does(live):
    assert games(live.similar("Dark Souls III")) == ["Dark Souls II"]


def test_one_unknown_game_need_not_fail_the_rest(live):
    with pytest.raises(SteamrecError, match="No game is called 'Nope'"):
        live.recommend(games=["Turnip Acres", "Nope"])
    with pytest.warns(UserWarning, match=r"2 of the 3 games \(Nope, 7\)"):
        lists = live.recommend(games=["Turnip Acres", "Nope", 7], on_unknown="skip")
    assert lists.attrs["unknown"] == ["Nope", "7"]
    assert games(lists) == games(live.recommend(games=["Turnip Acres"]))


@pytest.mark.parametrize("options", [{}, {"max_price": 50}])
def test_one_unknown_user_need_not_fail_the_rest(live, options):
    users = ["monk0", "nobody", "farmer0"]
    with pytest.raises(SteamrecError, match="no user 'nobody'"):
        live.recommend(users, **options)
    with pytest.warns(UserWarning, match="1 of the 3 users"):
        skipped = live.recommend(users, k=1, on_unknown="skip", **options)
        charts = live.recommend(users, k=1, on_unknown="popular", **options)
    assert skipped["user_id"].tolist() == ["monk0", "farmer0"]
    assert charts["user_id"].tolist() == users
    assert charts["basis"].tolist() == ["personal", "popular", "personal"]
    assert charts.dtypes.equals(skipped.dtypes)


def test_a_wished_game_may_be_listed_but_is_no_reason_and_a_refused_one_is_never_listed(publish):
    rows = [(f"u{n}", game, "play", 2.0) for n in range(9) for game in ("Harbor", "Keep", "Moor")]
    rows += [(f"x{n}", game, "play", 2.0) for n in range(12) for game in ("Hit", "Smash")]
    rows += [("me", "Harbor", "wishlist", 1.0), ("me", "Moor", "not interested", 1.0)]
    rows += [(f"{game}{n}", game, "play", 2.0) for n in range(2) for game in ("Harbor", "Keep")]
    live = publish(pd.DataFrame(rows, columns=["user_id", "game", "action", "value"]))
    lists = live.recommend("me")
    assert games(lists)[0] == "Keep"
    assert set(games(lists)) == {"Harbor", "Keep", "Hit", "Smash"}
    assert lists["reason_1"].isna().all()


def test_a_series_holds_either_app_ids_or_the_hours_of_its_index(live):
    plays = pd.DataFrame({"app_id": [20.0, 30.0], "hours": [10, 40]}, index=[7, 9])
    for hours in (plays.groupby("app_id")["hours"].sum(), pd.Series([10, 40], index=[20, 30])):
        pd.testing.assert_frame_equal(live.recommend(games=hours), live.recommend(games={20: 10, 30: 40}))
    for app_ids in (plays["app_id"], pd.Series([20, 30])):
        pd.testing.assert_frame_equal(live.recommend(games=app_ids), live.recommend(games=[20, 30]))


def test_everyone_is_the_published_file(live, store):
    published = live_lists(store)
    pd.testing.assert_frame_equal(live.everyone().astype(published.dtypes), published)
