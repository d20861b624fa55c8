"""irspack and implicit, each tuned with Optuna, including how it weighs purchases and hours."""

import os

import numpy as np
import optuna
from fastprogress import fastprogress
from implicit.als import AlternatingLeastSquares
from irspack import EDLAERecommender, IALSRecommender, RP3betaRecommender
from irspack.utils.id_mapping import retrieve_recommend_from_score
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.judge import DEPTH

optuna.logging.set_verbosity(optuna.logging.ERROR)
fastprogress.NO_BAR = True

MIN_WEIGHT = 1e-3
BEST_EDLAE = {"reg": 242, "dropout": 0.63, "purchase": 0.87, "hours": 0.125}
"""The best settings known for this log, from another search."""


def edlae(pairs, trial):
    options = {
        "reg": trial.suggest_float("reg", 1, 1e4, log=True),
        "dropout_p": trial.suggest_float("dropout", 0, 0.99),
    }
    return EDLAERecommender(pairs, **options).learn().get_score_remove_seen


def rp3beta(pairs, trial):
    options = {
        "top_k": trial.suggest_int("top_k", 2, 1_000),
        "beta": trial.suggest_float("beta", 1e-3, 0.6, log=True),
        "normalize_weight": trial.suggest_categorical("normalize", [True, False]),
    }
    return RP3betaRecommender(pairs, **options).learn().get_score_remove_seen


def ials(pairs, trial):
    options = {
        "n_components": trial.suggest_int("width", 4, 300, log=True),
        "alpha0": trial.suggest_float("alpha0", 3e-3, 1, log=True),
        "reg": trial.suggest_float("reg", 1e-4, 1e-1, log=True),
    }
    return IALSRecommender(pairs, **options).learn().get_score_remove_seen


def als(pairs, trial):
    with threadpool_limits(1, "blas"):  # As implicit asks.
        model = AlternatingLeastSquares(
            factors=trial.suggest_int("width", 4, 256, log=True),
            regularization=trial.suggest_float("reg", 0.01, 1_000, log=True),
            alpha=trial.suggest_float("alpha", 0.3, 50, log=True),
            random_state=0,
        )
        model.fit(pairs, show_progress=False)
    return lambda users: np.where(
        pairs[users].toarray(), -np.inf, model.user_factors[users] @ model.item_factors.T
    )


PEERS = {"irspack EDLAE": edlae, "irspack RP3beta": rp3beta, "irspack iALS": ials, "implicit ALS": als}


def with_trend(pairs, trial, interactions):
    """RP3beta on rows that fade with age, times a power of each game's recent players."""
    fading = interactions.freshness(trial.suggest_float("half_life", 0.01, 2, log=True))
    walk = rp3beta(sparse.csr_matrix(interactions.matrix(pairs.data * np.maximum(fading, MIN_WEIGHT))), trial)
    recent = interactions.per_game(interactions.freshness(trial.suggest_float("trend", 1e-3, 0.3, log=True)))
    trend = (recent + MIN_WEIGHT) ** trial.suggest_float("trend_power", 0, 1.5)
    floor = trial.suggest_float("floor", 1e-6, 1, log=True)
    return lambda users: (walk(users) + floor) * trend


DATED_PEERS = {"irspack RP3beta": rp3beta, "irspack RP3beta with fading rows and a trend": with_trend}


def recommend(peer, trial, interactions, users, k):
    """(users, k) Games that nobody plays are filtered out, as they are for us."""
    purchase = trial.suggest_float("purchase", 0.05, 1.2)
    hours = trial.suggest_float("hours", 0.01, 1, log=True)
    weights = np.where(interactions.played, 1 + hours * np.log1p(interactions.hours), purchase)
    pairs = sparse.csr_matrix(interactions.matrix(weights))
    score_users = peer(pairs, trial, interactions) if peer is with_trend else peer(pairs, trial)
    scores = score_users(users)
    scores[:, interactions.players == 0] = -np.inf
    return [[game for game, _ in row] for row in retrieve_recommend_from_score(scores, [], k, os.cpu_count())]


def score(peer, trial, judge):
    games = np.array(recommend(peer, trial, judge.train.interactions, judge.users, DEPTH))
    return judge.score(judge.train.lists(judge.users, games))


def tune(peer, judge, trials):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(lambda trial: score(peer, trial, judge)["NDCG@10"], trials)
    return study
