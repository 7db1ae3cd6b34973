"""Which arm is best, and by how much: integrals of the arms' densities and distribution functions."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from raiffa.applied.ab_test.posteriors import Posterior
from raiffa.numeric.exact import Array
from raiffa.numeric.panels import Panels, refined, roughness
from raiffa.numeric.roots import root

TOLERANCE = 1e-8  # relative, of every probability and expected loss
MARGIN = 25.0  # how far, in logs, the tails are followed below the smallest answer
SHALLOW, DEEPEST = 45.0, 720.0


class Comparison(NamedTuple):
    probability_best: Array
    expected_loss: Array


def compare(arms: Sequence[Posterior]) -> Comparison:
    """P(i is best) = ∫ f_i ∏ F_j, over j ≠ i. For the arm b of highest mean, the expected loss is
    ∫ F_b (1 - ∏ F_j); any other arm loses the difference of the means besides. No term cancels another.
    """
    means = np.array([arm.mean for arm in arms])
    leader = int(means.argmax())
    best = arms[leader]
    apart = max((arm.centre - best.centre) ** 2 / (arm.width**2 + best.width**2) for arm in arms) / 2
    depth = min(max(SHALLOW, 1.1 * apart + MARGIN + 5), DEEPEST)
    while True:
        chances, loss = _followed_to(depth, arms, leader)
        needed = MARGIN - math.log(max(min(chances.min(), loss / math.sqrt(_scale(best))), 1e-310))
        if needed <= depth or depth == DEEPEST:
            return Comparison(chances, means[leader] - means + loss)
        depth = min(max(needed, 2 * depth), DEEPEST)


def _scale(arm: Posterior) -> float:
    return min(arm.variance, arm.mean**2)


def _followed_to(depth: float, arms: Sequence[Posterior], leader: int) -> tuple[Array, float]:
    reaches = [arm.reach(depth) for arm in arms]
    floor = max(low for low, _ in reaches)
    live = [i for i, (_, high) in enumerate(reaches) if high > floor or i == leader]
    live.sort(key=lambda i: i != leader)
    chances, loss = np.zeros(len(arms)), 0.0
    if len(live) == 1:
        chances[leader] = 1.0
    else:
        edges = np.unique(np.concatenate([_edges(arms[i], *reaches[i], depth) for i in live]))
        chances[live], loss = refined(edges, partial(_attempt, [arms[i] for i in live], depth))
    return chances, loss


def _edges(arm: Posterior, low: float, high: float, depth: float) -> Array:
    """Panels over which the density falls by about e^7. Steps are powers of 2, so that arms share edges."""
    step = 2.0 ** math.floor(math.log2((high - low) * 2.5 / depth))
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step


def _densities(arms: Sequence[Posterior], depth: float, panels: Panels) -> tuple[Array, Array]:
    """Each arm's density, and a mask of the panels on which one is not yet accurate relative to its size."""
    logs = np.array([arm.log_density(panels.nodes) for arm in arms])
    heights = np.exp(np.maximum(logs, -DEEPEST - 30, out=logs), out=logs)
    least = np.minimum(heights[..., 0], heights[..., -1])
    rough = roughness(heights) > 10 * TOLERANCE * least + math.exp(-depth)
    heights /= panels.parts(heights).sum(axis=-1)[:, None, None]
    return heights, rough.any(axis=0)


def _attempt(arms: Sequence[Posterior], depth: float, panels: Panels) -> tuple[tuple[Array, float], Array]:
    """The leader is the first arm."""
    densities, rough = _densities(arms, depth, panels)
    if rough.any():
        return (densities, math.nan), rough
    below, above = np.abs(panels.below(densities)), np.abs(panels.above(densities[1:]))
    integrands = np.empty((len(arms) + 1, *panels.nodes.shape))
    # Products of the arms before and after each one. Some rival is above u if a first one is.
    before, beaten = below[0], 0.0
    integrands[:-1] = densities
    for i in range(1, len(arms)):
        integrands[i] *= before
        beaten = beaten + before * above[i - 1]
        before = before * below[i]
    after = below[-1]
    for i in range(len(arms) - 2, -1, -1):
        integrands[i] *= after
        after = after * below[i]
    unit = math.sqrt(_scale(arms[0]))
    integrands[-1] = beaten * np.exp(np.minimum(arms[0].log_slope(panels.nodes) - math.log(unit), 600))
    totals = panels.parts(integrands).sum(axis=-1)
    allowed = 10 * TOLERANCE * totals + math.exp(MARGIN / 2 - depth)
    rough = (roughness(integrands) * panels.halves > allowed[:, None]).any(axis=0)
    return (np.minimum(totals[:-1], 1), float(totals[-1]) * unit), rough


class Tabulated:
    """One arm's density and distribution function, at any point of its line."""

    def __init__(self, arm: Posterior) -> None:
        def attempt(panels: Panels) -> tuple[tuple[Panels, Array], Array]:
            densities, rough = _densities([arm], SHALLOW, panels)
            return (panels, densities[0]), rough

        panels, density = refined(_edges(arm, *arm.reach(SHALLOW), SHALLOW), attempt)
        below = panels.below(density)
        self.arm, self.edges = arm, panels.edges
        self.pdf, self.cdf = panels.interpolant(density), panels.interpolant(below)
        self._levels = np.maximum.accumulate(below.ravel()), arm.log_value(panels.nodes.ravel())

    def roughly(self, levels: Array) -> Array:
        """Quantiles of log theta, good enough to start a search or frame a picture."""
        return np.interp(levels, *self._levels)


def log_ratio(top: Tabulated, bottom: Tabulated, level: float) -> float:
    """The quantile of log(top / bottom) at a level."""
    from statistics import NormalDist

    if level > 0.5:
        return -log_ratio(bottom, top, 1 - level)
    probit = NormalDist().inv_cdf
    (a, middle, b), (c, base, d) = (each.roughly(np.array([0.16, 0.5, 0.84])) for each in (top, bottom))
    scale = math.hypot(b - a, d - c) / 2

    def excess(shift: Array, _: Array) -> Array:
        chance = _chance_below(top, bottom, float(shift[0]), level)
        return np.array([probit(min(max(chance, 1e-300), 1 - 1e-16)) - probit(level)])

    return float(root(excess, middle - base + probit(level) * scale, scale, TOLERANCE)[0])


def _chance_below(top: Tabulated, bottom: Tabulated, shift: float, level: float) -> float:
    """P(top < exp(shift) bottom), accurate relative to `level`."""
    line = top.arm

    def attempt(panels: Panels) -> tuple[float, Array]:
        values = bottom.pdf(panels.nodes) * top.cdf(line.position(line.log_value(panels.nodes) + shift))
        return float(panels.parts(values).sum()), roughness(values) * panels.halves > TOLERANCE * level

    edges = np.concatenate([bottom.edges, line.position(line.log_value(top.edges) - shift)])
    return refined(np.unique(edges.clip(bottom.edges[0], bottom.edges[-1])), attempt)
