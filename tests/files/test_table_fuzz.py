"""Whatever is done to a table, each reader gives a result or a refusal."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from raiffa.errors import RaiffaError
from raiffa.files.draws import read_draws
from raiffa.files.sheet import read_sheet
from raiffa.files.tables import read_columns

SAMPLES = [
    (Path(__file__).parents[2] / "examples" / "plant.csv").read_text(),
    "Profit,10,20,EMV\n10,5,5,5\n20,2,10,6\nMax,5,10,7.5\nP,.5,.5\n",
    "Title\n,group,n\n0,a,1\n1,b,2\n,Total,3\n",
    "# stan_version_major = 2\nlp__,accept_stat__,b.1\n1,1,1\n# Adaptation terminated\n2,1,3\n",
    "Iteration,Chain,Parameter,value\n1,1,a,1\n2,1,a,3\n1,1,b,2\n2,1,b,4\n",
]
CELLS = ["", "0", "0.5", "-1e308", "1e999", "nan", "Total", "Cost", "Probability", "High", "# a", "#N/A"]
CELLS += ['"', '"1,200"', "(0.5)", "a (p=1)", "---", "chain", "\0", "é", "\n", "\n\n", ",", "9" * 350]


@st.composite
def damaged_tables(draw):
    rows = [line.split(",") for line in draw(st.sampled_from(SAMPLES)).splitlines()]
    for _ in range(draw(st.integers(1, 5))):
        row, start = rows[draw(st.integers(0, len(rows) - 1))], draw(st.integers(0, 3))
        row[start : start + draw(st.integers(0, 4))] = draw(st.lists(st.sampled_from(CELLS), max_size=2))
    return "\n".join(map(draw(st.sampled_from(",;\t ")).join, rows)).encode()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table"


@settings(max_examples=150)
@given(damaged_tables() | st.binary(max_size=40))
@example(b"chain,draw,a\n0,0,1\n0,1,3\n\n1,0,5\n-1e308,value,Probability\n1,1,7\n")
def test_a_result_or_a_refusal_that_names_the_file(path, data):
    path.write_bytes(data)
    with suppress(RaiffaError):
        table = read_columns(path)
        assert all(len(table.text(name)) == len(table) for name in table.names)
    for read in (read_draws, lambda path: read_sheet(path, "loss")):
        try:
            read(path)
        except RaiffaError as error:
            assert str(path) in str(error)
