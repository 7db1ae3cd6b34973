"""Repeated trials reduced to counts: every way to share n trials among k kinds, and its probability."""

import math
from functools import lru_cache

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array, affordable, integers, is_exact, ratio
from raiffa.numeric.logs import log, log_factorial

MAX_OUTCOMES = 2_000_000  # that are listed for one experiment
MAX_COUNTS = 50_000_000  # outcomes times kinds


def how_many(n: int, kinds: int) -> int:
    """The number of tallies, or a refusal if they are too many to list."""
    digits = (math.lgamma(n + kinds) - math.lgamma(n + 1) - math.lgamma(kinds)) / math.log(10)
    if digits > math.log10(min(MAX_OUTCOMES, MAX_COUNTS / kinds)):
        raise RaiffaError(
            f"{n:,} observations of {kinds:,} kinds have about 10^{digits:.1f} outcomes, "
            f"and the limit is {min(MAX_OUTCOMES, MAX_COUNTS // kinds):,}: use fewer observations"
        )
    return math.comb(n + kinds - 1, n)


@lru_cache(maxsize=4)
def tallies(n: int, kinds: int) -> Array:
    """One tally a row, from all of the first kind to all of the last.

    >>> tallies(2, 2).tolist()
    [[2, 0], [1, 1], [0, 2]]
    """
    how_many(n, kinds)
    left = np.array([[n]])  # column j holds the trials left for kinds j and after
    for _ in range(kinds - 1):
        ways = left[:, -1] + 1
        rest = np.arange(ways.sum()) - np.repeat(np.cumsum(ways) - ways, ways)
        left = np.column_stack([np.repeat(left, ways, axis=0), rest])
    return -np.diff(left, append=0, axis=1)


def rank(counts: Array) -> Array:
    """The row of `tallies` in which each of these stands: the combinatorial number system."""
    left = np.cumsum(counts[..., :0:-1], axis=-1)
    ways, rows = np.arange(left.max(initial=0) + 1), np.zeros(counts.shape[:-1], dtype=int)
    for column in np.moveaxis(left, -1, 0):
        rows, ways = rows + ways[column], np.cumsum(ways)
    return rows


def log_kernel(chances: Array, counts: Array) -> Array:
    """The log probability of one sequence with each tally: states x tallies."""
    logs = np.maximum(log(chances), -1e200) @ counts.T  # so that none of an impossible kind counts as certain
    return np.where(logs < -1e199, -np.inf, logs)


def log_multinomial(chances: Array, counts: Array) -> Array:
    """The log probability of each tally, given each state's chances in one trial: states x tallies."""
    return log_kernel(chances, counts) + log_factorial(counts.sum(axis=1)) - log_factorial(counts).sum(axis=1)


def exact_multinomial(chances: Array, counts: Array) -> Array | None:
    """The same probabilities as fractions, unless the chances are floats or the fractions would be slow."""
    n = int(counts[0].sum())
    if not is_exact(chances) or not affordable(len(chances) * counts.size):
        return None
    numerators, denominator = integers(chances)
    if not affordable(len(chances) * counts.size, n * math.log2(denominator + 1)):
        return None
    orders = [math.prod(map(math.comb, np.cumsum(row).tolist(), row.tolist())) for row in counts]
    sequences = (numerators[:, None] ** counts.astype(object)).prod(axis=-1)
    return ratio(sequences * np.array(orders, dtype=object), denominator**n)
