"""Compiled loops, and the rule for when they are worth waiting for. Only the submodules import numba."""

from collections import defaultdict
from collections.abc import Hashable

LOADING = 0.25  # seconds to import numba and read a kernel from its cache on disk
COMPILING = 0.6  # seconds for a loop that is in no cache

_forgone: defaultdict[Hashable, float] = defaultdict(float)


def repays(kernel: Hashable, saving: float, price: float = LOADING) -> bool:
    """Whether to use a kernel that would save so many seconds of this job.

    This is the ski-rental rule: go without until the savings forgone add up to the price. A single small
    job never waits, and no run of jobs loses more than the price.
    """
    _forgone[kernel] += saving
    return _forgone[kernel] >= price
