"""Equally long columns of draws, from a mapping, a frame or an array."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from raiffa.errors import RaiffaError, distinct
from raiffa.numeric.exact import Array, array, floats


def read_columns(table: Any, kind: str, length: int | None = None) -> dict[Any, Array]:
    """Each column as finite floats, under its name. A column that is one number holds in every draw."""
    if isinstance(table, Mapping):
        raw = list(table.items())
    elif hasattr(table, "columns"):
        names = list(getattr(table, "column_names", table.columns))
        distinct(kind, names)
        raw = [(name, table[name]) for name in names]
    elif np.ndim(table) == 2:
        raw = list(enumerate(np.asarray(table).T))
    else:
        raise RaiffaError(
            f"expected a mapping or a frame with one column for each {kind}, and one row for each draw"
        )
    columns = {name: _column(values, f"the {kind} {name!r}") for name, values in raw}
    length = length or next((len(column) for column in columns.values() if column.ndim), 0)
    for name, column in columns.items():
        if column.shape not in ((), (length,)) or not length:
            raise RaiffaError(
                f"the {kind} {name!r} has shape {column.shape}: expected a column of {length or 'its'} draws"
            )
    return {name: np.broadcast_to(column, length) for name, column in columns.items()}


def _column(values: Any, place: str) -> Array:
    cells = values if np.ma.isMaskedArray(values) else np.asanyarray(values)
    numbers = cells.astype(float, copy=False) if cells.dtype.kind in "iubf" else cells
    return floats(array(numbers, lambda row=0, *_: f"{place}, in draw {row + 1},"))


def read_weights(weights: Any, length: int) -> Array:
    """The draws' weights, scaled to sum to 1."""
    if weights is None:
        return np.full(length, 1 / length)
    column = read_columns({"weights": weights}, "column", length)["weights"]
    if (column < 0).any():
        raise RaiffaError(f"the weight of draw {np.argmax(column < 0) + 1} is negative")
    if not column.any():
        raise RaiffaError("the weights are all zero")
    column = column / column.max()
    return column / column.sum()
