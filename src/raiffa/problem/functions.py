"""Stakes that are functions of the unknowns, and the scenarios on which they are averaged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from raiffa.beliefs.atoms import Atoms
from raiffa.beliefs.base import Belief
from raiffa.beliefs.joint import Joint
from raiffa.beliefs.table import ProbabilityTable
from raiffa.errors import RaiffaError
from raiffa.numeric.choice import Sense
from raiffa.numeric.exact import Array, alike, floats, generator, is_exact
from raiffa.problem.payoffs import Payoff
from raiffa.problem.scenarios import QUADRATURE, Scenarios
from raiffa.problem.stakes import Stakes
from raiffa.result import Block, Table

SOBOL_BATCHES, SOBOL_POINTS = 16, 2**13  # independent scrambles, and the points in each


@dataclass(frozen=True)
class Functions(Stakes):
    actions: Sequence[Any]
    payoffs: Sequence[Payoff]
    sense: Sense
    names: Sequence[Any] = ()
    states: Sequence[Any] | None = None
    relative: bool = False  # to the best action in each state

    @cached_property
    def counts(self) -> bool:  # type: ignore[override]
        return any(payoff.counts for payoff in self.payoffs)

    def loss(self, unknowns: Mapping[Any, Array], n: int) -> Array:
        """Actions x the given values of the unknowns."""
        rows = self.sense.to_loss(np.array(alike(*(payoff.values(unknowns, n) for payoff in self.payoffs))))
        if not is_exact(rows) and np.isnan(rows).any():
            action, case = np.argwhere(np.isnan(rows))[0]
            where = ", ".join(f"{name or 'theta'} = {float(v[case]):g}" for name, v in unknowns.items())
            raise RaiffaError(f"the {self.sense} of {self.actions[action]!r} is undefined at {where}")
        return rows - rows.min(axis=0) if self.relative else rows

    def lines(self, n: int) -> Array | None:
        lines = [payoff.line(n) for payoff in self.payoffs]
        if None in lines or len(self.names) > 1 or self.relative:
            return None
        return self.sense.to_loss(np.array(lines))

    def scenarios(self, problem: Any, n: int, breaks: Any, rng: Any) -> Scenarios:
        belief = problem.belief
        if len(self.names) == 1:
            return self._along_one(problem, belief.unknown(self.names[0]), n, breaks)
        if isinstance(belief, Joint):
            unknowns = _sobol(belief, rng) if rng is not None else _default_sobol(belief)
            size, batches = SOBOL_BATCHES * SOBOL_POINTS, SOBOL_BATCHES
            weights, method = np.full(size, 1 / size), f"{size:,} scrambled Sobol points"
        else:
            unknowns = {name: floats(belief.unknown(name).points) for name in self.names}
            weights, batches, method = floats(belief.weights), len(belief.weights), "the mean over draws"
        return Scenarios(self._finite(unknowns, n), weights, method, unknowns, batches=batches)

    def _finite(self, unknowns: Mapping[Any, Array], n: int) -> Array:
        loss = self.loss(unknowns, n)
        if not is_exact(loss) and np.isinf(loss).any():
            raise RaiffaError(
                f"the {self.sense} of {self.actions[int(np.isinf(loss).any(axis=1).argmax())]!r} is infinite"
            )
        return loss

    def _along_one(self, problem: Any, belief: Belief, n: int, breaks: Any) -> Scenarios:
        name = self.names[0]
        if isinstance(belief, Atoms):
            points, weights = belief.nodes()
            sampled = problem.belief.sampled
            loss, weights = alike(self._finite({name: points}, n), weights)
            method = "enumeration" if isinstance(belief, ProbabilityTable) else belief.method
            return Scenarios(loss, weights, method, {name: points}, self.states, len(points) * sampled)
        usual = self.loss({name: belief.landmarks().mean(keepdims=True)}, n)

        def rows(theta: Array) -> Array:
            loss = floats(self.loss({name: theta}, n))
            # Regret has the kinks at which the best action changes. The second term masks its rounding.
            regret = loss - loss.min(axis=0) + 1e-4 * np.abs(loss).max(axis=0)
            return np.vstack(
                [loss, regret, *([problem.utility.relative(-loss, -usual)] if problem.utility else [])]
            )

        points, weights = belief.nodes(rows, breaks)
        if problem.utility:  # which may be undefined far out in a tail that counts for nothing
            shares = np.abs(np.vstack([rows(points), np.ones(len(points))])) * weights
            matters = (shares > 1e-18 * shares.sum(axis=1, keepdims=True)).any(axis=0)
            points, weights = points[matters], weights[matters]
        return Scenarios(floats(self._finite({name: points}, n)), weights, QUADRATURE, {name: points})

    def regret(self) -> Stakes:
        return replace(self, relative=True)

    def describe(self, problem: Any) -> Iterator[Block]:
        yield f"The prior: {problem.belief}."
        title = f"regret, from each action's {self.sense}" if self.relative else str(self.sense)
        yield Table("", ["action", title], [self.actions, [payoff.text for payoff in self.payoffs]])


def _sobol(belief: Joint, rng: Any = None) -> dict[Any, Array]:
    from scipy.stats import qmc

    for name, marginal in belief.marginals.items():
        marginal.single(f"the unknown {name!r}")
    runs = [
        qmc.Sobol(len(belief.names), rng=each).random(SOBOL_POINTS)
        for each in generator(rng).spawn(SOBOL_BATCHES)
    ]
    return belief.sample(np.vstack(runs).T + 2.0**-31)  # the middle of each cell of 30 bits, so never 0


_default_sobol = lru_cache(maxsize=2)(_sobol)
