"""A seeded slice of the sweep. `python -m benchmarks.drill` runs all of it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import drill, life
from benchmarks.faults import FAULTS
from benchmarks.pairs import alarms, as_history, as_interactions, cut
from steamrec_dagster import sample
from tests.building import prepare

EVERY_EVENT_ONCE = 2 * len(life.EVENTS) + 4


@pytest.fixture(scope="module")
def history(pairs):
    return as_history(pairs)


@pytest.mark.parametrize("log", ["sample", "without hours", "150 users", "real cut"])
def test_ordinary_life_is_never_blocked_and_seldom_warns(log, pairs, rng, request):
    if log == "real cut":
        pairs = cut(request.getfixturevalue("real"), 1000, rng)
    elif log == "150 users":
        pairs = cut(pairs, 150, rng)
    elif log == "without hours":
        pairs = pairs.assign(hours=np.nan)
    raised = drill.live_through(pairs, EVERY_EVENT_ONCE, rng)
    assert [each.description for alarm in raised for each in alarm.findings if each.blocks] == []
    assert len(raised) <= EVERY_EVENT_ONCE / 10


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_gives_one_block_that_helps_and_names_no_user(fault, pairs, history, rng):
    damaged = fault(life.a_night(pairs, rng), 0.2, rng)
    [finding] = [each for each in alarms(damaged, history) if each.blocks]
    assert finding.cause and finding.advice and (finding.examples or finding.user_examples)
    assert not any(str(user) in finding.description for user in pairs["user"].unique())


def test_the_drill_builds_the_interactions_that_the_pipeline_does(pairs):
    columns = ["user_id", "game", "hours"]
    expected = prepare(pairs.rename(columns={"user": "user_id"})).ratings[columns].astype({"game": "str"})
    built = as_interactions(pairs)[columns].astype({"game": "str"})
    pd.testing.assert_frame_equal(
        built.sort_values(columns, ignore_index=True), expected.sort_values(columns, ignore_index=True)
    )


def harmless(log, share, rng):
    """nothing"""
    return log


def disaster(rng):
    log = yield
    yield log[: len(log) // 2]


@pytest.mark.parametrize(
    ("faults", "events", "status", "shown"),
    [
        (FAULTS[:1], life.EVENTS, 0, "% of users"),
        ([harmless], life.EVENTS, 1, "NEVER BLOCKED"),
        ([], [disaster], 1, "1 were blocked"),
    ],
)
def test_a_miss_or_a_false_block_fails_the_drill(faults, events, status, shown, monkeypatch, capsys):
    monkeypatch.setattr(drill, "FAULTS", faults)
    monkeypatch.setattr(life, "EVENTS", events)
    assert drill.main([str(sample.LOG), "--users", "300", "--exports", "2", "--trials", "1"]) == status
    assert shown in capsys.readouterr().out


def test_the_drill_refuses_to_start_from_a_damaged_log(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("user_id,game,hours\n1,Turnip Acres,90000\n2,Turnip Acres,80000\n")
    assert drill.main([str(tmp_path / "log.csv")]) == 1
    assert "needs a sound log" in capsys.readouterr().err
