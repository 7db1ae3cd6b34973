"""Groups that are counts: of successes in trials, or of events over an exposure."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from raiffa.applied.shrink.groups import Groups
from raiffa.beliefs.distribution import Distribution
from raiffa.beliefs.standard import BETA, GAMMA
from raiffa.numeric.exact import Array
from raiffa.numeric.gammas import log_rise, rise_rate
from raiffa.numeric.roots import root

POINT = 1e-100  # a spread that floats cannot tell from zero
FLOOR = 1e-300
CEILING = 4.0  # a squared coefficient of variation that the true rates seldom pass
FARTHEST = 1e6  # a spread at which nothing is shrunk


class Counted(Groups):
    """Counts, whose centre is where the pull of the events upward balances that of the rest downward."""

    def pulls(self, centre: float, spread: float, weight: float) -> tuple[float, float]:
        """Two positive terms, whose difference is the derivative of the log posterior in the centre."""
        raise NotImplementedError

    def link(self, mean: float) -> float:
        raise NotImplementedError

    @cached_property
    def typical(self) -> float:
        """The pooled value, kept off the ends of the domain."""
        return float(np.divide(*self.padded(self.counts @ self.total, self.counts @ self.size)))

    def best_centre(self, spread: float, weight: float = 0) -> float:
        def excess(centre: Array, _: Array) -> Array:
            up, down = self.pulls(float(centre[0].clip(-600, 600)), spread, weight)
            return np.log([down + FLOOR]) - np.log(up + FLOOR)

        return float(root(excess, self.link(self.typical), 1.0, 1e-10)[0])

    def centre_width(self, centre: float, spread: float) -> float:
        below, above = (np.subtract(*self.pulls(centre + step, spread, 1)) for step in (-0.01, 0.01))
        return max(float(below - above) / 0.02, 0.01) ** -0.5

    def _tally(self, values: Array) -> tuple[Array, Array]:
        """The different values, and how many groups have each. A sum over groups is then a short one."""
        different, index = np.unique(values, return_inverse=True)
        return different, np.bincount(index, self.counts)


class Rates(Counted):
    """Successes in trials. The centre is a logit, and the spread 1 / (alpha + beta)."""

    noun, columns, domain = "rates", ("successes", "trials"), (0.0, 1.0)

    def unit_variance(self, theta: Any) -> Any:
        return theta * (1 - theta)

    def stabilise(self, theta: Array) -> Array:
        return 2 * np.arcsin(np.sqrt(theta))

    def unstabilise(self, level: Array) -> Array:
        return np.sin(np.clip(level, 0, np.pi) / 2) ** 2

    def log_kernel(self, theta: Array) -> Array:
        return self.total * _log(theta) + (self.size - self.total) * _log(1 - theta)

    @cached_property
    def _tallies(self) -> list[tuple[Array, Array]]:
        return [self._tally(each) for each in (self.total, self.size - self.total, self.size)]

    @cached_property
    def log_constant(self) -> float:
        successes, failures, trials = (often @ special.gammaln(k + 1) for k, often in self._tallies)
        return float(trials - successes - failures)

    def belief(self, total: Any, size: Any) -> Distribution:
        return Distribution(BETA, total, np.maximum(size - total, size * 1e-16))

    def padded(self, total: Any, size: Any) -> tuple[Any, Any]:
        return total + self.padding, size + 2 * self.padding

    def size_of(self, mean: Any, variance: Any) -> Any:
        return np.maximum(super().size_of(mean, variance) - 1, 1e-9)

    def link(self, mean: float) -> float:
        return float(special.logit(mean))

    def prior(self, centre: Any, spread: Any) -> tuple[Any, Any]:
        return special.expit(centre) / spread, 1 / spread

    def parameters(self, mean: float, spread: float) -> dict[str, Any]:
        alpha, beta = (mean / spread, (1 - mean) / spread) if spread else (math.inf, math.inf)
        sd = math.sqrt(mean * (1 - mean) * spread / (1 + spread))
        return {"family": "beta", "mean": mean, "sd": sd, "alpha": alpha, "beta": beta}

    def spread_scales(self) -> tuple[Array, float, float]:
        return 1 / self.size, CEILING * self.unit_variance(self.typical), FARTHEST

    def log_marginal(self, centres: Array, spread: float) -> Array:
        shares = special.expit(centres[:, None]), special.expit(-centres[:, None]), 1.0
        successes, failures, trials = (
            (log_rise(share / max(spread, POINT), k) + k * np.log(share)) @ often
            for share, (k, often) in zip(shares, self._tallies, strict=True)
        )
        return successes + failures - trials

    def pulls(self, centre: float, spread: float, weight: float) -> tuple[float, float]:
        p, q = special.expit(centre), special.expit(-centre)
        successes, failures = (
            often @ rise_rate(share / max(spread, POINT), k) + weight * self.padding
            for share, (k, often) in zip((p, q), self._tallies, strict=False)
        )
        return q * successes, p * failures

    def log_centre_prior(self, centre: Any) -> Any:
        return self.padding * (special.log_expit(centre) + special.log_expit(-centre))


class EventRates(Counted):
    """Events over an exposure. The centre is a logarithm, and the spread 1 / shape."""

    noun, columns, domain = "event rates", ("events", "exposure"), (0.0, np.inf)

    def unit_variance(self, theta: Any) -> Any:
        return theta

    def stabilise(self, theta: Array) -> Array:
        return 2 * np.sqrt(theta)

    def unstabilise(self, level: Array) -> Array:
        return (np.maximum(level, 0) / 2) ** 2

    def log_kernel(self, theta: Array) -> Array:
        return self.total * _log(theta) - self.size * theta

    @cached_property
    def _events(self) -> tuple[Array, Array]:
        return self._tally(self.total)

    @cached_property
    def log_constant(self) -> float:
        return float(self.counts @ (special.xlogy(self.total, self.size) - special.gammaln(self.total + 1)))

    def belief(self, total: Any, size: Any) -> Distribution:
        return Distribution(GAMMA, total, scale=1 / size)

    def link(self, mean: float) -> float:
        return math.log(mean)

    def prior(self, centre: Any, spread: Any) -> tuple[Any, Any]:
        return 1 / spread, np.exp(-centre) / spread

    def parameters(self, mean: float, spread: float) -> dict[str, Any]:
        shape, rate = (1 / spread, 1 / (spread * mean)) if spread else (math.inf, math.inf)
        return {"family": "gamma", "mean": mean, "sd": mean * math.sqrt(spread), "shape": shape, "rate": rate}

    def spread_scales(self) -> tuple[Array, float, float]:
        return 1 / (self.size * self.typical), CEILING, FARTHEST * self.counts.sum()

    @cached_property
    def _weighted(self) -> Array:
        return np.array([self.counts * self.total, self.counts, self.counts * self.size])

    def log_marginal(self, centres: Array, spread: float) -> Array:
        (k, often), shape = self._events, 1 / max(spread, POINT)
        events, groups = self._weighted[:2] @ np.log1p(np.outer(np.exp(centres) / shape, self.size)).T
        return often @ log_rise(shape, k) + (often @ k) * centres - events - shape * groups

    @cached_property
    def _highest(self) -> float:
        """A mean beyond every group's, where its prior is cut off so that the posterior is always proper."""
        return 10 * float(np.max((self.total + 1) / self.size))

    def pulls(self, centre: float, spread: float, weight: float) -> tuple[float, float]:
        mean = math.exp(centre)
        events, exposure = self._weighted[::2] @ (1 / (1 + self.size * (mean * spread)))
        return events + weight * self.padding, mean * (exposure + weight / self._highest)

    def log_centre_prior(self, centre: Any) -> Any:
        return self.padding * centre - np.exp(centre) / self._highest


def _log(theta: Array) -> Array:
    """A logarithm that is finite at zero, so that no events at a rate of zero have probability 1."""
    return np.where(theta > 0, np.log(np.maximum(theta, FLOOR)), -1e30)
