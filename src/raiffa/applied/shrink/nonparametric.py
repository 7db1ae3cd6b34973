"""The prior of any shape that has the greatest likelihood: a few atoms on a grid."""

from functools import cached_property
from typing import Any

import numpy as np

from raiffa.applied.shrink.fit import Doubt, Fit
from raiffa.applied.shrink.groups import Groups
from raiffa.beliefs.atoms import Atoms
from raiffa.beliefs.base import Belief
from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array, array, floats, whole
from raiffa.numeric.logs import log_sum_exp
from raiffa.numeric.npmle import npmle

GRID = 300
MAX_GRID = 2000
CELLS = 5_000_000  # entries of the likelihood matrix, above which like groups are merged more coarsely
MAX_CELLS = 50_000_000
EXACT = 2000  # groups that are fitted one by one
FINEST, COARSEST = 1 / 64, 1 / 2  # the width of a cell of merged groups, in standard errors


class NonparametricFit(Fit):
    method = "the nonparametric maximum likelihood prior, with intervals from a smoothed copy of it"

    def __init__(self, groups: Groups, grid: Any = None) -> None:
        self.groups, points = groups, _grid(groups, grid)
        self._cells = _merged(groups, len(points))
        logs = self._cells.log_kernel(points[:, None])
        logs -= logs.max(axis=0)
        # The floor keeps subnormal numbers, which are slow, out of the products.
        likelihood = np.exp(np.maximum(logs, -100, out=logs), out=logs)
        weights, self.error = npmle(likelihood, self._cells.counts / self._cells.counts.sum())
        held = weights > 1e-12
        self.points, self.weights = points[held], weights[held] / weights[held].sum()
        self.prior, self.breadth = Atoms(self.points, self.weights), len(self.points)

    @property
    def parameters(self) -> dict[str, Any]:
        mean, sd = float(self.prior.mean()), float(self.prior.variance() ** 0.5)
        return {
            "family": "nonparametric",
            "mean": mean,
            "sd": sd,
            "points": self.points,
            "weights": self.weights,
        }

    def _log_joint(self, groups: Groups) -> Array:
        return groups.log_kernel(self.points[:, None]) + np.log(self.weights)[:, None]

    @cached_property
    def log_likelihood(self) -> float:
        parts = self.groups.pieces(self.breadth)
        return (
            float(sum(log_sum_exp(self._log_joint(part)) @ part.counts for part in parts))
            + self.groups.log_constant
        )

    def posterior(self, groups: Groups) -> Belief:
        return Atoms(self.points, _normalised(self._log_joint(groups)))

    @cached_property
    def _support(self) -> tuple[Array, Array]:
        """For each atom, the usual size of the groups that it explains, and how much to blur it.

        An atom that rests on m other groups stands for a cluster whose place and width the data cannot
        resolve. Its blur, a variance in units of the noise, is m^(-1/4) + 4/m: so a lone group keeps its
        raw interval. The form is a rule of thumb, and its coverage is checked by simulation.
        """
        members = _normalised(self._log_joint(self._cells)) * self._cells.counts
        counts = members.sum(axis=1)
        sizes = np.exp(members @ np.log(self._cells.size) / counts)
        levels = self.groups.stabilise(self.points)
        nearby = np.exp(-2 * sizes[:, None] * np.subtract.outer(levels, levels) ** 2) @ counts
        others = np.maximum(nearby - 1, 0.02)
        return sizes[:, None], (others**-0.25 + 4 / others)[:, None]

    def doubt(self, groups: Groups) -> Doubt:
        """Each atom becomes a conjugate prior, so that the posterior is a mixture in closed form."""
        sizes, blur = self._support
        strength = np.minimum(sizes, np.where(groups.size > 0, groups.size, sizes.min())) / blur
        total, size = groups.padded(self.points[:, None] * strength, strength)
        before = groups.belief(total, size)
        total, size = total + groups.total, size + groups.size
        theta = total / size  # Bayes' theorem at any one point gives the marginal likelihood
        logs = groups.log_kernel(theta) + before.logpdf(theta) - groups.belief(total, size).logpdf(theta)
        return Doubt(_normalised(logs + np.log(self.weights)[:, None]), total, size)


def _normalised(logs: Array) -> Array:
    weights = np.exp(logs - logs.max(axis=0))
    weights /= weights.sum(axis=0)
    return weights


def _grid(groups: Groups, given: Any) -> Array:
    """Even steps on the stabilised scale, and more points beside groups that are too precise for those."""
    if np.ndim(given):
        points = np.unique(floats(array(given, "the grid")))
        if not 0 < len(points) <= MAX_GRID or points[0] < groups.domain[0] or points[-1] > groups.domain[1]:
            raise RaiffaError(
                f"the grid must have 1 to {MAX_GRID:,} points, each a value that {groups.noun} can take"
            )
        return points
    count = GRID if given is None else whole(given, "the grid", least=2)
    if count > MAX_GRID:
        raise RaiffaError(f"a grid of {count:,} points is more than the limit of {MAX_GRID:,}")
    levels, errors = groups.stabilise(groups.raw), groups.size**-0.5
    even, step = np.linspace(levels.min(), levels.max(), count, retstep=True)
    for fineness in (0.25, 0.5, 1, 2):  # the most that a step may be, in standard errors
        precise = errors * max(fineness, 0.5) < step
        steps = np.exp2(np.floor(np.log2(errors[precise] * fineness)))
        points = np.union1d(even, (np.round(levels[precise] / steps) * steps).clip(even[0], even[-1]))
        if len(points) <= (MAX_GRID if fineness >= 1 else max(count, MAX_GRID // 2)):
            return groups.unstabilise(points)
    raise RaiffaError(
        f"the groups are so precise, beside their range, that a nonparametric prior needs over {MAX_GRID:,} "
        "grid points. They have little to borrow from each other: use the conjugate prior"
    )


def _merged(groups: Groups, points: int) -> Groups:
    """Like groups as one, at their centroid, which changes the likelihood only to second order."""
    if len(groups) <= EXACT:
        return groups
    levels, logs, width = groups.stabilise(groups.raw), np.log(groups.size), FINEST
    while True:
        band = np.round((logs - logs.min()) / (2 * width))
        place = np.floor((levels - levels.min()) * np.exp(logs.min() / 2 + band * width) / width)
        cell = np.unique(place * (band.max() + 1) + band, return_inverse=True)[1]
        entries = (cell.max() + 1) * points
        if entries <= CELLS or (width >= 1 / 8 and entries <= MAX_CELLS):
            counts = np.bincount(cell, groups.counts)
            total, size = (
                np.bincount(cell, groups.counts * each) / counts for each in (groups.total, groups.size)
            )
            return type(groups)(total, size, counts)
        if width >= COARSEST:
            raise RaiffaError(
                f"the groups differ so much that a nonparametric prior needs over {MAX_CELLS:,} likelihoods: "
                "use the conjugate prior"
            )
        width *= 2
