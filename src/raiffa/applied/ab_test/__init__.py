"""Which arm of an A/B test should be shipped, and is it too early to say?"""

from collections.abc import Mapping
from typing import Any

from raiffa.applied.ab_test.comparison import compare
from raiffa.applied.ab_test.metrics import find_metric
from raiffa.applied.ab_test.result import ABTest
from raiffa.applied.ab_test.stakes import Stakes
from raiffa.errors import RaiffaError, located, unknown
from raiffa.numeric.levels import tail

__all__ = ["ABTest", "ab_test"]

MAX_ARMS = 1000


def ab_test(
    arms: Mapping[Any, Any],
    prior: Any = None,
    *,
    metric: str | None = None,
    control: Any = None,
    level: Any = 0.95,
    value: Any = None,
    audience: Any = None,
    cost: Any = None,
    batch: Any = None,
) -> ABTest:
    """Compare the arms of a test, by quadrature over their posteriors. More is better.

    Args:
        arms: By name, `(successes, trials)`; for counts, `(events, exposure)`; for revenue per visitor,
            `(orders, visitors, revenue)`. The last two may end with the sum of the squares of each
            visitor's count or revenue, which shows how much visitors differ.
        prior: A beta distribution (a gamma, for counts), its two parameters, or a mapping of either by
            arm. Jeffreys' prior by default.
        metric: "conversions", "counts" or "revenue". Counts must be asked for.
        control: The arm that lift is measured from. The first by default.
        level: The probability of the lift's interval.
        value: What a conversion, or an event, is worth. For revenue it is 1 unless given.
        audience: The visitors still to come. With it, the result says whether to keep testing.
        cost: The cost of testing on one more visitor, beyond that of showing some the worse arm.
        batch: The visitors, over both arms, between two looks at the test.

    >>> test = ab_test({"A": (120, 2400), "B": (151, 2410)})
    >>> test.action, round(test.probability_best["B"], 4)
    ('B', 0.9716)
    """
    if not isinstance(arms, Mapping):
        raise RaiffaError("the arms are a mapping from each name to its numbers: {'A': (120, 2400), ...}")
    if not 2 <= len(arms) <= MAX_ARMS:
        raise RaiffaError(f"a test compares 2 to {MAX_ARMS:,} arms, and this has {len(arms):,}")
    names, kind = list(arms), find_metric(metric, next(iter(arms.values())))
    for name in [*([] if control is None else [control]), *(prior if isinstance(prior, Mapping) else ())]:
        if name not in arms:
            raise unknown("arm", name, names)
    if isinstance(prior, Mapping):
        priors = [kind.prior(prior.get(name)) for name in names]
    else:
        priors = [kind.prior(prior)] * len(names)
    data, posteriors = [], []
    for name in names:
        with located(f"arm {name!r}"):
            data.append(kind.read(arms[name]))
    for name, own, belief in zip(names, data, priors, strict=True):
        with located(f"arm {name!r}"):
            posteriors.append(kind.posterior(own, belief, data))
    return ABTest(
        names,
        kind,
        names[0] if control is None else control,
        1 - 2 * tail(level),
        data,
        priors,
        posteriors,
        compare(posteriors),
        Stakes.read(kind.name, value, audience, cost, batch),
    )
