"""A user's own log likelihood as an experiment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.experiments.base import Design
from raiffa.numeric.exact import Array, array, floats
from raiffa.numeric.functions import evaluate

BLOCK = 2**20  # terms of the likelihood that are evaluated together


@dataclass(frozen=True)
class Likelihood(Design):
    """Any model, given by the log likelihood of one observation: `log_density(theta, observation)`.

    An outcome is one observation, and `observations=` are independent ones, summed as logarithms. Where
    `of` names several unknowns, the function takes each of them and then the observation.

    >>> from scipy import stats
    >>> from raiffa import update
    >>> cauchy = Likelihood(lambda theta, x: stats.cauchy.logpdf(x, theta))
    >>> print(f"{update(stats.norm(0, 10), cauchy, observations=[-1, 0, 1]).cdf(0):.3f}")
    0.500
    """

    log_density: Callable[..., Any]
    n: Any = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.log_density):
            raise RaiffaError("Likelihood takes a function: the log density of (theta, observation)")

    def check(self, outcome: Any) -> Any:
        if self.n != 1:
            raise RaiffaError(
                "this likelihood has no sufficient statistic: give the raw data as observations="
            )
        return super().check(outcome)[None]

    def statistic(self, observations: Any) -> Any:
        return floats(array(observations, "observations"))

    def log_likelihood(self, theta: Any, outcome: Any) -> Array:
        unknowns = np.moveaxis(theta, -1, 0) if isinstance(self.of, tuple) else [floats(theta)]
        shape = np.broadcast_shapes(unknowns[0].shape, outcome.shape[1:])
        data = outcome.reshape(len(outcome), *(1,) * (len(shape) + 1 - outcome.ndim), *outcome.shape[1:])
        blocks = np.array_split(data, min(len(data), len(data) * int(np.prod(shape)) // BLOCK + 1))
        logs = sum(evaluate(self.log_density, *unknowns, block).sum(axis=0) for block in blocks)
        return np.where(np.isnan(logs), -np.inf, logs)

    def factor(self, outcome: Any) -> tuple[Any, ...]:
        table = outcome.reshape(len(outcome), -1)
        cases = np.arange(table.shape[1]).reshape(outcome.shape[1:])
        if not cases.ndim:
            return (lambda theta: self.log_likelihood(theta, outcome),)
        return (lambda theta, case: self.log_likelihood(theta, table[:, case.astype(int)])), cases
