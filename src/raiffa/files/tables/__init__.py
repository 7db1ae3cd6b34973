"""The one reading of tables: delimited text, workbooks and Parquet, as people save them.

A file becomes a `Grid` of cells. `read_columns` finds a header and records in it, and
`raiffa.files.sheet` a payoff table.
"""

from raiffa.files.tables.columns import Columns, read_columns
from raiffa.files.tables.export import write_table
from raiffa.files.tables.formats import read_grid
from raiffa.files.tables.grid import Grid

__all__ = ["Columns", "Grid", "read_columns", "read_grid", "write_table"]
