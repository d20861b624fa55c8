"""What a repair of the textbook's model is worth, beside the book's model and popularity.

The book's protocol cannot tell. It splits rows, so the purchase of a held-out play is usually in training,
and a model that can remember who bought what would win by that alone. Here whole pairs are held out.
"""

import pandas as pd

from steamrec_dagster.data import draws
from steamrec_dagster.data.cooccurrence import find_add_ons
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import hold_out
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.evaluation.metrics import MAIN_CUTOFF, accuracy, hits
from steamrec_dagster.evaluation.variety import variety
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.repairs import RepairedTextbook, RepairsConfig
from steamrec_dagster.settings import PipelineConfig

COMPARED_USERS = 500


def compare_repairs(
    repairs: RepairsConfig, ratings: pd.DataFrame, games: pd.DataFrame, settings: PipelineConfig
) -> tuple[pd.DataFrame, int]:
    """A row of scores for each model, and how many users were judged."""
    everyone = InteractionMatrix.from_ratings(ratings)
    priority = draws.uniform(everyone.pair_keys, settings.seed, "test")
    train, test = hold_out(everyone, priority, find_add_ons(everyone))
    if not len(test.history):
        raise SteamrecError("The log is too small to judge a repair: nobody played two or more games.")

    models: dict[str, Model] = {"the book's model": RepairedTextbook()}
    if changed := repairs.model_dump(exclude_defaults=True):
        options = " ".join(f"--{name} {value}" for name, value in changed.items())
        models[f"with {options}"] = RepairedTextbook(repairs)
    models["popularity"] = Popularity()

    data = TrainingData(train, games, settings)
    rows = []
    for name, model in models.items():
        rankings = top_k(model.fit(data), test.history, MAIN_CUTOFF, test.hidden)
        scores = accuracy(hits(rankings, test.ground_truth), test.ground_truth.sizes, MAIN_CUTOFF)
        rows.append(
            {
                "model": name,
                f"NDCG@{MAIN_CUTOFF}": scores["ndcg"].mean(),
                f"Recall@{MAIN_CUTOFF}": scores["recall"].mean(),
                "personalization": variety(model, train, COMPARED_USERS).personalization,
            }
        )
    return pd.DataFrame(rows), len(test.history)
