"""A belief from a named continuous family, shifted and scaled."""

from functools import cached_property
from typing import Any

import numpy as np

from raiffa.beliefs.continuous import Continuous
from raiffa.beliefs.standard import BETA, GAMMA, NORMAL, RandomVariable, Standard
from raiffa.numeric.exact import Array, floats
from raiffa.numeric.mass import LEVELS
from raiffa.numeric.minima import Optimum
from raiffa.numeric.quadrature import Region
from raiffa.result import show

# Each family's textbook parameters, from SciPy's shapes, loc and scale.
_TEXTBOOK: dict[Standard, Any] = {
    NORMAL: lambda loc, scale: f"normal({show(loc)}, sd={show(scale)})",
    GAMMA: lambda a, loc, scale: None if loc else f"gamma({show(a)}, rate={show(1 / scale)})",
    BETA: lambda a, b, loc, scale: f"beta({show(a)}, {show(b)})" if (loc, scale) == (0, 1) else None,
}


class Distribution(Continuous):
    """loc + scale * Z, for Z from a standard family. Parameters that are arrays make many cases.

    `modern` marks a normal that came as `scipy.stats.Normal`, and so goes back as one.
    """

    def __init__(
        self, family: Standard, *shapes: Any, loc: Any = 0.0, scale: Any = 1.0, modern: bool = False
    ) -> None:
        self.family, self.modern = family, modern
        self.parameters = (floats(loc), floats(scale), *map(floats, shapes))
        self.loc, self.scale, *self.shapes = self.parameters
        self.shape = np.broadcast(*self.parameters).shape
        if family.stein:
            self.method = "closed form where there is one, else adaptive quadrature"

    def _scaled(self, z: Any) -> Any:
        return self.loc + self.scale * z + np.zeros(self.shape)

    @property
    def support(self) -> tuple[Any, Any]:
        low, high = self.family.support(*self.shapes)
        return self._scaled(low), self._scaled(high)

    def log_density(self, theta: Array, *parameters: Array) -> Array:
        loc, scale, *shapes = parameters
        with np.errstate(all="ignore"):
            logs = self.family.logpdf((theta - loc) / scale, *shapes) - np.log(scale)
        return np.where(np.isnan(logs), -np.inf, logs)

    @cached_property
    def region(self) -> Region:
        with np.errstate(all="ignore"):
            marks = self.quantile(LEVELS.reshape(-1, *(1,) * len(self.shape)))
        median = marks[len(LEVELS) // 2]
        return Region(np.where(np.isfinite(marks), marks, median).clip(-1e150, 1e150), median, *self.support)

    def cdf(self, x: Any) -> Any:
        return self.family.cdf((floats(x) - self.loc) / self.scale, *self.shapes)

    def quantile(self, q: Any) -> Any:
        return self._scaled(self.family.ppf(floats(q), *self.shapes))

    def mean(self) -> Any:
        moments = self.family.moments(*self.shapes)
        if moments:
            return self._scaled(moments[0])
        median = self.region.centre  # measured from here, a symmetric belief's mean has no rounding error
        return median + self.expect(np.subtract, median)

    def variance(self) -> Any:
        moments = self.family.moments(*self.shapes)
        return self.scale**2 * moments[1] + np.zeros(self.shape) if moments else super().variance()

    def log_mgf(self, t: Any) -> Any:
        if not self.family.log_mgf:
            return super().log_mgf(t)
        return float(t) * self.loc + self.family.log_mgf(float(t) * self.scale, *self.shapes)

    def fractile(self, q: Any) -> Optimum:
        if not self.family.stein:
            return super().fractile(q)
        z = self.family.ppf(float(q), *self.shapes)
        with np.errstate(all="ignore"):
            pinball = (
                self.scale * self.family.stein(z, *self.shapes) * np.exp(self.family.logpdf(z, *self.shapes))
            )
        at = self._scaled(z)
        exact = np.isfinite(pinball).all()  # unless the quantile has rounded onto a pole
        return Optimum(at, at, pinball + np.zeros(self.shape) if exact else self._pinball(float(q), at))

    def mode(self, tolerance: Any = 0) -> Optimum:
        z = self.family.mode(*self.shapes) if self.family.mode and not tolerance else None
        if z is None:
            return super().mode(tolerance)
        at = self._scaled(z)
        return Optimum(at, at, np.zeros(self.shape))

    def export(self) -> Any:
        from scipy import stats

        loc, scale, *shapes = (each[()] for each in self.parameters)
        if isinstance(self.family, RandomVariable):
            return self.family.scipy
        if self.modern:
            return stats.Normal(mu=loc, sigma=scale)
        if self.family is NORMAL:
            return stats.norm(loc, scale)
        given = {"loc": loc} if np.any(loc) else {}
        return self.family.scipy(*shapes, **given, **({"scale": scale} if np.any(scale != 1) else {}))

    def __repr__(self) -> str:
        if self.shape:
            return f"{np.prod(self.shape):,} {self.family.name} distributions"
        loc, scale, *shapes = map(float, self.parameters)
        textbook = _TEXTBOOK[self.family](*shapes, loc, scale) if self.family in _TEXTBOOK else None
        given = [
            *map(show, shapes),
            *[f"loc={show(loc)}"] * (loc != 0),
            *[f"scale={show(scale)}"] * (scale != 1),
        ]
        return textbook or self.family.name + (f"({', '.join(given)})" if given else "")
