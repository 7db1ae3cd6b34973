"""The base of every answer, and the record of how accurate it is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.numeric.exact import is_exact
from raiffa.result.description import Block, Table
from raiffa.result.text import as_html, as_text

if TYPE_CHECKING:
    from raiffa.result.charts import Chart

T = TypeVar("T")


@dataclass(frozen=True)
class Accuracy:
    """How an answer was computed.

    Attributes:
        method: The method, in words.
        exact: Whether all the arithmetic was rational.
        error: A bound on the error or, where the method is Monte Carlo, a standard error. It is zero
            where the only error is the rounding of floats.
    """

    method: str
    exact: bool = False
    error: Any = 0.0

    @classmethod
    def of(cls, method: str, *values: Any) -> "Accuracy":
        """The accuracy of a finite computation, read off the values that it gave."""
        exact = is_exact(*values)
        return cls(f"{method}, in {'exact fractions' if exact else 'floating point'}", exact)

    def __str__(self) -> str:
        worst = float(np.max(_numbers(self.error), initial=0))
        return f"Method: {self.method}" + (f"; error about {worst:.2g}." if worst else ".")

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, "exact": self.exact, "error": plain(self.error)}


def _numbers(values: Any) -> Any:
    if isinstance(values, Mapping):
        return np.concatenate([_numbers(each) for each in values.values()] or [[]])
    return np.asarray(values, dtype=float).ravel()


@dataclass_transform(frozen_default=True, eq_default=False)
def frozen(cls: type[T]) -> type[T]:
    """Make a result: a frozen dataclass that prints as its description."""
    return dataclass(frozen=True, repr=False, eq=False)(cls)


class Result:
    """An answer. It prints as a sentence and tables, renders in Jupyter, and converts to plain data.

    A subclass has an `accuracy`, lists its public fields in `reported`, and describes itself through
    `headline`, `details`, `steps`, `inputs` and `charts`.
    """

    reported: ClassVar[tuple[str, ...]] = ()

    def headline(self) -> str:
        """The answer in one plain sentence."""
        raise NotImplementedError

    def details(self) -> Iterator[Block]:
        """The tables and sentences behind the headline. The first table is the main one."""
        return iter(())

    def steps(self) -> Iterator[Block]:
        """The working, as a textbook would show it."""
        return iter(())

    def inputs(self) -> Iterator[Block]:
        """The input, as it was read."""
        return iter(())

    def charts(self) -> Iterator["Chart"]:
        """The pictures, the most telling one first."""
        return iter(())

    def describe(self) -> list[Block]:
        return [self.headline(), *self.details(), str(self.accuracy)]  # type: ignore[attr-defined]

    def to_dict(self) -> dict[str, Any]:
        """The result's fields as plain numbers, text, lists and dictionaries: what `--json` prints."""
        return {name: plain(getattr(self, name)) for name in (*self.reported, "accuracy")}

    def to_frame(self) -> Any:
        """The main table, whole, as a pandas DataFrame indexed by its first column."""
        table = next((block for block in self.details() if isinstance(block, Table)), None)
        if table is None:
            raise RaiffaError("this result has no table: read its fields, or call to_dict()")
        return table.to_frame()

    def __repr__(self) -> str:
        return as_text(self.describe())

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading a label such as $x$ as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{as_html(self.describe())}</div>'


def plain(value: Any) -> Any:
    """A value as JSON holds it. What is not a finite number becomes `None`."""
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Fraction):
        return value.numerator if value.denominator == 1 else float(value)
    if isinstance(value, np.ndarray | np.generic):
        simple = value.dtype.kind in "iub" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if simple else plain(value.tolist())
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {_key(key): plain(each) for key, each in value.items()}
    if hasattr(value, "to_dict"):
        return plain(value.to_dict())
    if isinstance(value, Sequence | set | frozenset):
        return [plain(each) for each in value]
    return str(value)


def _key(key: Any) -> str:
    return (
        ", ".join(map(_key, key))
        if type(key) is tuple
        else str(key if isinstance(key, tuple) else plain(key))
    )
