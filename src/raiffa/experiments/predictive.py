"""The belief about a measurement that has yet to be made, where no conjugate form gives it."""

from functools import cached_property
from typing import Any

import numpy as np

from raiffa.beliefs.base import Belief
from raiffa.beliefs.density import Unnormalised
from raiffa.experiments.family import Family
from raiffa.experiments.reweighting import marginal
from raiffa.numeric.exact import Array, floats
from raiffa.numeric.logs import log
from raiffa.numeric.quadrature import Region


class Predictive(Unnormalised):
    """The likelihood averaged over a belief, whose nodes are placed near each outcome asked about."""

    def __init__(self, belief: Belief, experiment: Family) -> None:
        belief.single("the predictive distribution of a measurement")
        self._belief, self._experiment, self._support = belief, experiment, experiment.domain

    def kernel(self, theta: Array, *given: Array) -> Array:
        outcomes = theta.ravel()
        points, weights = self._belief.nodes(breaks=self._experiment.near(outcomes))
        order = np.argsort(points)
        return log(marginal(self._experiment, floats(points[order]), weights[order], outcomes)).reshape(
            theta.shape
        )

    def logpdf(self, theta: Any) -> Any:
        return self.log_density(floats(theta), *self.parameters)  # it is normalised as it stands

    @cached_property
    def located(self) -> tuple[Region, Array]:
        marks = np.sort(
            self._experiment.typical(self._experiment.around(self._belief.landmarks(), range(-3, 4)))
        )
        return Region(marks, marks[len(marks) // 2], *self.support), np.zeros(())
