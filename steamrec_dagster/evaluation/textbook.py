"""The textbook model by the book's own protocol, and the measurements that the book leaves out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from steamrec_dagster.evaluation.metrics import CUTOFFS, accuracy
from steamrec_dagster.models.textbook import TextbookNetwork, TrainedTextbook, encode_ids

BOOK_STAR_COUNTS = [174_590, 8_227, 6_078, 2_748, 8_357]  # By these, the book's data is known.
BOOK_RECALL = (0.0224, 0.1100, 0.1794, 0.4019)
BOOK_PRECISION = (0.0058, 0.0149, 0.0130, 0.0114)
BOOK_USER = 2  # In the Steam log, the user with id 59945701.
COMPARED_USERS = 1_000
MIN_VALIDATION_ROWS = 2
MIN_RELEVANT_STARS = 4
FAVOURITES = 5
LIST_LENGTH = 10


@dataclass(frozen=True)
class TextbookReport:
    losses: pd.DataFrame
    accuracy: pd.DataFrame
    """Recall and precision at each k, beside popularity's. On the book's data, beside the book's too."""
    judged_users: int
    user_id: str
    favourites: list[str]
    listed: list[str]
    diagnoses: list[str]


def diagnose(model: TrainedTextbook, ratings: pd.DataFrame) -> TextbookReport:
    network = model.network()
    users, games = encode_ids(ratings)
    rows = ratings[["stars", "value", "action"]].assign(user=users, game=games)
    titles = ratings["game"].unique().astype(str)
    relevant = _relevant_games(rows[model.validation])
    user = min(BOOK_USER, users.max())
    favourites = rows[rows["user"] == user].nlargest(FAVOURITES, "value")["game"].unique()
    return TextbookReport(
        losses=model.loss_table(),
        accuracy=_accuracy_table(network, rows, model.validation, relevant),
        judged_users=len(relevant),
        user_id=str(ratings["user_id"].unique()[user]),
        favourites=[titles[game] for game in favourites],
        listed=[titles[game] for game in _top_games(network, user, LIST_LENGTH)],
        diagnoses=[_diagnose_labels(network, rows, model.validation), _diagnose_model(network)],
    )


def _top_games(network: TextbookNetwork, user: int, k: int) -> np.ndarray:
    """As in the book, games that the user owns are ranked too."""
    games = torch.arange(network.game_embedding.num_embeddings)
    stars: torch.Tensor = network(torch.full_like(games, user), games)
    return stars.topk(min(k, len(games))).indices.numpy()


def _relevant_games(validation: pd.DataFrame) -> pd.Series:
    """The book judges users with two or more validation rows, on the games that they gave 4 stars or more."""
    has_enough_rows = validation.groupby("user")["game"].transform("size") >= MIN_VALIDATION_ROWS
    liked = validation[has_enough_rows & (validation["stars"] >= MIN_RELEVANT_STARS)]
    return liked.groupby("user")["game"].unique()


def _accuracy_table(
    network: TextbookNetwork, rows: pd.DataFrame, is_validation: np.ndarray, relevant: pd.Series
) -> pd.DataFrame:
    plays = rows[~is_validation & (rows["action"] == "play")]
    most_played = plays["game"].value_counts().index[: max(CUTOFFS)].to_numpy()
    model = _accuracy([_top_games(network, user, max(CUTOFFS)) for user in relevant.index], relevant)
    popularity = _accuracy([most_played] * len(relevant), relevant)
    is_book_data = rows["stars"].value_counts().sort_index().tolist() == BOOK_STAR_COUNTS

    table = pd.DataFrame({"k": CUTOFFS})
    for metric, in_the_book in [("recall", BOOK_RECALL), ("precision", BOOK_PRECISION)]:
        table[metric] = model[metric]
        if is_book_data:
            table[f"book's {metric}"] = in_the_book
        table[f"popularity's {metric}"] = popularity[metric]
    return table


def _accuracy(lists: list[np.ndarray], relevant: pd.Series) -> pd.DataFrame:
    """The mean of each metric, in a row for each cutoff. All are null where there is no user to judge."""
    hit = np.zeros((len(lists), max(CUTOFFS)), bool)
    for row, (listed, liked) in enumerate(zip(lists, relevant, strict=True)):
        hit[row, : len(listed)] = np.isin(listed, liked)
    n_relevant = relevant.map(len).to_numpy(int)
    return pd.DataFrame([pd.DataFrame(accuracy(hit, n_relevant, k)).mean() for k in CUTOFFS])


def _diagnose_labels(network: TextbookNetwork, rows: pd.DataFrame, is_validation: np.ndarray) -> str:
    shares = rows["stars"].value_counts(normalize=True)
    skew = f"The labels: {shares.iloc[0]:.1%} of them are the same ({shares.index[0]} of 5 stars)."
    validation = rows[is_validation]
    if validation.empty:
        return skew
    predicted = network(
        torch.tensor(validation["user"].to_numpy()), torch.tensor(validation["game"].to_numpy())
    )
    error = ((validation["stars"] - predicted.numpy()) ** 2).mean()
    constant_error = ((validation["stars"] - rows["stars"][~is_validation].mean()) ** 2).mean()
    return (
        f"{skew} The model's validation error is {error:.2f}; "
        f"always guessing the mean gives {constant_error:.2f}."
    )


def _diagnose_model(network: TextbookNetwork) -> str:
    compared = min(COMPARED_USERS, network.user_embedding.num_embeddings)
    distinct = len({tuple(_top_games(network, user, LIST_LENGTH)) for user in range(compared)})
    users = "the only user gets" if compared == 1 else f"{compared:,} users get"
    lists = "list" if distinct == 1 else "lists"
    return (
        f"The model: {users} {distinct:,} distinct top-{LIST_LENGTH} {lists}. "
        "The score is a user's term plus a game's term, so the order cannot depend on the user. "
        "A dot product of the two embeddings would fix that: try `steamrec textbook --scoring dot`."
    )
