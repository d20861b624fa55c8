"""t-SNE (van der Maaten and Hinton, 2008), for a few hundred points."""

import numpy as np

NEIGHBOURS = 12
AFFINITY_DECAY = 4  # Affinity falls by a factor of e over this many ranks.
STEPS = 200
EXAGGERATED_STEPS = 50
EXAGGERATION = 4
MOMENTUM = 0.8
INITIAL_SCALE = 0.01
EPSILON = 1e-9


def tsne(vectors: np.ndarray) -> np.ndarray:
    """(points, 2) in the unit square. It starts from the principal components, so it needs no seed."""
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + EPSILON
    affinity = _affinity(vectors)

    components = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1]
    places = INITIAL_SCALE * vectors @ components[:, :2]
    velocity = np.zeros_like(places)
    learning_rate = len(places) / EXAGGERATION
    for step in range(STEPS):
        exaggeration = EXAGGERATION if step < EXAGGERATED_STEPS else 1
        velocity = MOMENTUM * velocity - learning_rate * _gradient(places, exaggeration * affinity)
        places += velocity
    return np.asarray((places - places.min(axis=0)) / (np.ptp(places, axis=0) + EPSILON))


def _affinity(unit_vectors: np.ndarray) -> np.ndarray:
    """(points, points) Symmetric, with a sum of 1, and by the rank of the cosine similarity."""
    similarity = unit_vectors @ unit_vectors.T
    np.fill_diagonal(similarity, -np.inf)
    ranks = np.argsort(np.argsort(-similarity, axis=1), axis=1)
    affinity = np.where(ranks < NEIGHBOURS, np.exp(-ranks / AFFINITY_DECAY), 0).astype(np.float32)
    return np.asarray((affinity + affinity.T) / (2 * affinity.sum()))


def _gradient(places: np.ndarray, affinity: np.ndarray) -> np.ndarray:
    """(points, 2) Of the Kullback-Leibler divergence, up to a constant factor."""
    squared_norms = (places**2).sum(axis=1)
    squared_distances = squared_norms[:, None] + squared_norms - 2 * places @ places.T
    kernel = 1 / (1 + squared_distances)
    np.fill_diagonal(kernel, 0)
    pull = (affinity - kernel / kernel.sum()) * kernel
    return np.asarray(pull.sum(axis=1)[:, None] * places - pull @ places)
