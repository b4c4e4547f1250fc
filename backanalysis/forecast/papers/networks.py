"""The papers' networks. Each maps (batch, window, sensors) to (batch, leads), scaled to 0-1."""

import torch
from torch import Tensor, nn

UNITS, FILTERS = 32, 8


class SequenceToSequence(nn.Module):
    """The first paper's LSTM: one LSTM reads the window, and a second writes the forecast."""

    def __init__(self, leads: int) -> None:
        super().__init__()
        self.leads = leads
        self.encoder = nn.LSTM(1, UNITS, batch_first=True)
        self.decoder = nn.LSTM(UNITS, UNITS, batch_first=True)
        self.out = nn.Linear(UNITS, 1)

    def forward(self, window: Tensor) -> Tensor:
        read, state = self.encoder(window)
        return self.out(self.decoder(read[:, -1:].expand(-1, self.leads, -1), state)[0])[..., 0]


def _dense(inputs: int, leads: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, UNITS), nn.ReLU(), nn.Linear(UNITS, leads))


class Recurrent(nn.Module):
    """The second paper's plain RNN or BiLSTM."""

    def __init__(self, sensors: int, leads: int, bilstm: bool) -> None:
        super().__init__()
        kind = nn.LSTM if bilstm else nn.RNN
        self.layer = kind(sensors, UNITS, batch_first=True, bidirectional=bilstm)
        self.out = _dense(UNITS * (1 + bilstm), leads)

    def forward(self, window: Tensor) -> Tensor:
        read = self.layer(window)[0]
        # The backward pass ends on the first step.
        return self.out(torch.cat([read[:, -1, :UNITS], read[:, 0, UNITS:]], dim=1))


class CnnAttention(nn.Module):
    """CNN-Attention-BiLSTM-Attention or, without `dual`, CNN-Attention-LSTM.

    Each sensor has filters of its own, so that the first attention can be read sensor by sensor.
    """

    def __init__(self, sensors: int, leads: int, dual: bool) -> None:
        super().__init__()
        self.conv = nn.Conv1d(
            sensors, sensors * FILTERS, 3, padding=1, padding_mode="replicate", groups=sensors
        )
        self.sensor_score = nn.Linear(sensors * FILTERS, sensors)
        self.lstm = nn.LSTM(sensors * FILTERS, UNITS, batch_first=True, bidirectional=dual)
        self.time_score = (
            nn.Sequential(nn.Linear(2 * UNITS, UNITS), nn.Tanh(), nn.Linear(UNITS, 1))
            if dual
            else None
        )
        self.out = _dense(UNITS * (1 + dual), leads)

    def attend(self, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The summary, the weights (batch, pairs of steps, sensors), and those of the pairs."""
        maps = nn.functional.max_pool1d(self.conv(window.mT).tanh(), 2, ceil_mode=True).mT
        by_sensor = self.sensor_score(maps).softmax(-1)
        gain = by_sensor.repeat_interleave(FILTERS, dim=-1) * window.shape[-1]
        read = self.lstm(maps * gain)[0]
        if self.time_score is None:
            by_time = torch.zeros_like(read[..., :1])
            by_time[:, -1] = 1
        else:
            by_time = self.time_score(read).softmax(1)
        return (by_time * read).sum(1), by_sensor, by_time[..., 0]

    def forward(self, window: Tensor) -> Tensor:
        return self.out(self.attend(window)[0])
