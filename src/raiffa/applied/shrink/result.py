"""The answer of empirical Bayes."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from raiffa.applied.shrink.fit import Fit
from raiffa.applied.shrink.groups import Groups
from raiffa.applied.shrink.reading import Names
from raiffa.beliefs.atoms import Atoms
from raiffa.errors import RaiffaError
from raiffa.losses import Loss
from raiffa.losses.actions import minimise
from raiffa.numeric.exact import Array, floats
from raiffa.numeric.levels import tail
from raiffa.progress import track
from raiffa.result import Accuracy, Block, Result, Table, frozen, plain, show
from raiffa.result.charts import Chart, Guide, Intervals, Line, Points

SHOWN = 30  # groups in one picture of intervals
MAX_POSTERIOR = 250_000_000  # weights in the posterior of every group at once


def estimates(fit: Fit, groups: Groups, loss: Loss) -> tuple[Array, Array]:
    """Each group's Bayes action and its expected loss, a run of groups at a time, to bound memory."""
    pieces = groups.pieces(fit.breadth)
    best = [minimise(loss, fit.posterior(each)).optimum for each in track(pieces, "Estimating", len(pieces))]
    return floats(np.concatenate([each.point for each in best], axis=-1)), floats(
        np.concatenate([each.value for each in best])
    )


def _central(fit: Fit, groups: Groups, side: float) -> Array:
    """Where a group has no events, or nothing else, its mean may be at the domain's end: reach out to it."""
    ends = fit.doubt(groups).interval(groups, side)
    edge = np.isin(groups.raw, groups.domain)
    if edge.any():
        means = fit.posterior(groups[edge]).mean()
        ends[:, edge] = np.minimum(ends[0, edge], means), np.maximum(ends[1, edge], means)
    return ends


