"""What single number should stand for the unknown?"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from raiffa.beliefs.base import Belief
from raiffa.beliefs.forms import as_belief
from raiffa.beliefs.joint import Joint
from raiffa.losses import Loss, Squared, as_loss
from raiffa.losses.actions import Choice, minimise
from raiffa.numeric.exact import by_name, floats, public
from raiffa.result import Accuracy, Block, Result, Table, either, frozen, plain, show, spell
from raiffa.result.charts import Chart, Guide, Intervals, Line

SHOWN = 30  # quantities in one picture


def estimate(belief: Any, loss: Any = None, actions: Any = None) -> "Estimate":
    """The Bayes estimate: the action of least expected loss, for each quantity in the belief.

    Args:
        belief: A table, a SciPy distribution, a `Density` or draws. After data, the posterior.
        loss: One from `raiffa.losses`, or a function `(theta, action)`. Squared loss by default.
        actions: The actions allowed: bounds `(low, high)`, `int` for whole numbers, a `range` or a list.

    >>> from raiffa import losses
    >>> estimate({0: "1/4", 1: "1/4", 2: "1/4", 10: "1/4"}, losses.Quantile("0.9")).action
    Fraction(10, 1)
    """
    belief, loss = as_belief(belief), Squared() if loss is None else as_loss(loss)
    parts = belief.marginals if isinstance(belief, Joint) else {None: belief}
    return Estimate(belief, loss, {name: minimise(loss, part, actions) for name, part in parts.items()})


@frozen
class Estimate(Result):
    """A Bayes estimate. With many quantities each field has one value per quantity, under their names.

    Attributes:
        action: The estimate. Where the best actions form an interval, its midpoint.
        expected: Its expected loss.
        ties: Every best action, or the ends of their interval. For many quantities, the two ends of each.
        by_action: Each action's expected loss, where the actions were listed.
    """

    belief: Belief
    loss: Loss
    _choices: dict[Any, Choice]  # one per unknown of a joint belief, or else one under `None`

    reported = ("action", "expected", "ties", "by_action")

    def _field(self, read: Callable[[Choice, Belief], Any]) -> Any:
        values = {name: read(choice, self.belief.unknown(name)) for name, choice in self._choices.items()}
        return values.get(None, values)

    def _actions(self, values: Any, belief: Belief) -> Any:
        return tuple(map(belief.label, values)) if self.loss.paired else belief.label(values)

    @cached_property
    def action(self) -> Any:
        return self._field(lambda choice, belief: self._actions(choice.optimum.point, belief))

    @cached_property
    def expected(self) -> Any:
        return self._field(lambda choice, belief: belief.label(choice.optimum.value))

    @cached_property
    def ties(self) -> Any:
        def read(choice: Choice, belief: Belief) -> tuple[Any, ...]:
            low, high, _, rivals = choice.optimum
            every = [self._actions(each, belief) for each in (low, high, *rivals)]
            return tuple(every if belief.shape else dict.fromkeys(every))

        return self._field(read)

    @cached_property
    def by_action(self) -> Any:
        def read(choice: Choice, belief: Belief) -> Any:
            if choice.listed is None or choice.losses is None:
                return None
            return dict(zip(map(public, choice.listed), map(belief.label, choice.losses), strict=True))

        return self._field(read)

    @cached_property
    def accuracy(self) -> Accuracy:
        name, choice = next(iter(self._choices.items()))
        return self.belief.unknown(name).accuracy(choice.optimum.value)

    @cached_property
    def _rows(self) -> tuple[list[Any], Any, Any]:
        """Every quantity's name, action and expected loss, flat."""
        names: list[Any] = []
        for name in self._choices:
            part = self.belief.unknown(name)
            cases = list(part.names) or [
                "[" + ",".join(map(str, index)) + "]" for index in np.ndindex(part.shape)
            ]
            names += (
                [f"{name or ''}{case}" for case in cases]
                if part.shape
                else [name or next(iter(part.names), "theta")]
            )
        best = [choice.optimum for choice in self._choices.values()]
        actions = np.hstack([np.reshape(each.point, (1 + self.loss.paired, -1)) for each in best])
        return names, actions, np.concatenate([np.ravel(each.value) for each in best])

    def headline(self) -> str:
        names, actions, losses = self._rows
        if len(names) > 1:
            return f"These are the best estimates of {len(names):,} quantities under {self.loss}."
        action = " to ".join(spell(public(each)) for each in actions[:, 0])
        return f"Estimate {names[0]} as {action}: under {self.loss}, its expected loss is {spell(public(losses[0]))}."

    def details(self) -> Iterator[Block]:
        names, actions, losses = self._rows
        header = ["lower", "upper"] if self.loss.paired else ["estimate"]
        yield Table("", ["quantity", *header, "expected loss"], [names, *actions, losses])
        if len(names) == 1 and None in self._choices and not self.belief.shape and not self.loss.paired:
            low, high, _, rivals = self._choices[None].optimum
            if low != high:
                yield f"Every action from {show(public(low))} to {show(public(high))} is as good."
            if rivals:
                yield f"It ties with {either(map(public, rivals))}."
            if self.by_action:
                yield Table.of_rows("", ["action", "expected loss"], self.by_action.items())

    def to_dict(self) -> dict[str, Any]:
        """With many quantities, `action` and `expected` are keyed by their names."""
        names, actions, losses = self._rows
        if not (self.belief.shape or self.belief.names):
            return super().to_dict()
        cells = actions.T.tolist() if self.loss.paired else plain(actions[0])
        return {
            "action": plain(dict(zip(names, cells, strict=True))),
            "expected": plain(by_name(names, losses)),
            "accuracy": plain(self.accuracy),
        }

    def charts(self) -> Iterator[Chart]:
        names, actions, _ = self._rows
        if actions.dtype.kind in "US":
            return
        parts = [self.belief.unknown(name) for name in self._choices]
        if len(names) > 1 or self.loss.paired:
            low, high = (
                np.concatenate([floats(p.quantile(q)).ravel() for p in parts])[:SHOWN] for q in (0.05, 0.95)
            )
            rows = Intervals(names[:SHOWN], floats(actions).mean(axis=0)[:SHOWN], low, high)
            yield Chart("Estimates, within 90% intervals", [rows], "value")
            return
        best = float(actions[0, 0])
        low, high = (float(np.ravel(parts[0].quantile(q))[0]) for q in (0.002, 0.998))
        x = np.linspace(min(low, best), max(high, best), 81)
        marker = Guide(x=best, label=f"estimate {show(best)}")
        if hasattr(parts[0], "pdf"):
            yield Chart(
                "The belief", [Line(x, parts[0].pdf(x), strong=True), marker], str(names[0]), "density"
            )
        curve = floats(self.loss.expected(parts[0], x.reshape(-1, *parts[0].shape))).ravel()
        yield Chart(
            "The expected loss of each estimate",
            [Line(x, curve, strong=True), marker],
            "estimate",
            "expected loss",
        )
