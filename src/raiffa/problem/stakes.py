"""What is at stake, in its four forms: a table, functions of the unknowns, simulation draws, or a loss."""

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
from raiffa.numeric.exact import Array, alike, array, floats, generator, is_exact
from raiffa.problem.payoffs import Payoff
from raiffa.problem.scenarios import QUADRATURE, Scenarios
from raiffa.result import Block, Table

SOBOL_BATCHES, SOBOL_POINTS = 16, 2**13  # independent scrambles, and the points in each


class Stakes:
    """The loss of each action, whatever the form. `problem` supplies the belief, sense and utility."""

    actions: Sequence[Any]
    states: Sequence[Any] | None
    counts = False  # whether it depends on the number of observations made
    top: Any = 0  # the negated least loss of a table

    def scenarios(self, problem: Any, n: int, breaks: Sequence[float], rng: Any) -> Scenarios:
        raise NotImplementedError

    def lines(self, n: int) -> Array | None:
        """Each action's loss as an intercept and a slope in a lone unknown, if all are provably linear."""
        return None

    def regret(self) -> "Stakes":
        raise NotImplementedError

    def describe(self, problem: Any) -> Iterator[Block]:
        raise NotImplementedError


@dataclass(frozen=True)
class Tabulated(Stakes):
    actions: Sequence[Any]
    states: Sequence[Any]
    loss: Array

    @cached_property
    def top(self) -> Any:
        return -self.loss.min()

    @cached_property
    def _numbers(self) -> dict[Any, Array]:
        try:
            return {None: array(list(self.states))}
        except RaiffaError:
            return {}

    def scenarios(self, problem: Any, n: int, breaks: Sequence[float], rng: Any) -> Scenarios:
        loss, prior = self.loss, None
        if problem.belief is not None:
            loss, prior = alike(loss, problem.belief.probabilities, operations=loss.size)
        return Scenarios(loss, prior, "enumeration", _Lazy(lambda: self._numbers), self.states)

    def regret(self) -> Stakes:
        return replace(self, loss=self.loss - self.loss.min(axis=0))

    def describe(self, problem: Any) -> Iterator[Block]:
        rows = problem.sense.from_loss(self.loss)
        names, columns = list(self.actions), list(rows.T)
        if problem.belief is not None:
            names.append("probability")
            columns = list(np.vstack([rows, problem.belief.probabilities]).T)
        yield Table(f"The {problem.sense} table", ["action", *self.states], [names, *columns])


class _Lazy(Mapping[Any, Array]):
    """A mapping that is not built until a question reads it."""

    def __init__(self, build: Any) -> None:
        self._build = build

    def __getitem__(self, name: Any) -> Array:
        return self._build()[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._build())

    def __len__(self) -> int:
        return len(self._build())


@dataclass(frozen=True)
class Simulated(Stakes):
    """One column of losses, and one of each parameter, from each run of a Monte Carlo model."""

    actions: Sequence[Any]
    loss: Array
    parameters: Mapping[Any, Array]
    weights: Array
    states = None

    def scenarios(self, problem: Any, n: int, breaks: Sequence[float], rng: Any) -> Scenarios:
        method = f"the mean of {len(self.weights):,} draws"
        return Scenarios(self.loss, self.weights, method, self.parameters, batches=len(self.weights))

    def regret(self) -> Stakes:
        return replace(self, loss=self.loss - self.loss.min(axis=0))

    def describe(self, problem: Any) -> Iterator[Block]:
        yield f"{len(self.weights):,} draws of {len(self.actions)} actions and {len(self.parameters)} parameters."


@dataclass(frozen=True)
class Functions(Stakes):
    actions: Sequence[Any]
    payoffs: Sequence[Payoff]
    names: Sequence[Any]
    sense: Sense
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

    def scenarios(self, problem: Any, n: int, breaks: Sequence[float], rng: Any) -> Scenarios:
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
                f"the {self.sense} of {self.actions[np.isinf(loss).any(axis=1).argmax()]!r} is infinite"
            )
        return loss

    def _along_one(self, problem: Any, belief: Belief, n: int, breaks: Sequence[float]) -> Scenarios:
        name = self.names[0]
        if isinstance(belief, Atoms):
            points, weights = belief.nodes()
            sampled = problem.belief.sampled
            loss, weights = alike(self._finite({name: points}, n), weights)
            method = "enumeration" if isinstance(belief, ProbabilityTable) else belief.method
            return Scenarios(loss, weights, method, {name: points}, self.states, len(points) * sampled)
        usual = (
            self.loss({name: np.atleast_1d(belief.landmarks()).mean(keepdims=True)}, n)
            if problem.utility
            else None
        )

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


@dataclass(frozen=True)
class Estimation(Stakes):
    """The action is a number that stands for the unknown."""

    loss: Any
    actions, states = (), None

    def scenarios(self, problem: Any, n: int, breaks: Sequence[float], rng: Any) -> Scenarios:
        raise RaiffaError(
            "this question needs a list of actions, and in an estimation problem any number is one: "
            "ask decide, bayes_rule, risk, evpi, evsi or sample_size"
        )

    def regret(self) -> Stakes:
        return self

    def describe(self, problem: Any) -> Iterator[Block]:
        yield f"The prior: {problem.belief}. The loss: {self.loss}."
