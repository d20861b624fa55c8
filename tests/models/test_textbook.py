import copy

import torch
from torch import nn

from steamrec_dagster.models.textbook import descend_batches


def test_the_written_out_gradients_are_autograds():
    torch.manual_seed(0)
    ours = nn.Embedding(30, 32), nn.Linear(64, 1)
    embeddings, layer = copy.deepcopy(ours)
    rows, stars = torch.randint(30, (300, 2)), torch.randint(1, 6, (300,)).float()

    optimizer, expected = torch.optim.Adam([*embeddings.parameters(), *layer.parameters()], lr=0.001), []
    for batch, labels in [*zip(rows.split(128), stars.split(128), strict=True)] * 2:
        joined = torch.cat([embeddings(batch[:, 0]), embeddings(batch[:, 1])], dim=1)
        loss = nn.functional.mse_loss(layer(joined)[:, 0], labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        expected.append(loss.item())

    losses = descend_batches(*ours, [(rows, stars)] * 2)
    torch.testing.assert_close(torch.tensor(losses).flatten(), torch.tensor(expected))
    torch.testing.assert_close(ours[0].weight, embeddings.weight)
