"""The conjugate prior of greatest marginal likelihood, and the posterior of its two parameters."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import hermite_e, legendre

from raiffa.applied.shrink.fit import Doubt, Fit
from raiffa.applied.shrink.groups import Groups
from raiffa.beliefs.atoms import Atoms
from raiffa.beliefs.base import Belief
from raiffa.numeric.exact import Array
from raiffa.numeric.logs import log_sum_exp
from raiffa.numeric.minima import lowest

STRIDE = 0.7  # of the scan, in the log of the spread: less than the width of any one group's likelihood
NEGLIGIBLE = 16.0  # a fall in the log posterior
SETTLED = 0.05  # the standard deviation of the log spread below which one component serves


class Slice(NamedTuple):
    """One spread, its unnormalised log posterior, and a quadrature rule for the centre given it."""

    spread: float
    log_density: float
    centres: Array
    weights: Array


class ConjugateFit(Fit):
    """Spreads are searched at the positions log(1 + spread / least), which start at zero."""

    method = "a conjugate prior fitted by marginal likelihood; intervals integrate over its parameters"
    breadth = 16

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        halfway, self._ceiling, farthest = groups.spread_scales()
        self._usual = min(float(np.median(halfway)), self._ceiling)
        self._least = min(float(halfway.min()), self._ceiling) / math.sqrt(groups.counts.sum())
        end = math.log1p(farthest / self._least)
        self._scan = np.linspace(0, end, int(end / STRIDE) + 2)
        self._position = 0.0 if groups.pooled in groups.domain else self._likeliest()
        self.spread = self._spread(self._position)
        if self.spread:
            self._start = groups.prior(groups.best_centre(self.spread), self.spread)
            self.mean, self.prior = float(np.divide(*self._start)), groups.belief(*self._start)
        else:
            self.mean, self.prior = groups.pooled, Atoms(np.array([groups.pooled]), np.ones(1))

    def _spread(self, position: float) -> float:
        return self._least * math.expm1(position)

    def _profile(self, position: float) -> float:
        spread = self._spread(position)
        return float(self.groups.log_marginal(np.array([self.groups.best_centre(spread)]), spread)[0])

    def _likeliest(self) -> float:
        """The global maximum: with unequal sizes the likelihood can have several. A tie goes to zero."""
        alike = self._profile(0.0)
        gain = np.vectorize(lambda position: self._profile(position) - alike, otypes=[float])
        best = lowest(lambda positions: -gain(positions), self._scan, noise=0)
        return float(best.point) if -best.value > 1e-9 + 1e-14 * abs(alike) else 0.0

    @property
    def parameters(self) -> dict[str, Any]:
        return self.groups.parameters(self.mean, self.spread)

    @cached_property
    def log_likelihood(self) -> float:
        return (
            0.0
            if self.mean in self.groups.domain
            else self._profile(self._position) + self.groups.log_constant
        )

    def posterior(self, groups: Groups) -> Belief:
        if not self.spread:
            return Atoms(np.array([self.mean]), np.ones((1, len(groups))))
        return groups.belief(self._start[0] + groups.total, self._start[1] + groups.size)

    def doubt(self, groups: Groups) -> Doubt:
        """One component for each spread, with the moments that it has over the centre: for means, exactly."""
        weights, slices = self._hyperposterior
        parts = []
        for each in slices:
            total, size = groups.prior(each.centres[:, None], each.spread)
            parts.append(
                Doubt(each.weights[:, None], total + groups.total, size + groups.size).merged(groups)
            )
        doubt = Doubt(weights[:, None], *np.stack(parts, axis=1))
        if len(slices) > 2:
            return doubt
        return Doubt(np.ones((1, 1)), *np.array(doubt.merged(groups))[:, None])

    @cached_property
    def _hyperposterior(self) -> tuple[Array, list[Slice]]:
        """A quadrature rule for the spread, with as few nodes as its uncertainty and the groups call for."""
        low, high = self._bulk()
        nodes, weights = legendre.leggauss(24 if len(self.groups) > 2000 else 40)
        positions = low + (high - low) * (nodes + 1) / 2
        logs = np.array([self._slice(each).log_density for each in positions])
        weights = weights * np.exp(logs - logs.max())
        weights /= weights.sum()
        levels = np.log(np.expm1(positions))
        settled = weights @ (levels - weights @ levels) ** 2 < SETTLED**2
        count = 2 if settled else 5 if len(self.groups) > 2000 else 12
        roots, weights = _gauss_rule(np.sqrt(positions), weights, count)
        return weights, [self._slice(each**2) for each in roots]

    def _bulk(self) -> tuple[float, float]:
        """The positions between which the posterior lies, found by closing in on it."""
        if self.mean in self.groups.domain:  # with no event at all, the data say nothing of the spread
            return 0.0, math.log1p(self._ceiling / self._least)
        low, high = 0.0, float(self._scan[-1])
        while True:
            trials = np.union1d(np.linspace(low, high, 12), [min(max(self._position, low), high)])
            logs = np.array([self._slice(each, rough=True).log_density for each in trials])
            held = np.flatnonzero(logs > logs.max() - NEGLIGIBLE)
            low, high = trials[max(held[0] - 1, 0)], trials[min(held[-1] + 1, len(trials) - 1)]
            if len(held) > 5 or high - low < 1e-6:
                return low, high

    def _slice(self, position: float, rough: bool = False) -> Slice:
        """The prior is flat in the spread up to the usual noise, then in its root up to the ceiling."""
        groups, spread = self.groups, self._spread(position)
        centre = groups.best_centre(spread, weight=1)
        width = groups.centre_width(centre, spread)
        steps, logs = _LAPLACE if rough else _HERMITE if width < 0.03 or not groups.padding else _TRAPEZOID
        centres = centre + width * steps
        logs = logs + groups.log_centre_prior(centres) + groups.log_marginal(centres, spread)
        total = float(log_sum_exp(logs))
        prior = position - math.log(spread + self._usual) / 2 - math.log1p(spread / self._ceiling)
        return Slice(spread, total + math.log(width) + prior, centres, np.exp(logs - total))


def _hermite(count: int) -> tuple[Array, Array]:
    steps, weights = hermite_e.hermegauss(count)
    return steps, np.log(weights) + steps**2 / 2


# Rules for a peak of unit width: their steps and log weights.
_LAPLACE, _HERMITE = _hermite(1), _hermite(3)
_TRAPEZOID = np.linspace(-7.2, 7.2, 19), np.full(19, math.log(0.8))


def _gauss_rule(points: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """The `count` points and weights that keep a discrete measure's first moments (Golub and Welsch 1969)."""
    mean = weights @ points
    scaled = (points - mean) / np.ptp(points)
    basis = np.linalg.qr(np.sqrt(weights)[:, None] * legendre.legvander(scaled, count - 1))[0]
    nodes, vectors = np.linalg.eigh(basis.T @ (points[:, None] * basis))
    return nodes, vectors[0] ** 2
