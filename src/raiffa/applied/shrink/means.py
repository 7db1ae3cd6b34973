"""Groups that are means with standard errors."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from raiffa.applied.shrink.groups import Groups
from raiffa.beliefs.distribution import Distribution
from raiffa.beliefs.standard import NORMAL
from raiffa.numeric.exact import Array


class Means(Groups):
    """Normal estimates. The size is a precision, and the spread the prior's variance."""

    noun, columns, domain, padding = "means", ("value", "standard error"), (-np.inf, np.inf), 0.0

    def distinct(self) -> tuple[Self, Any]:
        return self, slice(None)  # measurements seldom repeat

    def given(self) -> tuple[Array, Array]:
        return self.raw, self.size**-0.5

    def unit_variance(self, theta: Any) -> Any:
        return 1.0

    def stabilise(self, theta: Array) -> Array:
        return theta

    def unstabilise(self, level: Array) -> Array:
        return level

    def log_kernel(self, theta: Array) -> Array:
        logs = np.square(self.raw - theta)
        logs *= -self.size / 2
        return logs

    @cached_property
    def log_constant(self) -> float:
        return float(self.counts @ np.log(self.size / (2 * np.pi)) / 2)

    def belief(self, total: Any, size: Any) -> Distribution:
        return Distribution(NORMAL, loc=total / size, scale=size**-0.5)

    def prior(self, centre: Any, spread: Any) -> tuple[Any, Any]:
        return centre / spread, 1 / spread

    def parameters(self, mean: float, spread: float) -> dict[str, Any]:
        return {"family": "normal", "mean": mean, "sd": math.sqrt(spread)}

    def spread_scales(self) -> tuple[Array, float, float]:
        ceiling = float(np.ptp(self.raw) ** 2 + 10 / self.size.min())
        return 1 / self.size, ceiling, 1e5 * ceiling

    @cached_property
    def _strata(self) -> tuple[Array, Array, Array, Array]:
        """The size, count, mean and sum of squares of each stratum: one, if the sizes are all the same."""
        if np.ptp(self.size):
            return self.size, self.counts, self.raw, np.zeros(len(self))
        squares = self.counts @ (self.raw - self.pooled) ** 2
        return self.size[:1], self.counts.sum(keepdims=True), np.array([self.pooled]), np.array([squares])

    def log_marginal(self, centres: Array, spread: float) -> Array:
        size, counts, means, squares = self._strata
        inflation = 1 + spread * size
        distances = counts * (means - centres[:, None]) ** 2 + squares
        return -(counts @ np.log(inflation) + distances @ (size / inflation)) / 2

    def _precisions(self, spread: float) -> Array:
        size, counts, _, _ = self._strata
        return counts * size / (1 + spread * size)

    def best_centre(self, spread: float, weight: float = 0) -> float:
        precisions = self._precisions(spread)
        return float(precisions @ self._strata[2] / precisions.sum())

    def log_centre_prior(self, centre: Any) -> Any:
        return 0.0

    def centre_width(self, centre: float, spread: float) -> float:
        return float(self._precisions(spread).sum() ** -0.5)
