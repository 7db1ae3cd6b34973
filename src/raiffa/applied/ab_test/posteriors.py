"""What is believed about one arm, as a smooth density on the whole line.

A conversion rate lives on the logit scale, and a positive amount on the log scale. Each log density is
measured from its own mode, so that 100 million trials cancel no digits.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from raiffa.numeric.exact import Array

HUGE = 600.0  # an exponent that does not overflow


class Posterior:
    """`centre` and `width` place the mass on the line. `noise` is the variance of one further trial."""

    mean: float
    variance: float
    noise: float
    centre: float
    width: float

    def log_density(self, u: Array) -> Array:
        """The log density on the line, about 0 at its highest."""
        raise NotImplementedError

    def reach(self, depth: float) -> tuple[float, float]:
        """An interval beyond which the log density is below -depth."""
        raise NotImplementedError

    @staticmethod
    def log_value(u: Array) -> Array:
        """log theta at a point of the line."""
        return u

    @staticmethod
    def position(log_value: Array) -> Array:
        """The inverse of `log_value`."""
        return log_value

    @staticmethod
    def log_slope(u: Array) -> Array:
        """The log of d theta / d u."""
        return u


def _gamma_reach(shape: float, depth: float) -> tuple[float, float]:
    """Bounds on the two roots of shape (exp(d) - 1 - d) = depth."""
    level = depth / shape
    normal = math.sqrt(2 * level)
    return -level - min(normal, 1), math.log1p(level + normal)


class Beta(Posterior):
    def __init__(self, a: float, b: float) -> None:
        self.a, self.b, self.mean = a, b, a / (a + b)
        self.noise = self.mean * b / (a + b)
        self.variance = self.noise / (a + b + 1)
        self.centre, self.width = math.log(a / b), math.sqrt(1 / a + 1 / b)

    def log_density(self, u: Array) -> Array:
        rarer, total = min(self.a, self.b), self.a + self.b
        d = u - self.centre if self.a <= self.b else self.centre - u
        safe = np.minimum(d, HUGE)
        return rarer * d - total * (np.log1p(rarer / total * np.expm1(safe)) + (d - safe))

    def reach(self, depth: float) -> tuple[float, float]:
        return self.centre - _beta_reach(self.b, self.a, depth), self.centre + _beta_reach(
            self.a, self.b, depth
        )

    @staticmethod
    def log_value(u: Array) -> Array:
        return -np.logaddexp(0, -u)

    @staticmethod
    def position(log_value: Array) -> Array:
        with np.errstate(divide="ignore"):
            return log_value - np.log(np.abs(np.expm1(np.minimum(log_value, 0))))

    @staticmethod
    def log_slope(u: Array) -> Array:
        size = np.abs(u)
        return -size - 2 * np.log1p(np.exp(-size))


def _beta_reach(a: float, b: float, depth: float) -> float:
    """Newton's steps on a convex function end beyond its root, wherever they start."""
    d, mean = min(math.sqrt(2 * depth * (1 / a + 1 / b)), math.log1p(depth / a) + 1), a / (a + b)
    for _ in range(3):
        rest = mean + (1 - mean) * math.exp(-d)
        d -= (b * d + (a + b) * math.log(rest) - depth) / (a / rest - a)
    return d


class Gamma(Posterior):
    """`dispersion` is the ratio of a count's variance to its mean."""

    def __init__(self, shape: float, rate: float, dispersion: float = 1.0) -> None:
        self.shape, self.rate, self.mean = shape, rate, shape / rate
        self.variance, self.noise = self.mean / rate, self.mean * dispersion
        self.centre, self.width = math.log(self.mean), shape**-0.5

    def log_density(self, u: Array) -> Array:
        d = np.minimum(u - self.centre, HUGE)
        return self.shape * (d - np.expm1(d))

    def reach(self, depth: float) -> tuple[float, float]:
        low, high = _gamma_reach(self.shape, depth)
        return self.centre + low, self.centre + high


_EVEN = np.linspace(-9, 9, 25)
_STRETCHED = np.linspace(-7, 7, 225)


@dataclass
class Revenue(Posterior):
    """A conversion rate times a mean order value, which is 1 / `inverse`.

    `dispersion` is the squared coefficient of variation of single orders.
    """

    rate: Beta
    inverse: Gamma
    dispersion: float

    def __post_init__(self) -> None:
        rate, shape = self.rate, self.inverse.shape
        order = self.inverse.rate / (shape - 1)
        self.mean = rate.mean * order
        doubt = 1 / (shape - 2) if shape > 2 else math.inf
        self.variance = order**2 * (rate.variance + (rate.variance + rate.mean**2) * doubt)
        self.noise = order**2 * (rate.noise + rate.mean * self.dispersion)
        self.centre = math.log(rate.mean) - self.inverse.centre
        self.width = math.hypot(rate.width * (1 - rate.mean), self.inverse.width)
        self._top = 0.0
        self._top = float(self.log_density(np.array(self.centre)))

    def log_density(self, u: Array) -> Array:
        """A convolution, by the trapezoid rule about the integrand's peak, which solves a quadratic."""
        peak, width = self._peak(u)
        nearly_normal = min(self.rate.b, self.rate.a + self.inverse.shape) > 200 and width.max() < 0.1
        steps, weights = (
            (_EVEN, _EVEN * 0 + 0.75) if nearly_normal else (np.sinh(_STRETCHED), np.cosh(_STRETCHED) / 16)
        )
        logit = peak[..., None] + width[..., None] * steps
        logs = self.rate.log_density(logit) + self.inverse.log_density(Beta.log_value(logit) - u[..., None])
        top = logs.max(axis=-1)
        return top + np.log(np.exp(logs - top[..., None]) @ weights * width) - self._top

    def _peak(self, u: Array) -> tuple[Any, Any]:
        """The maximum in logit p of a log p + b log(1 - p) - y p, and its width."""
        a, b = self.rate.a + self.inverse.shape, self.rate.b
        y = self.inverse.rate * np.exp(-u.clip(-HUGE, HUGE))
        gap = a - b - y
        radical = np.hypot(gap, 2 * math.sqrt(a * b))
        odds = np.where(gap > 0, (np.abs(gap) + radical) / (2 * b), 2 * a / (np.abs(gap) + radical))
        return np.log(odds), (1 + odds) / np.sqrt(a + b * odds**2)

    def reach(self, depth: float) -> tuple[float, float]:
        low, high = Beta.log_value(np.array(self.rate.reach(depth + 5)))
        least, most = self.inverse.reach(depth + 5)
        return low - most, high - least
