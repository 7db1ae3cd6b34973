"""Sugiyama's layered layout of an acyclic graph.

An arc that skips layers passes through a waypoint in each, which takes up room as a node does. So no arc
crosses a node.
"""

from bisect import bisect, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from random import Random
from statistics import fmean

SWEEPS = 6
_EFFORT = 200  # nodes and waypoints, times fresh starts


@dataclass(frozen=True)
class Layers:
    """Nodes, then waypoints, numbered in one sequence.

    Attributes:
        members: Those of each layer, in order.
        routes: For each arc, all that it passes through from its start to its end.
        before: For each node or waypoint, its neighbours in the layer before.
        after: The same for the layer after.
    """

    members: list[list[int]]
    routes: list[list[int]]
    before: list[list[int]]
    after: list[list[int]]

    @classmethod
    def of(cls, count: int, arcs: Sequence[tuple[int, int]]) -> "Layers":
        depths, routes = _depths(count, arcs), []
        for start, end in arcs:
            skipped = range(depths[start] + 1, depths[end])
            routes.append([start, *range(len(depths), len(depths) + len(skipped)), end])
            depths += skipped
        members: list[list[int]] = [[] for _ in range(max(depths) + 1)]
        layers = cls(members, routes, [[] for _ in depths], [[] for _ in depths])
        for node, depth in enumerate(depths):
            members[depth].append(node)
        for start, end in (step for route in routes for step in pairwise(route)):
            layers.after[start].append(end)
            layers.before[end].append(start)
        members[:] = min(layers._orders(), key=layers._crossings)
        return layers

    def _orders(self) -> Iterator[list[list[int]]]:
        """Orders to choose from. Sweeps get stuck, so a small graph also starts from shuffled ones."""
        rng = Random(0)
        for _ in range(min(1 + _EFFORT // len(self.before), 12)):
            yield from map(self._untangled, range(SWEEPS))
            for layer in self.members:
                rng.shuffle(layer)

    def _untangled(self, sweep: int) -> list[list[int]]:
        """Sort each layer by the mean place of its neighbours, going down on even sweeps and up on odd."""
        layers, neighbours = (self.members[::-1], self.after) if sweep % 2 else (self.members, self.before)
        places: dict[int, float] = {}
        for layer in layers:
            own = {node: (place + 0.5) / len(layer) for place, node in enumerate(layer)}
            layer.sort(key=lambda node: fmean([places[n] for n in neighbours[node]] or [own[node]]))
            places.update({node: (place + 0.5) / len(layer) for place, node in enumerate(layer)})
        return [list(layer) for layer in self.members]

    def _crossings(self, members: list[list[int]]) -> int:
        places, count = {node: place for layer in members for place, node in enumerate(layer)}, 0
        for layer in members:
            ends: list[int] = []
            for end in (end for node in layer for end in sorted(places[each] for each in self.after[node])):
                count += len(ends) - bisect(ends, end)
                insort(ends, end)
        return count

    def spread(self, breadths: Sequence[float]) -> list[float]:
        """The centre of each node along its layer, as near its neighbours' as their breadths allow."""
        centres = [0.0] * len(breadths)
        for sweep in range(2 * SWEEPS):
            for layer in self.members[:: -1 if sweep % 2 else 1]:
                packed = [0, *accumulate((breadths[a] + breadths[b]) / 2 for a, b in pairwise(layer))]
                wanted = (fmean(centres[n] for n in self.before[m] + self.after[m] or [m]) for m in layer)
                slack = _increasing([want - least for want, least in zip(wanted, packed, strict=True)])
                for node, least, extra in zip(layer, packed, slack, strict=True):
                    centres[node] = least + extra
        edge = min(centre - breadth / 2 for centre, breadth in zip(centres, breadths, strict=True))
        return [centre - edge for centre in centres]


def _depths(count: int, arcs: Sequence[tuple[int, int]]) -> list[int]:
    """Each node's layer: after all its parents and, where that shortens arcs, just before its children."""
    parents: dict[int, list[int]] = {node: [] for node in range(count)}
    children: list[list[int]] = [[] for _ in range(count)]
    for start, end in arcs:
        parents[end].append(start)
        children[start].append(end)
    order, depths = list(TopologicalSorter(parents).static_order()), [0] * count
    for node in order:
        depths[node] = max((depths[parent] + 1 for parent in parents[node]), default=0)
    for node in reversed(order):
        if len(children[node]) > len(parents[node]):
            depths[node] = min(depths[child] for child in children[node]) - 1
    return depths


def _increasing(values: list[float]) -> list[float]:
    """The nearest sequence that never falls, by pooling adjacent violators.

    >>> _increasing([1.0, 4.0, 2.0])
    [1.0, 3.0, 3.0]
    """
    pools: list[tuple[float, int]] = []
    for total in values:
        count = 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier, more = pools.pop()
            total, count = total + earlier, count + more
        pools.append((total, count))
    return [total / count for total, count in pools for _ in range(count)]
