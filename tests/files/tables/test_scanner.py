"""The compiled reader against Python's own `float` and `csv`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raiffa.errors import RaiffaError
from raiffa.files.tables import large
from raiffa.files.tables.delimited import read_delimited


def read_large(data):
    return large.LargeGrid(lambda start, length: data[start : start + length], len(data), None)


@pytest.mark.parametrize("style", ["{!r}", "{:.6g}", "{:.15g}", "{:.18e}", "{:.25f}"])
def test_numbers_are_correctly_rounded(style):
    rng = np.random.default_rng(0)
    powers = rng.integers(-8, 8, 5000) * (1 if "f" in style else rng.choice([1, 30], 5000))
    texts = [style.format(value) for value in (rng.normal(size=5000) * 10.0**powers).tolist()]
    assert read_large("\n".join(texts).encode()).plain[:, 0].tolist() == list(map(float, texts))


def test_an_endless_row_is_refused(monkeypatch):
    monkeypatch.setattr(large, "BLOCK", 16)
    monkeypatch.setattr(large, "MAX_LINE", 64)
    with pytest.raises(RaiffaError, match=r"row 2 .* is longer than"):
        read_large(b"a,b\n" + b"1," * 100)


PIECES = [
    "1",
    "25",
    "0",
    ".",
    ",",
    ",",
    ";",
    " ",
    "\n",
    "\n",
    "\r\n",
    "\r",
    '"',
    "-",
    "+",
    "e",
    "x",
    "é",
    "\t",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join), st.integers(2, 20))
def test_both_readers_find_the_same_cells(text, block):
    data = f"sep=,\n0.5,1\n{text}\n".encode()
    try:
        small = read_delimited(data, "utf-8")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(large, "BLOCK", block)
            big = read_large(data)
    except RaiffaError as error:
        assert "quotation mark" in str(error)
        return
    rows, columns = map(np.arange, small.plain.shape)
    assert [big.texts(row)[: len(columns)] for row in rows] == [small.texts(row) for row in rows]
    if big.notation.mark == small.notation.mark:
        assert np.array_equal(big.values(rows, columns), small.values(rows, columns), equal_nan=True)
