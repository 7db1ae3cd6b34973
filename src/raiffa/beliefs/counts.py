"""A belief from one of SciPy's discrete families."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from raiffa.beliefs.atoms import Atoms
from raiffa.beliefs.base import Belief, Function
from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array
from raiffa.numeric.functions import evaluate
from raiffa.numeric.logs import log_sum_exp
from raiffa.result import show

MAX_TERMS = 20_000_000  # values of a count that are summed, over all cases
NEGLIGIBLE = -27.0  # the log of the share of a sum that may be left out


class Counts(Atoms):
    """A distribution on whole numbers, summed over a window that widens until the rest is negligible."""

    method = "a sum over the counts that carry the mass"

    def __init__(self, distribution: Any, like: Belief | None = None) -> None:
        self.distribution, self._like = distribution, like
        self.shape = np.shape(distribution.logpmf(0))
        if np.isnan(self.support).any():
            raise RaiffaError(f"{self} has parameters that its family does not allow")

    @classmethod
    def named(cls, name: str, *parameters: Any) -> "Counts":
        """From the family of this name in `scipy.stats`, which is not loaded until now."""
        from scipy import stats

        return cls(getattr(stats, name)(*parameters))

    @property
    def support(self) -> tuple[Any, Any]:
        return self.distribution.support()

    def _window(self, log_size: Function, depth: int = 0) -> tuple[Array, Array] | None:
        """Counts and their log probabilities, enough for the sum of probability times exp(log_size).

        It is `None` if the sum is infinite.
        """
        low, high = self.support
        with np.errstate(all="ignore"):
            spread = getattr(self.distribution, "std", None) or self.distribution.standard_deviation
            mean, sd = self.distribution.mean(), spread()
            anchor = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0))
            centre = anchor + np.round(np.where(np.isfinite(mean), mean - anchor, 0))
            reach = int(min(10 * np.max(np.where(np.isfinite(sd), sd, 0)), MAX_TERMS)) + 32
            while (length := int(min(2 * reach, np.max(high - low * 1.0))) + 1) * centre.size <= MAX_TERMS:
                steps = np.arange(length, dtype=float).reshape(-1, *(1,) * max(depth, len(self.shape)))
                counts = np.maximum(np.minimum(centre - reach, high - (length - 1.0)), low) + steps
                logs = self.distribution.logpmf(counts)
                terms = np.where(logs > -np.inf, logs + log_size(counts), -np.inf)
                # The terms beyond an edge may fall as slowly as a power, so count each `length` times.
                below = np.where(counts[0] > low, terms[:4].max(axis=0), -np.inf)
                above = np.where(counts[-1] < high, terms[-4:].max(axis=0), -np.inf)
                if not (np.maximum(below, above) + np.log(length) > log_sum_exp(terms) + NEGLIGIBLE).any():
                    return counts, logs
                reach *= 4
            # A sum is finite if its terms fall faster than 1 / count, as measured far beyond the mass.
            far = np.reshape([1, 2], (2, *(1,) * max(depth, len(self.shape)))) * np.round(1e3 * reach)
            far = np.where(np.isfinite(high), centre - far, centre + far)
            logs = self.distribution.logpmf(far)
            nearer, further = np.where(logs > -np.inf, logs + log_size(far), -np.inf)
            if ((further > -np.inf) & ~(nearer - further > 1.001 * np.log(2))).any():
                return None
        raise RaiffaError(
            f"{self} spreads over more than {MAX_TERMS:,} counts: use a continuous distribution, or draws"
        )

    @cached_property
    def _bulk(self) -> tuple[Array, Array]:
        window = self._window(lambda counts: 0)
        if window is None:
            raise RaiffaError(f"the probabilities of {self} fall too slowly to be summed: use draws")
        return window[0], np.exp(window[1] - log_sum_exp(window[1]))

    @property
    def points(self) -> Array:  # type: ignore[override]
        return self._bulk[0]

    @property
    def weights(self) -> Array:  # type: ignore[override]
        return self._bulk[1]

    def _widened(self, log_size: Function, arguments: tuple[Any, ...]) -> tuple[Array, Array] | None:
        return self._window(lambda counts: log_size(counts, *arguments), max(map(np.ndim, (0, *arguments))))

    def expect(self, function: Function, *arguments: Any, breaks: Sequence[Any] = ()) -> Any:
        def log_size(*given: Any) -> Array:
            return np.log(np.abs(evaluate(function, *given)) + 1e-300)

        window = self._widened(log_size, arguments)
        if window is None:
            return np.full(np.broadcast_shapes(self.shape, *map(np.shape, arguments)), np.inf)[()]
        return Atoms(window[0], np.exp(window[1] - log_sum_exp(window[1]))).expect(function, *arguments)

    def log_expect(self, log_factor: Function, *arguments: Any, of: Any = None) -> Any:
        window = self._widened(log_factor, arguments)
        if window is None:
            return np.full(np.broadcast_shapes(self.shape, *map(np.shape, arguments)), np.inf)[()]
        with np.errstate(all="ignore"):
            return log_sum_exp(window[1] + log_factor(window[0], *arguments))

    def tilt(self, log_factor: Function, *arguments: Any, of: Any = None) -> Belief:
        window = self._widened(log_factor, arguments)
        if window is None:
            raise RaiffaError("the posterior is improper: its sum is infinite")
        counts, logs = window
        even = Atoms(counts, np.full(len(counts), 1 / len(counts)))
        return even.tilt(lambda theta, *given: logs + log_factor(theta, *given), *arguments)

    def _moment(self, name: str) -> Any:
        """SciPy's, for its own families, which have formulas. For a user's family it truncates a sum."""
        if type(getattr(self.distribution, "dist", None)).__module__ != "scipy.stats._discrete_distns":
            return None
        with np.errstate(all="ignore"):
            value = self.distribution.stats(name)
        return None if np.isnan(value).any() else value[()]

    def mean(self) -> Any:
        return super().mean() if (mean := self._moment("m")) is None else mean

    def variance(self) -> Any:
        return super().variance() if (variance := self._moment("v")) is None else variance

    def cdf(self, x: Any) -> Any:
        return self.distribution.cdf(x)

    def export(self) -> Any:
        return self.distribution

    def __repr__(self) -> str:
        frozen = self.distribution
        if not hasattr(frozen, "dist"):
            return str(frozen)
        given = [*map(show, frozen.args), *(f"{name}={show(value)}" for name, value in frozen.kwds.items())]
        return f"{frozen.dist.name}({', '.join(given)})"
