"""Adaptive integration of many cases at once, over panels placed where the mass is.

The caller gives landmarks in the mass. Ladders of panels run from there to each end of the support,
and what lies beyond the last rung is summed as a power law, which also tells a divergent integral.
Gauss-Lobatto nodes include a panel's ends, so no step or peak can hide beside an edge.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre

from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array, floats

Integrand = Callable[..., Array]  # (points, *arguments) -> components x points; the first is a density

TOLERANCE = 1e-10  # of a panel's error, relative to the whole integral
ERROR = 1e-8  # the relative error that results claim
ORDER = 16
RUNGS = 14
FEW, PIECES = 24, 8  # so few panels are each cut into so many
MAX_DEPTH = 120  # times that a panel may be split
BLOCK = 256  # cases integrated together
MAX_PANELS = 20_000  # for one case, beyond those that it starts with


class Region(NamedTuple):
    """Where to integrate: `landmarks` along a first axis, a `centre` in the mass, and the support's ends."""

    landmarks: Array
    centre: Any
    low: Any
    high: Any


class Panels(NamedTuple):
    """A converged partition. `values` and `tails` have a row per component; `ends` are the last rungs."""

    left: Array
    right: Array
    case: Array
    values: Array
    ends: Array
    tails: Array

    def totals(self) -> Array:
        with np.errstate(invalid="ignore"):
            return _by_case(self.values, self.case, self.ends.shape[1]) + self.tails.sum(axis=1)


@cache
def _lobatto() -> tuple[Array, Array, Array]:
    """Nodes and weights on (0, 1), and the rows that give the two highest Legendre coefficients."""
    last = legendre.Legendre.basis(ORDER - 1)
    nodes = np.concatenate([[-1], np.sort(last.deriv().roots().real), [1]])
    weights = 1 / (ORDER * (ORDER - 1) * last(nodes) ** 2)
    highest = np.linalg.inv(legendre.legvander(nodes, ORDER - 1))[-2:]
    # The end nodes stand just inside, so that a step at an edge belongs to neither panel.
    return np.clip((nodes + 1) / 2, 2.0**-42, 1 - 2.0**-42), weights, highest


def nodes(left: Array, right: Array) -> tuple[Array, Array]:
    """The points and weights of each panel, down a new first axis."""
    unit, weights, _ = _lobatto()
    width = right - left
    points = left + unit[:, None] * width
    points[0] = np.maximum(points[0], np.nextafter(left, right))
    points[-1] = np.minimum(points[-1], np.nextafter(right, left))
    return points, weights[:, None] * width


def integrate(
    integrand: Integrand, region: Region, arguments: Sequence[Any] = (), breaks: Sequence[Any] = ()
) -> Array:
    """The integral of each component, for each case. A divergent one is infinite, or NaN if it has no sign.

    Cases are the broadcast of the region, the `arguments` and the `breaks`, which are known kinks.
    """
    shape = np.broadcast_shapes(*map(np.shape, (region.centre, *arguments, *breaks)))
    totals = [panels.totals() for panels in partitions(integrand, region, arguments, breaks)]
    return np.concatenate(totals, axis=1).reshape(-1, *shape)


def partitions(
    integrand: Integrand, region: Region, arguments: Sequence[Any] = (), breaks: Sequence[Any] = ()
) -> Iterator[Panels]:
    """The converged panels of each block of `BLOCK` cases, in flat order."""
    shape = np.broadcast_shapes(*map(np.shape, (region.centre, *arguments, *breaks)))

    def flat(values: Any) -> Array:
        return np.broadcast_to(values, shape).reshape(-1)

    marks = np.broadcast_to(np.moveaxis(region.landmarks, 0, -1), (*shape, len(region.landmarks)))
    marks = marks.reshape(-1, marks.shape[-1])
    centre, low, high = (flat(floats(each)) for each in region[1:])
    arguments, kinks = [flat(each) for each in arguments], [flat(floats(each)) for each in breaks]
    for start in range(0, len(centre), BLOCK):
        block = slice(start, start + BLOCK)
        part = Region(marks[block].T, centre[block], low[block], high[block])
        with np.errstate(all="ignore"):
            edges = _edges(part, [each[block] for each in kinks])
            panels = _refine(integrand, part, edges, [each[block] for each in arguments])
        yield panels


