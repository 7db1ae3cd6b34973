"""The answer to an A/B test."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from raiffa.applied.ab_test.comparison import TOLERANCE, Comparison, Tabulated, log_ratio
from raiffa.applied.ab_test.metrics import Data, Metric, Prior
from raiffa.applied.ab_test.posteriors import HUGE, Posterior
from raiffa.applied.ab_test.stakes import Stakes
from raiffa.numeric.choice import ties
from raiffa.numeric.exact import by_name
from raiffa.numeric.levels import tail
from raiffa.progress import track
from raiffa.result import Accuracy, Block, Result, Table, either, frozen, percent, plain, show
from raiffa.result.charts import Chart, Guide, Intervals, Line

if TYPE_CHECKING:
    from raiffa.applied.ab_test.stopping import Stopping

DRAWN = 8  # arms in one picture


@frozen
class ABTest(Result):
    """The arms compared. Fields that are mappings have one value for each arm.

    Attributes:
        action: The arm to ship, if one is shipped now: that of least expected loss.
        ties: Every arm that is as good.
        mean: The posterior mean.
        probability_best: The probability that no other arm is better.
        expected_loss: E[best arm - this arm], for each visitor.
        lift: The posterior median of arm / control - 1.
        plan: Whether to keep testing, if the audience was given, and else `None`.
    """

    arms: Sequence[Any]
    metric: Metric
    control: Any
    level: float
    _data: Sequence[Data]
    _priors: Sequence[Prior]
    _posteriors: Sequence[Posterior]
    _comparison: Comparison
    _stakes: Stakes | None

    reported = ("action", "ties", "mean", "probability_best", "expected_loss", "control", "lift", "level")

    @cached_property
    def _best(self) -> list[int]:
        return np.flatnonzero(ties(-np.array([arm.mean for arm in self._posteriors]))).tolist()

    @property
    def action(self) -> Any:
        return self.arms[self._best[0]]

    @property
    def ties(self) -> tuple[Any, ...]:
        return tuple(self.arms[i] for i in self._best)

    @cached_property
    def mean(self) -> dict[Any, float]:
        return by_name(self.arms, [arm.mean for arm in self._posteriors])

    @cached_property
    def probability_best(self) -> dict[Any, float]:
        return by_name(self.arms, self._comparison.probability_best)

    @cached_property
    def expected_loss(self) -> dict[Any, float]:
        return by_name(self.arms, self._comparison.expected_loss)

    @cached_property
    def _tabulated(self) -> dict[Any, Tabulated]:
        return dict(zip(self.arms, map(Tabulated, self._posteriors), strict=True))

    def _lifts(self, level: float) -> dict[Any, float]:
        base = self._tabulated[self.control]
        arms = track(self._tabulated.values(), "Finding the lifts", len(self.arms))
        logs = [0.0 if arm is base else log_ratio(arm, base, level) for arm in arms]
        return by_name(self.arms, [math.expm1(each) if each < HUGE else math.inf for each in logs])

    @cached_property
    def lift(self) -> dict[Any, float]:
        return self._lifts(0.5)

    def lift_interval(self, level: Any = None) -> dict[Any, tuple[float, float]]:
        """For each arm, the central interval that holds arm / control - 1 with this probability."""
        if level is None:
            return self._interval
        low, high = self._lifts(tail(level)), self._lifts(1 - tail(level))
        return {arm: (low[arm], high[arm]) for arm in self.arms}

    @cached_property
    def _interval(self) -> dict[Any, tuple[float, float]]:
        return self.lift_interval(self.level)

    @cached_property
    def plan(self) -> "Stopping | None":
        if self._stakes is None:
            return None
        from raiffa.applied.ab_test.stopping import plan_test  # SciPy is loaded only for this

        return plan_test(self.arms, self._posteriors, self._best[0], self._stakes)

    @cached_property
    def accuracy(self) -> Accuracy:
        method = "quadrature over the posteriors" + (f"; the plan by {self.plan.method}" if self.plan else "")
        return Accuracy(method, error=TOLERANCE)

    def to_dict(self) -> dict[str, Any]:
        more = {"metric": self.metric.name, "lift_interval": self.lift_interval(), "plan": self.plan}
        return super().to_dict() | plain(more)

    def headline(self) -> str:
        return self.plan.headline() if self.plan else self._standing()

    def _standing(self) -> str:
        risk = f"the expected loss in {self.metric.noun} is {self.expected_loss[self.action]:.3g}"
        if len(self.ties) > 1:
            return f"Choose {either(self.ties)}: they are level, and {risk}."
        chance = percent(min(self.probability_best[self.action], 1 - 1e-16))
        return f"Choose {show(self.action)}: its chance of being the best is {chance}, and {risk}."

    def details(self) -> Iterator[Block]:
        columns = [list(each.values()) for each in (self.mean, self.probability_best, self.expected_loss)]
        lifts = [_signed(self.lift[arm]) * (arm != self.control) for arm in self.arms]
        spans = [" to ".join(map(_signed, self._interval[arm])) * (arm != self.control) for arm in self.arms]
        header = ["arm", self.metric.noun, "P(best)", "expected loss", "lift", f"{self._percent} interval"]
        yield Table("", header, [self.arms, *columns, lifts, spans], self._best)
        yield f"Lift is over {show(self.control)}. {self._assumptions()}"
        if self.plan:
            yield from self.plan.details()

    @property
    def _percent(self) -> str:
        return f"{100 * self.level:g}%"

    def _assumptions(self) -> str:
        priors = list(map(self.metric.describe, self._priors))
        same = len(set(priors)) == 1
        said = f"Each arm's prior is {priors[0]}." if same else "The arms have priors of their own."
        if self.metric.name == "revenue" and min(map(len, self._data)) < len(self.metric.fields):
            said += " Order values are taken to be exponential: give their sum of squares, if known."
        return said

    def to_frame(self) -> Any:
        """A row for each arm, with the lift and its interval as numbers."""
        fields = ("mean", "probability_best", "expected_loss", "lift")
        rows = (
            (arm, *(getattr(self, each)[arm] for each in fields), *self._interval[arm]) for arm in self.arms
        )
        return Table.of_rows("", ["arm", *fields, "lift_low", "lift_high"], rows).to_frame()

    def inputs(self) -> Iterator[Block]:
        count = min(map(len, self._data))
        rows = zip(self.arms, self._data, map(self.metric.describe, self._priors), strict=True)
        header = ["arm", *self.metric.fields[:count], "prior"]
        yield Table.of_rows("The data", header, ((arm, *data[:count], prior) for arm, data, prior in rows))
        if stakes := self._stakes:
            yield f"Value {show(stakes.value)}, audience {stakes.audience:,}, cost {show(stakes.cost)}."

    def charts(self) -> Iterator[Chart]:
        drawn = sorted(self.arms, key=lambda arm: -self.mean[arm])[:DRAWN]
        curves = [
            Line(*_curve(self._tabulated[arm]), show(arm), arm in self.ties)
            for arm in self.arms
            if arm in drawn
        ]
        yield Chart("What is believed about each arm", curves, self.metric.noun, "density")
        if rivals := [a for a in drawn if a != self.control and math.isfinite(self._interval[a][1])]:
            lifts = 100 * np.array([(self.lift[arm], *self._interval[arm]) for arm in rivals])
            title = f"Lift over {show(self.control)}, within {self._percent} intervals"
            yield Chart(title, [Intervals(rivals, *lifts.T), Guide(x=0)], "lift, %")
        if self.plan:
            yield from self.plan.charts()


def _signed(share: float) -> str:
    return f"{share:+.2%}" if 5e-4 <= abs(share) < 100 else f"{100 * share + 0.0:+.3g}%"


def _curve(table: Tabulated) -> tuple[Any, Any]:
    """The density of theta itself, over all but its far tails."""
    low, high = np.exp(table.roughly(np.array([0.0005, 0.9995])).clip(min=-HUGE))
    values = np.linspace(low, high, 202)[1:-1]
    points = table.arm.position(np.log(values))
    return values, table.pdf(points) * np.exp(-table.arm.log_slope(points).clip(min=-HUGE))
