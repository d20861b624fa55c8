import os

import pytest

from steamrec_dagster.data import reading
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import delimited
from steamrec_dagster.sources.listing import state_by_content
from steamrec_dagster.sources.options import ReadOptions


def plays(hours, users=30):
    return "".join(f"{user},A,play,{hours},0\n" for user in range(users))


def test_rows_in_two_parts_count_once_and_repeats_within_one_stay(write, read, events, tmp_path):
    write("a.csv", "1,A,play,2,0\n1,A,play,2,0\n2,A,play,3,0\n9,,play,1,0\n")
    write("b.tsv", "hours\tgame\tuser\n3.0\tA\t2\n4\tA\t3\n")
    write("c.csv", "9,,play,1,0\n8,,play,1,0\n1,A,play,2,0\n")
    write("d.csv", "user,game,hours\n")
    raw = read(tmp_path)
    assert [(user, hours) for user, _, _, hours in events(raw)] == [("1", 2), ("1", 2), ("2", 3), ("3", 4)]
    assert raw.rejected[["file", "line"]].to_numpy().tolist() == [["a.csv", 4], ["c.csv", 2]]
    assert raw.notes[1:] == ["Rows that another file repeats, counted once: 3."]


def test_a_part_that_cannot_be_read_is_not_passed_over(write, read, tmp_path):
    write("a.csv", plays(1))
    write("b.csv", "<html>Service unavailable</html>")
    with pytest.raises(SteamrecError, match=r"b\.csv"):
        read(tmp_path)


def test_subfolders_count_only_where_the_folder_has_no_data(write, read, tmp_path):
    write("logs/old/a.csv", plays(1))
    assert read(tmp_path / "logs").files == ["old/a.csv"]
    write("logs/b.csv", plays(2))
    assert read(tmp_path / "logs").files == ["b.csv"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("log-2024-01-31.csv", "log-2024-02-01.csv"),
        ("20240131/log.csv", "20240201/log.csv"),
        ("log_20240201T0900.csv", "log_20240201T1700.csv"),
        ("31.01.2024.csv", "01.02.2024.csv"),
        ("Jan 2024.csv", "Feb 2024.csv"),
        ("log-old.csv", "log-new.csv"),
    ],
)
def test_exports_of_different_days_are_never_merged_unasked(old, new, write, read, events, tmp_path):
    os.utime(write(old, plays(1)), (1, 1))
    write(new, plays(2, users=20))
    with pytest.raises(SteamrecError, match="STEAMREC_FILES=newest"):
        read(tmp_path)
    assert len(read(tmp_path, files="all").rows) == 50
    assert [hours for *_, hours in events(read(tmp_path, files="newest"))] == [2] * 20


def test_the_newest_export_goes_by_name_and_keeps_its_parts_and_catalogue(write, read, catalog, tmp_path):
    write("games-2023-05-05.csv", "appid,name\n10,A\n")
    write("2024-02-01-a.csv", "1,A,play,2,0\n")
    write("2024-02-01-b.csv", "2,A,play,2,0\n")
    assert len(read(tmp_path).rows) == 2
    write("2024-01-01-a.csv", "")
    raw = read(tmp_path, files="newest")
    assert (raw.files, len(catalog(tmp_path))) == (["2024-02-01-a.csv", "2024-02-01-b.csv"], 1)
    assert state_by_content(str(tmp_path), None, ReadOptions(files="newest")).fingerprint == raw.fingerprint


@pytest.mark.parametrize("size", [1, 10**6])
@pytest.mark.parametrize("names", ["a", "ab", "abcd"])
def test_parts_may_differ_in_their_columns_however_they_are_batched(
    names, size, write, read, pairs, monkeypatch
):
    files = {
        "a": "user,appid,session_hours\n1,10,1\n1,10,2\n2,10,-1\n",
        "b": "user,game,started_at,minutes,session_id\n1,B,2024-03-01,30,x\n1,B,2024-03-02,30,y\n",
        "c": "user,game,action\n1,C,purchase\n1,D,purchase\n1,D,refund\n",
        "d": "user,appid,session_hours\n",
    }
    expected = {"a": {("1", "App 10"): 3}, "b": {("1", "B"): 1}, "c": {("1", "C"): 0}, "d": {}}
    for module in (delimited, reading):
        monkeypatch.setattr(module, "CHUNK_BYTES", size)
    paths = [write(f"{name}.csv", files[name]) for name in names]
    assert pairs(read(paths[0].parent)) == {
        pair: hours for name in names for pair, hours in expected[name].items()
    }
