"""Attitudes to risk. A utility replaces the mean of a gamble by its certainty equivalent.

Certainty equivalents nest as means do: that of a gamble over gambles is that of the gamble over their
certainty equivalents. So every question keeps to the payoff's own units throughout.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array, floats, number, positive
from raiffa.numeric.functions import evaluate
from raiffa.numeric.logs import log, log_sum_exp
from raiffa.numeric.minima import boundary
from raiffa.result import show

__all__ = ["Custom", "Exponential", "Log", "Power", "Utility", "as_utility"]


class Utility:
    """An increasing function of the payoff."""

    wealth_free = False  # whether a sure payment changes no preference

    def __call__(self, payoffs: Any) -> Array:
        raise NotImplementedError

    def inverse(self, utilities: Array, low: float, high: float) -> Array:
        """The payoffs, known to lie between `low` and `high`, that have these utilities."""
        lows, highs = np.full(np.shape(utilities), low), np.full(np.shape(utilities), high)
        return boundary(lambda payoffs: self(payoffs) <= utilities, lows, highs, steps=64)

    def certainty_equivalent(self, payoffs: Any, weights: Any, ruin: bool = False) -> Array:
        """The sure payoff that is worth as much as the gamble: u^-1(u(payoffs) @ weights).

        States run along the last axis of `payoffs` and the first of `weights`. A payoff that has no
        utility is refused or, with `ruin`, makes any gamble that risks it worth minus infinity.
        """
        return self.under(lambda utilities: utilities @ floats(weights), payoffs, ruin)

    def under(self, average: Callable[[Array], Array], payoffs: Any, ruin: bool = False) -> Array:
        """The certainty equivalent under any way of averaging."""
        payoffs = floats(payoffs)
        with np.errstate(all="ignore"):
            utilities = self(payoffs)
            fine = np.isfinite(utilities)
            if fine.all():
                return self.inverse(average(utilities), payoffs.min(), payoffs.max())
            if not ruin:
                bad = payoffs[~fine].min()
                raise RaiffaError(f"{self} is not defined at the payoff {bad:g}{self._remedy(bad)}")
            safe = self.under(average, np.where(fine, payoffs, payoffs.max())) if fine.any() else -np.inf
            return np.where(average(~fine * 1.0) > 1e-15, -np.inf, safe)

    def relative(self, payoffs: Array, usual: Array) -> Array:
        """A function of the same shape as the utility, kept within the range of floats near `usual`."""
        return np.nan_to_num(self(payoffs), nan=0, neginf=0)

    def _remedy(self, payoff: float) -> str:
        return ""


@dataclass(frozen=True)
class Exponential(Utility):
    """1 - exp(-payoff / tolerance): the same aversion to risk at every wealth. A negative tolerance seeks it.

    >>> print(f"{Exponential(100).certainty_equivalent([100, -50], [0.5, 0.5]):.4f}")
    -0.8266
    """

    tolerance: float
    wealth_free = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "tolerance", float(number(self.tolerance, "the risk tolerance")))
        if not self.tolerance:
            raise RaiffaError("the risk tolerance is 0: the maximin criterion is that limit")

    def __call__(self, payoffs: Any) -> Array:
        return -np.sign(self.tolerance) * np.expm1(-floats(payoffs) / self.tolerance)

    def certainty_equivalent(self, payoffs: Any, weights: Any, ruin: bool = False) -> Array:
        logs = -floats(payoffs) / self.tolerance
        if np.ptp(logs) < 600:
            return super().certainty_equivalent(payoffs, weights)
        columns = log(floats(weights)).reshape(logs.shape[-1], -1).T
        sums = np.stack([log_sum_exp(logs + column, axis=-1) for column in columns], axis=-1)
        return -self.tolerance * sums.reshape(logs.shape[:-1] + np.shape(weights)[1:])

    def under(self, average: Callable[[Array], Array], payoffs: Any, ruin: bool = False) -> Array:
        logs = -floats(payoffs) / self.tolerance
        top, span = logs.max(), np.ptp(logs)
        if span > 700:
            raise RaiffaError(f"the payoffs span over 700 times the risk tolerance of {self.tolerance:g}")
        # Each form keeps the digits that the other would lose.
        mean = np.log1p(average(np.expm1(logs - top))) if span < 1 else log(average(np.exp(logs - top)))
        return -self.tolerance * (top + mean)

    def relative(self, payoffs: Array, usual: Array) -> Array:
        return self(payoffs - usual)

    def __str__(self) -> str:
        return f"exponential utility (risk tolerance {show(self.tolerance)})"


@dataclass(frozen=True)
class Power(Utility):
    """(wealth + payoff)^exponent / exponent, whose relative aversion to risk is 1 - exponent.

    >>> print(f"{Power(0.5).certainty_equivalent([0, 100], [0.5, 0.5]):.1f}")
    25.0
    """

    exponent: float
    wealth: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "exponent", float(number(self.exponent, "the exponent")))
        object.__setattr__(self, "wealth", float(positive(self.wealth, "the wealth", or_zero=True)))

    def __call__(self, payoffs: Any) -> Array:
        total = self.wealth + floats(payoffs)
        return np.where(
            total < 0, np.nan, total**self.exponent / self.exponent if self.exponent else np.log(total)
        )

    def inverse(self, utilities: Array, low: float, high: float) -> Array:
        total = (self.exponent * utilities) ** (1 / self.exponent) if self.exponent else np.exp(utilities)
        return total - self.wealth

    def _remedy(self, payoff: float) -> str:
        return f": the wealth must be above {abs(payoff):g}"

    def __str__(self) -> str:
        return f"power utility (exponent {show(self.exponent)}, wealth {show(self.wealth)})"


class Log(Power):
    """log(wealth + payoff): the limit of `Power` as its exponent goes to 0."""

    def __init__(self, wealth: Any = 0) -> None:
        super().__init__(0, wealth)

    def __str__(self) -> str:
        return f"logarithmic utility (wealth {show(self.wealth)})"


@dataclass(frozen=True)
class Custom(Utility):
    """Any increasing function of the payoff. It is inverted by bisection."""

    function: Callable[[Any], Any]

    def __call__(self, payoffs: Any) -> Array:
        return evaluate(self.function, floats(payoffs))

    def inverse(self, utilities: Array, low: float, high: float) -> Array:
        payoffs = np.linspace(low, high, 257)
        values = self(payoffs)
        falls = np.diff(values) < -1e-12 * np.abs(values).max()
        if falls.any() or (values[0] == values[-1] and high - low > 1e-9 * abs(high)):
            raise RaiffaError(
                f"the utility must increase, but does not near the payoff {payoffs[falls.argmax()]:g}"
            )
        return super().inverse(utilities, low, high)

    def __str__(self) -> str:
        return "the given utility"


def as_utility(utility: Any) -> Utility:
    """A family from `utilities`, or an increasing function, as a `Utility`."""
    if isinstance(utility, type) or not callable(utility):
        raise RaiffaError(
            f"the utility is {utility!r}: expected, say, utilities.Exponential(100), or a function"
        )
    return utility if isinstance(utility, Utility) else Custom(utility)
