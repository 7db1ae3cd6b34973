"""What a fitted prior offers, and the mixtures from which its intervals are read."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from raiffa.applied.shrink.groups import Groups
from raiffa.beliefs.base import Belief
from raiffa.numeric.exact import Array
from raiffa.numeric.roots import root

SLIGHT = 1e-5  # the weight, as a share of the tail, of a component that is left out


class Doubt(NamedTuple):
    """For each group, a mixture of conjugate beliefs. Components run down the rows, and groups across."""

    weights: Array
    total: Array
    size: Array

    def merged(self, kind: Groups) -> tuple[Array, Array]:
        """The total and size of the one conjugate belief that has the mixture's mean and variance."""
        means = self.total / self.size
        mean = (self.weights * means).sum(axis=0)
        variance = (self.weights * (kind.belief(self.total, self.size).variance() + (means - mean) ** 2)).sum(
            axis=0
        )
        size = kind.size_of(mean, variance)
        return mean * size, size

    def interval(self, kind: Groups, tail: float) -> Array:
        """The quantiles at `tail` and 1 - `tail`, down a first axis."""
        rough = kind.belief(*self.merged(kind))
        ends = np.array([rough.quantile(tail), rough.quantile(1 - tail)])
        if len(self.weights) == 1:
            return ends
        # On the stabilised scale, and in probits, a distribution function is nearly straight.
        guesses = kind.stabilise(ends)
        scale = np.sqrt(rough.variance() / kind.unit_variance(rough.mean()))
        matters = np.broadcast_to(self.weights > SLIGHT * tail, self.total.shape)
        weights = self.weights * matters
        weights /= weights.sum(axis=0)

        def quantile(level: float, guess: Array) -> Array:
            def excess(x: Array, cases: Array) -> Array:
                row, place = np.nonzero(matters[:, cases])
                cell = row * matters.shape[1] + cases[place]
                below = kind.belief(self.total.take(cell), self.size.take(cell)).cdf(
                    kind.unstabilise(x)[place]
                )
                chance = np.bincount(place, weights.take(cell) * below)
                return special.ndtri(chance.clip(1e-30, 1 - 1e-16)) - special.ndtri(level)

            return kind.unstabilise(root(excess, guess, scale, 1e-4))

        return np.array([quantile(tail, guesses[0]), quantile(1 - tail, guesses[1])])


class Fit:
    """A prior that was fitted to groups.

    Attributes:
        prior: The prior itself.
        parameters: Its family, mean, standard deviation and parameters, as plain numbers.
        log_likelihood: The log of the probability, or density, that it gives to the data.
        breadth: How many numbers one group's posterior takes.
        error: A bound on how far the mean log likelihood is below its maximum, where one is known.
    """

    prior: Belief
    method: str
    breadth: int
    error = 0.0

    @property
    def parameters(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def log_likelihood(self) -> float:
        raise NotImplementedError

    def posterior(self, groups: Groups) -> Belief:
        """The belief about each of these groups, were the fitted prior the true one."""
        raise NotImplementedError

    def doubt(self, groups: Groups) -> Doubt:
        """The same, allowing for what is not known about the prior."""
        raise NotImplementedError
