"""What every answer shares: its accuracy, and a neutral description of itself."""

from raiffa.result.base import Accuracy, Result, frozen, plain
from raiffa.result.description import Block, Heading, Table
from raiffa.result.wording import either, percent, show, spell

__all__ = [
    "Accuracy",
    "Block",
    "Heading",
    "Result",
    "Table",
    "either",
    "frozen",
    "percent",
    "plain",
    "show",
    "spell",
]
