"""The best action under a loss that has no closed form for it: a scan, then refinement."""

from collections.abc import Callable
from functools import partial, singledispatch
from typing import TYPE_CHECKING

import numpy as np

from raiffa.beliefs.base import Belief
from raiffa.beliefs.draws import Draws
from raiffa.errors import RaiffaError
from raiffa.losses.jumps import corners
from raiffa.numeric.choice import TIE, choose
from raiffa.numeric.exact import Array, floats
from raiffa.numeric.minima import Objective, Optimum, lowest
from raiffa.numeric.summaries.matrix import stretches
from raiffa.numeric.summaries.minimisers import minimisers

if TYPE_CHECKING:
    from raiffa.losses.base import Loss

Search = Callable[..., Optimum]  # of the expected loss, and of points across the belief

FEW = 500  # draws of one quantity, which are searched as a table is, and so have every tie listed
SCAN = 64  # trial actions across the belief
BEYOND = np.geomspace(0.25, 1e9, 17)  # more on each side, in units of its range: a loss may aim outside it


def search(loss: "Loss", belief: Belief, low: float = -np.inf, high: float = np.inf) -> Optimum:
    """The actions of least expected loss between `low` and `high`."""
    best = _run(belief, loss, partial(_best, str(loss), low, high), SCAN // 4 if loss.convex else SCAN)
    if loss.convex or not np.isfinite(best.value).all():
        return best
    trials = corners(loss, belief, best, low, high)
    values = [floats(loss.expected(belief, trials[some])) for some in stretches(len(trials), SCAN)]
    return _improved(best, trials, np.concatenate(values)) if values else best


def _improved(best: Optimum, trials: Array, values: Array) -> Optimum:
    """The first of the best trials, in each case where it beats `best`."""
    values = np.where(np.isfinite(values), values, np.inf)
    with np.errstate(invalid="ignore"):
        row = choose(values, 100 * np.abs(best.value))[None]  # a nudge alone wins nothing
    action, value = (np.take_along_axis(each, row, axis=0)[0] for each in (trials, values))
    better = value < best.value - TIE * np.abs(best.value)
    return Optimum(*np.where(better, [action, action, value], best[:3])) if better.any() else best


@singledispatch
def _run(belief: Belief, loss: "Loss", best: Search, count: int) -> Optimum:
    return best(partial(loss.expected, belief), belief.grid(count))


@_run.register(Draws)
def _run_in_batches(draws: Draws, loss: "Loss", best: Search, count: int) -> Optimum:
    if not draws.shape and draws.count <= FEW:
        return _run.dispatch(Belief)(draws, loss, best, count)
    return Optimum(
        *draws.summary(
            minimisers,
            loss=getattr(loss, "function", loss),
            search=partial(best, rough=True),
            count=count,
        )
    )


def _best(
    name: str, low: float, high: float, expected: Objective, grid: Array, rough: bool = False
) -> Optimum:
    reach = np.multiply.outer(BEYOND, np.maximum(np.ptp(grid, axis=0), np.abs(grid[0]) * 1e-3 + 1e-300))
    grid = np.concatenate([grid[0] - reach[::-1], grid, grid[-1] + reach])
    limits = grid[0] + reach[0], grid[-1] - reach[0]
    if np.isfinite(high - low):
        grid = np.concatenate(
            [grid, np.add.outer(np.linspace(low, high, SCAN // 2), np.zeros(grid.shape[1:]))]
        )
    best = lowest(expected, np.sort(grid.clip(low, high), axis=0), rough=rough)
    runaway = ((best.low <= limits[0]) & (low == -np.inf)) | ((best.high >= limits[1]) & (high == np.inf))
    if (runaway & np.isfinite(best.value)).any():
        raise RaiffaError(
            f"under {name} there is no best action: the expected loss never rises as the action goes to "
            "an extreme. Bound the action with actions=(low, high)"
        )
    missing = np.where(np.isfinite(best.value), 0, np.nan)
    return best._replace(low=best.low + missing, high=best.high + missing)
