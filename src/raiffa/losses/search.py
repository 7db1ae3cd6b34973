"""The best action under a loss that has no closed form for it: a scan, then refinement."""

from typing import TYPE_CHECKING

import numpy as np

from raiffa.beliefs.base import Belief
from raiffa.errors import RaiffaError
from raiffa.numeric.minima import Optimum, lowest

if TYPE_CHECKING:
    from raiffa.losses.base import Loss

SCAN = 64  # trial actions across the belief
BEYOND = np.geomspace(0.25, 1e9, 17)  # more on each side, in units of its range: a loss may aim outside it


def search(loss: "Loss", belief: Belief, low: float = -np.inf, high: float = np.inf) -> Optimum:
    """The actions of least expected loss between `low` and `high`."""
    grid = belief.grid(SCAN // 4 if loss.convex else SCAN)
    reach = np.multiply.outer(BEYOND, np.maximum(np.ptp(grid, axis=0), np.abs(grid[0]) * 1e-3 + 1e-300))
    grid = np.concatenate([grid[0] - reach[::-1], grid, grid[-1] + reach])
    limits = grid[0], grid[-1]
    if np.isfinite(high - low):
        grid = np.concatenate([grid, np.add.outer(np.linspace(low, high, SCAN // 2), np.zeros(belief.shape))])
    best = lowest(lambda action: loss.expected(belief, action), np.sort(grid.clip(low, high), axis=0))
    runaway = ((best.low <= limits[0] + reach[0]) & (low == -np.inf)) | (
        (best.high >= limits[1] - reach[0]) & (high == np.inf)
    )
    if (runaway & np.isfinite(best.value)).any():
        raise RaiffaError(
            f"under {loss} there is no best action: the expected loss never rises as the action goes to "
            "an extreme. Bound the action with actions=(low, high)"
        )
    missing = np.where(np.isfinite(best.value), 0, np.nan)
    return best._replace(low=best.low + missing, high=best.high + missing)
