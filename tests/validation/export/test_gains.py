import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import wasserstein_distance

from benchmarks.life import newcomers
from benchmarks.pairs import add, as_interactions, some_users, under_new_ids, usual_hours, with_hours
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import Export, History, check_export
from tests.validation.checking import failed, findings, only_block

ARRIVALS = 10**12 + np.arange(200)


@pytest.mark.parametrize(
    ("hours", "severity", "cause"),
    [
        (3.3, "ERROR", "near-identical accounts has 3.3 hours"),
        (np.linspace(300, 3000, 200), "ERROR", "idling"),
        (np.linspace(0.5, 3, 200), "WARN", "launch"),
        (0, "WARN", "giveaway"),
    ],
)
def test_a_crowd_of_new_accounts_blocks_only_if_their_hours_are_alike(pairs, hours, severity, cause):
    log = add(pairs, ARRIVALS, "Overnight Hit", hours)
    assert failed(log, pairs) == {"no_account_flood": severity}
    assert cause in findings(log, pairs)["no_account_flood"].cause


def test_a_crowd_that_known_users_join_is_a_launch(pairs):
    assert (
        failed(add(pairs, [*ARRIVALS[:90], *pairs["user"].unique()[:50]], "Overnight Hit", 3.3), pairs) == {}
    )


def test_a_flood_is_seen_among_the_many_real_accounts_of_the_same_game(real, rng):
    log = add(pd.concat([real, newcomers(real, 0.01, rng)]), ARRIVALS, "Dota 2", 0.2)
    assert failed(log, real) == {"no_account_flood": "ERROR"}


@pytest.mark.parametrize("known", ["oldest", "newest"])
def test_real_accounts_of_another_age_are_not_blocked(real, known):
    # Ids grow with time. Old accounts hold the same unplayed bundles, and new ones the same free games.
    age = real["user"].rank(method="dense", pct=True, ascending=known == "oldest")
    assert "ERROR" not in failed(real, real[age < 0.7]).values()


@pytest.mark.parametrize("hours", [1, np.nan], ids=["with hours", "without"])
def test_known_users_under_new_ids_block_but_look_alikes_do_not(pairs, hours, rng):
    pairs = pairs.assign(hours=pairs["hours"] * hours)
    copies = under_new_ids(pairs[some_users(pairs, 0.05, rng)], pairs, rng)
    assert failed(pd.concat([pairs, copies]), pairs) == {"no_repeated_accounts": "ERROR"}
    assert failed(pd.concat([pairs, newcomers(pairs, 1, rng)]), pairs) == {}


@pytest.mark.parametrize(
    ("stand_in", "one_row_a_game", "compared", "sign"),
    [(0, True, False, "stand-in"), (77, False, False, "many times over"), (77, True, True, "have lost")],
)
def test_an_account_of_rows_that_lost_their_id_blocks(pairs, stand_in, one_row_a_game, compared, sign, rng):
    log = pairs.assign(user=pairs["user"].mask(rng.random(len(pairs)) < 0.03, stand_in))
    if one_row_a_game:
        log = log.drop_duplicates(["user", "game"])
    finding = only_block(log, pairs if compared else None)
    assert finding.name == "no_merged_account"
    assert sign in finding.cause


def test_a_collector_may_arrive(pairs, rng):
    titles = [*pairs["game"].unique(), *(f"Bundle Game {number}" for number in range(12_000))]
    log = add(pairs, 77, titles, usual_hours(len(titles), rng))
    assert "ERROR" not in failed(log[~some_users(log, 0.03, rng)], pairs).values()


def test_wish_lists_that_are_read_as_owned_block(pairs):
    log = add(pairs, pairs["user"], pairs["game"] + " II", 0)
    assert "wish lists" in only_block(log, pairs).cause


@pytest.mark.parametrize(
    ("change", "check", "cause"),
    [
        (lambda rows: with_hours(rows, True, rows["hours"] * 60), "ordinary_new_hours", "minutes"),
        (lambda rows: with_hours(rows, True, rows["hours"] / 200), "newcomers_play", "divided"),
        (lambda rows: rows.assign(game=rows["game"].str.lower()), "sound_new_titles", "second spelling"),
        (lambda rows: rows.assign(game=rows["user"].astype("str")), "sound_new_titles", "swapped"),
        (lambda rows: rows.assign(game="NULL").drop_duplicates("user"), "sound_new_titles", "null"),
    ],
)
def test_new_rows_are_written_like_the_old(pairs, change, check, cause, rng):
    log = pd.concat([pairs, change(newcomers(pairs, 0.05, rng))], ignore_index=True)
    assert list(failed(log, pairs)) == [check]
    assert cause in findings(log, pairs)[check].cause


@pytest.mark.parametrize(("liked", "value", "cause"), [(True, 0.2, "missing"), (False, 0.8, "inverted")])
def test_reviews_do_not_change_in_bulk(grid, liked, value, cause):
    log = as_interactions(grid)
    history = History(log.assign(liked=log["game"] != "A"))
    [finding] = [
        each for each in check_export(Export(log.assign(liked=liked)), history, ExportLimits()) if each.blocks
    ]
    assert (finding.name, finding.value) == ("reviews_kept", value)
    assert cause in finding.cause


def test_the_drift_figures_are_the_standard_distances(grid):
    more = add(grid, np.arange(5000, 6500), "A", 0.5)
    finding = findings(more, grid)["drift"]
    assert finding.status == "failed"
    assert [finding.figures[f"{name}_drift"] for name in ("hours", "library_size", "popularity")] == (
        pytest.approx(
            [
                wasserstein_distance(np.log1p(grid["hours"]), np.log1p(more["hours"])),
                1500 / 2500 * (np.log(6) - np.log(2)),
                jensenshannon([1000] * 5, [2500, 1000, 1000, 1000, 1000], base=2),
            ],
            abs=0.001,
        )
    )
