import json

import pandas as pd
import pytest

from steamrec_dagster.data.events import clean_rows
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.library import read_library
from steamrec_dagster.sources.options import ReadOptions

GAMES = """app_id,title,date_release,rating,user_reviews,price_final,price_original
10,Drift,2012-08-21,Positive,120,4.99,9.99
20,Drift,2020-01-02,Mixed,7,1,1
"""
STORE = """appid,name,release_date,developer,publisher,categories,genres,steamspy_tags,positive_ratings,\
negative_ratings,price
10,Drift,2012-08-21,Kiln,Big Box,Co-op,Action;Indie,Racing;Retro,100,20,7.19
20,Cut off
"""


def reply(*games):
    return json.dumps({"response": {"game_count": len(games), "games": list(games)}})


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def test_reviews_and_their_catalogue_are_found_among_the_files(write, read, catalog, tmp_path):
    write("games.csv", GAMES)
    write("users.csv", "user_id,products,reviews\n1,5,2\n")
    write("games_metadata.json", '{"app_id":10,"tags":[]}\n{"app_id":20,"tags":[]}\n')
    write(
        "recommendations.csv",
        "app_id,helpful,funny,date,is_recommended,hours,user_id,review_id\n"
        "10,0,0,2022-12-12,true,36.3,1,0\n20.0,0,0,2022-12-12,false,2,1,1\n30,0,0,2022-12-12,True,0.0,2,2\n"
        "x,0,0,2022-12-12,maybe,1,2,3\n",
    )
    raw = read(tmp_path)
    assert rows(clean_rows(raw).drop(columns="date", errors="ignore")) == [
        ["1", None, 10, "play", 36.3, True],
        ["1", None, 20, "play", 2, False],
        ["2", None, 30, "purchase", 1, True],
    ]
    assert raw.rejected["reasons"].tolist() == [
        "the app id is not a whole number; the review is neither true nor false"
    ]
    assert rows(catalog(tmp_path)) == [
        [10, "Drift", 2012, "", "", "", 9.99, 120],
        [20, "Drift", 2020, "", "", "", 1, 7],
    ]


def test_a_row_with_an_app_id_needs_no_title(write, read):
    raw = read(write("log.csv", "user,appid,name,hours\n1,10,Drift,1\n2,010,#N/A,1\n3,,Sea,1\n4,,,1\n"))
    assert rows(clean_rows(raw)[["game", "app_id"]]) == [["Drift", 10], [None, 10], ["Sea", None]]
    assert raw.rejected["reasons"].tolist() == ["the game is missing"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (STORE, [[10, "Drift", 2012, "Kiln", "Action;Indie", "Racing;Retro;Co-op", 7.19, 120]]),
        ("Title\nDrift\n", [[None, "Drift", None, "", "", "", None, None]]),
    ],
)
def test_a_catalogue_needs_only_titles(text, expected, write, catalog):
    assert rows(catalog(None, write("games.csv", text))) == expected


def test_a_log_is_not_taken_for_a_catalogue(write, catalog):
    with pytest.raises(SteamrecError, match=r"log\.csv: is not a catalogue"):
        catalog(None, write("log.csv", "user,game,hours\n1,A,1\n"))


def test_replies_are_named_for_their_users_and_count_minutes(write, read, tmp_path):
    write("20240101.json", reply({"appid": 10, "playtime_forever": 90}, {"appid": 20, "playtime_forever": 0}))
    write("20240102.json", reply({"appid": 10, "name": "Drift [", "playtime_forever": 6}, {"appid": 20}))
    write("3.json", '{"response": {}}')
    write("4.json", '{"response": {"games": [{"app')
    raw = read(tmp_path)
    assert rows(clean_rows(raw).drop(columns=["liked", "last_played"])) == [
        ["20240101", None, 10, "play", 1.5],
        ["20240101", None, 20, "purchase", 1],
        ["20240102", "Drift [", 10, "play", 0.1],
    ]
    assert rows(raw.rejected.drop(columns="text")) == [
        ["20240102.json", 2, "the hours are missing or not a number"],
        ["4.json", 1, "the file is not a whole GetOwnedGames reply"],
    ]
    assert raw.notes[1:] == ["Private or empty profiles: 1."]


def test_a_copy_of_a_reply_is_no_new_user(write, read, tmp_path):
    for name in ("7", "7 (1)", "7 - Copy", "7 copy 2"):
        write(f"{name}.json", reply({"appid": 10, "playtime_forever": 60}))
    assert set(clean_rows(read(tmp_path))["user_id"]) == {"7"}


def test_a_folder_of_private_profiles_is_an_empty_log(write, read):
    assert read(write("3.json", '{"response": {}}').parent).rows.empty


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("me.json", reply({"appid": 10, "playtime_forever": 30}), [[None, 10, 0.5]]),
        ("me.csv", "Hours,Title\n2.5,Drift\n0,Sea\n", [["Drift", None, 2.5], ["Sea", None, 0]]),
        ("me.json", '[{"appid": 10, "playtime_forever": 30}]', [[None, 10, 0.5]]),
        ("me.csv", "game;id;hours;last_played\nDrift;730;2;\n", [["Drift", 730, 2]]),
        ("me.csv", "#TYPE Playnite.SDK.Models.Game\nName,Playtime\nDrift,5400\n", [["Drift", None, 1.5]]),
        ("me.csv", "App ID,Hours,Achievement\n10,2,A0\n10,2,A1\n", [[None, 10, 2]]),
        ("me.csv", "appid\n10\n", [[None, 10, None]]),
        ("me.csv", "Drift\n\nStarfall 40,000\n", [["Drift", None, None], ["Starfall 40,000", None, None]]),
        ("me.csv", "game\nOh, Sea\n", [["Oh, Sea", None, None]]),
        ("me.csv", 'Drift\n"Oh, Sea",3\n', [["Drift", None, 0], ["Oh, Sea", None, 3]]),
        ("me.csv", "Drift;2,5\nOh, Sea;3\n", [["Drift", None, 2.5], ["Oh, Sea", None, 3]]),
    ],
)
def test_a_library_is_a_reply_or_a_list_with_optional_hours(name, text, expected, write):
    library = read_library(write(name, text), ReadOptions())
    assert rows(library) == expected
    assert library["app_id"].dtype == pd.Int64Dtype()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("me.json", '{"response": {}}', "private"), ("me.csv", "Drift,1\n\nSea,-2\n", "line 3: .*negative")],
)
def test_a_library_that_cannot_be_used_says_why(name, text, message, write):
    with pytest.raises(SteamrecError, match=f"{name}: .*{message}"):
        read_library(write(name, text), ReadOptions())
