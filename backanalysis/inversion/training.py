"""Training the LSTM. `network.py` runs it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from backanalysis.inversion.examples import Examples
from backanalysis.inversion.posterior import PACE
from backanalysis.lstm import Weights

HIDDEN, BATCH, ROUNDS, BATCHES_PER_ROUND = 40, 128, 10, 120


class Network(nn.Module):
    def __init__(self, features: int, coordinates: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, HIDDEN)
        self.lstm = nn.LSTM(HIDDEN, HIDDEN, batch_first=True)
        self.mix = nn.Linear(3 * HIDDEN, 96)
        self.head = nn.Linear(96, 2 * coordinates)

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The mean of each coordinate, and then the log of its standard deviation."""
        embedded = nn.functional.silu(self.embed(features))
        states = self.lstm(embedded)[0]
        used = (torch.arange(features.shape[1]) < lengths[:, None])[..., None]
        means = (torch.cat([states, embedded], dim=2) * used).sum(dim=1) / lengths[:, None]
        last = states[torch.arange(len(lengths)), lengths - 1]
        code = nn.functional.silu(self.mix(torch.cat([last, means], dim=1)))
        found: torch.Tensor = self.head(code)
        return found


def train(examples: Examples, round_done: Callable[[int], None]) -> Weights:
    """By the likelihood of each example's own point."""
    features, lengths = torch.from_numpy(examples.features), torch.from_numpy(examples.lengths)
    points = torch.from_numpy(examples.points).float()
    network, learnt = (
        Network(features.shape[2], points.shape[1]),
        np.arange(points.shape[1]) != PACE,
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1e-2, total_steps=ROUNDS * BATCHES_PER_ROUND, pct_start=0.1
    )
    for done in range(1, ROUNDS + 1):
        for batch in torch.randint(len(lengths), (BATCHES_PER_ROUND, BATCH)):
            means, log_sds = network(features[batch], lengths[batch]).chunk(2, dim=1)
            losses = ((points[batch] - means) / log_sds.exp()) ** 2 / 2 + log_sds
            optimiser.zero_grad()
            losses[:, learnt].mean().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        round_done(done)
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}
