import pytest

from steamrec_dagster.report.privacy import without_paths


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/jo/log.csv: there is no such file.", "log.csv: there is no such file."),
        ("Cannot read /home/Jo Smith/my exports/my log.csv.", "Cannot read my log.csv."),
        ("Copy /a/one.csv to /b/two.csv, and/or retry.", "Copy one.csv to two.csv, and/or retry."),
        ("No such file: '/srv/data/log.csv'", "No such file: 'log.csv'"),
        ("/srv/exports/ holds no play log.", "exports holds no play log."),
        ("https://example.com/s3cr3t/log.csv.gz line 7", "log.csv.gz line 7"),
        ("https://jo:pw@example.com/log.csv?token=s3cr3t failed", "log.csv failed"),
        ("https://example.com/export/s3cr3t failed", "example.com failed"),
        ("https://example.com/eyJhbGci.eyJzdWIi.SflKxwRJSMeKKF2QT4 failed", "example.com failed"),
        ("s3://bucket/team/day=1/part.parquet is damaged", "part.parquet is damaged"),
        ("postgresql://jo@db.example.com:5432/plays is down", "db.example.com is down"),
        ("sqlite:////srv/data/warehouse.db is locked", "warehouse.db is locked"),
        ("/replies/76561197960287930.json is not JSON", "USER.json is not JSON"),
        ("http://[broken/s3cr3t failed", "a URL failed"),
    ],
)
def test_a_location_is_cut_down_to_its_name(text, shown):
    assert without_paths(text) == shown


@pytest.mark.parametrize("title", ["Fate/EXTELLA", ".hack//G.U.", "Ruby / Sapphire / Emerald", "1/2 of 3/4"])
def test_slashes_in_titles_stay(title):
    assert without_paths(f"{title} is gone.") == f"{title} is gone."
