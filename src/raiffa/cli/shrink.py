"""raiffa shrink."""

from pathlib import Path
from typing import Annotated

import typer

from raiffa.cli.output import Encoding, Json, Report, Sheet, deliver, option
from raiffa.errors import RaiffaError, located


def shrink(
    file: Annotated[Path, typer.Argument(help="A table with a row for each group.")],
    values: Annotated[
        str | None, option("COLUMN", "The means, or the counts of successes or events.")
    ] = None,
    se: Annotated[str | None, option("COLUMN", "The standard errors of means, or one number.")] = None,
    trials: Annotated[str | None, option("COLUMN", "The trials behind successes, or one number.")] = None,
    exposure: Annotated[str | None, option("COLUMN", "The exposure behind events, or one number.")] = None,
    names: Annotated[str | None, option("COLUMN", "The names of the groups.")] = None,
    prior: Annotated[str, option("KIND", "conjugate (the default) or nonparametric.")] = "conjugate",
    loss: Annotated[str, option("LOSS", 'squared (the default), absolute, "quantile(0.1)", ...')] = "squared",
    level: Annotated[str, option("SHARE", "The probability of the intervals: 0.95 by default.")] = "0.95",
    grid: Annotated[int | None, option("N", "The points in a nonparametric prior's grid: 300.")] = None,
    output: Annotated[Path | None, option("FILE.csv", "Write the table back, with the results.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    json: Json = False,
    report: Report = None,
) -> None:
    """Estimate many groups at once, by empirical Bayes."""
    from raiffa.applied.shrink import shrink
    from raiffa.files.groups import read_groups
    from raiffa.files.notation import read_loss
    from raiffa.files.tables import read_columns

    piped = str(output) == "-"
    if piped and (json or report):
        raise RaiffaError("--output - prints the table alone: leave out --json and --report, or name a file")
    if output and report and output.resolve() == report.resolve():
        raise RaiffaError(f"--output and --report both name {output}: give each its own file")
    with located("--loss"):
        cost = read_loss(loss)
    read = read_groups(
        read_columns(file, sheet, encoding), values, names, se=se, trials=trials, exposure=exposure
    )
    with located(read.table.source):
        result = shrink(**read.arguments, prior=prior, loss=cost, level=level, grid=grid)
    if output:
        read.write(output, result.columns(), [file])
    if not piped:
        deliver(result, json=json, report=report, sources=[file], notes=read.notes)
