import os

import numpy as np
import pandas as pd
import pytest
from upath import UPath

from steamrec_dagster.data.events import clean_rows
from steamrec_dagster.sources import delimited
from steamrec_dagster.sources.listing import state_by_content
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.validation.days import days_complete


def one_day(day, rows=100):
    minutes = np.random.default_rng(day).integers(1, 200, rows)
    return "user,game,minutes\n" + "".join(f"{user},A,{value}\n" for user, value in enumerate(minutes))


@pytest.fixture
def folder(write, tmp_path):
    for day in range(1, 8):
        write(f"days/2024-03-{day:02}.csv", one_day(day))
    return tmp_path / "days"


def check(raw):
    return days_complete(raw, clean_rows(raw), ReadOptions())


def test_daily_files_add_up(folder, read, pairs):
    raw = read(folder)
    days = pd.concat(map(pd.read_csv, folder.iterdir()))
    assert pairs(raw)["0", "A"] == pytest.approx(days[days["user"] == 0]["minutes"].sum() / 60)
    assert check(raw).status == "passed"
    assert check(read(folder / "2024-03-01.csv")).status == "skipped"


@pytest.mark.parametrize(
    ("name", "content", "told", "blocks"),
    [
        ("2024-03-09.csv", one_day(9), "Missing: 2024-03-08.", False),
        ("2024-03-08.csv", one_day(8, rows=50), "around: 2024-03-08.", False),
        ("2024-03-04.csv", "user,game,minutes\n", "around: 2024-03-04.", False),
        ("2024-03-08.csv", one_day(8) + "100,", "cut off: 2024-03-08.", True),
        ("2024-03-08.csv", one_day(8) + "100,A,1", "others have: 2024-03-08.", False),
        ("2024-03-08.csv", "", "cut off: 2024-03-08.", True),
        ("2024-03-08.csv", one_day(7), "Repeated: 2024-03-08.", False),
        ("2024-03-07 (1).csv", one_day(7) + "\n", "Repeated: 2024-03-07.", False),
    ],
    ids=["missing", "half", "no rows", "torn", "unended", "empty", "yesterday again", "twice"],
)
def test_a_faulty_day_is_named(name, content, told, blocks, folder, read, pairs):
    before = pairs(read(folder))
    (folder / name).write_text(content)
    raw = read(folder)
    finding = check(raw)
    assert (finding.status, finding.value, finding.blocks) == ("failed", 1, blocks)
    assert told in finding.description
    if "Repeated" in told:
        assert pairs(raw) == before


def test_weekly_files_miss_no_day(write, read, tmp_path):
    for day in (1, 8, 15):
        write(f"2024-03-{day:02}.csv", one_day(day))
    assert check(read(tmp_path)).passed


def test_a_file_that_is_renamed_to_another_day_is_new_data(folder, read):
    before = read(folder).fingerprint
    (folder / "2024-03-07.csv").rename(folder / "2024-03-08.csv")
    assert (
        before != read(folder).fingerprint == state_by_content(str(folder), None, ReadOptions()).fingerprint
    )


@pytest.fixture
def parsed(folder, read, pairs, tmp_path, monkeypatch):
    """Reads with a cache, holds the result to that of a fresh read, and gives the files that were parsed."""
    names = []
    parse = delimited.Block.parse
    monkeypatch.setattr(delimited.Block, "parse", lambda block: names.append(block.file) or parse(block))

    def parsed(**options):
        fresh = read(folder, **options)
        names.clear()
        cached = read(folder, cache=UPath(tmp_path / "cache"), **options)
        assert (pairs(cached), cached.fingerprint, cached.days) == (
            pairs(fresh),
            fresh.fingerprint,
            fresh.days,
        )
        assert cached.rejected.to_numpy().tolist() == fresh.rejected.to_numpy().tolist()
        return list(names)

    return parsed


def test_a_new_day_costs_one_days_parsing(folder, parsed):
    assert len(parsed()) == 7
    assert parsed() == []
    (folder / "2024-03-08.csv").write_text(one_day(8) + "x,A,-1\n")
    assert parsed() == ["2024-03-08.csv"]
    assert parsed() == []


def test_the_cache_notices_changes_deletions_settings_and_damage(folder, parsed, tmp_path):
    parsed()
    changed = folder / "2024-03-02.csv"
    status = changed.stat()
    changed.write_text(one_day(2).replace("0,A", "0,B"))
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert changed.name in parsed()
    changed.unlink()
    parsed()
    assert len(parsed(columns="seconds=minutes")) == 6
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"PAR1", b"PAR2", 1))
    assert len(parsed(columns="seconds=minutes")) == 6
