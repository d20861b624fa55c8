import pandas as pd
import pytest
from pydantic import ValidationError

from steamrec_dagster.data.events import clean_rows, events_from_frame
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.options import ReadOptions

EVENTS = [
    ("11", "Café Noir", "purchase", 1),
    ("11", "Café Noir", "play", 2.5),
    ("12", "Oh, Sea", "play", 1200),
]
PLAYS = EVENTS[1:]
ROWS = '11,Café Noir,purchase,1\n11,Café Noir,play,2.5\n12,"Oh, Sea",play,1200\n'
HEADER = "user_id,game,behavior,value\n"
INDEXED = '0,11,Café Noir,purchase,1,0\n1,11,Café Noir,play,2.5,0\n2,12,"Oh, Sea",play,1200,0\n'

SAME_LOG = {
    "no header": ROWS,
    "kaggle": ROWS.replace("\n", ",0\n"),
    "header": HEADER + ROWS,
    "header in words": "User ID, GAME TITLE ,Action,Hours Played\n" + ROWS,
    "action called purchase": "id,name,purchase,hours\n" + ROWS,
    "unknown header over known actions": "V1,V2,V3,V4\n" + ROWS,
    "header without the unused column": HEADER + ROWS.replace("\n", ",0\n"),
    "index": ",user,game,action,hours,0\n" + INDEXED,
    "index and numbered header": ",0,1,2,3,4\n" + INDEXED,
    "index and no header": INDEXED,
    "reversed, no header": '1,purchase,Café Noir,11\n2.5,play,Café Noir,11\n1200,play,"Oh, Sea",12\n',
    "title first, no header": 'Café Noir,11,purchase,1\nCafé Noir,11,play,2.5\n"Oh, Sea",12,play,1200\n',
    "empty column": (HEADER + ROWS).replace("\n", ",\n"),
    "line breaks in an extra column": "user,game,action,hours,note\n" + ROWS.replace("\n", ',"a\n\nb, c"\n'),
    "decimal commas": "11;Café Noir;purchase;1,0\n11;Café Noir;play;2,5\n12;Oh, Sea;play;1.200\n",
    "tabs": "11\tCafé Noir\tpurchase\t1\n11\tCafé Noir\tplay\t2.5\n12\tOh, Sea\tplay\t1,200\n",
    "byte-order mark": "\ufeff" + HEADER + ROWS,
    "byte-order mark before a quote": '\ufeff"11"' + ROWS[2:],
    "windows line ends": (HEADER + ROWS).replace("\n", "\r\n"),
    "old mac line ends": (HEADER + ROWS).replace("\n", "\r"),
    "no last line end": ROWS.strip(),
    "empty rows": "\n" + (HEADER + ROWS).replace("\n", "\n\n  \n,,,\n,\n"),
    "title": "sep=,\nMy export\nMade on,2024-05-01\n\n" + HEADER + ROWS,
    "title and no header": "My export\n\n" + ROWS,
    "spaces": ' 11 , Café\u00a0Noir , Purchase, 1\n11, Café Noir, PLAY, 2.5 \n12, "Oh, Sea", play, 1200\n',
    "decomposed accent": ROWS.replace("é", "e\u0301", 1),
    "ids as floats": ROWS.replace("11,", "11.0,", 1),
    "purchase without a value": HEADER + ROWS.replace("purchase,1", "purchase,"),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_a_log_saved_another_way_reads_the_same(form, write, read, events):
    raw = read(write("log.csv", SAME_LOG[form]))
    assert events(raw) == EVENTS
    assert raw.rejected.empty


@pytest.mark.parametrize(
    "text",
    [
        'User ID,Game Title,Hours Played\n11,Café Noir,2.5\n12,"Oh, Sea",1200\n',
        '11,Café Noir,2.5\n12,"Oh, Sea",1200\n',
        'steamid,name,playtime_forever\n11,Café Noir,150\n12,"Oh, Sea",72000\n',
        'id,user,game,playtime\n1,11,Café Noir,2.5\n2,12,"Oh, Sea",1200\n',
    ],
)
def test_a_log_without_actions_is_all_plays(text, write, read, events):
    assert events(read(write("log.csv", text))) == PLAYS


def test_one_row_per_pair_is_a_play_or_else_a_purchase(write, read, events):
    raw = read(write("log.csv", "user_id,game_name,hours,purchase,play\n1,A,3.5,1,1\n1,B,0,1,0\n1,C,0,0,0\n"))
    assert events(raw) == [("1", "A", "play", 3.5), ("1", "B", "purchase", 1)]
    assert raw.rejected["line"].tolist() == [4]


def test_a_log_pivoted_by_action_has_its_hours_under_play(write, read, events):
    raw = read(write("log.csv", "user,game,play,purchase\n1,A,3.5,1.0\n1,B,,1.0\n"))
    assert events(raw) == [("1", "A", "play", 3.5), ("1", "B", "purchase", 1)]


def test_ids_lose_their_thousands_separators(write, read, events):
    raw = read(write("log.csv", "user;game;hours\n151.603.712;A;1\n5.250;A;2\n"))
    assert [user for user, *_ in events(raw)] == ["151603712", "5250"]


@pytest.mark.parametrize(
    ("text", "setting", "options", "hours"),
    [
        ("Spieler,Spiel,Zeit\n1,A,90\n", "COLUMNS", {"columns": "user_id=spieler,game=Spiel,hours=3"}, 90),
        ("user,game,playtime\n1,A,90\n", "COLUMNS", {"columns": "minutes=playtime"}, 1.5),
        ("user,game,Stunden\n1,A,5.5\n", "COLUMNS", {"columns": "hours=Stunden"}, 5.5),
        ("user,game,playtime_2weeks\n1,A,90\n", "COLUMNS", {"columns": "minutes=3"}, 1.5),
        ("user,game,duration\n1,A,1800.0\n", "COLUMNS", {"columns": "seconds=duration"}, 0.5),
        ("user,game,hours,hours\n1,A,0.5,12\n", "COLUMNS", {"columns": "hours=4"}, 12),
        ("1,A,7,90\n", "COLUMNS", {"columns": "user_id=1,game=2,hours=4"}, 90),
        ("user,game,action,time\n1,A,play,5\n", "COLUMNS", {"columns": "hours=time"}, 5),
        ("user;game;hours\n1;A;1,250\n", "DECIMAL", {"decimal": "comma"}, 1.25),
        ("user;game;hours\n1;A;1.250\n", "DECIMAL", {"decimal": "comma"}, 1250),
        ("user,game,hours\n1,A,2\n".encode("utf-16"), "ENCODING", {"encoding": "utf-16"}, 2),
        ("user,game,hours,é\n1,A,2,\n".encode("cp1252"), "ENCODING", {"encoding": "cp1252"}, 2),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(
    text, setting, options, hours, write, read, events
):
    path = write("log.csv", text)
    with pytest.raises(SteamrecError, match=rf"log\.csv.*STEAMREC_{setting}"):
        read(path)
    assert events(read(path, **options)) == [("1", "A", "play", hours)]


def test_three_decimals_between_commas_are_not_thousands(write, read, events):
    assert events(read(write("log.csv", "user,game,hours\n1,A,1.250\n"))) == [("1", "A", "play", 1.25)]


def test_a_mistyped_column_is_not_replaced_by_an_alias(write, read):
    with pytest.raises(SteamrecError, match="no column 'mnts'"):
        read(write("log.csv", HEADER + ROWS), columns="minutes=mnts")


@pytest.mark.parametrize("options", [{"columns": "player=A"}, {"columns": "game"}, {"encoding": "klingon"}])
def test_a_senseless_setting_is_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


@pytest.mark.parametrize("dtype", ["Int64", "str", "category"])
def test_typed_tables_keep_long_ids_exact_beside_missing_ones(dtype, tmp_path, read, events):
    users = pd.Series([76561190000000001, None, 76561190000000002], dtype="Int64").astype(dtype)
    frame = pd.DataFrame({"user": users, "game": "A", "hours": [1.125, 2, 3], "tags": [["x"], [], None]})
    frame.to_parquet(tmp_path / "log.parquet")
    for raw in (read(tmp_path / "log.parquet"), events_from_frame(frame, ReadOptions())):
        assert events(raw) == [
            ("76561190000000001", "A", "play", 1.125),
            ("76561190000000002", "A", "play", 3),
        ]
        assert raw.rejected[["line", "reasons"]].to_numpy().tolist() == [[2, "the user id is missing"]]


def test_float_ids_count_only_while_they_are_exact(tmp_path, read, events):
    frame = pd.DataFrame({"user": [123456789012.0, 76561190000000001.0], "game": "A", "hours": 2})
    frame.to_parquet(tmp_path / "log.parquet")
    for raw in (read(tmp_path / "log.parquet"), events_from_frame(frame, ReadOptions())):
        assert events(raw) == [("123456789012", "A", "play", 2)]


def test_a_frame_may_have_no_names_or_an_index_of_users(events):
    named = pd.DataFrame(EVENTS, columns=["user", "game", "action", "hours"]).set_index("user")
    assert events(events_from_frame(pd.DataFrame(EVENTS, index=[5, 5, 2]), ReadOptions())) == EVENTS
    assert events(events_from_frame(named, ReadOptions())) == EVENTS
    assert events(events_from_frame(named[:0], ReadOptions())) == []
    with pytest.raises(SteamrecError, match="no column for game"):
        events_from_frame(named[["hours"]], ReadOptions())


def test_the_real_log_is_clean_and_its_folder_supplies_the_catalogue(real_data, read, catalog):
    raw = read(real_data / "steam-200k.csv")
    clean = clean_rows(raw)
    assert clean["action"].value_counts().to_dict() == {"purchase": 129_511, "play": 70_489}
    assert (clean["user_id"].nunique(), clean["game"].nunique(), len(catalog(real_data))) == (
        12_393,
        5_153,
        27_075,
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("user_id,game,duration_minutes", "u,A,90"),
        ("user_id,game,Playtime (Hours)", "u,A,1.5"),
        ("user_id,game,session_length_s", "u,A,5400"),
        ("user_id,game,playtime_ms", "u,A,5400000"),
        ("user_id,game,duration", "u,A,01:30:00"),
        ("user_id,game,start_time,end_time", "u,A,2024-03-01 23:00,2024-03-02 00:30"),
        ("user_id,game,date,start_time,end_time", "u,A,2024-03-01,11:00 PM,00:30"),
        ("user_id,game,duration", "u,A,0 days 01:30:00"),
        ("user_id,game,duration", "u,A,PT1H30M"),
        ("user_id,game,playtime", "u,A,1h 30m"),
        ("user_id,game,hours,minutes", "u,A,1.5,91"),
        ("user_id:token,item_id:token,play_hours:float", "u,A,1.5"),
        (
            "game,total_game_hours_last_two_weeks,total_game_hours,username,steam_id_number",
            "A,0,1.5,player,u",
        ),
        ("user_id,steam_id,game,hours,hours_played", "u,7,A,1.5,1.5"),
        ("user_id,game,playtime_2weeks,playtime_forever,sessions", "u,A,5,90,3"),
    ],
)
def test_playtime_is_known_by_its_unit_and_the_user_by_an_id(header, row, write, read, events):
    assert events(read(write("log.csv", f"{header}\n{row}\n"))) == [("u", "A", "play", 1.5)]


def test_id_is_the_game_where_the_user_is_named_elsewhere(write, read):
    raw = read(write("log.csv", "user_id,hours,id\nu,1,570\nu,2,440\n"))
    assert clean_rows(raw)["app_id"].tolist() == [570, 440]
    with pytest.raises(SteamrecError, match="no column for game"):
        read(write("log.csv", "user_id,hours,id\nu,1,1\nu,2,2\n"))


def test_two_ids_that_disagree_are_a_question(write, read):
    with pytest.raises(SteamrecError, match=r"'user_id'.*'account_id'.* could both be user_id"):
        read(write("log.csv", "user_id,account_id,game,hours\n1,9,A,1\n2,9,A,1\n"))


def test_the_columns_taken_and_ignored_are_told(write, read):
    raw = read(write("log.csv", "username,steamid,title,hours,metascore\nAl,7,A,1.5,80\n"))
    assert raw.layouts == [
        "Columns: user_id from 'steamid', game from 'title', hours from 'hours'. "
        "Ignored: 'username', 'metascore'."
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("user_steamid\tgame\nu\tA\n", {}),
        ("user,game,rating,price\nu,A,4.5,9.99\n", {}),
        ("user,game,action\nu,A,play\n", {}),
        ("user,game,hours\nu,A,3\n", {"columns": "hours=none"}),
    ],
)
def test_a_log_may_have_no_hours(text, options, write, read, pairs):
    raw = read(write("log.csv", text), **options)
    assert (raw.hours, pairs(raw), pairs(raw, "relation")) == (
        "unknown",
        {("u", "A"): None},
        {("u", "A"): "owned"},
    )
