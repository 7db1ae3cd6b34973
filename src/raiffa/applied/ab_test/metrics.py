"""What an A/B test measures: each metric checks an arm's numbers and turns them into a posterior."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from raiffa.applied.ab_test.posteriors import Beta, Gamma, Posterior, Revenue
from raiffa.errors import RaiffaError, listing, unknown
from raiffa.numeric.exact import number
from raiffa.result import show

MAX_COUNT = 1e12  # trials or events in one arm
LEAST_SHAPE = 1e-3  # of a posterior: below it, most of the mass is too near zero for floats

Data = tuple[float, ...]
Prior = tuple[float, float]


class Metric(NamedTuple):
    """`fields` name an arm's numbers, of which those past the `required` ones may be left out."""

    name: str
    noun: str
    fields: tuple[str, ...]
    required: int
    family: str
    jeffreys: Prior
    posterior: Callable[[Data, Prior, Sequence[Data]], Posterior]

    def read(self, data: Any) -> Data:
        """One arm's numbers, checked as far as they can be one at a time."""
        if isinstance(data, str | Mapping) or not hasattr(data, "__len__"):
            raise RaiffaError(f"it is {data!r}: expected ({listing(self.fields[: self.required])})")
        if not self.required <= len(data) <= len(self.fields):
            raise RaiffaError(
                f"it has {len(data)} numbers: expected ({listing(self.fields[: self.required])})"
            )
        return tuple(map(_amount, data, self.fields))

    def prior(self, given: Any) -> Prior:
        """The textbook parameters of a conjugate prior, from a distribution or a pair of numbers."""
        if given is None:
            return self.jeffreys
        if isinstance(given, tuple | list) and len(given) == 2:
            first, second = (float(number(each, "a parameter of the prior")) for each in given)
            if min(first, second) < 0:
                raise RaiffaError(f"the prior is {given}: its parameters cannot be negative")
            return first, second
        from raiffa.beliefs.forms import as_belief
        from raiffa.experiments import Binomial, Poisson
        from raiffa.experiments.updating import closed_form

        belief = as_belief(given)
        row = closed_form(belief, Binomial() if self.family == "beta" else Poisson())
        if not row or belief.shape:
            raise RaiffaError(f"the prior for {self.name} must be one {self.family} distribution")
        return float(row.parameters[0]), float(row.parameters[1])

    def describe(self, prior: Prior) -> str:
        return f"{self.family}({show(prior[0])}, {'rate=' * (self.family == 'gamma')}{show(prior[1])})"


def _amount(value: Any, field: str) -> float:
    amount = float(value if type(value) is int and abs(value) < 1e300 else number(value, field))
    if amount < 0:
        raise RaiffaError(f"{field} is {show(amount)}: it cannot be negative")
    if field in ("successes", "trials", "events"):
        if not amount.is_integer():
            raise RaiffaError(f"{field} is {show(amount)}: expected a whole number, not a rate")
        if amount > MAX_COUNT:
            raise RaiffaError(f"{field} is {show(amount)}: more than the limit of {MAX_COUNT:.0e}")
    elif amount and not 1e-100 < amount < 1e100:
        raise RaiffaError(f"{field} is {show(amount)}: change its unit, so that it is within 1e-100 to 1e100")
    return amount


def _proper(*shapes: float) -> None:
    if min(shapes) < LEAST_SHAPE:
        raise RaiffaError(
            f"its posterior is improper, or nearly so: give a prior with parameters of {LEAST_SHAPE} or more"
        )
    if max(shapes) > 2 * MAX_COUNT:
        raise RaiffaError(f"its prior is worth more than the limit of {MAX_COUNT:.0e} observations")


def _conversion(data: Data, prior: Prior, every: Sequence[Data]) -> Beta:
    successes, trials = data[:2]
    if successes > trials:
        raise RaiffaError(
            f"it has {successes:,.0f} successes in {trials:,.0f} trials: put the successes first or, "
            "if one visitor can have several, use the metric 'counts'"
        )
    a, b = prior[0] + successes, prior[1] + (trials - successes)
    _proper(a, b)
    return Beta(a, b)


def _count(data: Data, prior: Prior, every: Sequence[Data]) -> Gamma:
    events, exposure, *squares = data
    if not exposure and (events or not prior[1]):
        raise RaiffaError(
            "it has no exposure, and so no rate: leave it out, or give a proper prior and no events"
        )
    dispersion = 1.0
    if squares and events and exposure > 1:  # the quasi-Poisson correction
        dispersion = max((squares[0] / events - events / exposure) * exposure / (exposure - 1), 1.0)
    _proper(prior[0] + events / dispersion)
    return Gamma(prior[0] + events / dispersion, prior[1] + exposure / dispersion, dispersion)


def _revenue(data: Data, prior: Prior, every: Sequence[Data]) -> Revenue:
    """Orders are gamma. Their mean has an inverse gamma prior, worth one order of the pooled mean value."""
    orders, _, revenue, *squares = data
    if bool(orders) != bool(revenue):
        raise RaiffaError(
            f"it has {orders:,.0f} orders and a revenue of {show(revenue)}: one needs the other"
        )
    count, total = (sum(each[i] for each in every) for i in (0, 2))
    if not count:
        raise RaiffaError("no arm has an order yet, so nothing is known of their value: compare conversions")
    dispersion = 1.0  # that of an exponential, which also counts as two orders when there are more to go by
    if squares and orders:
        excess = squares[0] * orders / revenue**2 - 1
        if not -1e-6 <= excess <= (orders - 1) + 1e-6 * orders:
            raise RaiffaError(
                f"no {orders:,.0f} orders have the sum {show(revenue)} and squares {show(squares[0])}"
            )
        dispersion = max((orders * max(excess, 0) + 2) / (orders + 1), 1e-6)
    inverse = Gamma(2 + orders / dispersion, total / count + revenue / dispersion)
    return Revenue(_conversion(data, prior, every), inverse, dispersion)


_METRICS = (
    Metric("conversions", "conversion rate", ("successes", "trials"), 2, "beta", (0.5, 0.5), _conversion),
    Metric("counts", "event rate", ("events", "exposure", "squares"), 2, "gamma", (0.5, 0.0), _count),
    Metric(
        "revenue",
        "revenue per visitor",
        ("successes", "trials", "revenue", "squares"),
        3,
        "beta",
        (0.5, 0.5),
        _revenue,
    ),
)
METRICS = {metric.name: metric for metric in _METRICS}


def find_metric(name: str | None, first: Any) -> Metric:
    """The metric of that name or, without one, the one that an arm's numbers imply."""
    if name is None:
        name = (
            "revenue"
            if hasattr(first, "__len__") and not isinstance(first, str) and len(first) > 2
            else "conversions"
        )
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    return METRICS[name]
