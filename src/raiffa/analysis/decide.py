"""What is best to do now?"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.numeric.choice import Sense, choose, ties
from raiffa.numeric.exact import Array, by_name, floats, public
from raiffa.problem import Problem, Scenarios
from raiffa.result import Accuracy, Block, Result, Table, either, frozen, show, spell
from raiffa.result.charts import Bars, Chart, Line

SHOWN = 24  # actions in one picture


def decide(problem: Problem, rng: Any = None) -> Any:
    """The action with the best expected payoff or loss: average over the unknown, then choose.

    With a utility the averages are certainty equivalents. An estimation problem gives an `Estimate`.

    >>> boxes = Problem(prior={"A": "1/4", "B": "3/4"}, payoff={"guess A": [1, 0], "guess B": [0, 1]})
    >>> decide(boxes).action, decide(boxes).expected
    ('guess B', Fraction(3, 4))
    """
    if as_problem(problem, "decide").estimand:
        from raiffa.analysis.estimate import estimate

        return estimate(problem.belief, problem.estimand)
    return decide_over(problem, problem.scenarios(rng=rng))


def decide_over(problem: Problem, scenarios: Scenarios) -> "Decision":
    """The same among listed actions, for a caller that needs the scenarios too."""
    losses = problem.average(scenarios.loss, scenarios.weights)
    if problem.utility:
        problem.utility.confirm(-losses, -floats(scenarios.loss))
    if scenarios.integrated or problem.utility:  # a sure payoff owes nothing to quadrature or inversion
        rows = floats(scenarios.loss)
        losses = np.where(np.ptp(rows, axis=1) == 0, rows[:, 0], losses)
    best, scales = np.argmin(losses), scenarios.scales
    # Two actions tie within the rounding of the rougher one.
    scale = None if scales is None else np.maximum(scales, scales[best])
    accuracy = scenarios.accuracy(losses, scenarios.loss[best])
    return Decision(problem, losses, problem.sense, measure(problem), accuracy, scale)


def action_after(problem: Problem, spent: Any) -> Any:
    """The best action for one who has `spent` so much on data. With a utility, that may change it."""
    if problem.utility is None or not spent:
        return decide(problem).action
    scenarios = problem.scenarios()
    return problem.actions[choose(problem.average(scenarios.loss, scenarios.weights, spent))]


def as_problem(model: Any, question: str) -> Problem:
    """Refuse anything but a `Problem`."""
    if not isinstance(model, Problem):
        raise RaiffaError(
            f"{question} takes a Problem, not a {type(model).__name__}: "
            "for a diagram or a tree ask solve, evpi or sensitivity, and for a belief ask estimate"
        )
    return model


def measure(problem: Problem) -> str:
    """What an average is called in this problem."""
    return "certainty equivalent" if problem.utility else f"expected {problem.sense}"


@frozen
class Decision(Result):
    """A choice among listed actions, by one score for each.

    Attributes:
        action: The best action; the first, if several tie.
        expected: Its score, as a payoff or a loss.
        by_action: Every action's score.
        ties: Every best action.
        probability_best: The probability that each action turns out the best. Actions that tie share it.
    """

    problem: Problem
    losses: Array
    sense: Sense
    measure: str
    accuracy: Accuracy
    scale: Any = None

    reported = ("action", "expected", "by_action", "ties")

    @cached_property
    def _best(self) -> Array:
        return np.flatnonzero(ties(self.losses, self.scale))

    @property
    def ties(self) -> Sequence[Any]:
        return tuple(self.problem.actions[i] for i in self._best)

    @property
    def action(self) -> Any:
        return self.problem.actions[self._best[0]]

    @property
    def expected(self) -> Any:
        return public(self.sense.from_loss(self.losses[self._best[0]]))

    @cached_property
    def by_action(self) -> dict[Any, Any]:
        return by_name(self.problem.actions, self.sense.from_loss(self.losses))

    @cached_property
    def probability_best(self) -> dict[Any, Any]:
        scenarios = self.problem.scenarios()
        best = ties(scenarios.loss)
        shares = scenarios.weights / best.sum(axis=0).astype(scenarios.weights.dtype)
        return by_name(self.problem.actions, best.astype(shares.dtype) @ shares)

    def headline(self) -> str:
        if len(self.ties) > 1:
            return (
                f"Choose {either(self.ties)}: they tie, each with the {self.measure} {spell(self.expected)}."
            )
        return f"Choose {show(self.action)}: its {self.measure} is {spell(self.expected)}."

    def details(self) -> Iterator[Block]:
        header, columns = ["action", self.measure], [self.problem.actions, self.sense.from_loss(self.losses)]
        if self.problem.simulated:
            header, columns = [*header, "probability best"], [*columns, list(self.probability_best.values())]
        yield Table("", header, columns, self._best)

    def inputs(self) -> Iterator[Block]:
        return self.problem.describe()

    def charts(self) -> Iterator[Chart]:
        order = np.argsort(floats(self.losses), kind="stable")[:SHOWN]
        names, scores = [self.problem.actions[i] for i in order], self.sense.from_loss(self.losses[order])
        bars = Bars(names, scores, marked=np.flatnonzero(np.isin(order, self._best)).tolist())
        yield Chart(f"The {self.measure} of each action", [bars], self.measure)
        if self.problem.has_prior:
            yield self._risk_profiles(order[:6])

    def _risk_profiles(self, actions: Array) -> Chart:
        scenarios, sense = self.problem.scenarios(), self.problem.sense
        # Draws and quadrature nodes stand for a smooth curve, unless one of them is heavy.
        lines, step = [], len(scenarios.weights) <= 200 or bool(scenarios.weights.max() > 0.05)
        for action in actions:
            values = floats(sense.from_loss(scenarios.loss[action]))
            order = np.argsort(values)
            values, below = values[order], np.cumsum(floats(scenarios.weights)[order])
            if len(values) > 200:
                kept = np.searchsorted(below, np.linspace(0.002, 0.998, 200))
                values, below = values[kept], below[kept]
            name = show(self.problem.actions[action])
            lines.append(
                Line([values[0], *values], [0, *below], name, strong=action in self._best, step=step)
            )
        last = max(line.x[-1] for line in lines)
        marks = [line._replace(x=[*line.x, last], y=[*line.y, line.y[-1]]) for line in lines]
        return Chart("Risk profiles", marks, str(sense), "probability of this or less")
