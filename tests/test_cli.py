import json

import pandas as pd
import pytest

from tests.driving import live_lists, steamrec


def test_validate_prints_the_totals_and_changes_nothing(store, tmp_path):
    (tmp_path / "log.csv").write_text(
        "1,X,purchase,1.0,0\n1,X,play,4,0\n1,X,play,5,0\n2,=Y,play,2.5,0\n3,=Z,play,-1,0\n"
    )
    store.mkdir()
    done = steamrec("validate", "log.csv", "--json", "--quarantine", "bad.csv")
    result = json.loads(done.stdout)
    totals = {"rows_read": 5, "rows_clean": 4, "rows_quarantined": 1, "users": 2, "games": 2, "hours": 7.5}
    assert done.returncode == 1
    assert totals.items() <= result.items()
    assert all(
        check.keys() >= {"asset", "name", "passed", "severity", "description"} for check in result["checks"]
    )
    assert pd.read_csv("bad.csv")[["line", "reasons"]].to_numpy().tolist() == [[5, "the hours are negative"]]
    assert not list(store.iterdir())


def test_bad_input_gets_one_line_and_changes_nothing_published(published):
    before = (published / "published/recommendations.parquet").read_bytes()
    done = steamrec("run", "missing.csv")
    assert done.returncode == 1
    assert "missing.csv: there is no such file" in done.stderr
    assert "Traceback" not in done.stderr
    assert (published / "published/recommendations.parquet").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "settings", "status", "message"),
    [
        (["status"], {"top_k": "many"}, 1, "STEAMREC_TOP_K"),
        (["recommend", "7"], {}, 1, "Nothing is published"),
        (["recommend", "7", "--all"], {}, 2, "only one of"),
        (["frobnicate"], {}, 2, "No such command"),
    ],
)
def test_mistakes_are_named(arguments, settings, status, message):
    done = steamrec(*arguments, **settings)
    assert done.returncode == status
    assert message in done.stderr


def test_a_users_list_as_json_and_as_files(published):
    lists = live_lists(published)
    user, games = lists["user_id"][0], lists["game"].tolist()[:20]
    assert [row["game"] for row in json.loads(steamrec("recommend", user, "--json").stdout)] == games
    for name, read in [("l.csv", pd.read_csv), ("l.parquet", pd.read_parquet), ("l.json", pd.read_json)]:
        assert steamrec("recommend", "--all", "-o", name).returncode == 0
        assert read(name)["game"].tolist() == lists["game"].tolist()


def test_a_players_own_reply_gives_the_list_of_the_same_games_in_a_table(published, tmp_path):
    title = live_lists(published)["game"][0]
    games = [{"appid": 1, "name": title, "playtime_forever": 600}, {"appid": 2, "playtime_forever": 0}]
    (tmp_path / "me.json").write_text(json.dumps({"response": {"games": games}}))
    (tmp_path / "me.csv").write_text(f'title,hours\n"{title.lower()}",10\n')
    reply, table = (steamrec("recommend", "--library", name) for name in ("me.json", "me.csv"))
    assert reply.stdout == table.stdout
    assert "Because you have" in reply.stdout
    assert "1 of the 2 games (App 2)" in reply.stderr


def test_an_impossible_schedule_is_refused_plainly():
    done = steamrec("run", schedule="0 25 * * *")
    message = "'0 25 * * *' is not a cron line, or names a time that never comes."
    assert (done.returncode, done.stderr) == (1, f"error: STEAMREC_SCHEDULE: {message}\n")
