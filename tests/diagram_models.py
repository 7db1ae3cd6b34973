"""Diagrams for the tests and benchmarks, and a brute force that shares no code with the solver."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from raiffa import Diagram


def oil(number=float):
    def table(cells):
        return np.vectorize(lambda cell: number(Fraction(cell)), otypes=[object])(cells).tolist()

    seismic = [[".1", ".3", ".6"], [".3", ".4", ".3"], [".5", ".4", ".1"]]
    return (
        Diagram()
        .chance("oil", ["dry", "wet", "soaking"], table([".5", ".3", ".2"]))
        .decision("test", ["yes", "no"])
        .chance("result", ["closed", "open", "diffuse"], table([seismic, [["1/3"] * 3] * 3]), ["test", "oil"])
        .decision("drill", ["yes", "no"], ["test", "result"])
        .payoff("fee", table(["-10", "0"]), ["test"])
        .payoff("profit", table([["-70", "50", "200"], ["0", "0", "0"]]), ["drill", "oil"])
    )


def pigs(months):
    health, course = ["ill", "well"], [[[0.5, 0.5], [0.9, 0.1]], [[0.1, 0.9], [0.2, 0.8]]]
    diagram = Diagram().chance("h0", health, [0.1, 0.9])
    for t in range(months):
        diagram.chance(f"t{t}", ["positive", "negative"], [[0.8, 0.2], [0.1, 0.9]], [f"h{t}"])
        diagram.decision(f"d{t}", ["treat", "leave"], [f"t{t}"]).payoff(f"c{t}", [-100.0, 0.0], [f"d{t}"])
        diagram.chance(f"h{t + 1}", health, course, [f"h{t}", f"d{t}"])
    return diagram.payoff("price", [300.0, 1000.0], [f"h{months}"])


def symptoms(count):
    rng = np.random.default_rng(count)
    diagram = Diagram().chance("fault", ["yes", "no"], [0.2, 0.8])
    for k in range(count):
        diagram.chance(f"s{k}", ["seen", "unseen"], rng.dirichlet([2, 2], 2), ["fault"])
    diagram.decision("repair", ["yes", "no"], [f"s{k}" for k in range(count)])
    return diagram.payoff("gain", [[-20.0, -20.0], [-100.0, 0.0]], ["repair", "fault"])


def chain(stages, size=3):
    """A Markov decision process: each decision sees the state."""
    rng, states = np.random.default_rng(stages), [f"x{k}" for k in range(size)]
    diagram = Diagram().chance("s0", states, rng.dirichlet(np.ones(size)))
    for t in range(stages):
        family = [f"s{t}", f"d{t}"]
        diagram.decision(f"d{t}", ["a", "b"], family[:1]).payoff(f"r{t}", rng.normal(size=(size, 2)), family)
        diagram.chance(f"s{t + 1}", states, rng.dirichlet(np.ones(size), (size, 2)), family)
    return diagram


def random_diagram(seed, exact=False):
    """Up to 5 chance nodes and 3 decisions, with zero probabilities, ties and parts that nothing joins."""
    rng, diagram, sizes = np.random.default_rng(seed), Diagram(), {}
    density = rng.uniform(0.2, 0.7)

    def some(most):
        return [str(name) for name in rng.permutation(list(sizes)) if rng.random() < density][:most]

    kinds = rng.permutation(list("c" * rng.integers(1, 6) + "d" * rng.choice([0, 1, 2, 2, 2, 3, 3, 3])))
    policies = 1
    for place, kind in enumerate(kinds):
        name, size, parents = f"{kind}{place}", int(rng.choice([1, 2, 3], p=[0.04, 0.7, 0.26])), some(3)
        if kind == "d":
            while parents and policies * size ** math.prod(sizes[p] for p in parents) > 600:
                parents.pop()
            policies *= size ** math.prod(sizes[p] for p in parents)
            diagram.decision(name, range(size), parents)
        else:
            counts = rng.integers(0, 5, [*(sizes[p] for p in parents), size]) ** 2
            counts[..., 0] += counts.sum(axis=-1) == 0
            counts = counts * Fraction(1) if exact else counts
            diagram.chance(name, range(size), counts / counts.sum(axis=-1, keepdims=True), parents)
        sizes[name] = size
    for place in range(rng.integers(1, 4)):
        parents = some(4)
        amounts = rng.integers(-9, 10, [sizes[p] for p in parents])
        diagram.payoff(f"u{place}", np.asarray(amounts if exact else amounts * 1.0), parents)
    return diagram


class BruteForce:
    """The whole joint table: one axis for every chance node and decision."""

    def __init__(self, diagram, utility=lambda total: total, evidence=None):
        self.nodes = {name: node for name, node in diagram.nodes.items() if node.states}
        self.decisions = [name for name, node in self.nodes.items() if node.kind == "decision"]
        shape = [len(node.states) for node in self.nodes.values()]
        self.index = dict(zip(self.nodes, np.indices(shape), strict=True))
        self.weight, self.total = np.ones(shape), np.zeros(shape)
        for name, node in diagram.nodes.items():
            if node.kind == "chance":
                self.weight *= self.spread(node.table, [*node.parents, name])
            elif node.kind == "payoff":
                self.total += self.spread(node.table, node.parents)
        for name, state in (evidence or {}).items():
            self.weight *= self.index[name] == self.nodes[name].states.index(state)
        self.mass = self.weight.sum() / math.prod(len(self.nodes[name].states) for name in self.decisions)
        self.worth = self.weight * utility(self.total) / (self.mass or 1)

    def spread(self, table, names):
        return np.asarray(table, dtype=float)[tuple(self.index[name] for name in names)]

    def perfect(self, order=None, sees=None):
        """Sum, maximise, sum, from the end. `sees` adds to what decisions observe."""
        names, steps = list(self.nodes), []
        for decision in order or self.decisions:
            steps += [*self.nodes[decision].parents, *(sees or {}).get(decision, ()), decision]
        worth = self.worth
        for name in reversed(dict.fromkeys([*steps, *names])):
            worth = (np.max if name in self.decisions else np.sum)(
                worth, axis=names.index(name), keepdims=True
            )
        return worth.item()

    def limited(self):
        """Every combination of policies."""
        masks = []
        for name in self.decisions:
            node = self.nodes[name]
            shape = [len(self.nodes[parent].states) for parent in node.parents]
            policies = product(range(len(node.states)), repeat=math.prod(shape))
            masks.append(
                [self.spread(np.reshape(p, shape), node.parents) == self.index[name] for p in policies]
            )
        return max((self.worth * math.prod(chosen)).sum() for chosen in product(*masks))

    def follow(self, policy):
        """The probability of each cell when these callable policies are followed."""
        weight = self.weight / self.mass
        for name, rule in policy.items():
            states = [self.nodes[each].states for each in rule.needs]
            actions = [
                self.nodes[name].states.index(rule(dict(zip(rule.needs, seen, strict=True))))
                for seen in product(*states)
            ]
            weight = weight * (
                self.spread(np.reshape(actions, list(map(len, states))), rule.needs) == self.index[name]
            )
        return weight


def is_wrong(seed):
    """Whether a value, or what its own policy earns, differs from brute force under either memory."""
    from raiffa import solve

    diagram = random_diagram(seed, exact=seed % 4 == 0)
    brute = BruteForce(diagram)
    for memory, best in ("perfect", brute.perfect()), ("limited", brute.limited()):
        solution = solve(diagram, memory=memory, order=brute.decisions)
        earned = (brute.follow(solution.policy) * brute.total).sum()
        found = [float(solution.expected), earned, float(solution.risk_profile.mean)]
        peeks = memory == "limited" and any(
            set(rule.needs) - set(diagram.nodes[name].parents) for name, rule in solution.policy.items()
        )
        if peeks or not solution.optimal or not np.allclose(found, best, rtol=0, atol=1e-9):
            return True
    return False
