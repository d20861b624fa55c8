import gzip
import io
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.library import read_library
from steamrec_dagster.sources.options import ReadOptions

EVENTS = [("007", "A", "play", 2.5), ("8", "B", "purchase", 1)]
LOG = pd.DataFrame(EVENTS, columns=["user", "game", "action", "hours"])
GAMES = pd.DataFrame({"id": [570, 440], "name": ["Drift", "Sea"]})


def workbook(top=0, **sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=top)
    return content.getvalue()


def sqlite(frame):
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("my table", connection, index=False)
        return connection.serialize()


CONTAINERS = {
    "lines.jsonl": lambda frame: frame.to_json(orient="records", lines=True),
    "lines.json.gz": lambda frame: gzip.compress(frame.to_json(orient="records", lines=True).encode()),
    "array.json": lambda frame: frame.to_json(orient="records", indent=1),
    "wrapped.json": lambda frame: json.dumps({"data": {"rows": frame.to_dict("records")}, "count": 2}),
    "json without a suffix": lambda frame: frame.to_json(orient="records"),
    "book.xlsx": lambda frame: workbook(top=2, data=frame, empty=pd.DataFrame()),
    "shop.db": sqlite,
    "shop.db.gz": lambda frame: gzip.compress(sqlite(frame)),
    "parquet.json": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_any_container_holds_a_log_or_a_catalogue(name, write, read, events, catalog):
    assert events(read(write(name, CONTAINERS[name](LOG)))) == EVENTS
    games = catalog(None, write(name, CONTAINERS[name](GAMES)))
    assert games[["app_id", "title"]].to_numpy().tolist() == GAMES.to_numpy().tolist()


def test_a_bad_line_of_json_is_one_bad_row(write, read, events):
    lines = ['{"author": {"steamid": 1, "playtime_forever": 90}, "game": "A"}', "", '{"game": "B"}', '{"auth']
    raw = read(write("log.jsonl", "\n".join(lines)))
    assert events(raw) == [("1", "A", "play", 1.5)]
    assert raw.rejected[["line", "text"]].to_numpy().tolist() == [[3, lines[2]], [4, lines[3]]]
    assert raw.torn == ["log.jsonl"]


def test_half_an_array_is_refused(write, read):
    with pytest.raises(SteamrecError, match=r"log\.json: is not valid JSON"):
        read(write("log.json", LOG.to_json(orient="records")[:-9]))


def test_a_workbook_may_hold_the_log_beside_other_sheets(write, read, catalog):
    log = pd.DataFrame({"user": [5, 76561190000000001], "game": "A", "hours": 2})
    path = write("book.xlsx", workbook(notes=pd.DataFrame({"Made by": ["x"]}), plays=log, games=GAMES))
    raw = read(path)
    assert raw.rejected[["file", "line", "reasons"]].to_numpy().tolist() == [
        ["book.xlsx/plays", 3, "the user id is a rounded number"]
    ]
    assert (len(raw.rows), len(catalog(path))) == (1, 2)


@pytest.mark.parametrize("keys", [["action"], ["game", "user"]])
def test_the_keys_of_hive_partitions_are_columns(keys, tmp_path, write, read, events):
    LOG.to_parquet(tmp_path, partition_cols=keys)
    write("games.csv", GAMES.to_csv(index=False))
    assert sorted(events(read(tmp_path))) == EVENTS


def test_a_partition_of_csv_keeps_its_key_even_when_read_alone(write, read, events, tmp_path):
    path = write("action=purchase/part-0.csv", "user,game,value\n8,B,1\n")
    before = read(path)
    assert events(before) == EVENTS[1:]
    path.parent.rename(tmp_path / "action=play")
    assert read(tmp_path).fingerprint != before.fingerprint


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b'<?xml version="1.0"?>\n<games>\n<game>Portal</game>\n</games>', "XML"),
        (b"<!DOCTYPE html><html>Sign in</html>", "HTML"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel"),
        (b"ARROW1\0\0\xff", "Feather"),
    ],
)
def test_a_wrong_kind_of_file_is_called_by_its_name(content, kind, write, read):
    path = write("export.csv", content)
    for reader in (read, lambda path: read_library(path, ReadOptions())):
        with pytest.raises(SteamrecError, match=f"export.csv: is .*{kind}"):
            reader(path)
