import numpy as np
import pytest
import torch

from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.tensors import largest
from tests.building import prepare


def chart(*titles, also=None):
    """A log in which each title has one player more than the next."""
    log = {f"u{n}": dict.fromkeys(titles[: n + 1], 1) for n in range(len(titles))}
    data = prepare(log | {"me": {"Mine": 1}} | (also or {}))
    return data.titles(top_k(Popularity().fit(data.training()), data.interactions, 20), "me")


@pytest.mark.parametrize(("width", "k"), [(1, 5), (40, 40), (100, 7), (1_003, 10), (5_000, 80)])
def test_largest_agrees_with_pytorch(width, k):
    scores = torch.randn(20, width, generator=torch.Generator().manual_seed(width)).round(decimals=2)
    scores[:, ::3] = -torch.inf
    values, columns = largest(scores, k)
    assert torch.equal(values, scores.topk(min(k, width)).values)
    assert all(len(np.unique(row)) == len(row) for row in columns.numpy())


def test_a_series_gives_way_after_three():
    assert chart("Kick 1", "Kick 2", "Kick 3", "Kick 4", "Other") == [
        "Kick 1",
        "Kick 2",
        "Kick 3",
        "Other",
        "Kick 4",
    ]


def test_demos_and_test_builds_are_not_listed_but_a_game_in_beta_is():
    assert chart("Harbor", "Harbor Demo", "Harbor Beta", also={"x": {"Alone Beta": 1}}) == [
        "Harbor",
        "Alone Beta",
    ]


def test_another_edition_of_an_owned_or_listed_game_gives_way():
    listed = chart("Mine (RU)", "Harbor", "Harbor - Gold Edition", "Other")
    assert listed == ["Harbor", "Other", "Mine (RU)", "Harbor - Gold Edition"]
