"""The textbook's model with each of its three repairs: labels, dot product and objective."""

import numpy as np
import torch
from torch import nn

from benchmarks.judge import DEPTH
from steamrec_dagster.data.stars import rate_like_the_textbook


def score(judge, *, labels=False, dot=False, ranking=False):
    """All else stays as in the book: 32 wide, Adam at 0.001, batches of 128, 8 epochs."""
    log, pairs = judge.train, judge.train.interactions
    if labels:
        users, games, stars = (each[pairs.played] for each in (pairs.users, pairs.games, pairs.stars))
    else:
        users, games = (
            index[name].searchsorted(log.events[name])
            for index, name in [(log.users, "user_id"), (log.games, "game")]
        )
        stars = rate_like_the_textbook(log.events, [10, 20, 40, 60])["stars"].to_numpy()
    users, games, stars = torch.tensor(users).long(), torch.tensor(games).long(), torch.tensor(stars).float()
    torch.manual_seed(0)
    of_user, of_game, layer = nn.Embedding(len(pairs), 32), nn.Embedding(pairs.n_games, 32), nn.Linear(64, 1)
    if dot:  # A product of the book's unit-variance embeddings would start far from any label.
        nn.init.normal_(of_user.weight, std=0.1), nn.init.normal_(of_game.weight, std=0.1)

    def predict(user, game):
        return (
            (user * game).sum(-1)
            if dot
            else layer(torch.cat(torch.broadcast_tensors(user, game), -1))[..., 0]
        )

    optimizer = torch.optim.Adam(nn.ModuleList([of_user, of_game, layer]).parameters(), lr=0.001, fused=True)
    for _ in range(8):
        for batch in torch.randperm(len(users)).split(128):
            user = of_user(users[batch])
            predicted = predict(user, of_game(games[batch]))
            if ranking:  # BPR: the game should outscore a random one, the more so the more stars it has.
                rival = predict(user, of_game(torch.randint(pairs.n_games, batch.shape)))
                loss = (nn.functional.softplus(rival - predicted) * stars[batch]).mean()
            else:
                loss = nn.functional.mse_loss(predicted, stars[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    judged = judge.users
    with torch.no_grad():
        scores = torch.stack([predict(of_user.weight[user], of_game.weight) for user in judged]).numpy()
    scores[(pairs.take(judged).matrix().toarray() > 0) | (pairs.players == 0)] = -np.inf
    return judge.score(log.lists(judged, np.argsort(-scores, axis=1)[:, :DEPTH]))


VARIANTS = {
    "The textbook's model": {},
    "with our labels": {"labels": True},
    "with a dot product": {"dot": True},
    "with a ranking loss": {"ranking": True},
    "with all three": {"labels": True, "dot": True, "ranking": True},
}
