"""Files through the reader and all checks, as `steamrec validate` runs them."""

import pandas as pd
import pytest

from steamrec_dagster import sample, validate
from steamrec_dagster.cli.validation import check_source
from steamrec_dagster.errors import SteamrecError

WHOLE = sample.LOG.read_bytes()


@pytest.fixture(scope="module")
def rows():
    return pd.read_csv(sample.LOG, names=["user_id", "game", "action", "value"], usecols=range(4), dtype=str)


def blocks(result):
    return [finding for found in result.findings.values() for finding in found if finding.blocks]


def validate_bytes(content, folder):
    (folder / "export.csv").write_bytes(content)
    return validate(folder / "export.csv", baseline=sample.LOG)


def test_two_exports_are_compared_with_no_store(tmp_path, store):
    last_lines_gone = WHOLE[: WHOLE.index(b"\n", int(0.98 * len(WHOLE))) + 1]
    [finding] = blocks(validate_bytes(last_lines_gone, tmp_path))
    assert finding.name == "users_kept"
    assert "truncated" in finding.cause
    assert not store.exists()


@pytest.mark.parametrize(
    "torn",
    [WHOLE[: WHOLE.index(b"\n", int(0.99 * len(WHOLE))) + 15], WHOLE[:90_000] + bytes(9000) + WHOLE[99_000:]],
    ids=["cut within a line", "a hole"],
)
def test_no_loss_is_excused_in_a_torn_file(torn, tmp_path):
    [finding] = blocks(validate_bytes(torn, tmp_path))
    assert "no loss is excused" in finding.cause


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: rows.sample(frac=1, random_state=0).to_csv().encode(),
        lambda rows: rows.to_csv(index=False, sep=";", lineterminator="\r\n").encode("utf-8-sig"),
    ],
    ids=["shuffled, by pandas", "by a spreadsheet"],
)
def test_the_same_log_saved_another_way_raises_no_alarm(rows, save, tmp_path):
    assert all(each.passed for each in validate_bytes(save(rows), tmp_path).findings["clean_events"])


@pytest.mark.parametrize(("column", "spoiled"), [("value", "abc"), ("user_id", ""), ("game", "")])
def test_bad_rows_give_one_block_and_its_advice_works(rows, column, spoiled):
    damaged = rows.assign(**{column: rows[column].mask(rows.index % 19 == 0, spoiled)})
    [finding] = blocks(validate(damaged, baseline=rows))
    assert "raise STEAMREC_MAX_QUARANTINED_SHARE" in finding.advice
    assert validate(damaged, baseline=rows, max_quarantined_share=0.1).passed


def test_bad_rows_excuse_no_more_than_themselves(rows):
    damaged = rows.assign(value=rows["value"].mask(rows.index % 200 == 0, "abc"))[:-1000]
    assert [finding.name for finding in blocks(validate(damaged, baseline=rows))] == ["users_kept"]


@pytest.mark.parametrize(
    ("hours", "check"),
    [
        (lambda hours: hours * 3600, "plausible_hours"),
        (lambda hours: 0, "has_plays"),
        (lambda hours: 5, "hours_kept"),
    ],
)
def test_one_cause_gives_one_block_across_the_assets(rows, hours, check):
    values = rows["value"].astype(float)
    damaged = rows.assign(value=values.mask(rows["action"] == "play", hours(values)))
    assert [finding.name for finding in blocks(validate(damaged, baseline=rows))] == [check]


def test_a_first_log_whose_hours_are_all_equal_is_blocked_and_the_checks_it_lacks_are_skipped(rows, store):
    store.mkdir()
    result = validate(rows.assign(value="1"))
    checks = {(check["asset"], check["name"]): check for check in result.to_dict()["checks"]}
    assert [finding.name for finding in blocks(result)] == ["label_skew"]
    assert [(check["status"], check["passed"]) for check in map(checks.get, STATUSES)] == [*STATUSES.values()]


STATUSES = {
    ("clean_events", "has_rows"): ("passed", True),
    ("clean_events", "users_kept"): ("skipped", True),
    ("ratings", "label_skew"): ("failed", False),
}


def test_a_store_that_is_named_but_absent_is_an_error(rows, monkeypatch):
    with pytest.raises(SteamrecError, match="does not exist"):
        validate(rows)
    monkeypatch.delenv("STEAMREC_STORE")
    assert validate(rows).passed


def test_a_baseline_without_rows_or_beside_a_store_is_an_error(rows):
    with pytest.raises(SteamrecError, match="no valid rows"):
        validate(rows, baseline=rows.assign(user_id=""))
    with pytest.raises(SteamrecError, match="not both"):
        validate(rows, baseline=rows, store="somewhere")


def test_the_quarantine_cannot_overwrite_the_baseline(tmp_path):
    with pytest.raises(SteamrecError, match="would overwrite"):
        check_source("new.csv", tmp_path / "old.csv", baseline="old.csv", as_json=False)


@pytest.mark.parametrize(
    ("catalog", "cause"),
    [("appid,name\n", "older than the log"), ("appid,name\n1,Turnip Acres\n2,A,B,C\n", "1 of its 2 rows")],
    ids=["empty", "malformed"],
)
def test_a_catalogue_that_matches_nothing_or_has_lost_rows_fails(catalog, cause, tmp_path):
    (tmp_path / "games.csv").write_text(catalog)
    (tmp_path / "log.csv").write_text("user_id,game,hours\n1,Turnip Acres,2\n")
    [finding] = validate("log.csv", baseline="log.csv", catalog="games.csv").findings["game_catalog"]
    assert finding.status == "failed"
    assert cause in finding.cause
