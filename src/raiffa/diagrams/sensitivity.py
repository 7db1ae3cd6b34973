"""`sensitivity` for diagrams and trees: one input at a time, with the switching points."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from raiffa.analysis.sensitivity import sensitivity
from raiffa.diagrams.diagram import Diagram
from raiffa.diagrams.graph import members
from raiffa.diagrams.inputs import Input, diagram_inputs, tree_inputs
from raiffa.diagrams.plan import MAX_WORK, TooLarge, plan
from raiffa.diagrams.question import Question
from raiffa.diagrams.recall import remembered, sequence
from raiffa.diagrams.responses import OneWay, StagedSensitivity, Switch
from raiffa.diagrams.rollback import TreeQuestion
from raiffa.diagrams.solution import DiagramSolution, TreeSolution
from raiffa.diagrams.switching import Crossing, Dial, crossings
from raiffa.diagrams.tree import Tree
from raiffa.errors import RaiffaError, listing, located, unknown
from raiffa.numeric.choice import Sense
from raiffa.numeric.exact import Number, number, positive, public
from raiffa.progress import track
from raiffa.result import Accuracy, percent, show

MAX_INPUTS = 200
MAX_SWITCHES = 8  # on each side of an input's value
SOLUTIONS = 10  # that one input usually takes
PIECES = 32  # into which each side of a curved input is cut


Inputs = Callable[[Callable[[str], bool]], Iterator[Input]]  # those of the nodes that are wanted


class _Model(NamedTuple):
    """What the search needs of a diagram or of a tree. Each function takes a question."""

    question: Any
    best: Callable[[Any], tuple[Number, Any]]
    summary: Callable[[Any, Any], dict[str, str]]
    sense: Sense
    stakes: float
    span: Number  # between the best total and the worst, at most


def _sensitivity_diagram(
    model: Diagram, of: Any = None, swing: Any = "25%", **terms: Any
) -> StagedSensitivity:
    def best(question: Question) -> tuple[Number, Any]:
        answer = question.answer()
        if answer.loss != answer.bound:
            raise RaiffaError(
                "no strategy is proven optimal under limited memory, so none can be said to switch"
            )
        return answer.loss, answer.strategy()

    def summary(question: Question, strategy: Any) -> dict[str, str]:
        solution = DiagramSolution.of(replace(question, fixed=question.fixed | strategy))
        return {name: policy.summary() for name, policy in solution.policy.items()}

    question = Question.of(model, **terms)
    question = _affordable(question, len(_chosen(partial(diagram_inputs, question), of)))
    network = question.network
    span = sum(np.ptp(network.tables[node]) for node in members(network.graph.payoffs))
    staged = _Model(question, best, summary, model.sense, network.stakes, span)
    return _analyse(
        staged, DiagramSolution.of(question), _chosen(partial(diagram_inputs, question), of), swing
    )


def _affordable(question: Question, inputs: int) -> Question:
    """The question in floats, if all the solutions that the search needs would be slow in fractions."""
    graph = question.network.graph
    try:
        work = plan(graph, remembered(graph, sequence(question.ordered())), True).work
    except TooLarge:
        work = MAX_WORK
    return replace(question, network=question.network.suited_to(SOLUTIONS * inputs * work))


def _sensitivity_tree(model: Tree, of: Any = None, swing: Any = "25%", **terms: Any) -> StagedSensitivity:
    def best(question: TreeQuestion) -> tuple[Number, Any]:
        values = question.values()
        return values[0], question.strategy(values)

    def summary(question: TreeQuestion, strategy: Any) -> dict[str, str]:
        return {
            name: show(action)
            for name, action in TreeSolution.of(question.following(strategy)).policy.items()
        }

    question = TreeQuestion.of(model, **terms)
    totals = question.totals()
    staged = _Model(question, best, summary, model.sense, model.stakes, max(totals) - min(totals))
    return _analyse(staged, TreeSolution.of(question), _chosen(partial(tree_inputs, question), of), swing)


def _analyse(model: _Model, solution: Any, chosen: list[tuple[Input, Any]], swing: Any) -> StagedSensitivity:
    swing = positive(swing, "the swing")
    ways = {}
    for each, ends in track(chosen, "Varying inputs", len(chosen)):
        with located(f"varying {each.name}"):
            ways[each.name] = _one_way(model, each, ends, swing)
    ways = dict(sorted(ways.items(), key=lambda entry: -abs(entry[1].at_high - entry[1].at_low)))
    found = [switch.at for way in ways.values() for switch in way.switches]
    method = "intersections of strategies"
    if any(_is_curved(model, each) for each, _ in chosen):
        method += f", sought in {PIECES} pieces on each side"
    ranges = "As a probability moves, the others in its row keep their proportions."
    if not all(ends for _, ends in chosen):
        ranges += f" Inputs swing by {percent(swing)} of their value; switches are sought further out."
    accuracy = Accuracy.of(method, solution.expected, *found)
    return StagedSensitivity(solution.expected, ways, accuracy, solution.measure, ranges)


def _chosen(inputs: Inputs, of: Any) -> list[tuple[Input, Any]]:
    """The inputs that `of` names, each with the range that it gives, if any."""
    if of is None:
        routine = (each for each in inputs(lambda _: True) if each.routine)
        chosen = [(each, None) for each in islice(routine, MAX_INPUTS + 1)]
    else:
        ranges = (
            of if isinstance(of, Mapping) else dict.fromkeys(of if isinstance(of, list | tuple) else [of])
        )
        chosen = [(each, ends) for name, ends in ranges.items() for each in _named(inputs, str(name))]
    if len(chosen) > MAX_INPUTS:
        raise RaiffaError(f"there are over {MAX_INPUTS} inputs: name the nodes or inputs to vary, with of=")
    if not chosen:
        raise RaiffaError("there is no input to vary")
    return chosen


def _named(inputs: Inputs, name: str) -> list[Input]:
    """One input by its name, spaces aside, or all those of a node."""
    bare = name.replace(" ", "")
    near = list(inputs(lambda node: node.partition(" #")[0].replace(" ", "") in bare))
    found = [each for each in near if each.name.replace(" ", "") == bare] or [
        e for e in near if e.group == name
    ]
    if not found:
        known = near or islice(inputs(lambda _: True), 1000)
        raise unknown(
            "input", name, dict.fromkeys(label for each in known for label in (each.group, each.name))
        )
    return found


def _is_curved(model: _Model, each: Input) -> bool:
    """A variable may enter any formula, a utility bends any input, and evidence bends a probability."""
    question = model.question
    conditioned = each.kind == "probability" and bool(question.evidence)
    return each.kind == "variable" or question.utility is not None or conditioned


def _one_way(model: _Model, each: Input, ends: Any, swing: Number) -> OneWay:
    question_at = cache(each.question_at)
    best = cache(lambda at: model.best(question_at(at)))
    dial = Dial(best, lambda at, strategy: question_at(at).worth(strategy), model.stakes)
    pieces = PIECES if _is_curved(model, each) else 1
    start = each.value
    if ends is None:
        sides = [_stops(dial, start, end, pieces) for end in _wide(each, model.span)]
        swung = start - swing * abs(start), start + swing * abs(start)
    else:
        swung = _checked_range(each, ends)
        start = min(max(start, swung[0]), swung[1])
        sides = [_between(start, end, pieces) for end in swung]
    found = [list(islice(crossings(dial, start, stops), MAX_SWITCHES + 1)) for stops in sides]
    reach = [stops[-1] if stops else start for stops in sides]
    low, high = max(swung[0], reach[0]), min(swung[1], reach[1])
    searched = [
        met.pop().at if len(met) > MAX_SWITCHES else end for met, end in zip(found, reach, strict=True)
    ]
    points = {start, *searched, *sides[0], *sides[1], *(crossing.at for met in found for crossing in met)}

    def expected(at: Number) -> Number:
        return public(model.sense.from_loss(best(at)[0]))

    def switch(crossing: Crossing, below: Any, above: Any) -> Switch:
        inside = question_at((crossing.at + start) / 2 if each.kind == "probability" else crossing.at)
        return Switch(public(crossing.at), expected(crossing.at), *_differences(model, inside, below, above))

    switches = [switch(met, met.after, met.before) for met in reversed(found[0])]
    switches += [switch(met, met.before, met.after) for met in found[1]]
    curve = {public(at): expected(at) for at in sorted(points) if searched[0] <= at <= searched[1]}
    numbers = map(public, (each.value, low, high, expected(low), expected(high)))
    return OneWay(*numbers, (public(searched[0]), public(searched[1])), _distinct(switches), curve)  # type: ignore[call-arg]


def _differences(
    model: _Model, question: Any, below: Any, above: Any
) -> tuple[dict[str, str], dict[str, str]]:
    first, second = model.summary(question, below), model.summary(question, above)
    return (
        {name: words for name, words in first.items() if second.get(name) != words},
        {name: words for name, words in second.items() if first.get(name) != words},
    )


def _distinct(switches: list[Switch]) -> tuple[Switch, ...]:
    """One switch for each point: where several strategies tie, the search may pass through them all."""
    merged: dict[Number, Switch] = {}
    for switch in switches:
        merged[switch.at] = switch._replace(below=merged.get(switch.at, switch).below)
    return tuple(merged.values())


def _wide(each: Input, span: Number) -> tuple[Number, Number]:
    """How far switches are sought when no range is given."""
    value, one = each.value, 0 * each.value + 1
    if each.kind == "probability" or (each.kind == "variable" and 0 < value < 1):
        return 0 * one, one
    if each.kind == "variable":
        return (-one, one) if value == 0 else (min(0 * one, 4 * value), max(0 * one, 4 * value))
    reach = max(2 * span, abs(value), one)
    return value - reach, value + reach


def _checked_range(each: Input, ends: Any) -> tuple[Number, Number]:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise RaiffaError(f"its range is {ends!r}: expected (low, high)")
    low, high = sorted(number(end, "an end of its range") for end in ends)
    if each.kind == "probability" and (low < 0 or high > 1):
        raise RaiffaError(f"a probability cannot range over {listing([show(low), show(high)])}")
    return low, high


def _between(start: Number, end: Number, pieces: int) -> list[Number]:
    return (
        [start + (end - start) * Fraction(k, pieces) for k in range(1, pieces)] + [end]
        if end != start
        else []
    )


def _stops(dial: Dial, start: Number, end: Number, pieces: int) -> list[Number]:
    """Points toward `end`, for as far as the model holds: a probability may leave [0, 1] on the way."""

    def holds(at: Number) -> bool:
        try:
            dial.best(at)
        except RaiffaError:
            return False
        return True

    dial.best(start)
    points = _between(start, end, pieces)
    stops = list(takewhile(holds, points))
    if len(stops) < len(points):
        good, bad = [start, *stops][-1], points[len(stops)]
        for _ in range(20):
            middle = (good + bad) / 2
            good, bad = (middle, bad) if holds(middle) else (good, middle)
        stops.append(good)
    return stops


sensitivity.register(Diagram, _sensitivity_diagram)
sensitivity.register(Tree, _sensitivity_tree)
