"""Turning rows of draws into contiguous columns."""

import numpy as np

from raiffa.numeric.exact import Array
from raiffa.numeric.kernels.compiler import kernel, prefetch

LINE = 64  # bytes in a line of the cache
AHEAD = 16  # rows: they lie pages apart, where the processor does not fetch ahead by itself


@kernel()
def transpose(source: Array, tile: Array, first_column: int, first_row: int) -> None:
    """Copy `source` (draws by columns) into its place in `tile` (columns by draws), eight rows at a time."""
    rows, columns = source.shape
    down, across = source.strides
    start, step = np.int64(source.ctypes.data), max(LINE, across)
    whole = rows - rows % 8
    for top in range(0, whole, 8):
        for row in range(top + AHEAD, top + AHEAD + 8):
            for offset in range(0, (columns - 1) * across + step, step):
                prefetch(start + row * down + offset)
        # Unsigned indices spare the test for a negative one.
        source_row, tile_row = np.uint64(top), np.uint64(first_row + top)
        for column in range(columns):
            for row in range(8):
                cell = source[source_row + np.uint64(row), np.uint64(column)]
                tile[np.uint64(first_column + column), tile_row + np.uint64(row)] = cell
    for row in range(whole, rows):
        for column in range(columns):
            tile[first_column + column, first_row + row] = source[row, column]
