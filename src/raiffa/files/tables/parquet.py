"""Parquet, whose header and types are given."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import numpy as np

from raiffa.errors import RaiffaError, optional
from raiffa.files.reading import MB
from raiffa.files.tables.cells import Cell
from raiffa.files.tables.grid import EMPTY, MAX_NUMBERS, OTHER, Grid, check_extent
from raiffa.files.tables.notation import Notation

MAX_UNPACKED = 8000 * MB
BATCH = 2_000_000  # cells unpacked at a time


class ParquetGrid(Grid):
    """The column names as a first row, and the records beneath."""

    headed = True

    def __init__(self, file: BinaryIO) -> None:
        parquet, arrow = optional("pyarrow.parquet", "parquet"), optional("pyarrow", "parquet")
        self.notation, self.notes = Notation("."), []
        self._others: dict[int, Any] = {}
        try:
            self._read(parquet.ParquetFile(file), arrow)
        except (arrow.ArrowException, OSError, UnicodeError) as error:
            raise RaiffaError(f"it is a damaged Parquet file ({str(error)[:100].strip()})") from None

    def _read(self, file: Any, arrow: Any) -> None:
        self._names, facts = file.schema_arrow.names, file.metadata
        groups = [facts.row_group(index) for index in range(facts.num_row_groups)]
        check_extent(
            max(facts.num_rows, sum(group.num_rows for group in groups)), facts.num_columns, MAX_NUMBERS
        )
        if sum(group.total_byte_size for group in groups) > MAX_UNPACKED:
            raise RaiffaError(f"unpacked, a Parquet file is limited to {MAX_UNPACKED // MB:,} MB")
        height = sum(max(group.num_rows, 0) for group in groups)
        self.plain = np.empty((height + 1, len(self._names)), order="F")
        self.plain[0] = OTHER
        kinds = (arrow.types.is_floating, arrow.types.is_integer, arrow.types.is_boolean)
        step = max(1, BATCH // max(height, 1))
        for first in range(0, len(self._names), step):
            names = self._names[first : first + step]
            table = file.read(names if step < len(self._names) else None, use_pandas_metadata=False)
            if table.shape != (height, len(names)):
                raise RaiffaError("it is a damaged Parquet file, or two of its columns have one name")
            for index, column in enumerate(table.columns, first):
                values = self.plain[1:, index]
                numeric = any(kind(column.type) for kind in kinds)
                values[:] = column.cast("float64", safe=False).to_numpy() if numeric else OTHER
                if not arrow.types.is_floating(column.type) or not np.isfinite(values).all():
                    self._others[index] = column
                    values[~np.isfinite(values)] = OTHER
                    values[column.is_null().to_numpy()] = EMPTY

    def row(self, index: int) -> Sequence[Cell]:
        return [self.cell(index, column) for column in range(len(self._names))]

    def cell(self, row: int, column: int) -> Cell:
        return self.column(column, [row])[0] if row else self._names[column]

    def column(self, index: int, rows: Iterable[int]) -> list[Cell]:
        positions = np.fromiter(rows, int)
        if index not in self._others:
            return self.plain[positions, index].tolist()
        return [
            "" if cell is None else str(cell) for cell in self._others[index].take(positions - 1).to_pylist()
        ]
