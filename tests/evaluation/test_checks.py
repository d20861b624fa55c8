import re

import numpy as np
import pytest
import torch

from steamrec_dagster.data.stars import rate_like_the_textbook
from steamrec_dagster.evaluation import metrics
from steamrec_dagster.evaluation.checks import (
    ProvenLead,
    beats_popularity,
    catalog_coverage,
    keeps_up_with_trending,
    personalization,
)
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.evaluation.variety import variety
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.textbook import encode_ids, train_textbook
from steamrec_dagster.settings import PipelineConfig
from tests.building import prepare


class FixedScores(Popularity):
    """Scores each user of the log from a (users, games) table."""

    def score(self, interactions, games):
        return self.table[np.round(interactions.cohort * (len(self.table) - 1)).astype(int)][:, games]


def test_popularity_is_not_personal_although_its_lists_differ(sample):
    model = Popularity().fit(sample.training())
    assert metrics.personalization(top_k(model, sample.interactions, 10), 10).mean() > 0.1
    finding = personalization(variety(model, sample.interactions), PipelineConfig())
    assert (finding.blocks, finding.value) == (True, 0)


def test_the_textbook_model_is_not_personal(sample):
    rated = rate_like_the_textbook(sample.events, [10, 20, 40, 60])
    users, games = encode_ids(rated)
    columns = [games[(rated["game"] == title).argmax()] for title in sample.games["game"]]
    pairs = torch.cartesian_prod(torch.arange(users.max() + 1), torch.tensor(columns))
    model = FixedScores().fit(sample.training())
    model.table = train_textbook(rated, seed=0).network()(*pairs.T).view(-1, len(columns)).float()
    assert personalization(variety(model, sample.interactions), PipelineConfig()).blocks


def test_a_personal_model_passes(sample):
    varied = variety(Ease().fit(sample.training()), sample.interactions)
    assert personalization(varied, PipelineConfig()).passed
    assert catalog_coverage(varied, PipelineConfig()).passed


def test_the_same_few_hits_cover_too_little():
    data = prepare({f"u{n}": {f"Game {n}": 1} for n in range(2_100)})
    finding = catalog_coverage(
        variety(Popularity().fit(data.training()), data.interactions), PipelineConfig()
    )
    assert (finding.blocks, finding.value) == (True, 21 / 2_100)


@pytest.mark.parametrize(
    ("lead", "passed", "blocks"),
    [
        (PairedDifference(0.05, 0.01, 0.09, users=1_000), True, False),
        (PairedDifference(0.01, -0.01, 0.03, users=1_000), False, True),
        (PairedDifference(0.01, -0.1, 0.12, users=30), False, False),
        (PairedDifference(-0.2, -0.3, -0.1, users=30), False, True),
        (PairedDifference.of(np.array([]), np.array([])), False, False),
    ],
)
def test_with_few_users_only_a_clear_loss_blocks(lead, passed, blocks):
    finding = beats_popularity(lead, PipelineConfig())
    assert (finding.passed, finding.blocks) == (passed, blocks)


UNPROVEN = PairedDifference(0.01, -0.01, 0.03, users=400)
SMALL = PairedDifference(0.02, 0.01, 0.03, users=3_000)


@pytest.mark.parametrize(
    ("lead", "live", "by_time", "blocks"),
    [
        (UNPROVEN, ProvenLead(-0.02, by_time=False), False, False),
        (UNPROVEN, ProvenLead(0.01, by_time=False), False, False),
        (UNPROVEN, ProvenLead(0.12, by_time=False), False, True),
        (UNPROVEN, ProvenLead(0.12, by_time=False), True, False),
        (UNPROVEN, ProvenLead(0.12, by_time=True), True, True),
        (SMALL, ProvenLead(0.12, by_time=False), False, True),
        (SMALL, ProvenLead(0.12, by_time=True), True, False),
    ],
)
def test_beside_a_live_version_only_a_clear_fall_blocks(lead, live, by_time, blocks):
    assert beats_popularity(lead, PipelineConfig(), live, by_time=by_time).blocks is blocks


@pytest.mark.parametrize("live", [None, ProvenLead(0.12, by_time=False)])
def test_the_advice_names_a_setting_that_lets_the_lists_through(live):
    finding = beats_popularity(UNPROVEN, PipelineConfig(), live)
    name, value = re.search(r"STEAMREC_(\w+)=(\d+)", finding.advice).groups()
    assert finding.blocks
    assert not beats_popularity(UNPROVEN, PipelineConfig(**{name.lower(): value}), live).blocks


@pytest.mark.parametrize(
    ("mean", "users", "blocks"),
    [(0.005, 190, False), (0.02, 210, False), (-0.005, 210, True), (0.02, 400, True)],
)
def test_the_bar_for_a_first_log_rises_with_its_users(mean, users, blocks):
    lead = PairedDifference(mean, mean - 0.03, mean + 0.03, users)
    assert beats_popularity(lead, PipelineConfig()).blocks is blocks


def test_only_a_significant_loss_to_trending_blocks():
    assert keeps_up_with_trending(PairedDifference(-0.02, -0.03, -0.01, users=500)).blocks
    assert keeps_up_with_trending(PairedDifference(-0.01, -0.03, 0.01, users=500)).status == "passed"
    assert keeps_up_with_trending(None).status == "skipped"


def test_an_unproven_version_hands_on_the_lead_that_was_last_proven():
    config = PipelineConfig()
    unproven = beats_popularity(PairedDifference(0.04, -0.01, 0.09, 300), config, ProvenLead(0.1, False))
    assert (unproven.passed, unproven.blocks) == (False, False)
    assert beats_popularity(
        PairedDifference(0, -0.01, 0.01, 5_000), config, ProvenLead.among([unproven])
    ).blocks