@frozen
class Shrinkage(Result):
    """Estimates of many groups. Fields with a value for each come in the container of the values.

    Attributes:
        action: The Bayes estimates, under the fitted prior.
        expected: Their expected losses, were that prior the true one.
        raw: The estimates of each group by itself.
        prior: The fitted prior, as a SciPy distribution: a discrete one if it is nonparametric or a point.
        parameters: Its family, mean, standard deviation and textbook parameters.
        log_likelihood: Its log marginal likelihood, with every constant.
        posterior: The belief about each group under it, as one belief of many cases.
        james_stein: The positive-part James-Stein estimates, for comparison.
        james_stein_factor: The share of each distance from the pooled value that they keep.
    """

    loss: Loss
    level: float
    _groups: Groups
    _naming: Names
    _different: Groups
    _index: Any  # of each group among the different ones
    _fit: Fit
    _estimates: tuple[Array, Array]

    def _label(self, values: Array) -> Any:
        return self._naming.label(values) if values.ndim == 1 else tuple(map(self._naming.label, values))

    @cached_property
    def _actions(self) -> Array:
        return self._estimates[0][..., self._index]

    @cached_property
    def action(self) -> Any:
        return self._label(self._actions)

    @cached_property
    def expected(self) -> Any:
        return self._label(self._estimates[1][self._index])

    @cached_property
    def raw(self) -> Any:
        return self._label(self._groups.raw.copy())

    @cached_property
    def prior(self) -> Any:
        from scipy import stats

        prior = self._fit.prior
        return stats.rv_discrete(values=prior.nodes()) if isinstance(prior, Atoms) else prior.export()

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return self._fit.parameters

    @property
    def log_likelihood(self) -> float:
        return self._fit.log_likelihood

    @cached_property
    def posterior(self) -> Any:
        if (
            isinstance(self._fit.prior, Atoms)
            and len(self._groups) * len(self._fit.prior.points) > MAX_POSTERIOR
        ):
            raise RaiffaError(
                f"the posteriors of all the groups take over {MAX_POSTERIOR:,} weights: "
                "pass the prior and some of the groups to update"
            )
        return self._fit.posterior(self._groups).export()

    def interval(self, level: Any = None) -> tuple[Any, Any]:
        """The lower and upper ends of central intervals that allow for the fitted prior's own uncertainty.

        Over groups drawn from the true prior, about this share of them hold the group's true value.
        """
        return self._label(self._ends if level is None else self._interval(level))

    @cached_property
    def _ends(self) -> Array:
        return self._interval(self.level)

    def _interval(self, level: Any) -> Array:
        pieces, side = self._different.pieces(self._fit.breadth), tail(level)
        ends = [_central(self._fit, each, side) for each in track(pieces, "Finding intervals", len(pieces))]
        return np.concatenate(ends, axis=1)[:, self._index]

    @cached_property
    def james_stein_factor(self) -> float:
        """1 - (k - 3) / Q, for Cochran's Q about the pooled value (Efron and Morris 1975)."""
        groups = self._groups[self._groups.size > 0]
        squares, noise = groups.size @ (groups.raw - groups.pooled) ** 2, groups.unit_variance(groups.pooled)
        return max(float(1 - max(len(groups) - 3, 0) * noise / squares), 0.0) if squares else 0.0

    @cached_property
    def _james_stein(self) -> Array:
        pooled = self._groups.pooled
        return pooled + self.james_stein_factor * np.nan_to_num(self._groups.raw - pooled)

    @cached_property
    def james_stein(self) -> Any:
        return self._label(self._james_stein)

    @cached_property
    def accuracy(self) -> Accuracy:
        return Accuracy(self._fit.method, error=self._fit.error)

    def columns(self) -> dict[str, Array]:
        """What is worked out for each group, by the name of its column."""
        names = ("shrunk_low", "shrunk_high") if self.loss.paired else ("shrunk",)
        actions = dict(zip(names, np.atleast_2d(self._actions), strict=True))
        low, high = self._ends
        return {
            "raw": self._groups.raw,
            **actions,
            "low": low,
            "high": high,
            "james_stein": self._james_stein,
        }

    def to_dict(self) -> dict[str, Any]:
        """Fields with a value for each group are lists, in the order of `groups`."""
        fields = {
            "groups": list(self._naming.names),
            "action": self._actions.T,
            "expected": self._estimates[1][self._index],
            "raw": self._groups.raw,
            "interval": self._ends.T,
            "level": self.level,
            "prior": self.parameters,
            "log_likelihood": self.log_likelihood,
            "james_stein": self._james_stein,
            "james_stein_factor": self.james_stein_factor,
            "accuracy": self.accuracy,
        }
        return plain(fields)

    def headline(self) -> str:
        many, mean = f"{len(self._groups):,} {self._groups.noun}", show(self.parameters["mean"])
        if not self.parameters["sd"]:
            return f"The {many} differ no more than chance would make them, so all are shrunk to {mean}."
        return (
            f"Use these estimates of the {many}, whose true values average about {mean} "
            f"with a standard deviation of {show(self.parameters['sd'])}."
        )

    def details(self) -> Iterator[Block]:
        columns = self.columns()
        yield Table("", ["group", *columns], [self._naming.names, *columns.values()])
        prior = self._fit.prior
        count = len(prior.points) if isinstance(prior, Atoms) else 0
        form = f"has {count:,} atoms" if count > 1 else "is a single point" if count else f"is {prior!r}"
        yield (
            f"The fitted prior {form}, and the estimates are best under {self.loss}. From low to high is a "
            f"{100 * self.level:g}% interval, which allows for what is not known about the prior."
        )

    def inputs(self) -> Iterator[Block]:
        yield Table("The data", ["group", *self._groups.columns], [self._naming.names, *self._groups.given()])

    def charts(self) -> Iterator[Chart]:
        seen = np.flatnonzero(self._groups.size > 0)
        raw, best = self._groups.raw, np.atleast_2d(self._actions).mean(axis=0)
        order = seen[np.argsort(-best[seen], kind="stable")]
        rows = order[np.linspace(0, len(order) - 1, min(len(order), SHOWN)).round().astype(int)]
        names, (low, high) = [self._naming.names[i] for i in rows], self._ends[:, rows]
        some = f" ({SHOWN} groups, evenly by rank)" * (len(order) > SHOWN)
        yield Chart(
            f"Estimates within {100 * self.level:g}% intervals, and raw values{some}",
            [
                Intervals(names, best[rows], low, high, raw[rows]),
                Guide(x=self.parameters["mean"], label="prior mean"),
            ],
            "value",
        )
        span = np.linspace(raw[seen].min(), raw[seen].max(), 400)
        yield Chart(
            "How far each group is shrunk",
            [
                Line(span, span, "no shrinkage", dashed=True),
                Points(raw[seen], best[seen], "groups", strong=True),
            ],
            "raw value",
            "estimate",
        )
        prior = self._fit.prior
        curve = Line(span, floats(prior.cdf(span)), strong=True, step=isinstance(prior, Atoms))
        yield Chart("The fitted prior", [curve], "value", "share of groups at or below")
