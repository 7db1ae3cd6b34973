"""Probabilities as logarithms, so that a product of thousands of them does not underflow."""

import math
from typing import Any

import numpy as np

from raiffa.numeric.exact import Array, floats


def log(values: Any) -> Array:
    """The logarithm, with log 0 = -inf. A fraction too small for a float keeps its logarithm."""
    values = np.asarray(values)
    if values.dtype == object:
        logs = [
            math.log(x.numerator) - math.log(x.denominator) if 0 < x < 1e-300 else None for x in values.flat
        ]
        tiny = np.array(logs, dtype=float).reshape(values.shape)
        return np.where(np.isnan(tiny), log(floats(values)), tiny)
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum_exp(logs: Array, axis: int = 0) -> Any:
    """log(sum(exp(logs))), with no SciPy to load."""
    top = np.max(logs, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    with np.errstate(over="ignore"):
        return log(np.exp(logs - top).sum(axis=axis)) + np.squeeze(top, axis)


def times_log(count: Any, logs: Any) -> Array:
    """count * logs, where none of an impossible event is no obstacle: 0 log 0 = 0."""
    with np.errstate(invalid="ignore"):
        product = np.multiply(count, logs)
    return product if np.isfinite(logs).all() else np.where(np.equal(count, 0), 0.0, product)


def log_factorial(counts: Any) -> Array:
    """log k! for whole numbers, each distinct one computed once."""
    distinct, where = np.unique(counts, return_inverse=True)
    return np.array([math.lgamma(k + 1) for k in distinct.tolist()])[where].reshape(np.shape(counts))
