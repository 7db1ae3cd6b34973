"""Decisions in stages: influence diagrams and decision trees.

Importing the package registers both with `solve`, `evpi` and `sensitivity`.
"""

from raiffa.diagrams import information, sensitivity, solution  # noqa: F401
from raiffa.diagrams.diagram import Diagram
from raiffa.diagrams.tree import Tree

__all__ = ["Diagram", "Tree"]
