"""A decision problem: a belief, and what is at stake."""

from raiffa.problem.model import Problem
from raiffa.problem.scenarios import Scenarios

__all__ = ["Problem", "Scenarios"]
