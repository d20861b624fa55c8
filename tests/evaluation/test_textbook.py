import re

import pytest

from steamrec_dagster.data.stars import rate_like_the_textbook
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.evaluation.repairs import compare_repairs
from steamrec_dagster.evaluation.textbook import diagnose
from steamrec_dagster.models.repairs import RepairsConfig, training_examples
from steamrec_dagster.models.textbook import train_textbook
from steamrec_dagster.settings import PipelineConfig
from tests.building import prepare
from tests.driving import steamrec, write_log

CUTOFFS = [10, 20, 40, 60]


def test_another_log_is_shown_beside_popularity_and_without_the_books_figures(log):
    rated = rate_like_the_textbook(prepare(log).events, CUTOFFS)
    report = diagnose(train_textbook(rated, seed=0), rated)
    columns = ["k", "recall", "popularity's recall", "precision", "popularity's precision"]
    assert list(report.accuracy) == columns
    assert report.accuracy["popularity's recall"].iloc[-1] > 0
    assert "get 1 distinct top-10 list." in report.diagnoses[1]


def test_each_choice_of_labels_gives_its_examples():
    pairs = prepare({"ann": {"Portal": 25, "Dota": 0}}).interactions
    book = training_examples(pairs, RepairsConfig(), CUTOFFS)
    assert sorted(book["stars"]) == [1, 1, 3]  # Two purchases, and a play of 20 to 40 hours.
    assert len(training_examples(pairs, RepairsConfig(labels="quintiles"), CUTOFFS)) == 1


def test_a_dot_product_makes_lists_personal_and_a_ranking_loss_makes_them_better(sample):
    repairs = RepairsConfig(scoring="dot", loss="bpr", epochs=40)  # A small log has few batches in an epoch.
    scores, users = compare_repairs(repairs, sample.ratings, sample.catalog, PipelineConfig())
    book, repaired, popularity = scores.to_dict("records")
    assert repaired["model"] == "with --scoring dot --loss bpr --epochs 40"
    assert book["personalization"] == pytest.approx(0, abs=0.01)
    assert popularity["personalization"] == 0
    assert repaired["personalization"] > 0.1
    assert repaired["NDCG@10"] > 2 * book["NDCG@10"]
    assert users > 500


def test_a_repair_is_not_judged_on_a_log_without_a_game_to_hold_out():
    tiny = prepare({"ann": {"Portal": 25}, "bo": {"Dota": 3}})
    with pytest.raises(SteamrecError, match="too small"):
        compare_repairs(RepairsConfig(scoring="dot"), tiny.ratings, tiny.catalog, PipelineConfig())


def test_the_command_shows_a_repair_beside_popularity_and_changes_no_store(log, tmp_path, store):
    done = steamrec("textbook", write_log(log, tmp_path / "log.csv"), "--scoring", "dot", "--epochs", 2)
    assert done.returncode == 0, done.stderr
    assert re.search(r"the book's model .*\nwith --scoring dot --epochs 2 .*\npopularity ", done.stdout)
    assert not (store / "runs").exists()
