"""Compiled passes over delimited text. They part it exactly as Python's `csv` module does.

Every buffer ends with a line feed, which stops each loop but the one inside quotation marks.
"""

from fractions import Fraction

import numpy as np
from numba import njit

from raiffa.numeric.exact import Array

LF, CR, SPACE, QUOTE, PLUS, MINUS, ZERO, NINE, E = b'\n\r "+-09e'
REACH = 280  # the largest power of ten that is applied here


def _powers_of_ten() -> Array:
    """Each power as the sum of two floats, which carries 106 bits."""
    powers = [Fraction(10) ** power for power in range(-REACH, REACH + 1)]
    return np.array([(float(power), float(power - Fraction(float(power)))) for power in powers])


_TENS = _powers_of_ten()


@njit(inline="always")
def _cell_end(text: Array, at: int, separator: int) -> tuple[int, bool]:
    """Where the cell that starts here ends, and whether it runs over several lines."""
    broken = False
    while text[at] == QUOTE:  # a doubled mark closes the quotation and opens it again
        at += 1
        while at < len(text) and text[at] != QUOTE:
            broken |= (text[at] == LF) | (text[at] == CR)
            at += 1
        if at == len(text):
            return at, True
        at += 1
    byte = text[np.uint64(at)]
    while byte != separator and byte != LF and byte != CR:
        at += 1
        byte = text[np.uint64(at)]
    return at, broken


@njit(nogil=True, cache=True)
def find_rows(text: Array, separator: int, stop: int) -> tuple[int, int, int, bool]:
    """The rows that end by `stop`: their count and end, the most cells, and whether any has lines."""
    at = count = end = widest = cells = 0
    broken = False
    while at < len(text):
        while text[at] == SPACE:
            at += 1
        at, lines = _cell_end(text, at, separator)
        if at == len(text):
            break
        broken |= lines
        cells += 1
        if text[at] != separator:
            at += text[at] == CR and text[at + 1] == LF
            if at >= stop:
                break
            count, end, widest, cells = count + 1, at + 1, max(widest, cells), 0
        at += 1
    return count, end, widest, broken


@njit(inline="always")
def _halves(value: float) -> tuple[float, float]:
    spread = 134217729.0 * value
    upper = spread - (spread - value)
    return upper, value - upper


@njit(inline="always")
def _scaled(digits: int, power: int) -> float:
    """`digits * 10**power`, rounded once from about 100 bits (Dekker's exact product, 1971)."""
    if digits < 2**53 and -22 <= power <= 0:
        return digits / _TENS[REACH - power, 0]  # both are exact, so the quotient is correctly rounded
    if abs(power) > REACH:
        return np.inf
    high, ten, rest = float(digits), _TENS[REACH + power, 0], _TENS[REACH + power, 1]
    low = float(digits - np.int64(high))
    (a, b), (c, d) = _halves(high), _halves(ten)
    product = high * ten
    return product + (((a * c - product) + a * d + b * c) + b * d + (high * rest + low * ten))


@njit(inline="always")
def _number(text: Array, at: int, mark: int) -> tuple[float, int]:
    """The plain number that starts here, or infinity, and where it ends."""
    negative = text[at] == MINUS
    at += negative | (text[at] == PLUS)
    digits = power = count = decimal = 0
    while True:
        byte = text[np.uint64(at)]
        if ZERO <= byte <= NINE:
            count += 1
            if digits < 9 * 10**17:
                digits, power = 10 * digits + (byte - ZERO), power - decimal
            else:
                power += 1 - decimal
        elif byte == mark and not decimal:
            decimal = 1
        else:
            break
        at += 1
    if count and byte | 32 == E:
        sign = -1 if text[at + 1] == MINUS else 1
        at += 1 + ((text[at + 1] == MINUS) | (text[at + 1] == PLUS))
        exponent = count = 0
        while ZERO <= text[at] <= NINE:
            exponent, count, at = min(10 * exponent + (text[at] - ZERO), 9999), 1, at + 1
        power += sign * exponent
    if not count:
        return np.inf, at
    value = _scaled(digits, power)
    return (-value if negative and value < np.inf else value), at


@njit(nogil=True, cache=True)
def read_rows(text: Array, separator: int, mark: int, plain: Array) -> None:
    """Fill `plain` with each cell's number, NaN if it is empty, or else infinity."""
    at = row = column = 0
    while at < len(text) and row < len(plain):
        while text[at] == SPACE:
            at += 1
        start, quoted = at, text[at] == QUOTE
        value, at = _number(text, at + quoted, mark)
        if at == start + quoted:
            value = np.nan
        closed = not quoted or text[at] == QUOTE
        at += quoted and closed
        while text[at] == SPACE and separator != SPACE:
            at += 1
        if not closed or (text[at] != separator and text[at] != LF and text[at] != CR):
            value, at = np.inf, _cell_end(text, start, separator)[0]
        if column < plain.shape[1]:
            plain[row, column] = value
        column += 1
        if at < len(text) and text[at] != separator:
            at += text[at] == CR and text[at + 1] == LF
            plain[row, column:] = np.nan
            row, column = row + 1, 0
        at += 1
    plain[row:] = np.nan
