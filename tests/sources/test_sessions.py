import numpy as np
import pandas as pd
import pytest

from steamrec_dagster.data.events import clean_rows
from steamrec_dagster.data.interactions import is_positive, refunded_pairs, to_interactions, with_export_dates
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.validation.rows import quarantined_share

PAIR = ("u", "A")


def day(number):
    return pd.Timestamp(2024, 3, number, tz="UTC")


def dated(values, column="hours", users=("u",)):
    rows = [f"{user},A,2024-03-{day:02},{value}" for user in users for day, value in enumerate(values, 1)]
    return "\n".join([f"user,game,date,{column}", *rows])


@pytest.mark.parametrize(
    ("text", "kind", "hours"),
    [
        (dated([60, 90], "duration_minutes"), "sessions", 2.5),
        (dated([60, 90], "playtime_forever"), "totals", 1.5),
        (dated([2, 1, 3]), "sessions", 6),
        (dated([1, 2, 2, 3, 4, 5, 6]), "totals", 6),
        (dated([90, 90, 90, 60], "playtime_forever"), "totals", 1),
        ("user,game,session_hours\nu,A,1\nu,A,1\n", "sessions", 2),
        ("user,game,hours\nu,A,1\nu,A,1\n", "totals", 1),
    ],
)
def test_names_or_falling_values_tell_sessions_from_totals(text, kind, hours, write, read, pairs):
    raw = read(write("log.csv", text))
    assert (raw.hours, pairs(raw)) == (kind, {PAIR: hours})
    assert kind in raw.notes[0]


@pytest.mark.parametrize(
    "text",
    [dated([1, 2]), dated([1, 1, 1]), "user,game,hours\nu,A,1\nu,A,2\nv,A,1\nv,A,4\n"],
)
def test_where_nothing_tells_the_user_is_asked(text, write, read, pairs):
    path = write("log.csv", text)
    with pytest.raises(SteamrecError, match="STEAMREC_HOURS"):
        read(path)
    assert pairs(read(path, hours="sessions"))[PAIR] == pairs(read(path, remembered="sessions"))[PAIR] == 3
    assert pairs(read(path, hours="totals"))[PAIR] < 3


def test_only_what_was_told_is_remembered(write, read):
    assert read(write("log.csv", dated([2, 1]))).hours_to_remember == "sessions"
    assert read(write("log.csv", dated([2]))).hours_to_remember is None


def test_sessions_are_not_taken_for_the_totals_that_the_store_remembers(write, read):
    with pytest.raises(SteamrecError, match=r"fall 20 times.*STEAMREC_HOURS"):
        read(write("log.csv", dated([3, 1, 2], users=range(20))), remembered="totals")


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("started_at,minutes\n2024-03-01T10:00Z,30\n2024-03-01T11:00+01:00,30\n2024-03-01T12:00Z,30", 1),
        ("date,event_id,duration_minutes\n2024-03-01,a,30\n2024-03-01,b,30\n2024-03-01,b,30", 1),
        ("session_id,minutes\na,30\nb,30\na,60", 1.5),
        ("date,time,session_minutes\n2024-03-01,10:00,30\n2024-03-01,12:00,30\n2024-03-01,12:00,30", 1),
    ],
)
def test_a_session_delivered_twice_counts_once(text, hours, write, read, pairs):
    header, *rows = text.split("\n")
    raw = read(write("log.csv", "\n".join([f"user,game,{header}", *(f"u,A,{row}" for row in rows)])))
    assert pairs(raw) == {PAIR: hours}
    assert raw.notes[-1].endswith("counted once: 1.")


