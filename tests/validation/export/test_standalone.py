import numpy as np
import pandas as pd
import pytest

from benchmarks.pairs import add, as_interactions, cut, with_hours
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import Export, History, check_export
from tests.validation.checking import failed, findings, only_block

ABOUT_HOURS = ["has_plays", "plausible_hours", "hours_kept", "modest_hours", "precise_hours"]


def blocked_or_warned(interactions):
    found = check_export(Export(interactions), History(), ExportLimits())
    return {each.name: each.severity for each in found if not each.passed}


def test_comparisons_are_skipped_without_a_baseline(pairs):
    found = findings(pairs)
    assert {found[name].status for name in ("users_kept", "modest_hours", "drift")} == {"skipped"}
    assert found["has_plays"].status == "passed"


def test_checks_about_hours_are_skipped_in_a_log_without_hours(pairs):
    log = pairs.assign(hours=np.nan)
    found = findings(log, log)
    assert {(found[name].status, found[name].summary) for name in ABOUT_HOURS} == {
        ("skipped", "The log has no hours.")
    }
    assert failed(log, log) == {}


def test_a_log_may_gain_hours_but_not_lose_them(pairs):
    without = pairs.assign(hours=np.nan)
    assert failed(pairs, without) == {}
    assert failed(without, pairs) == {"has_plays": "ERROR"}


@pytest.mark.parametrize("users", [1, 3, 25])
def test_no_check_of_a_tiny_log_passes_beyond_its_limit(pairs, users, rng):
    log = cut(pairs, users, rng)
    lower_limits = {"has_plays", "newcomers_play"}
    passed = [each for each in findings(log, log).values() if each.status == "passed"]
    assert failed(log, log) == {}
    assert [each.name for each in passed if each.value > each.limit and each.name not in lower_limits] == []


@pytest.mark.parametrize(
    "hours",
    [
        pytest.param(lambda hours: (6 * hours).clip(upper=999.9), id="reviews"),
        pytest.param(lambda hours: (hours * 61).round() / 60, id="whole minutes"),
        pytest.param(np.ceil, id="whole hours"),
        pytest.param(lambda hours: hours.mask(hours > 4000, 60_000), id="a few idlers"),
    ],
)
def test_other_kinds_of_first_log_raise_no_alarm(pairs, hours):
    assert failed(with_hours(pairs, True, hours(pairs["hours"]))) == {}


@pytest.mark.parametrize("users", [50, 200])
def test_a_few_real_users_raise_no_alarm_unless_in_minutes(real, users, rng):
    for _ in range(3):
        few = cut(real, users, rng)
        assert failed(few) == {}
        assert "plausible_hours" in failed(with_hours(few, True, (60 * few["hours"]).round()))


@pytest.mark.parametrize(
    ("hours", "check", "severity", "cause"),
    [
        (lambda hours: hours * 60, "plausible_hours", "ERROR", "minutes"),
        (lambda hours: hours * 3600, "plausible_hours", "ERROR", "seconds"),
        (lambda hours: hours / 60, "plausible_hours", "WARN", "divided by 60"),
        (lambda hours: 5.0, "varied_accounts", "WARN", "one value"),
        (lambda hours: 0.0, "has_plays", "ERROR", "plays are missing"),
        (
            lambda hours: hours.mask(hours.index % 100 == 0, 9999),
            "no_filler_hours",
            "WARN",
            "9,999 stands in",
        ),
    ],
)
def test_a_first_log_is_checked_by_itself(pairs, hours, check, severity, cause):
    log = with_hours(pairs, True, hours(pairs["hours"]))
    assert failed(log) == {check: severity}
    assert cause in findings(log)[check].cause


def test_swapped_columns_block_but_names_beside_app_ids_do_not(pairs):
    log = as_interactions(pairs)
    swapped = log.assign(user_id=log["game"], game=log["user_id"], game_id=log["user_id"])
    assert blocked_or_warned(swapped) == {"columns_in_place": "ERROR"}

    app_ids = log["game"].cat.rename_categories(str(10 * n) for n in range(1, log["game"].nunique() + 1))
    names = log["user_id"].cat.rename_categories("Player {}".format)
    assert blocked_or_warned(log.assign(user_id=names, game=app_ids, game_id=app_ids)) == {}


def test_plays_that_lack_the_purchase_that_others_have_warn(grid):
    log = as_interactions(grid)
    assert blocked_or_warned(log.assign(bought=log["game"] != "A")) == {"plays_match_purchases": "WARN"}
    assert blocked_or_warned(log.assign(bought=False)) == {}


@pytest.mark.parametrize(
    "garble",
    [
        lambda title: title.encode().decode("latin-1"),
        lambda title: title.encode().decode("cp1252"),
        lambda title: title.encode("cp1252").decode(errors="replace"),
        lambda title: title.encode("ascii", "xmlcharrefreplace").decode(),
    ],
)
def test_a_wrong_encoding_blocks_but_one_garbled_title_only_warns(pairs, garble):
    assert only_block(pairs.assign(game=pairs["game"].map(garble)), pairs).name == "readable_titles"
    assert failed(add(pairs, [1], garble("Séance™"), 2.5)) == {"readable_titles": "WARN"}


def test_titles_in_other_scripts_are_not_garbled():
    titles = ["L’été", "Москва", "東方", "ÃO", "Brütal®", "Who? Me?!"]
    assert failed(pd.DataFrame({"user": 1, "game": titles, "hours": 2.5})) == {}
