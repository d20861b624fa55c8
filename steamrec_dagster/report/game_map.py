"""The most played games, laid out so that those with like embeddings lie together."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.report.canvas import PALETTE, axes, picture

MOST_GAMES, FEWEST_GAMES = 300, 10
MOST_LABELS, LONGEST_LABEL = 70, 30
NEIGHBOURS, STEPS = 12, 200
WIDTH, HEIGHT = 790, 470  # In points, as is all below.
LETTER, LINE = 4.6, 11


def game_map(model: Factorization, games: pd.DataFrame) -> str | None:
    """None where there are too few games for a map."""
    players = games["players"].to_numpy()[model.head] * model.candidates.listable[model.head]
    mapped = np.argsort(-players, kind="stable")[: min(MOST_GAMES, np.count_nonzero(players))]
    if len(mapped) < FEWEST_GAMES:
        return None
    titles = tuple(games["title"].iloc[model.head[mapped]])
    embeddings = model.game_embeddings[mapped].tobytes()  # Hashable, so that the picture is cached.
    return _draw(titles, tuple(players[mapped].tolist()), embeddings)


@picture
def _draw(titles: tuple[str, ...], players: tuple[int, ...], embeddings: bytes) -> Axes:
    places = lay_out(np.frombuffer(embeddings, np.float32).reshape(len(titles), -1))
    points = places * (WIDTH - 120, HEIGHT - 50) + (60, 20)
    radii = 2 + 7 * np.sqrt(np.array(players) / max(players))
    plot = axes(WIDTH / 72, HEIGHT / 72, (0, 0, 0, 0))
    colors = [PALETTE[region] for region in _regions(points, len(PALETTE) - 1)]
    plot.scatter(points[:, 0], points[:, 1], s=(2 * radii) ** 2, c=colors, alpha=0.45, linewidths=0)
    for text, x, y in _labels(titles, points, radii):
        plot.text(x, y, text, ha="center", va="center", size=8.5)
    plot.set(xlim=(0, WIDTH), ylim=(0, HEIGHT))
    plot.set_axis_off()
    return plot


def lay_out(vectors: np.ndarray) -> np.ndarray:
    """(games, 2) in the unit square, by t-SNE (van der Maaten and Hinton, 2008) on cosine neighbours."""
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    alike = vectors @ vectors.T
    np.fill_diagonal(alike, -np.inf)
    ranks = np.argsort(np.argsort(-alike, axis=1), axis=1)
    affinity = np.exp(-ranks / (NEIGHBOURS / 3)).astype(np.float32) * (ranks < NEIGHBOURS)
    affinity = (affinity + affinity.T) / (2 * affinity.sum())

    places = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, :-3:-1] * 0.01
    speed = np.zeros_like(places)
    for step in range(STEPS):
        squares = (places**2).sum(axis=1)
        near = 1 / (1 + squares[:, None] + squares - 2 * places @ places.T)
        np.fill_diagonal(near, 0)
        pull = (affinity * (4 if step < STEPS / 4 else 1) - near / near.sum()) * near
        speed = 0.8 * speed + len(places) / 4 * (pull @ places - pull.sum(axis=1)[:, None] * places)
        places += speed
    return np.asarray((places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9))


def _regions(points: np.ndarray, count: int) -> np.ndarray:
    """(games,) The nearest of `count` games that lie far apart. The colours only guide the eye."""
    distances = [np.linalg.norm(points - points[0], axis=1)]
    while len(distances) < count:
        distances.append(np.linalg.norm(points - points[np.min(distances, axis=0).argmax()], axis=1))
    return np.asarray(np.argmin(distances, axis=0))


def _labels(titles: tuple[str, ...], points: np.ndarray, radii: np.ndarray) -> list[tuple[str, float, float]]:
    """Each title above its game, the most played first, wherever there is still room."""
    placed: list[tuple[str, float, float]] = []
    for title, (x, y), radius in zip(titles, points, radii, strict=True):
        text = "".join(filter(str.isprintable, title))
        text = text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1].rstrip()}…"
        x, y = np.clip(x, _reach(text), WIDTH - _reach(text)), y + radius + LINE / 2
        if all(abs(y - v) > LINE or abs(x - u) > _reach(text) + _reach(other) for other, u, v in placed):
            placed.append((text, x, y))
    return placed[:MOST_LABELS]


def _reach(text: str) -> float:
    """About half the width of a label. East Asian letters are twice as wide."""
    return sum(2 if letter >= "\u2e80" else 1 for letter in text) * LETTER / 2 + 4
