"""raiffa solve: a problem file, a spreadsheet, a diagram or a tree."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from raiffa.cli import output
from raiffa.errors import RaiffaError, listing, located, unknown


def solve(
    file: Annotated[
        Path, Argument(help="TOML, CSV, xlsx, xls, ods, BIFXML, XDSL, NET or JSON. - is standard input.")
    ],
    observe: Annotated[str | None, Option(help="Decide after this data: red,red or 112,118 or 2/71.")] = None,
    experiment: Annotated[
        str | None, Option(help="The experiment that was observed, if there are several.")
    ] = None,
    horizon: Annotated[
        int | None, Option(help="Also plan sequential sampling, over this many runs at most.")
    ] = None,
    sense: Annotated[str | None, Option(metavar="payoff|loss", help="What a spreadsheet holds.")] = None,
    utility: Annotated[str | None, Option(help='An attitude to risk, such as "exponential(1000)".')] = None,
    optimism: Annotated[str | None, Option(help="The Hurwicz criterion's weight on the best case.")] = None,
    aversion: Annotated[str | None, Option(help="The mean-variance criterion's weight on risk.")] = None,
    form: Annotated[
        str | None, Option(metavar="sd|variance|quadratic", help="That criterion's form.")
    ] = None,
    memory: Annotated[
        str | None, Option(metavar="perfect|limited", help="What a diagram's decisions recall.")
    ] = None,
    order: Annotated[str | None, Option(help="The order of a diagram's decisions: test,drill.")] = None,
    sheet: output.Sheet = None,
    encoding: output.Encoding = None,
    steps: output.Steps = False,
    json: output.Json = False,
    report: output.Report = None,
) -> None:
    """What to do, what it risks, and what more data is worth."""
    from raiffa.analysis import solve as question
    from raiffa.files.load import load
    from raiffa.files.reading import name_of
    from raiffa.problem import Problem

    model = load(file, sense and sense.lower(), sheet, encoding)
    for_problems = _given(horizon=horizon, optimism=optimism, aversion=aversion, form=form)
    for_stages = _given(memory=memory, order=order and [name.strip() for name in order.split(",")])
    attitude = {} if utility is None else {"utility": _utility(utility)}
    with located(name_of(file)):
        if not isinstance(model, Problem):
            _refuse(for_problems | _given(experiment=experiment), "a diagram or a tree")
            result = question.solve(model, **for_stages, **attitude, **_evidence(observe))
        else:
            _refuse(for_stages, "a problem that is not a diagram")
            _refuse(attitude if model.estimand else {}, "an estimation problem")
            problem = model.but(**attitude)
            if observe is None:
                _refuse(_given(experiment=experiment), "a run without --observe")
                result = question.solve(problem, **for_problems)
            else:
                result = _after(problem, observe, experiment, for_problems)
        output.deliver(result, json=json, report=report, sources=[file], notes=model.notes, steps=steps)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(options: dict[str, Any], model: str) -> None:
    if options:
        raise RaiffaError(f"--{next(iter(options))} does not apply to {model}")


def _utility(text: str) -> Any:
    from raiffa.files.notation import read_utility

    return read_utility(text)


def _evidence(observe: str | None) -> dict[str, Any]:
    if observe is None:
        return {}
    pairs = [[part.strip() for part in each.split("=", 1)] for each in observe.split(",")]
    if any(len(pair) != 2 for pair in pairs):
        raise RaiffaError("for a diagram, --observe takes each node and its state: --observe Test=positive")
    return {"evidence": dict(pairs)}


def _after(problem: Any, observe: str, name: str | None, options: dict[str, Any]) -> Any:
    from raiffa.analysis.informed import informed
    from raiffa.analysis.solve import solve
    from raiffa.files.notation import read_data

    experiments = dict(problem.experiments)
    if name is None and len(experiments) != 1:
        there = (
            f"there are several ({listing(experiments)}): name one with --experiment"
            if experiments
            else "there is none"
        )
        raise RaiffaError(f"--observe needs the experiment that was run, and {there}")
    if name is not None and name not in experiments:
        raise unknown("experiment", name, experiments)
    name = next(iter(experiments)) if name is None else name
    with located("--observe"):
        # A file's n is the size that was planned. Several observations set their own.
        planned = experiments[name]
        run, outcome = read_data(
            planned.resize(1) if "," in observe and not planned.tallied else planned, observe
        )
        if run.n > 1 and not run.repeatable:
            raise RaiffaError(
                f"{name!r} is run once, so it has one outcome: to repeat it, give it an n or a max_n"
            )
    # An experiment stays on offer if it can be run again.
    left = {
        key: each
        for key, each in experiments.items()
        if (key != name or each.repeatable)
        and (each.max_n is None or problem.n + run.n + each.n <= each.max_n)
    }
    if run.repeatable and not any(each.repeatable for each in left.values()):
        options.pop("horizon", None)  # the data have used it up
    return informed(problem, run, outcome, lambda after: solve(after.but(experiments=left), **options))
