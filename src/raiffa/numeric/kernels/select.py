"""Quantiles by counting. No draw is moved, and weights cost one more load.

One pass that vectorises gives the weight at or below a pivot, and the draws next to the pivot on either
side. These close a bracket on the quantile in about eight passes over a column that stays in cache. Ties
only help, and order does not matter. Pivots come from a small sample, and then by interpolation.
"""

import numpy as np

from raiffa.numeric.exact import Array
from raiffa.numeric.kernels.compiler import SUMS, greater, kernel, lesser, where

Pair = tuple[float, float]

KNOTS = 24  # the size of the sample
PATIENCE = 12  # passes, after which every other pivot halves the bracket's exponent and digits


@kernel()
def quantiles(tile: Array, weights: Array | None, lower: float, upper: float, out: Array) -> None:
    """For each row of `tile`, fill a column of `out` with four numbers, or with NaN if a draw is not finite.

    They are the least draws at which the cumulative weight reaches `lower` and `upper`, and the total
    distances from the first of these to the draws above it and below it.
    """
    knots = np.empty(min(KNOTS, tile.shape[1] // 64))
    for column in range(len(tile)):
        draws = tile[column]
        if not _finite(draws):
            for field in range(4):
                out[field, column] = np.nan
            continue
        _sample(draws, knots)
        low, reached, following = _select(draws, weights, lower, knots)
        if reached >= upper:
            following = low
        elif weights is not None:  # the next draw may have no weight
            following = _select(draws, weights, upper, knots)[0]
        out[0, column], out[1, column] = low, following
        out[2, column], out[3, column] = _distances(draws, weights, low)


@kernel(SUMS)
def _finite(draws: Array) -> bool:
    total = 0.0
    for index in range(len(draws)):
        total += draws[index] * 0.0
    return total == 0


@kernel()
def _sample(draws: Array, knots: Array) -> None:
    """Evenly spaced draws, sorted by insertion."""
    for count in range(len(knots)):
        knot = draws[(2 * count + 1) * len(draws) // (2 * len(knots))]
        place = count
        while place and knots[place - 1] > knot:
            knots[place] = knots[place - 1]
            place -= 1
        knots[place] = knot


@kernel()
def _select(draws: Array, weights: Array | None, target: float, knots: Array) -> tuple[float, float, float]:
    """The least draw whose cumulative weight reaches `target`, that weight, and the next draw above."""
    low, high, following = -np.inf, np.inf, np.inf
    before, through = 0.0, float(len(draws)) if weights is None else 1.0  # weights below low, and up to high
    ends = low, high
    first, last, passes, streak = 0, len(knots), 0, 0
    while low < high:
        share = (target - before) / (through - before)
        if first < last:
            pivot = knots[min(first + int(share * (last - first)), last - 1)]
        else:
            if low == -np.inf:
                low = _split(draws, weights, -np.inf, ends)[2]
            if high == np.inf:
                high = _split(draws, weights, np.inf, ends)[1]
            pivot = _between(low, high, share, streak, passes)
        weight, below, above = _split(draws, weights, pivot, ends)
        passes += 1
        if weight >= target or above == np.inf:
            high, through, following, streak = below, weight, above, min(streak, 0) - 1
        else:
            low, before, streak = above, weight, max(streak, 0) + 1
        while first < last and knots[first] < low:
            first += 1
        while first < last and knots[last - 1] >= high:
            last -= 1
    return low, through, following


@kernel()
def _between(low: float, high: float, share: float, streak: int, passes: int) -> float:
    """A pivot in [low, high): by false position, pushed further each time that the same end has moved."""
    if passes > PATIENCE and passes % 2:
        pivot = 0.0 if low < 0 < high else np.sqrt(abs(low) + 1e-308) * np.sqrt(abs(high) + 1e-308)
        pivot = -pivot if high <= 0 else pivot
    else:
        if abs(streak) > 1:
            push = float(1 << min(abs(streak) - 1, 30))
            odds = push if streak > 0 else 1 / push
            share = share * odds / (share * odds + 1 - share)
        pivot = (1 - share) * low + share * high
    if low <= pivot < high:
        return pivot
    return np.nextafter(high, low) if pivot >= high else low


@kernel(SUMS)
def _split(draws: Array, weights: Array | None, pivot: float, ends: Pair) -> tuple[float, float, float]:
    """The weight at or below the pivot, the greatest draw there, and the least draw above.

    `ends` holds the two infinities. As constants, LLVM would fold them into a form that it cannot vectorise.
    """
    floor, ceiling = ends
    weight, below, above = 0.0, floor, ceiling
    for index in range(len(draws)):
        draw = draws[index]
        left = draw <= pivot
        weight += where(left, 1.0 if weights is None else weights[index], 0.0)
        below = greater(below, where(left, draw, floor))
        above = lesser(above, where(left, ceiling, draw))
    return weight, below, above


@kernel(SUMS)
def _distances(draws: Array, weights: Array | None, point: float) -> Pair:
    above = below = 0.0
    for index in range(len(draws)):
        gap = (draws[index] - point) * (1.0 if weights is None else weights[index])
        above += greater(gap, 0.0)
        below += greater(-gap, 0.0)
    return above, below
