"""Each promise is broken on purpose, and holds."""

import shutil

import numpy as np
import pandas as pd
import pytest

from steamrec_dagster.evaluation.textbook import TextbookReport
from steamrec_dagster.sample import LOG
from steamrec_dagster.sample.generate import generate
from steamrec_dagster.store import outputs, runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import live_lists, materialize, write_log

DOWNSTREAM = ["ratings", "ease_model", "champion", "recommendations"]


def last_run(store):
    return runs.latest(Store(store))


def blocking(store):
    return [(asset, finding.name) for asset, finding in last_run(store).failed if finding.blocks]


def test_the_skew_holds_back_the_textbook_and_the_run_goes_on(published, log):
    run = last_run(published)
    assert [(asset, each.severity) for asset, each in run.failed if each.name == "label_skew"] == [
        ("hour_ratings", "WARN")
    ]
    assert not {"textbook_model", "textbook_report"} & set(run.made)
    assert live_lists(published).groupby("user_id").size().to_dict() == dict.fromkeys(
        map(str, log["user_id"]), 20
    )


@pytest.mark.parametrize("launchpad", [{"train_textbook": True}, {"max_label_share": 0.95}])
def test_the_launchpad_lets_the_textbook_train(published, launchpad):
    before = versions.live(Store(published))
    assert materialize(select=["textbook_model", "textbook_report"], launchpad=launchpad).success
    assert (
        "1 distinct top-10 list"
        in outputs.get(Store(published), "textbook_report", TextbookReport).diagnoses[1]
    )
    assert versions.live(Store(published)) == before


def test_a_blocked_output_is_not_stored_and_cannot_be_passed_by(published, log, tmp_path):
    store = Store(published)
    good, live = outputs.stored(store, "clean_events"), versions.live(store)
    damaged = write_log(
        log.assign(value=log["value"].mask(log.index % 10 == 0, -1)), tmp_path / "damaged.csv"
    )
    assert not materialize(damaged).success
    assert ("clean_events", "quarantined_share") in blocking(published)
    assert outputs.stored(store, "clean_events") == good
    assert len(outputs.read_table(store, "quarantined_events")) == len(log[::10])

    for asset in DOWNSTREAM:
        assert not materialize(select=[asset]).success
        assert "Materialize clean_events" in last_run(published).errors[asset]
    assert versions.live(store) == live


def test_skipping_a_middle_asset_stops_and_names_it(published):
    assert not materialize(select=["raw_events", "recommendations"]).success
    assert "Materialize clean_events, ratings" in last_run(published).errors["recommendations"]
    assert len(list(versions.history(Store(published)))) == 1


def test_equal_hours_block_at_ratings_and_nothing_is_trained(store, log, tmp_path):
    assert not materialize(write_log(log.assign(value=1.0), tmp_path / "flat.csv")).success
    assert blocking(store) == [("ratings", "label_skew")]
    assert not any(asset.endswith("_model") for asset in last_run(store).made)
    assert not (store / "published").exists()


def test_a_log_without_taste_is_blocked_at_the_champion_and_is_no_baseline(store, tmp_path):
    plays = generate(seed=5, users=600)[0].query("action == 'play'")
    shuffled = plays.assign(game=np.random.default_rng(0).permutation(plays["game"]))
    shuffled = shuffled.drop_duplicates(["user_id", "game"])  # Or it would look like a log of sessions.
    assert not materialize(write_log(shuffled, tmp_path / "shuffled.csv")).success
    assert ("champion", "beats_popularity") in blocking(store)
    assert not materialize(select=["recommendations"]).success
    assert versions.live(Store(store)) is None


def test_a_log_that_cannot_fit_is_refused_with_the_estimate(store):
    assert not materialize(max_memory_gb=0.1).success
    assert blocking(store) == [("clean_events", "fits_in_memory")]


def test_an_output_that_breaks_its_schema_is_not_stored(published, monkeypatch):
    good = outputs.stored(Store(published), "user_index")
    monkeypatch.setattr("steamrec_dagster.defs.assets.features.index_users", lambda ratings: ratings.head())
    assert not materialize(select=["user_index"]).success
    assert "Schema" in last_run(published).errors["user_index"]
    assert outputs.stored(Store(published), "user_index") == good


def test_the_order_of_the_rows_does_not_matter(store, first_run, log, tmp_path):
    assert materialize(write_log(log.sample(frac=1, random_state=1), tmp_path / "shuffled.csv")).success
    pd.testing.assert_frame_equal(live_lists(store), live_lists(first_run / "store"), check_exact=True)


def test_the_sample_is_labelled_and_is_no_baseline_for_real_data(store, first_run):
    assert materialize().success
    assert versions.live(Store(store)).origin.synthetic
    assert materialize(first_run / "log.csv").success
    assert [version.origin.synthetic for version in versions.history(Store(store))] == [False]
    pd.testing.assert_frame_equal(live_lists(store), live_lists(first_run / "store"))


def test_the_sample_never_replaces_real_data(published, tmp_path):
    raw = outputs.stored(Store(published), "raw_events")
    for source in ("sample", shutil.copy(LOG, tmp_path / "innocent.csv")):
        assert not materialize(source).success
        assert "holds real data" in last_run(published).errors["raw_events"]
    assert outputs.stored(Store(published), "raw_events") == raw


def test_the_live_recipe_stays_and_is_refitted_to_new_users(published, log, tmp_path):
    before = versions.live(Store(published))
    newcomer = log[log["user_id"] == log["user_id"].iloc[0]].assign(user_id=1)
    assert materialize(write_log(pd.concat([log, newcomer]), tmp_path / "grown.csv")).success
    after = versions.live(Store(published))
    assert "live config stays" in after.why
    assert after.parameters == before.parameters
    assert "1" in set(live_lists(published)["user_id"])


def test_a_champion_that_is_blocked_on_the_same_log_cannot_be_passed_by(published):
    assert not materialize(select=["champion"], min_coverage=1).success
    assert not materialize(select=["recommendations"], min_coverage=1).success
    assert "A check blocked champion" in last_run(published).errors["recommendations"]
    assert materialize(select=["champion", "recommendations"]).success


def test_a_version_says_what_was_made_with_other_settings(published):
    assert versions.live(Store(published)).exceptions == {}
    assert materialize(select=["recommendations"], seed=7).success
    version = versions.live(Store(published))
    assert (version.settings["seed"], version.exceptions["champion"]) == (7, {"seed": 0})