def _ladder(region: Region, end: Array, outer: Array, side: int) -> Array:
    """Edges from the centre towards one end, in geometric steps."""
    steps = np.arange(1, RUNGS + 1)[:, None] / RUNGS
    spread = np.maximum(np.ptp(region.landmarks, axis=0), np.abs(region.centre) * 1e-15 + 1e-300)
    outwards = outer + side * np.minimum(spread * (1e12**steps - 1), 1e150)
    gap = np.maximum(np.abs(end - region.centre), 1e-280)
    # Beside an end that is not zero, floats are too sparse to follow a singularity very far.
    sparse = np.abs(end) * np.clip(gap / np.abs(end) * 1e-6, 2.0**-48, 2.0**-32)
    nearest = np.fmax(np.minimum(gap * 1e-13, np.abs(end - outer) * 1e-3).clip(1e-290), sparse)
    return np.where(np.isfinite(end), end - side * gap * (nearest / gap) ** steps, outwards)


def _edges(region: Region, breaks: list[Array]) -> Array:
    # A ladder starts beyond every kink, or its last rungs would not show how the integrand ends.
    inner = [np.where((region.low < each) & (each < region.high), each, region.centre) for each in breaks]
    region = region._replace(landmarks=np.vstack([region.landmarks, *inner]))
    below = _ladder(region, region.low, region.landmarks.min(axis=0), -1)
    above = _ladder(region, region.high, region.landmarks.max(axis=0), +1)
    edges = np.vstack([below, above, region.landmarks, region.centre])
    return np.sort(np.fmin(np.fmax(edges, below[-1]), above[-1]), axis=0)


def _by_case(values: Array, case: Array, count: int) -> Array:
    return np.array([np.bincount(case, row, count) for row in values], dtype=float)


def _refine(integrand: Integrand, region: Region, edges: Array, arguments: list[Array]) -> Panels:
    count, ends = edges.shape[1], edges[[0, -1]]
    limits = np.array([region.low, region.high])
    origins = np.where(np.isfinite(limits), limits, region.centre)
    probes = origins + (ends - origins) * np.where(np.isfinite(limits), 4, 0.25)
    seen = integrand(np.vstack([edges, probes]), *arguments)
    alive = seen[0, :-2] != 0
    rows, case = np.nonzero((alive[:-1] | alive[1:]) & (edges[:-1] < edges[1:]))
    left, right = edges[rows, case], edges[rows + 1, case]

    def measure(left: Array, right: Array, case: Array) -> Array:
        """The integral, the integral of the absolute value, and the error: 3 x components x panels."""
        _, weights, highest = _lobatto()
        values = integrand(nodes(left, right)[0], *(each[case] for each in arguments))
        sums = [weights @ values, weights @ np.abs(values), np.abs(highest @ values).sum(axis=1) / 4]
        return np.array(sums) * (right - left)

    sums = measure(left, right, case) if len(case) else np.zeros((3, len(seen), 0))
    most = np.bincount(case, minlength=count) + MAX_PANELS
    for _ in range(MAX_DEPTH):
        scale = _by_case(sums[1], case, count)
        split = (sums[2] > TOLERANCE * scale[:, case]).any(axis=0)
        split &= right - left > np.maximum(64 * np.spacing(np.abs(left)), 1e-295)
        split &= (np.bincount(case, minlength=count) < most)[case]
        if not split.any():
            break
        # A round has a fixed cost, so a few panels are cut finely, to close in on a kink in fewer rounds.
        pieces = PIECES if split.sum() <= FEW else 2
        cuts = _cuts(left[split], right[split], origins[:, case[split]], pieces)
        a, b, whose = cuts[:-1].ravel(), cuts[1:].ravel(), np.tile(case[split], pieces)
        parts = measure(a, b, whose)
        _forgive_noise(sums[..., split], parts, pieces)
        left, right = np.concatenate([left[~split], a]), np.concatenate([right[~split], b])
        case, sums = (
            np.concatenate([case[~split], whose]),
            np.concatenate([sums[..., ~split], parts], axis=2),
        )
    # A panel that never settled holds a pole.
    values = np.where(sums[2] > 1e-4 * scale[:, case], np.nan, sums[0])
    tails = _tails(seen[:, [0, -3]], seen[:, -2:], np.abs(ends - origins), np.abs(probes - origins), scale)
    return Panels(left, right, case, values, ends, tails)


def _cuts(left: Array, right: Array, origins: Array, pieces: int) -> Array:
    """The edges of equal pieces, or of geometric ones where the distance from an end varies widely."""
    shares = np.arange(pieces + 1)[:, None] / pieces
    cuts = left + shares * (right - left)
    for origin in origins:
        ratio = (right - origin) / (left - origin)
        wide = np.isfinite(ratio) & (ratio > 0) & ((ratio > 8) | (ratio < 1 / 8))
        if wide.any():
            cuts = np.where(wide, origin + (left - origin) * ratio**shares, cuts)
    cuts[0], cuts[-1] = left, right
    return cuts


