"""raiffa voi."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from raiffa.cli.output import Encoding, Json, Report, Sheet, deliver, option
from raiffa.errors import RaiffaError, located

if TYPE_CHECKING:
    from raiffa.files.psa import Simulation


def voi(
    file: Annotated[
        Path | None, typer.Argument(help="Net benefits, with a column for each action; or heemod's table.")
    ] = None,
    costs: Annotated[Path | None, option("FILE", "Costs, with a column for each strategy.")] = None,
    effects: Annotated[Path | None, option("FILE", "Effects, in the same layout.")] = None,
    wtp: Annotated[str | None, option("AMOUNT", "The willingness to pay for a unit of effect.")] = None,
    parameters: Annotated[Path | None, option("FILE", "The model's inputs, in the same draws.")] = None,
    group: Annotated[list[str] | None, option("A,B", "Also value these together. Repeatable.")] = None,
    study: Annotated[
        list[str] | None, option("FAMILY", 'Value or size a study: "binomial(of=p, cost=500)". Repeatable.')
    ] = None,
    population: Annotated[str | None, option("N", "The people affected: in all, or each year.")] = None,
    years: Annotated[str | None, option("N", "The years for which the decision holds.")] = None,
    discount: Annotated[str | None, option("RATE", "The yearly discount rate, such as 3.5%.")] = None,
    actions: Annotated[str, option("A,B", "FILE's net benefits. Its other columns are parameters.")] = "",
    cost_columns: Annotated[str, option("A,B", "FILE's costs, if it holds everything.")] = "",
    effect_columns: Annotated[str, option("A,B", "FILE's effects, in the same order.")] = "",
    weights: Annotated[str | None, option("COLUMN", "The column that weights the draws.")] = None,
    sense: Annotated[
        str, option("payoff|loss", "Whether FILE holds payoffs (the default) or losses.")
    ] = "payoff",
    seed: Annotated[int | None, typer.Option(min=0, help="The seed of simulated studies.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    json: Json = False,
    report: Report = None,
) -> None:
    """The value of information, from the draws of a simulation model."""
    from raiffa.applied.valuation import value_information
    from raiffa.files import psa
    from raiffa.files.tables import read_columns

    people, studies = _people(population, years, discount), {text: _study(text) for text in study or ()}
    if file and not (costs or effects):
        read = psa.from_table(read_columns(file, sheet, encoding), actions, cost_columns, effect_columns)
    elif costs and effects and not (file or actions or cost_columns or effect_columns):
        read = psa.from_pair(read_columns(costs, sheet, encoding), read_columns(effects, sheet, encoding))
    else:
        raise RaiffaError("give either one FILE of draws, or --costs FILE --effects FILE --wtp AMOUNT")
    if parameters:
        read.add_parameters(read_columns(parameters, sheet, encoding))
    read.weigh_by(weights)
    if (group or study) and not read.parameters:
        raise RaiffaError("--group and --study need the draws of the model's inputs: give --parameters FILE")
    groups = {name: [name] for name in read.parameters}
    groups |= {text: psa.split_names(text, read.parameters) for text in group or ()}
    problem, comparison = _problem(read, wtp, sense)
    result = value_information(problem.but(experiments=studies), groups, people, seed, **comparison)
    deliver(result, json=json, report=report, sources=[file, costs, effects, parameters], notes=read.notes)


def _study(text: str) -> Any:
    from raiffa.files.notation import read_experiment

    with located("--study"):
        study = read_experiment(text)
        if not study.cost and not re.search(r"\bn\s*=|\(\s*\d", text):
            raise RaiffaError(
                f"{text} needs n=, to be valued at that size, or cost=, to be given its best size"
            )
        return study


def _people(count: str | None, years: str | None, discount: str | None) -> float:
    from raiffa.analysis.population import population
    from raiffa.numeric.exact import positive

    if (years and not count) or (discount and not years):
        raise RaiffaError("--discount needs --years, and --years needs --population, the people each year")
    count = count and re.sub(r",(?=\d{3}\b)", "", count)  # people come whole, so a comma parts thousands
    return population(positive(count or 1, "--population"), years or 1, discount or 0)


def _problem(read: "Simulation", wtp: str | None, sense: str) -> tuple[Any, dict[str, Any]]:
    """The decision and, where it is about costs and effects, the comparison that it comes from."""
    from raiffa.applied.cea import cea
    from raiffa.numeric.choice import Sense
    from raiffa.numeric.exact import positive
    from raiffa.problem import Problem

    inputs: dict[str, Any] = {"parameters": read.parameters or None, "weights": read.weights}
    if not read.costs:
        if wtp is not None:
            raise RaiffaError("--wtp needs costs and effects: a FILE of net benefits already includes it")
        inputs[Sense(sense).value] = read.benefits
        return Problem.from_draws(**inputs), {}
    if wtp is None:
        raise RaiffaError("costs and effects need --wtp, the willingness to pay for a unit of effect")
    if Sense(sense) is Sense.LOSS:
        raise RaiffaError("--sense is for a FILE of net benefits: costs and effects have their own")
    compared, amount = cea(read.costs, read.effects, **inputs), float(positive(wtp, "--wtp", or_zero=True))
    return compared.problem(amount), {"cea": compared, "wtp": amount}
