import pytest

from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.report.headline import headline_of
from steamrec_dagster.report.sections.leaderboard import Leaderboard
from steamrec_dagster.store import outputs
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

PUBLISHED = RunRecord("id", outcome="published", version="0002-abcdef")


def failure(name, severity="WARN", **fields):
    return Finding(name=name, passed=False, severity=severity, summary="", **fields)


@pytest.mark.parametrize(
    ("findings", "state", "ending"),
    [
        ({}, "sound", "0002-abcdef."),
        ({"hour_ratings": [failure("label_skew")]}, "sound", "0002-abcdef."),
        ({"clean_events": [failure("drift")]}, "doubtful", "but a check gave a warning."),
        ({"champion": [failure("beats_popularity")]}, "doubtful", "not proven to beat popularity."),
        (
            {"clean_events": [failure("drift"), failure("users_kept", accepted=True)]},
            "doubtful",
            "the log failed a check, and someone accepted it.",
        ),
    ],
)
def test_a_published_run_is_green_only_without_a_doubt(findings, state, ending):
    headline = headline_of(PUBLISHED, findings)
    assert headline.state == state
    assert headline.title.endswith(ending)


def test_lists_below_popularity_are_not_green_although_no_check_failed(live):
    evaluation = outputs.get(live, "evaluation_report", Evaluation)
    evaluation.test["content"] = evaluation.test["popularity"] / 2
    headline = headline_of(PUBLISHED, {}, leaderboard=Leaderboard(evaluation, "content", why=""))
    assert headline.state == "doubtful"
    assert headline.title.endswith("the lists score below popularity on test.")


@pytest.mark.parametrize(
    ("run", "findings", "state"),
    [
        (RunRecord("id", outcome="partial"), {}, "doubtful"),
        (RunRecord("id", outcome="partial", publish=False), {}, "sound"),
        (RunRecord("id", outcome="partial", publish=False), {"clean_events": [failure("drift")]}, "doubtful"),
        (RunRecord("id", outcome="cancelled"), {}, "stopped"),
    ],
)
def test_a_run_that_did_not_publish_says_so(run, findings, state):
    headline = headline_of(run, findings)
    assert headline.state == state
    assert "Not published" in headline.title
