"""Logs that could be misread in silence. Each is a question, whose answer gives the right result."""

import pytest

from steamrec_dagster.errors import SteamrecError

START = "2024-03-01 10:00"
END = "2024-03-01 11:30"


@pytest.mark.parametrize(
    ("columns", "cells", "answer"),
    [
        ("Spielzeit", "90", "minutes=Spielzeit"),
        ("time_in_game", "1h 30m", "hours=time_in_game"),
        ("login,logout", f"{START},{END}", "date=login,end=logout"),
        ("started_at,finish", f"{START},{END}", "date=started_at,end=finish"),
        ("started_at,playtime", f"{START},5400.0001", "seconds=playtime"),
        ("order_date,value", f"{START},1.5", "hours=value"),
        ("timestamp,hour", f"{START},1.5", "hours=hour"),
        ("time", "45000", "hours=time"),
        ("hours,minutes", "0,90", "minutes=4"),
    ],
)
def test_a_column_that_may_be_playtime_is_neither_ignored_nor_guessed(
    columns, cells, answer, write, read, pairs
):
    path = write("log.csv", f"user,game,{columns}\nu,A,{cells}\n")
    with pytest.raises(SteamrecError, match=f"STEAMREC_COLUMNS.*{answer}"):
        read(path)
    assert pairs(read(path, columns=answer))["u", "A"] == pytest.approx(45_000 if columns == "time" else 1.5)


def test_numbers_that_are_known_to_be_something_else_need_no_answer(write, read):
    text = ",user,game,review_id,helpful,price,early_access\n0,u,A,500,7,9.99,0\n1,u,B,733,2,5,1\n"
    assert read(write("log.csv", text)).hours == "unknown"


@pytest.mark.parametrize(
    ("column", "kept", "refunded", "answer"),
    [
        ("refunded", "false", "true", None),
        ("refunded_at", "", START, None),
        ("type", "buy", "return", None),
        ("status", "completed", "cancelled", "action=status"),
        ("refund_amount", "0", "9.99", "refund=refund_amount"),
    ],
)
def test_a_refund_is_never_a_purchase(column, kept, refunded, answer, write, read, pairs):
    path = write("log.csv", f"user,game,{column}\nu,A,{kept}\nu,B,{refunded}\n")
    if answer:
        with pytest.raises(SteamrecError, match=answer):
            read(path)
    assert list(pairs(read(path, columns=answer or ""))) == [("u", "A")]


def test_a_flag_marks_a_wish_unless_the_game_was_played(write, read, pairs):
    raw = read(write("log.csv", "user,game,hours,wishlisted\nu,A,0,yes\nu,B,2,yes\nu,C,0,no\n"))
    assert list(pairs(raw, "relation").values()) == ["wishlist", "owned", "owned"]


@pytest.mark.parametrize(
    ("other", "name"), [("user,game\nu,A\n", "wishlist"), ("user,game,hours\nu,A,2\n", "x")]
)
def test_bare_pairs_beside_other_files_may_not_be_purchases(other, name, write, read, pairs, tmp_path):
    write("a.csv", other)
    path = write(f"{name}.csv", "user,game\nu,B\n")
    with pytest.raises(SteamrecError, match=rf"{name}\.csv.*action=wishlist/"):
        read(tmp_path)
    path.rename(write("action=wishlist/b.csv", ""))
    assert pairs(read(tmp_path), "relation") == {("u", "A"): "owned", ("u", "B"): "wishlist"}


def test_a_list_of_games_is_not_one_title(write, read):
    with pytest.raises(SteamrecError, match="one row for each user and game"):
        read(write("log.csv", """user,games\nu,"['A', 'B']"\n"""))


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("duration_hours", range(1, 13), "look like totals"),
        ("total_minutes", [200, 90, 40], "look like sessions"),
        ("session_hours", [1800, 600], "last over"),
    ],
)
def test_values_that_contradict_their_name_are_a_question(column, values, message, write, read):
    rows = [f"u,A,2024-03-{day:02},{value}" for day, value in enumerate(values, 1)]
    with pytest.raises(SteamrecError, match=f"{message}.*STEAMREC_HOURS"):
        read(write("log.csv", "\n".join([f"user,game,date,{column}", *rows])))


def test_a_start_date_alone_makes_no_sessions(write, read):
    assert read(write("log.csv", "user,game,start_date,hours\nu,A,2024-03-01,9\n")).hours == "totals"
