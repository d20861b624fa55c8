import subprocess
import sys

import pandas as pd
import pytest

from steamrec_dagster import SteamrecError, validate
from steamrec_dagster.sample import CATALOG, LOG
from tests.driving import live_lists


def test_users_get_their_published_lists_in_the_order_asked(recommender, sample_store):
    published = live_lists(sample_store)
    first, last = published["user_id"].iloc[[0, -1]]
    lists = recommender.recommend([last, int(first)], k=3)
    assert lists["user_id"].tolist() == [last] * 3 + [first] * 3
    assert lists["game"].tolist()[3:] == published["game"].tolist()[:3]


def test_a_longer_list_starts_with_the_published_one(recommender, sample_store):
    user = live_lists(sample_store)["user_id"][0]
    longer = recommender.recommend(user, k=40)
    assert len(longer) == 40
    assert longer["game"].tolist()[:10] == recommender.recommend(user)["game"].tolist()[:10]


def test_an_unknown_user_is_told_so(recommender):
    with pytest.raises(SteamrecError, match="no user 'nobody'"):
        recommender.recommend("nobody")


def test_a_newcomer_gets_a_personal_list_with_reasons(recommender, hits):
    one, other = recommender.recommend(games=hits[10:12]), recommender.recommend(games={hits[20]: 50})
    assert set(one["basis"]) == {"personal"}
    assert one["game"].tolist() != other["game"].tolist()
    assert not set(one["game"]) & set(hits[10:12])
    assert one["reason_1"][0] in hits[10:12]


def test_no_titles_give_popular_games_labelled_as_such(recommender):
    assert set(recommender.recommend(games=[])["basis"]) == {"popular"}


def test_case_and_punctuation_do_not_matter_and_a_typo_gets_suggestions(recommender, hits):
    pd.testing.assert_frame_equal(recommender.similar(f" {hits[3].upper()}!"), recommender.similar(hits[3]))
    with pytest.raises(SteamrecError, match=f"Did you mean .*{hits[3]}"):
        recommender.similar(hits[3] + "x")


def test_a_library_may_hold_unknown_games(recommender, hits):
    library = pd.DataFrame({"game": [hits[5], "Never Heard Of"], "hours": [9, 1]})
    with pytest.warns(UserWarning, match="1 of the 2"):
        pd.testing.assert_frame_equal(
            recommender.recommend(games=library), recommender.recommend(games={hits[5]: 9})
        )


def test_a_game_that_nobody_has_played_is_reached_through_content(recommender, hits):
    tags = pd.read_csv(CATALOG).set_index("name")["steamspy_tags"].str.split(";").map(set)
    liked = next(title for title in hits[5:] if title in tags)
    best = recommender.recommend(games=[liked], unplayed=True).iloc[0]
    assert best["game"] not in set(pd.read_csv(LOG, header=None)[1])
    assert tags[best["game"]] & tags[liked]
    assert (
        set(recommender.recommend(games=[best["game"]])["basis"])
        == set(recommender.similar(best["game"])["basis"])
        == {"content"}
    )


def test_a_frame_is_validated_against_the_stores_baseline(published, log):
    assert validate(log).passed
    result = validate(log[: len(log) // 2])
    assert not result.passed
    assert "users_kept" in [finding.name for finding in result.findings["clean_events"] if finding.blocks]


def test_the_interface_does_not_import_dagster(sample_store):
    program = (
        f"import sys, steamrec_dagster as s; s.load({str(sample_store)!r}); "
        f"s.validate('sample', store={str(sample_store)!r}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "torch" in modules
    assert "dagster" not in modules


def test_games_may_come_as_any_kind_of_table(recommender, hits):
    expected = recommender.recommend(games={hits[5]: 9})
    for games in (pd.Series({hits[5]: 9}), pd.DataFrame({"title": [hits[5]], "hours": [9]})):
        pd.testing.assert_frame_equal(recommender.recommend(games=games), expected)
    pd.testing.assert_frame_equal(
        recommender.recommend(games=pd.Series(hits[:2])), recommender.recommend(games=hits[:2])
    )


def test_app_ids_may_be_text_and_hours_may_be_missing(recommender, hits):
    catalog = pd.read_csv(CATALOG, dtype=str)
    app_id = catalog.loc[catalog.iloc[:, 1] == hits[5]].iloc[0, 0]
    library = pd.DataFrame({"app_id": [app_id], "hours": pd.array([None], "Float64")})
    pd.testing.assert_frame_equal(recommender.recommend(games=library), recommender.recommend(games=hits[5]))


def test_games_that_make_no_sense_are_named(recommender, hits):
    for games, message in [
        ([620, "Nope"], "No game is called '620'.*No game is called 'Nope'"),
        (620, "No game is called '620'"),
        ({hits[5]: "ten"}, "must be numbers"),
        (pd.DataFrame({"what": hits}), "needs a column"),
    ]:
        with pytest.raises(SteamrecError, match=message):
            recommender.recommend(games=games)


def test_a_log_with_no_baseline_says_so(store, log):
    store.mkdir()
    assert "no earlier log" in validate(log).notes[-1]


def test_every_list_gives_the_catalogues_app_ids(recommender, sample_store, hits):
    app_ids = pd.read_csv(CATALOG).set_index("name")["appid"]
    user = live_lists(sample_store)["user_id"][0]
    for lists in [
        live_lists(sample_store),
        recommender.recommend(user),
        recommender.recommend(games=hits[:2]),
        recommender.similar(hits[0]),
    ]:
        assert lists["app_id"].notna().any()
        assert lists["app_id"].equals(lists["game"].map(app_ids).astype("Int64"))
