import pandas as pd
import pytest

from benchmarks.life import a_night
from benchmarks.pairs import some_users, with_hours
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.validation.acceptance import Acceptances, to_accept
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.symptoms import skip_symptoms
from tests.validation.checking import findings


def accept(new, old):
    return to_accept(skip_symptoms(list(findings(new, old).values())))


def blocks(new, old, accepted):
    waived = [Acceptances(accepted).apply(finding) for finding in findings(new, old).values()]
    return [each.name for each in skip_symptoms(waived) if each.blocks]


def times(log, factor):
    return with_hours(log, True, log["hours"] * factor)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda log: log[: len(log) // 2], id="half the users"),
        pytest.param(lambda log: log[log.index % 10 > 0], id="a tenth of the rows"),
        pytest.param(lambda log: times(log, 60), id="minutes"),
        pytest.param(lambda log: times(log, 0.5), id="halved"),
        pytest.param(lambda log: log.assign(game=log["game"].str.upper()), id="titles"),
    ],
)
def test_an_accepted_change_passes_on_the_next_night_too(pairs, change, rng):
    changed = change(pairs)
    assert blocks(changed, pairs, [])
    assert blocks(a_night(changed, rng), pairs, accept(changed, pairs)) == []


def test_another_loss_of_the_same_size_is_not_accepted(grid):
    assert blocks(grid[:4000], grid, accept(grid[1000:], grid)) == ["users_kept"]


def test_another_factor_for_the_same_users_is_not_accepted(grid, rng):
    rows = some_users(grid, 0.1, rng)
    doubled, tripled = (with_hours(grid, rows, grid["hours"] * factor) for factor in (2, 5))
    assert blocks(tripled, grid, accept(doubled, grid)) == ["modest_hours"]


def test_only_the_findings_that_blocked_are_waived(grid):
    fewer = grid[grid.index % 21 > 0]
    assert blocks(times(fewer, 2), grid, accept(fewer, grid)) == ["modest_hours"]


def test_an_acceptance_is_spent_once_its_log_is_the_baseline(grid):
    assert blocks(times(grid, 4), times(grid, 2), accept(times(grid, 2), grid)) == ["modest_hours"]


def test_a_standing_fault_of_the_log_itself_stays_accepted(pairs, rng):
    minutes = times(pairs, 60)
    assert blocks(pd.concat([minutes, minutes[:9].assign(user=7)]), minutes, accept(minutes, None)) == []


def test_what_is_stored_names_no_user(grid):
    assert [each.user_examples for each in accept(grid[1000:], grid)] == [[]]


def test_only_blocking_checks_of_the_export_can_be_accepted():
    with pytest.raises(SteamrecError, match="nothing to accept"):
        to_accept([Finding(name="drift", passed=False, severity="WARN", summary="")])
    with pytest.raises(SteamrecError, match="has_rows cannot be accepted"):
        to_accept([Finding(name="has_rows", passed=False, summary="")])


def test_an_accepted_pattern_stays_accepted_while_other_users_go_private(grid, rng):
    without_shard = grid[grid["user"] % 32 != 3]
    later = without_shard[~some_users(without_shard, 0.03, rng)]
    assert blocks(later, grid, accept(without_shard, grid)) == []
