"""Calling a user's function on arrays, whether or not it was written for them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.numeric.exact import Array, floats, is_exact


def evaluate(function: Callable[..., Any], *arguments: Any) -> Array:
    """The function's values over the broadcast arguments: fractions if it keeps them, else floats.

    A function of single numbers (one that uses `if` or `math`) is called on each in turn. Overflow and
    undefined values come back as infinity and NaN, for the caller to judge.
    """
    shape = np.broadcast_shapes(*map(np.shape, arguments))
    with np.errstate(all="ignore"):
        if is_exact(*arguments):
            try:
                return _settled(_call(function, arguments, shape))
            except (TypeError, AttributeError, ArithmeticError):
                pass  # it is not rational, as with a logarithm
        arguments = tuple(each if np.asarray(each).dtype.kind == "f" else floats(each) for each in arguments)
        return floats(_call(function, arguments, shape))


def _call(function: Callable[..., Any], arguments: tuple[Any, ...], shape: tuple[int, ...]) -> Array:
    try:
        values = np.asarray(function(*arguments))
        if values.shape == shape:
            return values
        if values.ndim:
            return np.broadcast_to(values, shape)
        # One number for many arguments is a constant, or else a reduction such as np.max([x, y]).
        ends = [function(*(np.broadcast_to(a, shape).flat[i] for a in arguments)) for i in (0, -1)]
        if ends[0] == ends[1] == values:
            return np.broadcast_to(values, shape)
    except RaiffaError:
        raise
    except (TypeError, ValueError, IndexError):
        pass
    return np.asarray(np.frompyfunc(_total(function), len(arguments), 1)(*arguments))


def _total(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with NumPy's answers in place of the exceptions of `math`."""

    def call(*arguments: Any) -> Any:
        try:
            value = function(*arguments)
        except (OverflowError, ZeroDivisionError):
            return np.inf
        except ValueError:
            return np.nan
        return np.nan if isinstance(value, complex) else value  # as a negative number's root is, in Python

    return call


def _settled(values: Array) -> Array:
    """All fractions or all floats, never a mixture."""
    if values.dtype.kind in "iub":
        values = values.astype(int).astype(object)
    return values if values.dtype == object and is_exact(*values.flat) else floats(values)
