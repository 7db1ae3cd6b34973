"""Rules that choose among listed actions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from raiffa.analysis.decide import decide, measure
from raiffa.analysis.preposterior import Preposterior, preposterior
from raiffa.analysis.rules import wording
from raiffa.analysis.rules.base import Rule
from raiffa.beliefs.table import ProbabilityTable
from raiffa.errors import RaiffaError, located
from raiffa.experiments.reweighting import likelihoods
from raiffa.experiments.updating import foresee
from raiffa.numeric.choice import choose
from raiffa.numeric.exact import Array, alike, array, by_name, dot, floats, is_exact, public
from raiffa.numeric.labelled import positions
from raiffa.numeric.minima import boundary
from raiffa.numeric.probabilities import probabilities
from raiffa.problem import Problem
from raiffa.result import Accuracy, Block, Table, frozen, plain, show, spell
from raiffa.result.charts import Bars, Chart, Line

FEW = 32  # rules that the working lists


class FiniteRule(Rule):
    """A subclass says how likely each action is, given the value that the experiment measures."""

    _forecast: Preposterior | None  # there from the start in a Bayes rule
    reported = ("actions", "expected", "bayes_risk")

    def chances(self, theta: Array) -> Array:
        """Actions x values of theta."""
        raise NotImplementedError

    def summary(self) -> str:
        """The rule in a phrase."""
        raise NotImplementedError

    @property
    def is_bayes(self) -> bool:
        return self._forecast is not None

    @cached_property
    def _loss(self) -> Any:
        """The rule's expected loss, averaged over outcomes if it is a Bayes rule, and else over states."""
        if self._forecast is not None:
            return self.problem.average(
                self._forecast.loss.min(axis=0), self._forecast.marginal, self.experiment.price
            )
        scenarios = self._scenarios
        return self.problem.average(*alike(self._by_scenario(0), scenarios.weights), self.experiment.price)

    @cached_property
    def _scenarios(self) -> Any:
        return self.problem.scenarios(self.experiment.n, self._breaks())

    def _breaks(self) -> Any:
        return ()

    def _by_scenario(self, top: Any) -> Array:
        scenarios = self._scenarios
        return self._risk(scenarios.loss, self.experiment.theta(scenarios.states, scenarios.values), top)

    def _risk(self, loss: Array, theta: Array, top: Any) -> Array:
        loss, chances, top = alike(loss, self.chances(theta), top)
        if self.problem.utility is None:
            return ((loss + top) * chances).sum(axis=0)
        price = float(self.experiment.price)
        return (
            self.problem.average_by(lambda u: (u * floats(chances)).sum(axis=0), floats(loss) + price)
            - price
            + top
        )

    @property
    def expected(self) -> Any:
        return public(self.problem.sense.from_loss(self._loss))

    @cached_property
    def bayes_risk(self) -> Any:
        risk = self._loss + self.problem.top
        if (
            not is_exact(risk)
            and self.problem.top
            and not self.problem.utility
            and risk < 1e-4 * abs(self.problem.top)
        ):
            return public(dot(self._risks, self._scenarios.weights))  # the difference has lost its digits
        return public(risk)

    @cached_property
    def _risks(self) -> Array:
        return self._by_scenario(self.problem.top)

    @cached_property
    def risks(self) -> dict[Any, Any] | None:
        """The risk in each state, where the states are listed."""
        return None if self.problem.states is None else by_name(self.problem.states, self._risks)

    def risk(self, state: Any) -> Any:
        """The risk in a state, at a value or an array of values, or at a mapping of several unknowns."""
        if self.risks is not None:
            many = isinstance(state, list | np.ndarray)
            found = self._risks[_state_positions(state if many else [state], self.problem.states)]
            return found if many else public(found[0])
        stakes: Any = self.problem.stakes
        given = state if isinstance(state, Mapping) else dict.fromkeys(stakes.names[:1], state)
        if set(given) != set(stakes.names):
            raise RaiffaError(f"give a value for each unknown, as a mapping with the keys {stakes.names}")
        values = np.broadcast_arrays(*(floats(array(each, "theta")) for each in given.values()))
        unknowns = {name: each.ravel() for name, each in zip(given, values, strict=True)}
        theta = unknowns.get(self.experiment.of, next(iter(unknowns.values())))
        risks = self._risk(stakes.loss(unknowns, self.problem.n + self.experiment.n), theta, 0)
        return public(risks.reshape(values[0].shape))

    def bias(self, theta: Any) -> Any:
        with located("bias needs actions and states that are numbers"):
            actions, value = array(list(self.problem.actions), "action"), array([theta], "theta")
        where = value
        if (states := self.problem.states) is not None:
            where = self.experiment.theta(states, self._scenarios.values)[_state_positions([theta], states)]
        return public((dot(actions, self.chances(where)) - value)[0])

    @cached_property
    def accuracy(self) -> Accuracy:
        if self.problem.has_prior and self._scenarios.batches:
            before = self.problem.scenarios()
            best = before.loss[np.argmin(before.loss @ before.weights)]
            return self._scenarios.accuracy(self._loss, best - self._by_scenario(0))
        if self._forecast is not None:
            return self._forecast.accuracy
        return self._scenarios.accuracy(self._risks, self._risks)

    def headline(self) -> str:
        lead = f"The {'Bayes ' * self.is_bayes}rule: {self.summary()}."
        if not self.problem.has_prior:
            return lead
        if self.problem.states is None and self.problem.sense == "payoff":
            return f"{lead} Its {measure(self.problem)} is {spell(self.expected)}."
        worth = f", and its {measure(self.problem)} {spell(self.expected)}" * (self.problem.sense == "payoff")
        return f"{lead} Its Bayes risk is {spell(self.bayes_risk)}{worth}."

    def _risk_table(self) -> Iterator[Block]:
        if self.risks is not None:
            yield Table(
                "The rule's risk in each state", ["state", "risk"], [self.problem.states, self._risks]
            )

    def to_dict(self) -> dict[str, Any]:
        known = self.reported if self.problem.has_prior else ("actions",)
        return {name: plain(getattr(self, name)) for name in (*known, "risks", "accuracy")}

    def charts(self) -> Iterator[Chart]:
        if self.problem.states is not None:
            yield Chart(
                "The rule's risk in each state", [Bars(self.problem.states[:24], self._risks[:24])], "risk"
            )
        elif len(names := self.problem.stakes.names) == 1:  # type: ignore[attr-defined]
            x = np.linspace(
                *(float(self.problem.believed().unknown(None).quantile(q)) for q in (0.001, 0.999)), 121
            )
            curves = zip(self.problem.actions[:8], self.chances(x), strict=False)
            lines = [Line(x, curve, show(action)) for action, curve in curves]
            yield Chart("How often the rule takes each action", lines, names[0] or "theta", "probability")
            yield Chart(
                "The risk function", [Line(x, self.risk(x), strong=True)], names[0] or "theta", "risk"
            )


