import numpy as np

from steamrec_dagster.report.tsne import tsne


def test_games_of_one_taste_lie_together():
    random, tastes = np.random.default_rng(0), np.repeat(np.arange(5), 20)
    vectors = random.normal(size=(5, 64))[tastes] + random.normal(scale=0.7, size=(100, 64))
    places = tsne(vectors.astype(np.float32))
    distances = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(100)
    assert (tastes[distances.argmin(axis=1)] == tastes).all()


def test_identical_embeddings_still_get_a_place():
    assert np.isfinite(tsne(np.ones((12, 64), np.float32))).all()
