"""exp and log as straight-line arithmetic. A loop that calls the C library's cannot vectorise."""

import math

import numpy as np

from raiffa.numeric.kernels.compiler import kernel, where

LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k * LN2_HIGH is exact (Cody and Waite)
ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the last bits
TAYLOR = tuple(1 / math.factorial(k) for k in range(13, 0, -1))  # of expm1(r) / r
ATANH = tuple(2 / k for k in range(21, 1, -2))  # of (2 atanh(s) - 2 s) / s^3, in s^2

inlined = kernel({"contract"}, forceinline=True)


@inlined
def _reduced(x: float) -> tuple[float, float, float]:
    """expm1(r) and two powers of two, whose product 2^k may overflow, with x = k log 2 + r."""
    x = where(x > 710, 710.0, where(x < -746, -746.0, x))
    shifted = x * (1 / math.log(2)) + ROUNDER
    k = shifted - ROUNDER
    r, series = (x - k * LN2_HIGH) - k * LN2_LOW, 0.0
    for coefficient in TAYLOR:
        series = series * r + coefficient
    power = np.float64(shifted).view(np.int64) - np.float64(ROUNDER).view(np.int64)
    first, second = (power >> 1) + 1023, power - (power >> 1) + 1023
    return series * r, np.int64(first << 52).view(np.float64), np.int64(second << 52).view(np.float64)


@inlined
def exp(x: float) -> float:
    growth, first, second = _reduced(x)
    return (1 + growth) * first * second


@inlined
def expm1(x: float) -> float:
    growth, first, second = _reduced(x)
    return where(first * second == 1, growth, (1 + growth) * first * second - 1)


@inlined
def log(x: float) -> float:
    """With x = 2^k m and m near 1, log m = 2 atanh(s), where s = (m - 1) / (m + 1)."""
    tiny = x < 1e-300
    bits = np.float64(where(tiny, x * 2.0**100, x)).view(np.int64)
    power = (bits - np.float64(math.sqrt(0.5)).view(np.int64)) >> 52
    m, k = np.int64(bits - (power << 52)).view(np.float64), np.int32(power) - where(tiny, 100.0, 0.0)
    s, series = (m - 1) / (m + 1), 0.0
    for coefficient in ATANH:
        series = series * (s * s) + coefficient
    value = k * LN2_HIGH + (2 * s + (series * s * s * s + k * LN2_LOW))
    return where(x > 0, where(x < np.inf, value, x), where(x == 0, -np.inf, np.nan))


@inlined
def log1p(x: float) -> float:
    """The logarithm of the rounded sum, corrected for what the rounding lost."""
    total = 1 + x
    return log(total) + where((total > 0) & (total < np.inf), (x - (total - 1)) / total, 0.0)
