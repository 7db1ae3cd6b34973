from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from raiffa.errors import RaiffaError
from raiffa.files.tables.notation import Notation, is_number, notation_of


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1,200.50", "1200.5"),
        ("1.200,50", "1200.5"),
        ("1\u00a0200,5", "1200.5"),
        ("1'200.5", "1200.5"),
        ("12,34,567", 1234567),
        ("$(120,000.00)", -120000),
        ("($5)", -5),
        ("-€5", -5),
        ("5 € ", 5),
        ("USD -5", -5),
        ("−5", -5),
        ("5-", -5),
        ("30%", "0.3"),
        ("12,5 %", "0.125"),
        ("1/3", "1/3"),
        (" $-   ", 0),
        (" -   ", 0),
        (" -   € ", 0),
        ("１２．５", "12.5"),
        ("1.5E-3", "0.0015"),
        (".5", "0.5"),
        ("$1.5m", 1500000),
        ("200k", 200000),
        ("20万元", 200000),
        ("5억 원", 500000000),
    ],
)
def test_numbers_as_people_write_them(written, value):
    assert Notation().read(written) == Fraction(value)


@pytest.mark.parametrize(
    "text",
    ["", "-", "NA", "1,2,3", "1 2", "10²", "5m", "(5", "--5", "-(5)", "1/0", "1e999", "1_0", "1 1/2", "3+"],
)
def test_what_is_no_number(text):
    assert not is_number(text)


@pytest.mark.parametrize(
    ("rows", "separator", "value"),
    [
        ([["1,200"], ["0.3"]], "\t", 1200),
        ([["1,200"], ["0,3"]], "\t", "1.2"),
        ([["1,200"], ["1,000,000"]], ";", 1200),
        ([["1.200"], ["0,3"]], ";", 1200),
        ([["1.200"], ["12.5"]], ";", "1.2"),
        ([["1,200"]], ",", 1200),
        ([["1.200"]], ",", "1.2"),
        ([["1.200"], ["500"]], ";", 1200),
        ([["$1,250"]], "\t", 1250),
        ([["1.250 €"]], "\t", 1250),
    ],
)
def test_the_rest_of_the_file_tells_a_thousand_from_a_decimal(rows, separator, value):
    assert notation_of(rows, separator).read(rows[0][0]) == Fraction(value)


@pytest.mark.parametrize(
    ("text", "separator"), [("1,200", "\t"), ("1,200", ";"), ("1.200", ";"), ("1,200", "")]
)
def test_with_no_evidence_it_is_refused(text, separator):
    with pytest.raises(RaiffaError, match=r"could be 1\.2 or 1200"):
        notation_of([[text, "7"]], separator).read(text)


def test_two_decimal_marks_in_one_file_are_refused():
    with pytest.raises(RaiffaError, match=r"'0\.7' in the same file has a decimal point"):
        notation_of([["0.3", "0.7", "1,20"]], ";").read("1,20")


@pytest.mark.parametrize(
    ("stored", "typed"), [(0.3, "3/10"), (0.1 + 0.2, "3/10"), (1 / 6, "1/6"), (2e20, 2 * 10**20)]
)
def test_a_workbook_s_float_is_what_was_typed(stored, typed):
    assert Notation().read(stored) == Fraction(typed)


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_formatting_and_reading_are_inverse(cents, marks, style):
    digits = f"{abs(cents) // 100:,}.{abs(cents) % 100:02}".translate(str.maketrans(",.", marks))
    assert Notation().read(style.format(f"({digits})" if cents < 0 else digits)) == Fraction(cents, 100)
