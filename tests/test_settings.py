import os
from pathlib import Path

import dagster as dg
import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings


def test_a_mistyped_variable_is_refused_with_the_right_name():
    os.environ["STEAMREC_TOPK"] = "5"
    with pytest.raises(SteamrecError, match=r"STEAMREC_TOPK is not a setting\. Did you mean STEAMREC_TOP_K"):
        load_settings()


def test_a_mistyped_name_in_the_env_file_is_refused_too():
    Path(".env").write_text("steamrec_alert_url=json://127.0.0.1\n")
    with pytest.raises(SteamrecError, match="Did you mean STEAMREC_ALERT_URLS"):
        load_settings()


def test_a_variable_that_is_like_no_setting_only_warns(caplog):
    os.environ["STEAMREC_SERVICE_HOST"] = "set by Kubernetes"
    load_settings()
    assert "STEAMREC_SERVICE_HOST is not a setting" in caplog.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_env_file_that_is_not_utf8_is_a_plain_error(encoding):
    Path(".env").write_text("STEAMREC_SOURCE=données.csv\n", encoding)
    with pytest.raises(SteamrecError, match="not UTF-8"):
        load_settings()


def test_an_env_file_may_start_with_a_byte_order_mark():
    Path(".env").write_text("STEAMREC_TOP_K=5\n", "utf-8-sig")
    assert load_settings().top_k == 5


@pytest.mark.parametrize(
    "line", ["0 3 31 2 *", "0 3 31 4 *", "0 3 31 2 1", "61 * * * *", "* * * * * *", "daily"]
)
def test_a_schedule_that_would_never_tick_is_refused(line):
    with pytest.raises(SteamrecError, match="STEAMREC_SCHEDULE"):
        load_settings(schedule=line)


@pytest.mark.parametrize("line", ["0 0 29 2 *", "*/15 2-4 * * mon-fri", "0 3 * * 7", "0 3 L * *", "@weekly"])
def test_what_the_settings_take_for_a_schedule_dagster_takes_too(line):
    schedule = dg.ScheduleDefinition(cron_schedule=load_settings(schedule=line).schedule, job_name="retrain")
    assert schedule.cron_schedule == line
