import subprocess
import sys

import pandas as pd
import pytest

from steamrec_dagster import SteamrecError, load, validate
from steamrec_dagster.sample import CATALOG
from tests.driving import isolation, live_lists, materialize


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    with isolation(folder):
        assert materialize().success
    return folder / "store"


@pytest.fixture(scope="module")
def live(home):
    return load(home)


@pytest.fixture(scope="module")
def hits(live):
    return live.recommend(k=30)["game"].tolist()


def test_users_get_their_published_lists_in_the_order_asked(live, home):
    published = live_lists(home)
    first, last = published["user_id"].iloc[[0, -1]]
    lists = live.recommend([last, int(first)], k=3)
    assert lists["user_id"].tolist() == [last] * 3 + [first] * 3
    assert lists["game"].tolist()[3:] == published["game"].tolist()[:3]


def test_a_longer_list_starts_with_the_published_one(live, home):
    user = live_lists(home)["user_id"][0]
    longer = live.recommend(user, k=40)
    assert len(longer) == 40
    assert longer["game"].tolist()[:10] == live.recommend(user)["game"].tolist()[:10]


def test_an_unknown_user_is_told_so(live):
    with pytest.raises(SteamrecError, match="no user 'nobody'"):
        live.recommend("nobody")


def test_a_newcomer_gets_a_personal_list_with_reasons(live, hits):
    one, other = live.recommend(games=hits[10:12]), live.recommend(games={hits[20]: 50})
    assert set(one["basis"]) == {"personal"}
    assert one["game"].tolist() != other["game"].tolist()
    assert not set(one["game"]) & set(hits[10:12])
    assert one["reason_1"][0] in hits[10:12]


def test_no_titles_give_popular_games_labelled_as_such(live):
    assert set(live.recommend(games=[])["basis"]) == {"popular"}


def test_case_and_punctuation_do_not_matter_and_a_typo_gets_suggestions(live, hits):
    pd.testing.assert_frame_equal(live.similar(f" {hits[3].upper()}!"), live.similar(hits[3]))
    with pytest.raises(SteamrecError, match=f"Did you mean .*{hits[3]}"):
        live.similar(hits[3] + "x")


def test_a_library_may_hold_unknown_games(live, hits):
    library = pd.DataFrame({"game": [hits[5], "Never Heard Of"], "hours": [9, 1]})
    with pytest.warns(UserWarning, match="1 of the 2"):
        pd.testing.assert_frame_equal(live.recommend(games=library), live.recommend(games={hits[5]: 9}))


def test_a_game_that_nobody_has_played_is_reached_through_content(live, hits):
    tags = pd.read_csv(CATALOG).set_index("name")["steamspy_tags"].str.split(";").map(set)
    liked = next(title for title in hits[5:] if title in tags)
    best = live.recommend(games=[liked], unplayed=True).iloc[0]
    assert best["game"] not in set(validate("sample").clean["game"])
    assert tags[best["game"]] & tags[liked]
    assert (
        set(live.recommend(games=[best["game"]])["basis"])
        == set(live.similar(best["game"])["basis"])
        == {"content"}
    )


def test_a_frame_is_validated_against_the_stores_baseline(published, log):
    assert validate(log).passed
    result = validate(log[: len(log) // 2])
    assert not result.passed
    assert "users_kept" in [finding.name for finding in result.findings["clean_events"] if finding.blocks]


def test_the_interface_does_not_import_dagster(home):
    program = (
        f"import sys, steamrec_dagster as s; s.load({str(home)!r}); s.validate('sample'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "torch" in modules
    assert "dagster" not in modules


def test_games_may_come_as_any_kind_of_table(live, hits):
    expected = live.recommend(games={hits[5]: 9})
    for games in (pd.Series({hits[5]: 9}), pd.DataFrame({"title": [hits[5]], "hours": [9]})):
        pd.testing.assert_frame_equal(live.recommend(games=games), expected)
    pd.testing.assert_frame_equal(live.recommend(games=pd.Series(hits[:2])), live.recommend(games=hits[:2]))


def test_app_ids_may_be_text_and_hours_may_be_missing(live, hits):
    catalog = pd.read_csv(CATALOG, dtype=str)
    app_id = catalog.loc[catalog.iloc[:, 1] == hits[5]].iloc[0, 0]
    library = pd.DataFrame({"app_id": [app_id], "hours": pd.array([None], "Float64")})
    pd.testing.assert_frame_equal(live.recommend(games=library), live.recommend(games=hits[5]))


def test_games_that_make_no_sense_are_named(live, hits):
    for games, message in [
        ([620, "Nope"], "No game is called '620'.*No game is called 'Nope'"),
        (620, "No game is called '620'"),
        ({hits[5]: "ten"}, "must be numbers"),
        (pd.DataFrame({"what": hits}), "needs a column"),
    ]:
        with pytest.raises(SteamrecError, match=message):
            live.recommend(games=games)


def test_a_log_with_no_baseline_says_so(store, log):
    assert "no earlier log" in validate(log).notes[-1]


def test_every_list_gives_the_catalogues_app_ids(live, home, hits):
    app_ids = pd.read_csv(CATALOG).set_index("name")["appid"]
    user = live_lists(home)["user_id"][0]
    for lists in [
        live_lists(home),
        live.recommend(user),
        live.recommend(games=hits[:2]),
        live.similar(hits[0]),
    ]:
        assert lists["app_id"].notna().any()
        assert lists["app_id"].equals(lists["game"].map(app_ids).astype("Int64"))
