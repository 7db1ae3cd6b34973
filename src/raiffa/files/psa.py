"""The draws of a probabilistic sensitivity analysis, in the layouts that modelling tools write."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from raiffa.errors import RaiffaError, distinct, listing, located
from raiffa.files.draws.plain import numbers_draws
from raiffa.files.tables import Columns
from raiffa.files.tables.workings import agreement, suspicion
from raiffa.numeric.exact import Array

HEEMOD = (".index", ".strategy_names", ".cost", ".effect")
CHECKED = 200  # draws on which a column of workings must follow from the others
MAX_LEVELS = 50  # of a parameter that is written in words

_INCREMENT = re.compile(
    r"(?i)(?<![a-z])(?:in[mh]?b|incr?|incremental|diff|difference|delta|vs)(?![a-z])|Δ| - "
)
_WEIGHTS = re.compile(r"(?i)\.?(?:log[ _.]?)?weights?")


@dataclass
class Simulation:
    """Equally long columns of draws: net `benefits`, or else `costs` and `effects`, by strategy."""

    benefits: dict[str, Array] = field(default_factory=dict)
    costs: dict[str, Array] = field(default_factory=dict)
    effects: dict[str, Array] = field(default_factory=dict)
    parameters: dict[str, Array] = field(default_factory=dict)
    weights: Array | None = None
    notes: list[str] = field(default_factory=list)

    def add_parameters(self, table: Columns) -> None:
        """Take every column of a table of its own as a parameter."""
        size = len(next(iter((self.benefits or self.costs).values())))
        if len(table) != size:
            raise RaiffaError(
                f"{table.source} has {len(table):,} draws, but the outcomes have {size:,}: "
                f"draw {min(len(table), size) + 1:,} is in only one of them"
            )
        self.notes += _notes(table)
        added = self.inputs(table, self.drawn(table, table.names))
        with located(table.source):
            distinct("parameter", [*self.parameters, *added])
        self.parameters |= added

    def weigh_by(self, name: str | None) -> None:
        """Take one column out as the weights of the draws. Unnamed, they must not pass for an action."""
        if name is None:
            for each in filter(_WEIGHTS.fullmatch, self.benefits):
                raise RaiffaError(f"column {each!r} seems to hold weights: give --weights, or rename it")
            return
        holder = self.benefits if name in self.benefits else self.parameters
        if name not in holder:
            raise RaiffaError(f"there is no column {name!r} of weights among {listing(holder)}")
        self.weights = holder.pop(name)

    def outcomes(self, table: Columns) -> dict[str, Array]:
        """A column for each strategy. One of remarks is left out, but an empty one is missing draws."""
        remarks = [name for name in table.names if not table.is_numeric(name) and any(table.text(name))]
        self.notes += [f"{table.source}: column {name!r} holds text, and is left out." for name in remarks]
        names = self.drawn(table, [name for name in table.names if name not in remarks])
        if not names:
            raise RaiffaError(
                f"{table.source} has no column of draws: expected one of numbers for each action"
            )
        columns = _numbers(table, names)
        for name in _workings(columns):
            self.notes.append(f"{table.source}: column {name!r} follows from the others, and is left out.")
            del columns[name]
        return columns

    def drawn(self, table: Columns, names: Sequence[str]) -> list[str]:
        """The columns, less any that only numbers the rows."""
        counters = [name for name in names if numbers_draws(table, name) or _counts_rows(table, name)]
        self.notes += [
            f"{table.source}: column {name!r} numbers the rows, and is left out." for name in counters
        ]
        seeds = [name for name in names if re.fullmatch(r"(?i)\.?(?:random[ _.]?|rng[ _.]?)?seed", name)]
        self.notes.extend(f"{table.source}: column {name!r} holds seeds, and is left out." for name in seeds)
        return [name for name in names if name not in counters + seeds]

    def inputs(self, table: Columns, names: Sequence[str]) -> dict[str, Array]:
        """Columns of parameters. Words become codes, unless they are too many to be categories."""
        columns = _numbers(table, [name for name in names if table.is_numeric(name)])
        for name in [name for name in names if name not in columns]:
            words = table.text(name)
            levels, codes = np.unique(words, return_inverse=True)
            if len(levels) > MAX_LEVELS or len(levels) == 1:
                self.notes.append(f"{table.source}: column {name!r} holds labels, and is left out.")
                continue
            if missing := {"", "NA"}.intersection(words):
                place = table.place(min(map(words.index, missing)), name)
                raise RaiffaError(f"{place} is missing: every draw needs a value")
            self.notes.append(f"{table.source}: column {name!r} is read as {len(levels)} categories.")
            columns[name] = codes.astype(float)
        return columns


def from_pair(costs: Columns, effects: Columns) -> Simulation:
    """A table of costs and one of effects, each with a column for each strategy: SAVI, dampack, BCEA."""
    if len(costs) != len(effects):
        longer, shorter = sorted([costs, effects], key=len, reverse=True)
        raise RaiffaError(
            f"{costs.source} has {len(costs):,} draws, but {effects.source} has {len(effects):,}: "
            f"{longer.place(len(shorter), longer.names[0])} has no partner"
        )
    read = Simulation(notes=_notes(costs) + _notes(effects))
    read.costs, read.effects = read.outcomes(costs), read.outcomes(effects)
    if len(read.costs) != len(read.effects):
        raise RaiffaError(
            f"{costs.source} has {len(read.costs)} strategies ({listing(read.costs)}), but "
            f"{effects.source} has {len(read.effects)} ({listing(read.effects)})"
        )
    return read


def from_table(table: Columns, benefits: str = "", costs: str = "", effects: str = "") -> Simulation:
    """One table. If the columns of outcomes are named, with commas between, the others are parameters.

    If none are, it is heemod's long table, or else holds only net benefits.
    """
    if bool(costs) != bool(effects) or (benefits and costs):
        raise RaiffaError("give either --actions, or both --cost-columns and --effect-columns")
    read = Simulation(notes=_notes(table))
    lists = [list(map(table.find, split_names(text, table.names))) for text in (benefits, costs, effects)]
    if named := [name for names in lists for name in names]:
        distinct("column", named)
        read.benefits, read.costs, read.effects = (_numbers(table, names) for names in lists)
        others = read.drawn(table, [name for name in table.names if name not in named])
        read.parameters = read.inputs(table, others)
    elif set(HEEMOD) <= set(table.names):
        _pivot(table, read)
    else:
        _refuse_costs_and_effects(table)
        read.benefits = read.outcomes(table)
    return read


def split_names(text: str, known: Collection[str]) -> list[str]:
    """Names with commas between them. A known name may hold commas itself.

    >>> split_names("beta[1,2], y", ["y", "beta[1,2]"])
    ['beta[1,2]', 'y']
    """
    pieces, names = text.split(",") if text else [], []
    while pieces:
        longest = range(min(len(pieces), 16), 1, -1)
        count = next((k for k in longest if ",".join(pieces[:k]).strip() in known), 1)
        names.append(",".join(pieces[:count]).strip())
        del pieces[:count]
    return names


def _refuse_costs_and_effects(table: Columns) -> None:
    patterns = (r"(?<![a-z])costs?(?![a-z])", r"(?<![a-z])(eff|effects?|effectiveness|qalys?)(?![a-z])")
    cost, effect = ({name for name in table.names if re.search(each, name.lower())} for each in patterns)
    if cost - effect and effect - cost:
        raise RaiffaError(
            f"{table.source} seems to hold costs ({min(cost - effect)}) and effects ({min(effect - cost)}): "
            "name them with --cost-columns and --effect-columns, or name its net benefits with --actions"
        )


def _pivot(table: Columns, read: Simulation) -> None:
    """Read a row for each draw and strategy. A parameter is a column that is the same for all strategies."""
    labels = table.text(".strategy_names")
    strategies = {name: position for position, name in enumerate(dict.fromkeys(labels))}
    indices, draws = np.unique(table.numbers([".index"])[:, 0], return_inverse=True)
    cells = np.array([strategies[label] for label in labels]) * len(indices) + draws
    rows = np.argsort(cells, kind="stable")
    repeats = np.flatnonzero(np.diff(cells[rows]) == 0)
    if len(repeats):
        row = rows[repeats[0] + 1]
        raise RaiffaError(
            f"{table.place(row, '.index')} repeats draw {indices[draws[row]]:g} of {labels[row]!r}"
        )
    if len(rows) < len(strategies) * len(indices):
        gap = int(np.argmin(np.append(cells[rows] == np.arange(len(rows)), False)))
        strategy, draw = list(strategies)[gap // len(indices)], indices[gap % len(indices)]
        raise RaiffaError(f"{table.source} has no row for draw {draw:g} of {strategy!r}")
    rows = rows.reshape(len(strategies), -1)
    read.costs, read.effects = (
        dict(zip(strategies, column[rows], strict=True)) for column in table.numbers([".cost", ".effect"]).T
    )
    others = _numbers(table, [name for name in table.names if name[0] != "." and table.is_numeric(name)])
    read.parameters = {
        name: column[rows[0]] for name, column in others.items() if (column[rows] == column[rows[0]]).all()
    }
    read.notes.append(f"{table.source} is read as heemod's table, with a row for each draw and strategy.")
    if differing := [name for name in others if name not in read.parameters]:
        read.notes.append(
            f"These differ between strategies, and so are not parameters: {listing(differing)}."
        )


def _workings(columns: dict[str, Array]) -> list[str]:
    """The columns that are named like a statistic or a difference of the strategies, and are one."""
    doubtful = [name for name in columns if suspicion(name).wholly or _INCREMENT.search(name)]
    others = np.array([column[:CHECKED] for name, column in columns.items() if name not in doubtful])

    def follows(name: str) -> bool:
        line, slack = columns[name][:CHECKED], 1e-4 * np.ptp(others, axis=0).mean()
        differences = (first - second for first, second in permutations(others[:20], 2))
        return bool(agreement(line, others, suspicion(name).kinds).all()) or any(
            np.allclose(line, each, atol=slack) for each in differences
        )

    return list(filter(follows, doubtful)) if len(others) > 1 else []


def _numbers(table: Columns, names: Sequence[str]) -> dict[str, Array]:
    return dict(zip(names, table.numbers(names).T, strict=True)) if names else {}


def _notes(table: Columns) -> list[str]:
    return [f"{table.source}: {note}" for note in table.notes]


def _counts_rows(table: Columns, name: str) -> bool:
    if len(table) < 10 or not table.is_numeric(name):
        return False
    column = table.numbers([name])[:, 0]
    return bool(column[0] % 1 == 0 and (np.diff(column) == 1).all())