def test_the_order_of_sessions_changes_nothing(write, read):
    random = np.random.default_rng(0)
    log = pd.DataFrame(
        {"user": random.integers(5, size=300), "game": "A", "session_hours": random.random(300)}
    )
    first, second = (
        to_interactions(clean_rows(read(write("log.parquet", rows.to_parquet(index=False)))))
        for rows in (log, log[::-1])
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize(("column", "last"), [("session_hours", 3), ("total_hours", 2)])
def test_dates_give_first_seen_and_last_played(column, last, write, read, pairs):
    raw = read(write("log.csv", dated([1, 2, 2], column)))
    assert (pairs(raw, "first_seen"), pairs(raw, "last_played")) == ({PAIR: day(1)}, {PAIR: day(last)})


def test_the_one_date_of_an_export_dates_no_play(write, read, pairs):
    assert pairs(read(write("log.csv", dated([1], "total_hours"))), "first_seen") == {PAIR: None}


def test_undated_exports_gain_dates_from_what_changed(write, read):
    baseline = None
    for number, rows in enumerate(
        ["u,A,1\nu,B,1\nx,Z,1", "u,A,1\nu,B,2\nv,A,1", "u,A,1\nu,B,2\nv,A,1\nv,C,0"], 1
    ):
        interactions = to_interactions(clean_rows(read(write("log.csv", f"user,game,hours\n{rows}"))))
        baseline = with_export_dates(interactions, baseline, day(number))
    assert baseline["first_seen"].tolist() == [pd.NaT, pd.NaT, day(2), day(3)]
    assert baseline["last_played"].tolist() == [pd.NaT, day(2), day(2), pd.NaT]


def test_refunds_end_ownership_and_wishes_are_no_plays(write, read, pairs):
    actions = {
        "Refunded": ["wishlist", "purchase", "play", "Refund"],
        "Wished": ["Wish-list"],
        "Granted": ["wishlist", "purchase", "play"],
        "Spurned": ["wishlist", "not_interested"],
    }
    rows = [
        f"u,{game},{action},{2 if action == 'play' else ''}" for game in actions for action in actions[game]
    ]
    raw = read(write("log.csv", "\n".join(["user,game,action,hours", *rows])))
    relations = {game: relation for (_, game), relation in pairs(raw, "relation").items()}
    assert relations == {"Wished": "wishlist", "Granted": "owned", "Spurned": "not_interested"}
    interactions = to_interactions(clean_rows(raw))
    assert interactions["game"][is_positive(interactions)].tolist() == ["Granted"]
    assert len(refunded_pairs(clean_rows(raw))) == 1


@pytest.mark.parametrize(("bought_again", "owned"), [("2024-03-02", False), ("2024-03-03", True)])
def test_a_game_bought_after_its_refund_is_owned(bought_again, owned, write, read, pairs):
    rows = ["purchase,2024-03-01", "refund,2024-03-02", f"purchase,{bought_again}"]
    raw = read(write("log.csv", "\n".join(["user,game,action,date", *(f"u,A,{row}" for row in rows)])))
    assert (PAIR in pairs(raw)) == owned


def test_a_refund_finds_its_purchase_in_another_file_or_is_quarantined(write, read, pairs, tmp_path):
    write("a.csv", "1,A,purchase,1\n1,B,purchase,1\n")
    write("b.csv", "1,A,refund,1\n1,C,refund,1\n")
    raw = read(tmp_path)
    assert list(pairs(raw)) == [("1", "B")]
    assert raw.rejected[["file", "line", "text"]].to_numpy().tolist() == [["b.csv", 2, "1,C,refund,1"]]


def test_running_totals_are_not_added_up_because_the_store_remembers_sessions(write, read):
    with pytest.raises(SteamrecError, match="look like totals"):
        read(write("log.csv", dated([1, 2, 3], users=range(20))), remembered="sessions")


def test_a_few_second_values_do_not_make_sessions_of_a_dated_log(write, read):
    raw = read(write("log.csv", dated([5], users=range(1000)) + "\n0,A,2024-03-02,1"))
    assert (raw.hours, raw.hours_to_remember) == ("totals", None)


def test_hours_that_vanish_from_an_export_are_missed(write, read):
    path = write("log.csv", "user,game\nu,A\n")
    with pytest.raises(SteamrecError, match="the last export had one"):
        read(path, remembered="totals")
    assert read(path, remembered="totals", columns="hours=none").hours == "unknown"


@pytest.mark.parametrize("purchases", [0, 1, 2])
def test_a_stray_refund_warns_and_never_blocks(purchases, write, read):
    raw = read(write("log.csv", "2,B,purchase,1\n" + "1,B,purchase,1\n" * purchases + "1,A,refund,1\n"))
    assert len(raw.rejected) == 1
    assert quarantined_share(raw, clean_rows(raw), ReadOptions()).passed
