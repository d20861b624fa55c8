import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import database
from steamrec_dagster.sources.listing import state_by_content
from steamrec_dagster.sources.options import ReadOptions

PLAYS = pd.DataFrame({"user_id": ["007", "8", "9"], "game": "A", "hours": [1.5, -1, 2]})


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path}/my shop.db"
        execute(url, "PRAGMA journal_mode=WAL")
    else:
        url = request.getfixturevalue("warehouse")
    with engine(url).begin() as connection:
        PLAYS.to_sql("plays", connection, index=False)
    return url


def engine(url):
    return sa.create_engine(url.replace("postgresql:", "postgresql+psycopg2:"), poolclass=sa.NullPool)


def execute(url, statement):
    with engine(url).begin() as connection:
        connection.execute(sa.text(statement))


@pytest.mark.parametrize("query", ["", "plays", "SELECT * FROM plays WHERE game NOT LIKE '%:x' -- all\n;"])
def test_a_table_is_read_and_quarantined_like_a_file(query, url, read, events):
    raw = read(url, query=query)
    assert events(raw) == [("007", "A", "play", 1.5), ("9", "A", "play", 2)]
    assert raw.rejected.drop(columns="file").to_numpy().tolist() == [
        [2, "8,A,-1.0", "the hours are negative"]
    ]


def test_rows_written_during_a_read_wait_for_the_next(url, read, monkeypatch):
    before = read(url).fingerprint
    monkeypatch.setattr(database, "BATCH_ROWS", 1)

    def insert_before_each_select(connection, cursor, statement, *_):
        if statement.startswith("SELECT * FROM plays"):
            execute(url, "INSERT INTO plays VALUES ('10', 'B', 1)")

    sa.event.listen(sa.Engine, "before_cursor_execute", insert_before_each_select)
    try:
        raw = read(url)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", insert_before_each_select)
    assert (raw.records, raw.fingerprint) == (3, before)
    assert read(url).records == 4


def test_the_fingerprint_follows_the_rows_in_any_order(url, read):
    before = read(url).fingerprint
    backwards = ReadOptions(query="SELECT * FROM plays ORDER BY user_id DESC")
    assert state_by_content(url, None, backwards).fingerprint == before
    execute(url, "UPDATE plays SET hours = 3 WHERE user_id = '9'")
    assert state_by_content(url, None, backwards).fingerprint != before


def test_several_tables_are_a_question_and_a_wrong_one_an_error(url, read):
    execute(url, "CREATE TABLE games (name TEXT)")
    with pytest.raises(SteamrecError, match=r"has 2 tables .*STEAMREC_QUERY"):
        read(url)
    with pytest.raises(SteamrecError, match="sessions"):
        read(url, query="sessions")


def test_a_sqlite_file_is_never_created(tmp_path, read):
    with pytest.raises(SteamrecError, match="unable to open"):
        read(f"sqlite:///{tmp_path}/typo.db")
    assert not list(tmp_path.glob("typo*"))


def test_postgresql_keeps_its_types_and_its_password(warehouse, read, pairs):
    url = warehouse.replace("postgres@", "postgres:hunter 2?@")
    columns = "76561190000000001::bigint AS steamid, 570 AS appid, interval '90 minutes' AS duration"
    raw = read(url, query=f"SELECT {columns}, timestamptz '2024-03-01 09:00+09' AS started_at")
    assert pairs(raw) == {("76561190000000001", "App 570"): 1.5}
    assert raw.rows["date"].tolist() == [pd.Timestamp("2024-03-01", tz="UTC")]
    with pytest.raises(SteamrecError, match="does not exist") as caught:
        read(f"{url}_gone")
    assert "hunter" not in f"{raw!r} {caught.value}"


def test_the_real_log_cut_into_sessions_has_its_hours_in_a_file_a_folder_and_a_table(
    real_data, warehouse, write, read, pairs, tmp_path
):
    totals = read(real_data / "steam-200k.csv")
    assert totals.hours == "totals"
    expected = pd.Series(pairs(totals)).loc[lambda hours: hours > 0]
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(3), len(expected))
    sessions = (
        expected.rename_axis(["user_id", "game"]).repeat(3).mul(shares.ravel()).reset_index(name="hours")
    )
    seconds = random.integers(30 * 86_400, size=len(sessions))
    sessions["played_at"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(seconds, unit="s")

    for day, rows in sessions.groupby(sessions["played_at"].dt.date):
        write(f"days/{day}.csv", rows.drop(columns="played_at").to_csv(index=False))
    sources = [write("sessions.csv", sessions.to_csv(index=False)), tmp_path / "days", warehouse]
    with engine(warehouse).begin() as connection:
        sessions.to_sql("sessions", connection, index=False)
    for source in sources:
        hours = pd.Series(pairs(read(source)))
        np.testing.assert_allclose(hours.reindex(expected.index), expected, rtol=1e-6)
