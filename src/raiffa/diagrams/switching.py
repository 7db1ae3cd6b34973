"""Where the best strategy changes as one input moves.

Each strategy's loss is a line in a probability or a payoff, and the best loss is their lower envelope. So
the nearest switch is found by intersecting the present strategy with the one that is best further on, until
none lies between. That is exact in fractions. A curved input is searched piece by piece.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from raiffa.diagrams.recall import same
from raiffa.numeric.exact import Number


class Dial(NamedTuple):
    """A model as a function of one input: its best loss and strategy, and the loss of any strategy."""

    best: Callable[[Number], tuple[Number, Any]]
    worth: Callable[[Number, Any], Number]
    stakes: float


class Crossing(NamedTuple):
    at: Number
    loss: Number
    before: Any
    after: Any


def crossings(dial: Dial, start: Number, stops: Iterable[Number]) -> Iterator[Crossing]:
    """The switches met on the way from `start` through each of the `stops`, nearest first."""
    strategy = dial.best(start)[1]
    for stop in stops:
        while crossing := _nearest(dial, strategy, start, stop):
            yield crossing
            start, strategy = crossing.at, crossing.after
        start = stop


def _nearest(dial: Dial, strategy: Any, start: Number, stop: Number) -> Crossing | None:
    rival = None
    while True:
        loss, best = dial.best(stop)
        if same(dial.worth(stop, strategy), loss, dial.stakes):
            break
        rival, far = best, stop
        stop = _meeting(dial, strategy, rival, start, stop)
        if same(stop, far):  # a jump: the strategies swap places without meeting
            break
    return None if rival is None else Crossing(stop, loss, strategy, rival)


def _meeting(dial: Dial, strategy: Any, rival: Any, start: Number, stop: Number) -> Number:
    def excess(at: Number) -> Number:
        return dial.worth(at, strategy) - dial.worth(at, rival)

    near, far = excess(start), excess(stop)
    if near >= 0 or far <= 0:
        return start if near >= 0 else stop
    straight = start + (stop - start) * near / (near - far)
    if same(excess(straight), 0 * near, (far - near) / 100):
        return straight
    from scipy.optimize import brentq

    low, high = sorted([float(start), float(stop)])
    if excess(low) * excess(high) >= 0:
        return straight
    return brentq(lambda at: float(excess(at)), low, high, xtol=1e-15 * (high - low), maxiter=500)