def _forgive_noise(whole: Array, parts: Array, pieces: int) -> None:
    """Zero the errors that splitting cannot lower. Rounding noise stays in most pieces; a kink, in one."""
    errors = np.sort(parts[2].reshape(len(parts[2]), pieces, -1), axis=1)
    noise = (errors[:, (pieces - 1) // 2] > whole[2] / (16 * pieces)) & (errors.sum(axis=1) < 1e-6 * whole[1])
    parts[2][np.tile(noise, pieces)] = 0


def _tails(last: Array, inner: Array, last_distance: Array, inner_distance: Array, scale: Array) -> Array:
    """The integral beyond each last rung, of the power law through the two outermost values."""
    last, inner = last * last_distance, inner * inner_distance
    decay = np.log(np.abs(inner / last)) / np.abs(np.log(inner_distance / last_distance))
    # A bounded function, such as a cosine, may seem to grow between two points of a tail that has no mass.
    bounded = np.abs(last) * scale[0] <= 1e3 * scale[:, None] * last[0]
    negligible = (np.abs(last) <= 1e-15 * scale[:, None]) & (bounded | (decay > 1e-5)) & np.isfinite(last)
    return np.where(negligible, 0, np.where(decay > 1e-5, last / decay, last * np.inf))


def features(integrand: Integrand, region: Region) -> Array:
    """Edges that pin down what the region's own landmarks did not resolve, in one case.

    They belong to the narrowest panels in each run of panels that had to be split.
    """
    (panels,) = partitions(integrand, region)
    order = np.argsort(panels.left)
    left, right, marks = panels.left[order], panels.right[order], region.landmarks
    split = ~(np.isin(left, marks) & np.isin(right, marks)) & (marks.min() <= left) & (right <= marks.max())
    width = np.pad(right - left, 1, constant_values=np.inf)
    narrowest = split & (width[1:-1] < 0.9 * width[:-2]) & (width[1:-1] <= 1.1 * width[2:])
    siblings = np.add.outer(np.flatnonzero(narrowest), np.arange(PIECES)).clip(max=len(left) - 1)
    return np.concatenate([left[narrowest], right[siblings].ravel()])


def rule(integrand: Integrand, region: Region, density: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Sorted points, and probabilities for them, that integrate every component of one case."""
    (panels,) = partitions(integrand, region)
    if not np.isfinite(panels.totals()).all():
        raise RaiffaError(
            "an expected value does not exist: it is infinite or undefined somewhere that the prior allows, "
            "or the prior's tails are too heavy for it"
        )
    points, weights = (each.ravel() for each in nodes(panels.left, panels.right))
    weights = np.concatenate([weights * density(points), panels.tails[0].ravel()])
    points = np.concatenate([points, panels.ends.ravel()])
    order = np.argsort(points)
    order = order[weights[order] > 0]
    return points[order], weights[order] / weights.sum()


def invert(density: Callable[[Array], Array], panels: Panels, levels: Array, case: Array) -> Array:
    """The points below which lie these shares of each case's mass: Newton's method within one panel."""
    order = np.lexsort((panels.left, panels.case))
    left, right, whose, masses = (
        panels.left[order],
        panels.right[order],
        panels.case[order],
        panels.values[0][order],
    )
    totals, count = panels.totals()[0], panels.ends.shape[1]
    first = np.searchsorted(whose, np.arange(count + 1))
    below = np.zeros((count, np.diff(first).max() + 1))
    below[whose, np.arange(len(whose)) - first[whose] + 1] = masses
    below = np.cumsum(below, axis=1) + panels.tails[0, 0][:, None]
    wanted = levels * totals[case]
    passed = np.searchsorted(below[0], wanted) if count == 1 else (below[case] < wanted[:, None]).sum(axis=1)
    step = (passed - 1).clip(0, np.diff(first)[case] - 1)
    panel = first[case] + step
    start, low, high, wanted = left[panel], left[panel], right[panel], wanted - below[case, step]
    with np.errstate(all="ignore"):
        x = low + (high - low) * np.nan_to_num(wanted / masses[panel]).clip(0, 1)
        for _ in range(80):
            points, weights = nodes(start, x)
            values = density(points)
            excess = (weights * values).sum(axis=0) - wanted
            low, high = np.where(excess < 0, x, low), np.where(excess < 0, high, x)
            newton = x - excess / values[-1]
            previous, x = x, np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
            if (np.abs(x - previous) <= 1e-11 * (right - left)[panel] + 2 * np.spacing(np.abs(x))).all():
                break
    return x
