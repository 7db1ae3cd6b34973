"""Each action's expected loss given some columns of the draws, and what seeing those columns is worth.

The regression method is that of Strong, Oakley and Brennan (Medical Decision Making, 2014).
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array, floats
from raiffa.numeric.regression import Predictors
from raiffa.problem import Problem
from raiffa.problem.scenarios import Scenarios

MIN_DRAWS = 30  # effective ones: with fewer, a regression could only report that it saw nothing
DOUBT = 3  # the chi-squared up to which a shortfall is put down to chance
UNSEEN = 0.5  # the share of its variance that counts even then, for terms too faint to be found
FAINT = 4  # the chi-squared of a typical term that is real but was not admitted


def regressible(problem: Problem, question: str, rng: Any, n: int = 0) -> Scenarios:
    """The problem's scenarios after n observations, if a regression on them answers the question."""
    if not isinstance(problem, Problem):
        raise RaiffaError(
            f"{question} needs a Problem: make one with Problem.from_draws, or cea(...).problem(wtp)"
        )
    if problem.utility is not None:
        raise RaiffaError(
            f"{question} by regression takes no utility, since the price of information is then not a "
            "difference of means: leave the utility out, or give utilities as the payoffs"
        )
    return problem.scenarios(n, rng=rng)


def perfect_worth(loss: Array, weights: Array) -> float:
    """The fall in expected loss from knowing the draw before acting."""
    return float((loss[(loss @ weights).argmin()] - loss.min(axis=0)) @ weights)


def worth_of_seeing(loss: Array, weights: Array, columns: Sequence[Array], seed: int) -> tuple[float, float]:
    """The same from knowing only some columns, and its standard error."""
    return ConditionalLoss(loss, weights, floats(columns), np.random.default_rng(seed)).worth()


class ConditionalLoss:
    """Losses (actions by draws) regressed on columns, each as its excess over the action best on average.

    The weights sum to 1.
    """

    def __init__(self, loss: Array, weights: Array, columns: Array, rng: "np.random.Generator") -> None:
        if (size := 1 / (weights @ weights)) < MIN_DRAWS - 0.5:
            raise RaiffaError(
                f"these draws count as only {size:.3g} of equal weight, and regression needs {MIN_DRAWS}: "
                "run the model more often"
            )
        excess = loss - loss[(loss @ weights).argmin()]
        self.unit = (
            float(np.abs(excess).max()) or 1.0
        )  # of `excess` and `values`, so that squares are in range
        self.excess = np.divide(excess, self.unit, out=excess)
        predictors = Predictors(columns, weights, rng)
        self.weights, self.width = weights, len(predictors.varying)
        self.fits = [predictors.fit(row) for row in self.excess]
        self.values = np.array([fit.values for fit in self.fits])

    def __call__(self, columns: Array) -> Array:
        """The expected excess loss of each action at other values of the columns."""
        return self.unit * np.array([fit(columns) for fit in self.fits])

    @cached_property
    def choices(self) -> Array:
        return self.values.argmin(axis=0)

    def worth(self, chances: Array | None = None) -> tuple[float, float]:
        """The fall in expected loss from seeing the columns before acting, and its standard error.

        `chances`, the probability of taking each action in each draw, stand for a noisier view of them.
        The fitted values give the estimate. If the choices that they lead to do clearly better or
        worse on the draws themselves, the fit has missed something, and the estimate moves by that much.
        The error sums each draw's influence, both as a point averaged over and as a point fitted to.
        """
        weights, now = self.weights, (self.values @ self.weights).argmin()
        gains, fitted, missed = np.zeros((3, len(weights)))
        for action, fit in enumerate(self.fits):
            dropped = float(action == now) - (self.choices == action if chances is None else chances[action])
            gains += dropped * (fit.values - self.values[now])
            residuals = self.excess[action] - fit.values
            if dropped.any() and residuals.any():
                influence = fit.influence(weights * dropped)
                fitted += influence * residuals
                missed += (weights * dropped - influence) * residuals
        value = float(gains @ weights)
        fitted += weights * (gains - value)
        shortfall, noise = missed.sum(), missed @ missed
        trust = max(0.0, float(1 - DOUBT * noise / shortfall**2)) if shortfall**2 else 0.0
        variance = fitted @ fitted + max(trust, UNSEEN) * noise + self._blur() ** 2
        value = min(max(value + trust * shortfall, 0), perfect_worth(self.excess, weights))
        return self.unit * float(value), self.unit * math.sqrt(variance)

    def _blur(self) -> float:
        """What close calls could be worth, given the error of the fit or of lines too faint to enter it.

        An error of size s on a gap g is worth s L(g / s), where L is the unit normal loss function.
        This is the whole of the standard error where the estimate is zero.
        """
        step = 1 + len(self.weights) // 2000
        values, weights = self.values[:, ::step], self.weights[::step]
        residuals = self.excess[:, ::step] - values
        if len(values) < 2 or not self.width or not weights.any():
            return 0.0
        draws, first = np.arange(len(weights)), self.choices[::step]
        second = np.where(np.arange(len(values))[:, None] == first, np.inf, values).argmin(axis=0)
        terms = np.array([len(fit.surface.terms) + self.width + FAINT for fit in self.fits])
        share = np.sqrt(np.maximum(terms[first], terms[second]) * (self.weights @ self.weights))
        error = share * np.abs(residuals[second, draws] - residuals[first, draws])
        z = np.minimum(values[second, draws] - values[first, draws], 30 * error) / (error + 1e-300)
        unit_loss = np.exp(-1.25 * z - 0.33 * z**2) / math.sqrt(2 * math.pi)  # within 7% up to z = 2
        return float(np.average(error * unit_loss, weights=weights))
