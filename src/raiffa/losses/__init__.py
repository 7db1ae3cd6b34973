"""What an estimate costs when it is wrong. Each family names its optimum through a belief's summaries."""

from raiffa.losses.base import Loss
from raiffa.losses.custom import Custom, as_loss
from raiffa.losses.linear import Absolute, IntervalScore, Linear, Quantile
from raiffa.losses.smooth import Huber, Linex, Stein
from raiffa.losses.squared import RelativeSquared, Squared
from raiffa.losses.zero_one import ZeroOne

__all__ = [
    "Absolute",
    "Custom",
    "Huber",
    "IntervalScore",
    "Linear",
    "Linex",
    "Loss",
    "Quantile",
    "RelativeSquared",
    "Squared",
    "Stein",
    "ZeroOne",
    "as_loss",
]
