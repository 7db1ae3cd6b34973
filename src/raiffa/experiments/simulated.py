"""Studies that are valued by simulating their data: a two-arm trial, and a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError, unknown
from raiffa.experiments.base import Design, counts
from raiffa.numeric.exact import Array, array, floats, positive

MAX_SUMMARIES = 16  # numbers in one simulated outcome
BLOCK = 2**24  # observations that a simulator is asked for at once, in case it makes each of them


def _with_odds_ratio(control: Array, ratio: Array) -> Array:
    return control * ratio / (1 - control + control * ratio)


# The treated arm's risk or mean, from the control arm's and the effect.
EFFECTS: dict[str, Callable[[Array, Array], Array]] = {
    "difference": np.add,
    "ratio": np.multiply,
    "log ratio": lambda control, effect: control * np.exp(effect),
    "odds ratio": _with_odds_ratio,
    "log odds ratio": lambda control, effect: _with_odds_ratio(control, np.exp(effect)),
}


@dataclass(frozen=True)
class TwoArm(Design):
    """A trial of n people in all, of whom the share `allocation` are treated.

    `of` names the control arm's risk and then the treated arm's, and the outcome is the number of events
    in each arm. With `sd`, that of one person's response, they are means and the outcome is each arm's
    sample mean. With `effect` (a difference, ratio, log ratio, odds ratio or log odds ratio), the second
    name is that effect. With `sd` and one name, that is the difference in means, as is the outcome.

    >>> TwoArm(n=90, of=("risk", "log_or"), effect="log odds ratio", allocation="2/3").arms
    (30, 60)
    """

    n: Any = 2
    sd: Any = None
    effect: str | None = None
    allocation: Any = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            sd=None if self.sd is None else float(positive(self.sd, "sd")),
            allocation=float(positive(self.allocation, "allocation")),
            effect=None if self.effect is None else str(self.effect).replace("_", " "),
        )
        if self.allocation >= 1:
            raise RaiffaError(f"allocation is {self.allocation:g}: it is the share treated, so below 1")
        if self.effect is not None and self.effect not in EFFECTS:
            raise unknown("effect", self.effect, EFFECTS)
        if len(self.of) != 2 if self._paired else self.sd is None or self.effect is not None:
            raise RaiffaError(
                "a two-arm trial needs of=(control, treated), of=(control, effect) with effect=, "
                "or the difference in means with sd="
            )

    @property
    def _paired(self) -> bool:
        return isinstance(self.of, tuple)

    @property
    def arms(self) -> tuple[int, int]:
        """The number of controls, and the number treated."""
        treated = int(self.n * self.allocation + 0.5)
        return self.n - treated, treated

    def _expected(self, theta: Array) -> Array:
        """What the outcome estimates: each arm's risk or mean along a last axis, or their difference."""
        if self.effect is not None:
            with np.errstate(all="ignore"):
                theta = np.stack([theta[..., 0], EFFECTS[self.effect](theta[..., 0], theta[..., 1])], axis=-1)
        if self.sd is None and not (inside := (theta >= 0) & (theta <= 1)).all():
            raise RaiffaError(
                f"{self} has an arm whose risk is {theta[~inside][0]:g}, outside 0 to 1: "
                "give sd= for a normal outcome, or effect= if the second name is an effect"
            )
        return theta

    def _precision(self) -> Any:
        control, treated = self.arms
        return (floats(self.arms) if self._paired else control * treated / max(self.n, 1)) / self.sd**2

    def simulate(self, theta: Array, rng: "np.random.Generator") -> Array:
        expected = self._expected(theta)
        if self.sd is None:
            return rng.binomial(self.arms, expected)
        precision = self._precision()  # an empty arm reports 0
        noise = rng.standard_normal(expected.shape) / np.sqrt(np.where(precision > 0, precision, 1))
        return (expected + noise) * (precision > 0)

    def check(self, outcome: Any) -> Any:
        seen = counts(outcome, "the outcome") if self.sd is None else super().check(outcome)
        if self._paired and seen.shape[-1:] != (2,):
            raise RaiffaError(f"the outcome of {self} is a pair: the control arm's, then the treated arm's")
        if self.sd is None and (seen > self.arms).any():
            raise RaiffaError(f"the outcome has more events than people: the arms hold {self.arms}")
        return seen

    def log_likelihood(self, theta: Any, outcome: Any) -> Array:
        from scipy.stats import binom, norm

        expected = self._expected(floats(theta))
        if self.sd is None:
            return binom.logpmf(outcome, self.arms, expected).sum(axis=-1)
        precision = self._precision()
        logs = norm.logpdf(outcome, expected, np.where(precision > 0, precision, 1) ** -0.5) * (precision > 0)
        return logs.sum(axis=-1) if self._paired else logs


@dataclass(frozen=True)
class Simulator(Design):
    """Any study, given by a function that simulates a summary of its data.

    The function takes an array of draws for each unknown named by `of`, then n, then a NumPy generator.
    It returns one number for each draw, or a tuple of several such columns.

    >>> events = Simulator(lambda risk, n, rng: rng.binomial(n, risk), of="risk", n=40)
    >>> events.simulate(np.array([0.0, 1.0]), np.random.default_rng(1)).tolist()
    [0.0, 40.0]
    """

    function: Callable[..., Any]
    n: Any = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise RaiffaError("Simulator takes a function of the unknowns, n and a random generator")

    def simulate(self, theta: Array, rng: "np.random.Generator") -> Array:
        step = max(32, BLOCK // max(self.n, 1))
        return np.concatenate([self._run(theta[i : i + step], rng) for i in range(0, len(theta), step)])

    def _run(self, theta: Array, rng: "np.random.Generator") -> Array:
        unknowns = np.atleast_2d(theta.T).copy()  # the function may write to them
        try:
            made = self.function(*unknowns, self.n, rng)
        except (TypeError, ValueError) as error:
            raise RaiffaError(
                f"the simulator failed at n = {self.n:,} ({error}): it is called with an array of draws "
                f"for each of {len(unknowns)} unknowns, then n, then a random generator"
            ) from error
        if isinstance(made, Mapping | tuple):
            columns = made.values() if isinstance(made, Mapping) else made
            made = np.stack(np.broadcast_arrays(*columns), axis=-1)
        made = np.asarray(made)
        if made.shape[:1] != (len(theta),) or made.ndim > 2 or not 0 < made[0].size <= MAX_SUMMARIES:
            raise RaiffaError(
                f"the simulator returned shape {made.shape} for {len(theta):,} draws: expected a row each, "
                f"with at most {MAX_SUMMARIES} summaries of the data, such as a count or a mean"
            )
        numbers = made.astype(float) if made.dtype.kind in "iub" else made
        return floats(array(numbers, lambda *_: f"at n = {self.n:,}, an outcome of the simulator"))
