"""Learning an event in a tree before its node is reached, by Bayes' rule on the branches that lead to it.

Chance nodes of one name stand for one event. A tree does not say how that event would have turned out on
a path where it is not drawn. It is taken to be unrelated to what happens there, and refused where the
rest of the tree shows otherwise.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from raiffa.diagrams.tables import Axis
from raiffa.diagrams.tree import Tree
from raiffa.errors import RaiffaError, located, unknown
from raiffa.numeric.exact import Number

ROUNDED = 0.005  # probabilities this close are the same one, typed to two places
MAX_VISITS = 20_000_000  # nodes, over all the passes that one question makes


class Forecast(NamedTuple):
    """By node, the distribution of an event given that the node is reached, where the tree gives one.

    `slip` is how far two branches that should agree on it do not.
    """

    event: Axis
    shares: dict[int, list[Number]]
    slip: float


class Scope(NamedTuple):
    """The part of a tree in which something is learnt: the forks, parents first, below some `roots`."""

    tree: Tree
    roots: list[int]
    forks: list[int]
    fixed: Mapping[int, int]

    @classmethod
    def below(cls, tree: Tree, tops: Collection[int], fixed: Mapping[int, int]) -> "Scope":
        inside: dict[int, None] = {}
        roots, tops = [], set(tops)
        for node in tree.forks:
            parent = tree.parents[node]
            if node and parent in inside:
                if fixed.get(parent, node) == node:
                    inside[node] = None
            elif node in tops:
                roots.append(node)
                inside[node] = None
        return cls(tree, roots, list(inside), fixed)

    def events(self) -> dict[str, Axis]:
        """Each event with its outcomes, the last to be drawn first."""
        outcomes: dict[str, dict[Any, None]] = {}
        for node in reversed(self.forks):
            fork = self.tree.forks[node][0]
            if fork.kind == "chance":
                outcomes.setdefault(fork.name, {}).update({branch.name: None for branch in fork.branches})
        return {name: Axis(name, list(states)) for name, states in outcomes.items()}

    def afford(self, passes: int) -> None:
        if passes * len(self.tree) > MAX_VISITS:
            raise RaiffaError("the tree has too many events to learn them together: name fewer")

    def forecast(self, event: Axis, p: list[Number]) -> Forecast:
        shares: dict[int, list[Number]] = {}
        slip = 0.0
        for node in reversed(self.forks):
            fork, first, end = self.tree.forks[node]
            children = [c for c in range(first, end) if p[c] != 0 and self.fixed.get(node, c) == c]
            known = [shares[child] for child in children if child in shares]
            if fork.kind == "chance" and fork.name == event.name:
                if known:
                    raise RaiffaError(f"{event.name!r} is drawn twice on one path: give each its own name")
                own = {branch.name: share for branch, share in zip(fork.branches, p[first:end], strict=True)}
                shares[node] = [own.get(outcome, 0 * p[first]) for outcome in event.states]
            elif fork.kind == "chance" and len(known) == len(children):
                shares[node] = [sum(p[c] * shares[c][k] for c in children) for k in range(len(event.states))]
            elif known:
                slip = max(slip, *(float(max(column) - min(column)) for column in zip(*known, strict=True)))
                if slip > ROUNDED:
                    raise RaiffaError(
                        f"the chances of {event.name!r} differ between the branches of "
                        f"{self.tree.place(node)}, so the tree does not say what knowing it beforehand "
                        "means: use a diagram"
                    )
                shares[node] = known[0]
        return Forecast(event, shares, slip)

    def given(self, forecast: Forecast, outcome: int, p: list[Number]) -> list[Number]:
        """The probability of each branch once the event is known to have this outcome."""
        event, shares, _ = forecast
        after = list(p)
        for node in shares:
            fork, first, end = self.tree.forks[node]
            if fork.kind == "decision" or not shares[node][outcome]:
                continue
            if fork.name == event.name:
                weights = [
                    p[c] * (b.name == event.states[outcome]) for c, b in enumerate(fork.branches, first)
                ]
            else:
                weights = [p[c] * shares.get(c, shares[node])[outcome] for c in range(first, end)]
            total = sum(weights)
            after[first:end] = [weight / total for weight in weights]
        for other in self._also_drawn_apart(forecast, p):
            with located(f"{event.name!r} is not drawn on every path, and once it is known"):
                self.forecast(other, after)
        return after

    def _also_drawn_apart(self, forecast: Forecast, p: list[Number]) -> Iterator[Axis]:
        """The events that are drawn both on paths with this one and on paths without it."""
        after: set[int] = set()
        beside: set[str] = set()
        apart: set[str] = set()
        for node in self.forks:
            fork = self.tree.forks[node][0]
            if (fork.kind == "chance" and fork.name == forecast.event.name) or self.tree.parents[
                node
            ] in after:
                after.add(node)
            if fork.kind == "chance" and p[node] != 0:
                (beside if node in after or node in forecast.shares else apart).add(fork.name)
        self.afford(len(beside & apart))
        return (event for name, event in self.events().items() if name in beside & apart)

    def chosen(self, names: Sequence[str]) -> list[Axis]:
        """These events, the last to be drawn first: what it tells of the earlier ones is then in the tree."""
        events = self.events()
        for name in names:
            if name not in events:
                raise unknown("chance node", name, events)
        return [event for name, event in events.items() if name in names]


def conditioned(
    tree: Tree, p: list[Number], evidence: Mapping[str, Any], fixed: Mapping[int, int]
) -> list[Number]:
    """The probability of each branch, given outcomes that are known from the start."""
    if not evidence:
        return p
    scope = Scope.below(tree, [0], fixed)
    with located("evidence"):
        for event in scope.chosen(list(evidence)):
            forecast, outcome = scope.forecast(event, p), event.position(evidence[event.name])
            if 0 not in forecast.shares or not forecast.shares[0][outcome]:
                raise RaiffaError(f"{event.name} = {evidence[event.name]} has probability zero")
            p = scope.given(forecast, outcome, p)
    return p