def _state_positions(names: Any, states: Any) -> Array:
    """A numeric state answers to its value, however either was written."""
    try:
        return positions("state", names, states)
    except RaiffaError as refusal:
        try:
            return positions(
                "state", floats(array(list(names))).tolist(), floats(array(list(states))).tolist()
            )
        except RaiffaError:
            raise refusal from None


@frozen
class ListedRule(FiniteRule):
    """`policy` has one action's index for each outcome or, if it randomises, is actions x outcomes."""

    _outcomes: Array
    policy: Array
    _forecast: Preposterior | None = None

    @classmethod
    def best(cls, problem: Problem, experiment: Any, forecast: Preposterior) -> "ListedRule":
        scale = (
            None if is_exact(forecast.loss) else np.abs(forecast.loss[:, forecast.marginal.argmax()]).min()
        )
        if problem.states is not None:
            scale = problem.scenarios().scale
        return cls(problem, experiment, forecast.outcomes, choose(forecast.loss, scale), forecast)

    @classmethod
    def given(cls, problem: Problem, experiment: Any, rule: Any) -> "ListedRule":
        outcomes = experiment.listed(problem.belief)
        names = experiment.names(outcomes)
        if isinstance(rule, Mapping):
            codes = [int(experiment.code(experiment.check(key))) for key in rule]
            by_code = dict(zip(codes, rule.values(), strict=True))
            if missing := [name for code, name in enumerate(names) if code not in by_code]:
                raise RaiffaError(f"the rule has no action for the outcome {show(missing[0])!r}")
            choices = [by_code[code] for code in range(len(names))]
        else:
            choices = list(map(_callable(rule), names))
        if not any(isinstance(choice, Mapping) for choice in choices):
            return cls(problem, experiment, outcomes, positions("action", choices, problem.actions))
        columns = [_lottery(problem.actions, *pair) for pair in zip(choices, names, strict=True)]
        return cls(problem, experiment, outcomes, np.column_stack(alike(*columns)))

    @property
    def _listed(self) -> Array:  # type: ignore[override]
        return self._outcomes

    @cached_property
    def lottery(self) -> Array:
        """The probability of each action after each outcome."""
        if self.policy.ndim > 1:
            return self.policy
        return np.equal.outer(np.arange(len(self.problem.actions)), self.policy).astype(int)

    def chances(self, theta: Array) -> Array:
        if not self.experiment.n:
            return np.repeat(self.lottery.astype(object), len(theta), axis=1)
        parts = []
        for some in np.array_split(theta, len(theta) * len(self._outcomes) // 2**22 + 1):
            table = likelihoods(self.experiment, some, self._outcomes)
            exact = is_exact(table) and self.lottery.dtype != float
            part = dot(self.lottery.astype(object if exact else float), table.T)
            # Counts past the last one listed are met as the last is.
            parts.append(part if exact else part + floats(self.lottery[:, -1:]) * _unlisted(part))
        return np.hstack(parts)

    def _breaks(self) -> Any:
        if self.problem.states is not None:
            return ()
        changes = np.flatnonzero((self.lottery[:, 1:] != self.lottery[:, :-1]).any(axis=0))
        return self.experiment.near(self._outcomes[changes])

    @cached_property
    def _choices(self) -> list[Any]:
        actions = self.problem.actions
        if self.policy.ndim == 1:
            return [actions[i] for i in self.policy]
        mixes = [{a: p for a, p in by_name(actions, column).items() if p} for column in self.policy.T]
        return [mix if len(mix) > 1 else next(iter(mix)) for mix in mixes]

    @cached_property
    def actions(self) -> dict[Any, Any]:
        return dict(zip(self._names, self._choices, strict=True))

    def _act(self, outcome: Any) -> Any:
        codes = self.experiment.code(outcome).astype(int)
        if codes.ndim:
            return [self._act(each) for each in outcome]
        if self._forecast is not None and not (
            codes < len(self._outcomes) and self._forecast.marginal[codes] > 1e-12
        ):
            # So rare an outcome deserves its own posterior, and an impossible one its refusal.
            seen = tuple(outcome.tolist()) if np.ndim(outcome) else outcome
            return decide(self.problem.given(self.experiment, seen)).action
        return self._choices[min(codes, len(self._outcomes) - 1)]

    @cached_property
    def admissible(self) -> bool:  # type: ignore[override]
        if self.problem.states is None:
            return super().admissible
        from raiffa.analysis.admissibility import is_admissible

        return is_admissible(self)

    def summary(self) -> str:
        return wording.listed(self.experiment, self._names, self._choices)

    def details(self) -> Iterator[Block]:
        header, columns = (
            [self.experiment.noun, "action"],
            [self._names, list(map(wording.choice, self._choices))],
        )
        if self._forecast is not None:
            scores = self.problem.sense.from_loss(self._forecast.loss.min(axis=0))
            header, columns = (
                [*header, "probability", measure(self.problem)],
                [*columns, self._forecast.marginal, scores],
            )
        if len(self._names) > 12 and not hasattr(self.experiment, "labels"):
            header, columns = self._stretches()
        yield Table("", header, columns)
        yield from self._risk_table()

    def _stretches(self) -> tuple[list[str], list[Any]]:
        runs = wording.stretches(self._choices)
        columns: list[Any] = [
            [f"{a} to {b}" if a < b else str(a) for a, b in runs],
            [wording.choice(self._choices[a]) for a, _ in runs],
        ]
        if self._forecast is None:
            return [self.experiment.noun, "action"], columns
        chances = [self._forecast.marginal[a : b + 1].sum() for a, b in runs]
        return [self.experiment.noun, "action", "probability"], [*columns, chances]

    def steps(self) -> Iterator[Block]:
        if not self.problem.has_prior:
            return
        yield from self._bayes_steps()
        forecast = self._forecast or preposterior(self.problem, self.experiment, spent=self.experiment.price)
        yield Table(
            f"The posterior {measure(self.problem)} of each action",
            [self.experiment.noun, *self.problem.actions, "best"],
            [
                self._names,
                *self.problem.sense.from_loss(forecast.loss),
                [self.problem.actions[i] for i in choose(forecast.loss)],
            ],
        )
        if self.problem.states is not None and len(self._names) * np.log(len(self.problem.actions)) <= np.log(
            FEW + 0.5
        ):
            yield self._every_rule()

    def _every_rule(self) -> Table:
        policies = list(np.ndindex((len(self.problem.actions),) * len(self._names)))
        rules = [
            ListedRule(self.problem, self.experiment, self._outcomes, np.array(each)) for each in policies
        ]
        header = [
            *(f"on {show(name)}" for name in self._names),
            *(f"R({show(s)})" for s in self.problem.states or ()),
        ]
        rows = ([*rule._choices, *rule._risks, rule.bayes_risk] for rule in rules)
        own = [policies.index(tuple(self.policy))] if self.policy.ndim == 1 else []
        return Table.of_rows(
            "Every rule, with its risk function and Bayes risk", [*header, "Bayes risk"], rows, own
        )

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict()
        if self._forecast is not None:
            fields["marginal"] = plain(by_name(self._names, self._forecast.marginal))
        return fields | ({"posterior": plain(self.posterior)} if self._tabular else {})


def _unlisted(chances: Array) -> Array:
    rest = 1 - chances.sum(axis=0)
    return np.where(rest > 1e-9, rest, 0)


def _callable(rule: Any) -> Any:
    if not callable(rule):
        raise RaiffaError(f"the rule is {rule!r}: expected a mapping or a function from outcome to action")
    return rule


def _lottery(actions: Sequence[Any], choice: Any, outcome: Any) -> Array:
    mix = choice if isinstance(choice, Mapping) else {choice: 1}
    place = f"the rule's lottery on {show(outcome)}"
    shares = probabilities(array(list(mix.values()), place), list(mix), place)
    column = np.zeros(len(actions), dtype=shares.dtype)
    column[positions("action", list(mix), actions)] = shares
    return column


@frozen
class CutoffRule(FiniteRule):
    """The outcome is a measurement, and the action changes at the `cutoffs`."""

    cutoffs: tuple[float, ...]
    policy: Array  # one action's index for each range
    _forecast: Preposterior | None = None

    reported = (*FiniteRule.reported, "cutoffs")

    @classmethod
    def best(cls, problem: Problem, experiment: Any, forecast: Preposterior) -> "CutoffRule":
        scale = float(np.min(np.abs(forecast.loss) @ forecast.marginal))
        likely = forecast.outcomes[forecast.marginal > 1e-30]
        return cls(problem, experiment, *_ranges(lambda x: choose(forecast.at(x), scale), likely), forecast)

    @classmethod
    def given(cls, problem: Problem, experiment: Any, rule: Any) -> "CutoffRule":
        def act(outcomes: Array) -> Array:
            choices = list(map(_callable(rule), outcomes.tolist()))
            if any(isinstance(choice, Mapping) for choice in choices):
                raise RaiffaError(
                    "a rule on a measurement cannot randomise: the measurement can do that for it"
                )
            return positions("action", choices, problem.actions)

        belief = problem.belief
        if problem.states is not None:  # the rule must be known in every state, however unlikely
            belief = ProbabilityTable(problem.states, np.full(len(problem.states), 1 / len(problem.states)))
        return cls(problem, experiment, *_ranges(act, foresee(belief, experiment).nodes()[0]))  # type: ignore[arg-type]

    def chances(self, theta: Array) -> Array:
        sampling = self.experiment.sampling(floats(theta))
        below = np.array([np.zeros(len(theta)), *map(sampling.cdf, self.cutoffs), np.ones(len(theta))])
        return np.equal.outer(np.arange(len(self.problem.actions)), self.policy) @ np.diff(below, axis=0)

    def _breaks(self) -> Any:
        return self.experiment.near(np.array(self.cutoffs))

    @cached_property
    def actions(self) -> dict[tuple[float, float], Any]:
        edges = [-np.inf, *self.cutoffs, np.inf]
        return {
            (edges[i], edges[i + 1]): self.problem.actions[action] for i, action in enumerate(self.policy)
        }

    def _act(self, outcome: Any) -> Any:
        chosen = self.policy[np.searchsorted(self.cutoffs, outcome)]
        if self._forecast is not None:
            chosen = choose(self._forecast.at(np.ravel(outcome))).reshape(np.shape(outcome))
        return _named(self.problem.actions, chosen)

    def summary(self) -> str:
        return wording.ranges(self.experiment.noun, self.actions)

    def details(self) -> Iterator[Block]:
        rows = ((low, high, action) for (low, high), action in self.actions.items())
        yield Table.of_rows("", [f"{self.experiment.noun} from", "to", "action"], rows)
        yield from self._risk_table()

    def to_dict(self) -> dict[str, Any]:
        ranges = [{"from": low, "to": high, "action": action} for (low, high), action in self.actions.items()]
        return super().to_dict() | {"actions": plain(ranges)}


def _named(actions: Sequence[Any], chosen: Array) -> Any:
    return [_named(actions, each) for each in chosen] if np.ndim(chosen) else actions[int(chosen)]


def _ranges(act: Any, outcomes: Array) -> tuple[tuple[float, ...], Array]:
    """The points at which the action changes, from a fine sorted grid, and the action between them."""
    chosen = act(outcomes)
    before = np.flatnonzero(np.diff(chosen))
    if not len(before):
        return (), chosen[:1]
    cutoffs = boundary(lambda x: act(x) == chosen[before], outcomes[before], outcomes[before + 1], steps=40)
    return tuple(cutoffs.tolist()), chosen[[0, *(before + 1)]]


@frozen
class FittedRule(Rule):
    """The Bayes rule as a regression on simulated outcomes estimates it."""

    _forecast: Preposterior
    is_bayes = True
    reported = ("expected", "bayes_risk", "shares")

    @property
    def accuracy(self) -> Accuracy:
        return self._forecast.accuracy

    @property
    def bayes_risk(self) -> Any:
        return public(self._forecast.loss.min(axis=0) @ self._forecast.marginal)

    @property
    def expected(self) -> Any:
        return self.problem.sense.from_loss(self.bayes_risk)

    @property
    def shares(self) -> dict[Any, float]:
        """The probability that the rule takes each action."""
        taken = np.bincount(choose(self._forecast.loss), self._forecast.marginal, len(self.problem.actions))
        return by_name(self.problem.actions, taken)

    def risk(self, state: Any) -> Any:
        raise RaiffaError("a rule fitted to simulations has a Bayes risk, but no risk function")

    bias = risk

    def _act(self, outcome: Any) -> Any:
        outcomes = self._forecast.outcomes
        chosen = choose(self._forecast.at(floats(outcome).reshape(-1, *outcomes.shape[1:])))
        return _named(
            self.problem.actions, chosen.reshape(np.shape(outcome)[: np.ndim(outcome) + 1 - outcomes.ndim])
        )

    def summary(self) -> str:
        return "take the action that then looks best"

    def headline(self) -> str:
        return f"Choosing best after the study has the {measure(self.problem)} {show(self.expected)}."

    def details(self) -> Iterator[Block]:
        yield Table.of_rows("", ["action", "probability of being chosen"], self.shares.items())

    def charts(self) -> Iterator[Chart]:
        bars = Bars(list(self.shares)[:24], list(self.shares.values())[:24])
        yield Chart("How often the study would lead to each action", [bars], "probability")
