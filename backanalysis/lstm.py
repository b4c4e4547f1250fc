"""The forward pass of torch's LSTM in NumPy: importing torch takes longer than using a network."""

import numpy as np

Weights = dict[str, np.ndarray]


def states(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    """Of the layer named `lstm`: (sequences, steps, features) to (sequences, steps, units)."""
    inward, back = weights["lstm.weight_ih_l0"].T, weights["lstm.weight_hh_l0"].T
    bias = weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"]
    hidden = cell = np.zeros((len(inputs), len(back)))
    found = []
    for one in np.moveaxis(inputs, 1, 0):
        take, keep, new, show = np.split(one @ inward + hidden @ back + bias, 4, axis=1)
        cell = sigmoid(keep) * cell + sigmoid(take) * np.tanh(new)
        found.append(hidden := sigmoid(show) * np.tanh(cell))
    return np.stack(found, axis=1)


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(x, -700)))
