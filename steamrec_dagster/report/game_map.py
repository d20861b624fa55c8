"""The most played games, laid out so that those with like embeddings lie together."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.report.canvas import PALETTE, Margins, axes, picture
from steamrec_dagster.report.tsne import tsne

MAX_GAMES = 300
MIN_GAMES = 10
MAX_LABELS = 70
MAX_LABEL_LENGTH = 30

# Lengths are in points.
POINTS_PER_INCH = 72
BORDER = 25
MIN_RADIUS = 2
MAX_RADIUS = 9
FONT_SIZE = 8.5
LETTER_WIDTH = 4.6
LINE_HEIGHT = 11
LABEL_GAP = 8


class Size(NamedTuple):
    width: float
    height: float


WIDE = Size(790, 470)
NARROW = Size(270, 560)


class Label(NamedTuple):
    text: str
    x: float
    y: float
    width: float

    def overlaps(self, other: "Label") -> bool:
        same_line = abs(self.y - other.y) <= LINE_HEIGHT
        return same_line and abs(self.x - other.x) <= (self.width + other.width) / 2


def game_map(model: Factorization, games: pd.DataFrame, size: Size = WIDE) -> str | None:
    """None where there are too few games for a map."""
    players = games["players"].to_numpy()[model.head] * model.candidates.listable[model.head]
    mapped = np.argsort(-players, kind="stable")[: min(MAX_GAMES, np.count_nonzero(players))]
    if len(mapped) < MIN_GAMES:
        return None
    titles = tuple(games["title"].iloc[model.head[mapped]])
    embeddings = model.game_embeddings[mapped].tobytes()  # Hashable, so that the picture is cached.
    return _draw(titles, tuple(players[mapped].tolist()), embeddings, size)


@lru_cache(maxsize=1)
def _lay_out(embeddings: bytes, n_games: int) -> np.ndarray:
    return tsne(np.frombuffer(embeddings, np.float32).reshape(n_games, -1))


@picture
def _draw(titles: tuple[str, ...], players: tuple[int, ...], embeddings: bytes, size: Size) -> Axes:
    places = _lay_out(embeddings, len(titles))
    colors = [PALETTE[region] for region in _regions(places, len(PALETTE) - 1)]
    if size.height > size.width:  # The first axis is the one along which games differ most.
        places = places[:, ::-1]
    points = BORDER + places * (np.array(size) - 2 * BORDER)
    radii = MIN_RADIUS + (MAX_RADIUS - MIN_RADIUS) * np.sqrt(np.array(players) / max(players))

    plot = axes(size.width / POINTS_PER_INCH, size.height / POINTS_PER_INCH, Margins(0, 0, 0, 0))
    plot.scatter(points[:, 0], points[:, 1], s=(2 * radii) ** 2, c=colors, alpha=0.45, linewidths=0)
    for label in _labels(titles, points, radii, size):
        plot.text(label.x, label.y, label.text, ha="center", va="center", size=FONT_SIZE)
    plot.set(xlim=(0, size.width), ylim=(0, size.height))
    plot.set_axis_off()
    return plot


def _regions(points: np.ndarray, count: int) -> np.ndarray:
    """(games,) The nearest of `count` games that lie far apart. The colours only guide the eye."""
    distances = [np.linalg.norm(points - points[0], axis=1)]
    while len(distances) < count:
        farthest = points[np.min(distances, axis=0).argmax()]
        distances.append(np.linalg.norm(points - farthest, axis=1))
    return np.asarray(np.argmin(distances, axis=0))


def _labels(titles: tuple[str, ...], points: np.ndarray, radii: np.ndarray, size: Size) -> list[Label]:
    """Each title above its game, the most played first, wherever there is still room."""
    placed: list[Label] = []
    for title, (x, y), radius in zip(titles, points, radii, strict=True):
        text = "".join(filter(str.isprintable, title))
        if len(text) > MAX_LABEL_LENGTH:
            text = f"{text[: MAX_LABEL_LENGTH - 1].rstrip()}…"
        width = _text_width(text) + LABEL_GAP
        label = Label(
            text, np.clip(x, width / 2, size.width - width / 2), y + radius + LINE_HEIGHT / 2, width
        )
        if not any(label.overlaps(other) for other in placed):
            placed.append(label)
    return placed[:MAX_LABELS]


def _text_width(text: str) -> float:
    wide_letters = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return (len(text) + wide_letters) * LETTER_WIDTH
