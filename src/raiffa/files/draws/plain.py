"""A plain table of draws: a column for each quantity, perhaps beside columns that number chains and draws."""

import re
from collections.abc import Sequence

import numpy as np

from raiffa.errors import RaiffaError, listing, located
from raiffa.files.draws.chains import Chains, choose
from raiffa.files.tables import Columns
from raiffa.numeric.exact import Array

_CHAIN = re.compile(r"(?i)\.?chain(?:__|[ _.]?(?:id|no|number))?")
_DRAW = re.compile(r"(?i)\.?(?:draw|iter|iteration)(?:__|[ _.]?(?:id|no|number))?")
_COUNTER = re.compile(r"(?i:\.?(?:index|sample|sim|simulation|trial|run|row|id|no\.?|#)(?:[ _.]?id)?)|X")
_LOG_WEIGHT = ".log_weight"  # of R's posterior package


def read_plain(table: Columns, var: Sequence[str] | None) -> Chains:
    chain = next((name for name in table.names if _CHAIN.fullmatch(name) and _is_label(table, name)), None)
    draws = [name for name in table.names if _DRAW.fullmatch(name) and _is_label(table, name)]
    index = {name for name in table.names if numbers_draws(table, name)} | {_LOG_WEIGHT}
    texts = [name for name in table.names if name not in index and not table.is_numeric(name)]
    aside = index | set(texts)
    quantities = [name for name in table.names if name not in aside and not name.endswith("__")]
    chains = _codes(table, chain) if chain else np.zeros(len(table), dtype=int)
    if _is_long(table, chains, draws if chain or texts else [], texts, quantities):
        return _widened(table, chains, texts, quantities, var)
    if var:
        with located(table.source):
            quantities = [table.names[position] for position in choose(table.names, var)]
    read = set(quantities)
    left_out = [] if var else [name for name in table.names if name not in read and name != _LOG_WEIGHT]
    notes = [f"Columns that are not quantities: {listing(left_out)}."] if left_out else []
    if (np.diff(chains) < 0).any():
        table = table.records(np.argsort(chains, kind="stable"))
    weights = table.numbers([_LOG_WEIGHT])[:, 0] if _LOG_WEIGHT in table.names else None
    return Chains(quantities, table.numbers(quantities), np.bincount(chains).tolist(), notes, weights)


def _is_label(table: Columns, name: str) -> bool:
    return not table.is_numeric(name) or not (table.numbers([name]) % 1).any()


def numbers_draws(table: Columns, name: str) -> bool:
    """Whether a column only numbers the chains or draws, even if those were thinned or sorted.

    A name such as `index` or `X` needs numbers that count, so that a quantity of that name is not lost.
    """
    if _CHAIN.fullmatch(name) or _DRAW.fullmatch(name):
        return _is_label(table, name)
    if not (
        _COUNTER.fullmatch(name) and len(table) > 1 and table.is_numeric(name) and _is_label(table, name)
    ):
        return False
    column = table.numbers([name])[:, 0]
    gaps = np.diff(np.sort(column))
    even = len(table) >= 10 and gaps.min() > 0 and (gaps == gaps.min()).mean() >= 0.9
    return bool(even or (np.diff(column) == 1).mean() >= 0.9)


def _codes(table: Columns, name: str) -> Array:
    """A column's distinct values, numbered in the order in which they first appear."""
    labels = (
        table.numbers([name])[:, 0] if table.is_numeric(name) else np.array(table.text(name), dtype=object)
    )
    if (labels[1:] >= labels[:-1]).all():
        return np.concatenate([[0], np.cumsum(labels[1:] != labels[:-1])])
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]


def _is_long(
    table: Columns, chains: Array, draws: list[str], texts: list[str], quantities: list[str]
) -> bool:
    """Whether each draw takes several rows, one for each quantity. Pooling those would mix them."""
    if texts and [name.lower().lstrip(".") for name in quantities] == ["value"]:
        return True
    if not draws:
        return False
    if table.is_numeric(draws[-1]):
        steps, counted = np.diff(chains), np.diff(table.numbers(draws[-1:])[:, 0]) > 0
        if ((steps > 0) | ((steps == 0) & counted)).all():
            return False
    if len(np.unique(chains * len(table) + _codes(table, draws[-1]))) == len(table):
        return False
    if not texts:
        raise RaiffaError(
            f"{table.source}: several rows have the same chain and {draws[-1]}. "
            "Give each draw one row, and each quantity a column"
        )
    return True


def _widened(
    table: Columns, chains: Array, texts: list[str], columns: list[str], var: Sequence[str] | None
) -> Chains:
    """A long table, whose text columns say which quantity each row is of."""
    labels = [",".join(filter(None, parts)) for parts in zip(*map(table.text, texts), strict=True)]
    number = {label: position for position, label in enumerate(dict.fromkeys(labels))}
    codes = np.array([number[label] for label in labels])
    groups = chains.max() + 1
    counts = np.bincount((codes * groups + chains).clip(max=len(table)), minlength=len(table) + 1)[
        : len(number) * groups
    ]
    if len(number) * groups >= len(table) or np.ptp(counts.reshape(-1, groups), axis=0).any():
        raise RaiffaError(
            f"{table.source}: it has a row for each draw of each {texts[0]}, but not as many draws of one as "
            "of another. Give each draw one row, and each quantity a column"
        )
    cube = table.numbers(columns)[np.lexsort((chains, codes))].reshape(len(number), -1, len(columns))
    values = cube.transpose(1, 2, 0).reshape(cube.shape[1], -1)
    bare = [name.lower().lstrip(".") for name in columns] == ["value"]
    names = [label if bare else f"{column}[{label}]" for column in columns for label in number]
    with located(table.source):
        chosen = choose(names, var) if var else [i for i, name in enumerate(names) if not name.endswith("__")]
    note = f"The rows were sorted into quantities by {listing(texts)}."
    return Chains(
        [names[position] for position in chosen], values[:, chosen], counts[:groups].tolist(), [note]
    )
