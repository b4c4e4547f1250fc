"""The first paper's comparison models, fitted to the first 78% of a record."""

import warnings

import numpy as np
from scipy.signal import lfilter
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from statsmodels.tsa.arima.model import ARIMA

from backanalysis.forecast.history import History
from backanalysis.forecast.papers.windows import windows
from backanalysis.forecast.settings import ForecastSettings

ARMA_ORDERS = [(1, 0), (1, 1), (2, 1), (2, 2)]
ARMA_MEMORY, ARMA_FIT_STEPS = 256, 5000


def regress(model: str, history: History, settings: ForecastSettings) -> np.ndarray:
    """A BP network or an SVM for each lead, on the same windows as the LSTM."""
    data = windows(history, settings.window, settings.smoothing)
    inputs, columns = data.inputs[..., 0], []
    regressor = (
        MLPRegressor(
            hidden_layer_sizes=(16,),
            activation="tanh",
            solver="lbfgs",
            tol=1e-7,
            random_state=settings.seed,
        )
        if model == "bp"
        else SVR(C=10, epsilon=0.01)
    )
    with warnings.catch_warnings(action="ignore"):  # an unconverged fit shows in the back-test
        for target in data.targets.T:
            known = np.isfinite(target)
            columns.append(regressor.fit(inputs[known], target[known]).predict(inputs))
    return data.movement_mm(np.stack(columns, axis=1))


def arma(history: History) -> np.ndarray:
    """ARMA of the increments, since a total is not stationary; the order with the least AIC."""
    end = history.time[history.split - 1 : history.split]
    lags = np.arange(min(int(end[0]), ARMA_FIT_STEPS) + 1)[::-1]
    training_mm = np.diff(history.station.past(end, lags)[0])
    size_mm = training_mm.std()
    if size_mm < 1e-9:
        return np.tile(training_mm.mean() * history.leads, (len(history.time), 1))
    with warnings.catch_warnings(action="ignore"):
        fits = [ARIMA(training_mm / size_mm, order=(p, 0, q)).fit() for p, q in ARMA_ORDERS]
    best = min(fits, key=lambda fit: fit.aic)
    mean_mm, ar, ma = best.params[0] * size_mm, best.polynomial_ar, best.polynomial_ma
    lags = np.arange(ARMA_MEMORY + 1)[::-1]
    past_mm = np.diff(history.station.past(history.time, lags)) - mean_mm
    shocks_mm = lfilter(ar, ma, past_mm * (lags[1:] < history.time[:, None]))
    ahead_mm = lfilter(ma, ar, np.pad(shocks_mm, ((0, 0), (0, history.leads[-1]))))
    return np.cumsum(ahead_mm[:, ARMA_MEMORY:] + mean_mm, axis=1)[:, history.leads - 1]
