"""What the checks remember from one run of the graph to the next."""

from dataclasses import replace
from pathlib import Path

from steamrec_dagster import validate
from steamrec_dagster.cli.operating import accept_log
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import publishing, versions
from tests.building import prepare
from tests.driving import materialize, write_log

CHECKING = ["raw_events", "clean_events"]


def failures(log):
    found = validate(write_log(log, Path("next.csv"))).findings["clean_events"]
    return {finding.name: finding for finding in found if not finding.passed}


def test_an_accepted_truncation_passes_the_next_night_and_nothing_else_does(published, log):
    users = log["user_id"].unique()
    truncated = log[log["user_id"].isin(users[:100])]
    assert "next to each other" in failures(truncated.sort_values("game"))["users_kept"].cause

    assert not materialize(write_log(truncated, Path("log.csv")), CHECKING).success
    assert materialize(select=["raw_events"]).success
    accept_log("")

    is_play = truncated["action"] == "play"
    next_night = truncated.assign(value=truncated["value"].mask(is_play & (truncated.index < 20), 3000))
    assert materialize(write_log(next_night, Path("log.csv")), CHECKING).success
    assert failures(next_night)["users_kept"].accepted

    doubled = truncated.assign(value=truncated["value"].mask(is_play, 2 * truncated["value"]))
    assert [name for name, finding in failures(doubled).items() if finding.blocks] == ["modest_hours"]
    assert failures(log[log["user_id"].isin(users[50:])])["users_kept"].blocks


def test_the_anchor_shows_losses_that_the_baseline_no_longer_does(live, log, contents):
    percentile = log.groupby(["user_id", "game"]).ngroup() * 37 % 100
    eroded = replace(contents, interactions=prepare(log[percentile >= 25]).ratings)
    origin = replace(versions.live(live).origin, fingerprint="eroded")
    with live.locked():
        publishing.publish(live, eroded, origin, load_settings())
    assert list(failures(log[percentile >= 26])) == ["no_gradual_loss"]
