"""Utility in a staged model: it applies to the total of a whole history, not to each payoff."""

from collections.abc import Callable
from typing import Any

import numpy as np

from raiffa.analysis.information import price
from raiffa.diagrams.recall import same
from raiffa.numeric.exact import Array, Number, floats
from raiffa.utilities import Exponential, Utility


def tolerance_of(utility: Utility | None) -> float | None:
    """The risk tolerance, if the utility has a constant one. Sure amounts then pass through it."""
    return utility.tolerance if isinstance(utility, Exponential) else None


def certain_losses(utility: Utility, losses: Array, fold: Callable[[Array], Any]) -> Array:
    """The certainty equivalents of what `fold` makes of total losses, by averaging and minimising."""

    def average(scores: Array) -> Array:
        # A utility may hand over scores that fall as the payoff rises, where that keeps more digits.
        sign = 1 if scores.flat[losses.argmax()] >= scores.flat[losses.argmin()] else -1
        return sign * floats(fold(np.asarray(sign * scores)))

    return -utility.under(average, -losses)


def indifference_price(informed: Callable[[Number], Number], base: Number, utility: Utility | None) -> Number:
    """The price at which the loss with information, `informed(price)`, rises to the `base` loss."""
    if utility is None:
        free = informed(0)
        return 0 * base if free > base or same(free, base) else base - free
    return max(price(lambda paid: informed(paid) - paid, base), 0.0)
