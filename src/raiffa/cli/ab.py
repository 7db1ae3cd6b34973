"""raiffa ab."""

from pathlib import Path
from typing import Annotated, Any

import typer

from raiffa.cli.output import Encoding, Json, Report, Sheet, deliver, option
from raiffa.errors import RaiffaError, located


def ab(
    arms: Annotated[
        list[str],
        typer.Argument(
            metavar="ARM=SUCCESSES/TRIALS... | FILE",
            help="Such as A=120/2400 B=151/2410, or a table with a row for each arm or each visitor.",
        ),
    ],
    metric: Annotated[
        str | None,
        option("KIND", "conversions, counts (EVENTS/EXPOSURE) or revenue (ORDERS/VISITORS/REVENUE)."),
    ] = None,
    prior: Annotated[str | None, option("BELIEF", 'Such as "beta(5, 95)". Jeffreys\' by default.')] = None,
    control: Annotated[str | None, option("ARM", "The arm that lift is measured from.")] = None,
    level: Annotated[str, option("SHARE", "The probability of the lift's interval: 0.95.")] = "0.95",
    value: Annotated[str | None, option("AMOUNT", "What one conversion is worth.")] = None,
    audience: Annotated[str | None, option("N", "The visitors still to come: ship, or keep testing?")] = None,
    cost: Annotated[str | None, option("AMOUNT", "The cost of testing on one more visitor.")] = None,
    batch: Annotated[str | None, option("N", "The visitors between two looks at the test.")] = None,
    arm: Annotated[str | None, option("COLUMN", "FILE's arms.")] = None,
    successes: Annotated[str | None, option("COLUMN", "FILE's conversions or orders.")] = None,
    trials: Annotated[str | None, option("COLUMN", "FILE's visitors, unless each row is one.")] = None,
    events: Annotated[str | None, option("COLUMN", "FILE's counts of events.")] = None,
    exposure: Annotated[
        str | None, option("COLUMN", "FILE's exposures, unless each row is a visitor.")
    ] = None,
    revenue: Annotated[str | None, option("COLUMN", "FILE's revenue.")] = None,
    squares: Annotated[str | None, option("COLUMN", "FILE's sums of squared counts or revenues.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    json: Json = False,
    report: Report = None,
) -> None:
    """Compare the arms of an A/B test, and say whether to ship or keep testing."""
    from raiffa.applied.ab_test import ab_test
    from raiffa.files import groups

    columns = {"successes": successes, "trials": trials, "events": events, "exposure": exposure}
    columns |= {"revenue": revenue, "squares": squares}
    file = Path(arms[0]) if len(arms) == 1 and not groups.is_arm(arms[0]) else None
    if file:
        from raiffa.files.tables import read_columns

        read = groups.read_arms(read_columns(file, sheet, encoding), metric, arm, **columns)
    elif arm or any(columns.values()):
        raise RaiffaError("the options that name a column need a FILE, and these arms were typed")
    else:
        read = groups.parse_arms(arms, metric)
    result = ab_test(
        read.arms,
        _belief(prior),
        metric=read.metric,
        control=control or read.control,
        level=level,
        value=value,
        audience=audience,
        cost=cost,
        batch=batch,
    )
    deliver(result, json=json, report=report, sources=[file], notes=read.notes)


def _belief(text: str | None) -> Any:
    if text is None:
        return None
    from raiffa.files.notation import read_belief

    with located("--prior"):
        return read_belief(text)
