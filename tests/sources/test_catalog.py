import json

import pandas as pd
import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.catalog import load_catalog
from steamrec_dagster.sources.options import ReadOptions


@pytest.fixture
def game(write, catalog):
    def game(suffix="csv", **columns):
        frame = pd.DataFrame([{"name": "Drift", **columns}])
        content = {
            "csv": frame.to_csv,
            "parquet": frame.to_parquet,
            "json": lambda: frame.to_json(orient="records"),
        }
        return catalog(None, write(f"games.{suffix}", content[suffix]())).iloc[0]

    return game


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
@pytest.mark.parametrize(
    "tags",
    [
        ["Beat 'em up", "Indie"],
        {"Beat 'em up": 107, "Indie": 8},
        [{"id": "7", "description": "Beat 'em up"}, {"id": "5", "description": "Indie"}],
        [{"tagid": 4, "tag": "Beat 'em up"}, {"tagid": 5, "tag": "Indie"}],
        "Beat 'em up, Indie",
        "Beat 'em up: 12; Indie: 3",
        """{"Beat 'em up",Indie}""",
    ],
)
def test_a_list_or_a_dictionary_of_tags_gives_their_names(tags, suffix, game):
    assert game(suffix, tags=tags, developers=["Kiln"])[["tags", "studio"]].tolist() == [
        "Beat 'em up;Indie",
        "Kiln",
    ]


@pytest.mark.parametrize(
    ("columns", "price"),
    [
        ({"price": "$9.99"}, 9.99),
        ({"price": 999, "positive": 5}, 9.99),
        ({"price": 999}, 999),
        ({"price": 60, "positive": 5}, 60),
        ({"price_overview": {"currency": "USD", "initial": 999, "final": 499}}, 9.99),
        ({"price": "Free to Play"}, 0),
        ({"price": -1}, float("nan")),
        ({"price": "1e999"}, float("nan")),
    ],
)
def test_prices_are_in_whole_currency_and_impossible_ones_unknown(columns, price, game):
    assert game(**columns)["price"] == pytest.approx(price, nan_ok=True)


def test_an_id_is_the_app_id_unless_it_numbers_the_rows(game, write, catalog):
    assert game(id=570)["app_id"] == game(steam_id=570, genres="Indie")["app_id"] == 570
    assert catalog(None, write("games.csv", "id,name\n1,Drift\n2,Sea\n"))["app_id"].isna().all()


def test_a_header_that_lacks_a_name_is_refused(write, catalog):
    with pytest.raises(SteamrecError, match="2 of its 2 rows do not have the 3 fields"):
        catalog(None, write("games.csv", "appid,name,PriceGenres\n10,Drift,1,Indie\n20,Sea,2,Naval\n"))


def test_malformed_rows_are_counted(write):
    path = write("games.csv", "appid,name\n10,Drift\n\n20,Sea\n30,Oh, Sea\n")
    found = load_catalog(None, str(path), ReadOptions())
    assert (len(found.games), found.records, found.malformed) == (2, 3, 1)


@pytest.mark.parametrize("game", [{"name": "Drift"}, {"success": True, "data": {"name": "Drift"}}])
def test_an_object_of_games_gives_their_app_ids(game, write, catalog):
    games = catalog(None, write("games.json", json.dumps({"570": game})))
    assert games[["app_id", "title"]].to_numpy().tolist() == [[570, "Drift"]]
