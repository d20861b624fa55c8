"""The textbook model by the book's own protocol, and the measurements that the book leaves out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from steamrec_dagster.evaluation.metrics import CUTOFFS, accuracy
from steamrec_dagster.models.textbook import Textbook, numbered

BOOK_RECALL = (0.0224, 0.1100, 0.1794, 0.4019)
BOOK_PRECISION = (0.0058, 0.0149, 0.0130, 0.0114)
BOOK_USER = 2  # In the Steam log, the user with id 59945701.
COMPARED_USERS = 1_000


@dataclass(frozen=True)
class TextbookReport:
    losses: pd.DataFrame
    accuracy: pd.DataFrame
    judged_users: int
    user_id: str
    favourites: list[str]
    listed: list[str]
    diagnoses: list[str]


def diagnose(model: Textbook, ratings: pd.DataFrame) -> TextbookReport:
    """The book judges users with two or more validation rows, one of 4 stars or more, over all games."""
    users, games = numbered(ratings)
    rows = pd.DataFrame({"user": users, "game": games, "stars": ratings["stars"], "value": ratings["value"]})
    titles, held = ratings["game"].unique().astype(str), rows[model.validation]

    def top(user: int, k: int) -> np.ndarray:
        return np.argsort(-model.predict(np.array([user]), np.arange(len(titles))), kind="stable")[:k]

    liked = held[(held.groupby("user")["game"].transform("size") >= 2) & (held["stars"] >= 4)]
    relevant = liked.groupby("user")["game"].unique()
    depth = min(max(CUTOFFS), len(titles))
    found = [np.isin(top(user, depth), relevant[user]) for user in relevant.index]
    hit = np.array(found).reshape(-1, depth)
    scores = [accuracy(hit, relevant.map(len).to_numpy(int), k) for k in CUTOFFS]

    def mean(metric: str) -> list[float]:
        return [float(pd.Series(each[metric]).mean()) for each in scores]

    user, compared = min(BOOK_USER, users.max()), min(COMPARED_USERS, users.max() + 1)
    error = ((model.predict(held["user"].to_numpy(), held["game"].to_numpy()) - held["stars"]) ** 2).mean()
    constant = ((rows["stars"][~model.validation].mean() - held["stars"]) ** 2).mean()
    shares = rows["stars"].value_counts(normalize=True)
    distinct = len({tuple(top(each, 10)) for each in range(compared)})
    return TextbookReport(
        losses=pd.DataFrame({"mean loss": model.mean_losses, "last batch": model.last_losses}).assign(
            epoch=lambda table: table.index + 1
        )[["epoch", "mean loss", "last batch"]],
        accuracy=pd.DataFrame(
            {
                "k": CUTOFFS,
                "recall": mean("recall"),
                "book's recall": BOOK_RECALL,
                "precision": mean("precision"),
                "book's precision": BOOK_PRECISION,
            }
        ),
        judged_users=len(relevant),
        user_id=str(ratings["user_id"].unique()[user]),
        favourites=[
            titles[game] for game in rows[rows["user"] == user].nlargest(5, "value")["game"].unique()
        ],
        listed=[titles[game] for game in top(user, 10)],
        diagnoses=[
            f"The labels: {shares.iloc[0]:.1%} of them are the same ({shares.index[0]} of 5 stars). "
            f"The model's validation error is {error:.2f}; always guessing the mean gives {constant:.2f}.",
            f"The model: {compared:,} users get {distinct:,} distinct top-10 list{'s' * (distinct > 1)}. "
            "The score is a user's term plus a game's term, so the order cannot depend on the user. "
            "A dot product of the two embeddings would fix that.",
        ],
    )
