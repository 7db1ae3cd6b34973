"""Each action's expected loss given some columns of the draws, and what seeing those columns is worth.

The regression method is that of Strong, Oakley and Brennan (Medical Decision Making, 2014).
"""

import math
from functools import cached_property

import numpy as np

from raiffa.numeric.exact import Array
from raiffa.numeric.regression import Predictors

DOUBT = 3  # the chi-squared up to which a shortfall is put down to chance
UNSEEN = 0.5  # the share of its variance that counts even then, for terms too faint to be found
FAINT = 4  # the chi-squared of a typical term that is real but was not admitted


class ConditionalLoss:
    """Losses (actions by draws) regressed on columns, each as its excess over the action best on average.

    The weights sum to 1.
    """

    def __init__(self, loss: Array, weights: Array, columns: Array, rng: np.random.Generator) -> None:
        self.weights, self.width = weights, len(columns)
        self.excess = loss - loss[(loss @ weights).argmin()]
        predictors = Predictors(columns, weights, rng)
        self.fits = [predictors.fit(row) for row in self.excess]
        self.values = np.array([fit.values for fit in self.fits])

    def __call__(self, columns: Array) -> Array:
        """The expected excess loss of each action at other values of the columns."""
        return np.array([fit(columns) for fit in self.fits])

    @cached_property
    def choices(self) -> Array:
        return self.values.argmin(axis=0)

    def worth(self) -> tuple[float, float]:
        """The fall in expected loss from seeing the columns before acting, and its standard error.

        The fitted values give the estimate. If the choices that they lead to do clearly better or
        worse on the draws themselves, the fit has missed something, and the estimate moves by that much.
        The error sums each draw's influence, both as a point averaged over and as a point fitted to.
        """
        weights, residuals = self.weights, self.excess - self.values
        now = (self.values @ weights).argmin()
        gains = self.values[now] - self.values.min(axis=0)
        value = gains @ weights
        fitted, missed = weights * (gains - value), np.zeros(len(weights))
        for action, fit in enumerate(self.fits):
            switches = weights * (float(action == now) - (self.choices == action))
            if switches.any() and residuals[action].any():
                influence = fit.influence(switches)
                fitted += influence * residuals[action]
                missed += (switches - influence) * residuals[action]
        shortfall, noise = missed.sum(), missed @ missed
        trust = max(0.0, 1 - DOUBT * noise / shortfall**2) if shortfall**2 else 0.0
        variance = fitted @ fitted + max(trust, UNSEEN) * noise + self._blur(residuals) ** 2
        return float(value + trust * shortfall), math.sqrt(variance)

    def _blur(self, residuals: Array) -> float:
        """What close calls could be worth, given the error of the fit or of lines too faint to enter it.

        An error of size s on a gap g is worth s L(g / s), where L is the unit normal loss function.
        This is the whole of the standard error where the estimate is zero.
        """
        step = 1 + len(self.weights) // 2000
        values, residuals, weights = self.values[:, ::step], residuals[:, ::step], self.weights[::step]
        if len(values) < 2 or not weights.any():
            return 0.0
        draws, first = np.arange(len(weights)), self.choices[::step]
        second = np.where(np.arange(len(values))[:, None] == first, np.inf, values).argmin(axis=0)
        terms = np.array([len(fit.surface.terms) + self.width + FAINT for fit in self.fits])
        share = np.sqrt(np.maximum(terms[first], terms[second]) * (self.weights @ self.weights))
        error = share * np.abs(residuals[second, draws] - residuals[first, draws])
        z = np.minimum(values[second, draws] - values[first, draws], 30 * error) / (error + 1e-300)
        unit_loss = np.exp(-1.25 * z - 0.33 * z**2) / math.sqrt(2 * math.pi)  # within 7% up to z = 2
        return float(np.average(error * unit_loss, weights=weights))
