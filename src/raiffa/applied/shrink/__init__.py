"""Empirical Bayes: many groups, each estimated with a prior that is learnt from them all."""

from typing import Any

from raiffa.applied.shrink.conjugate import ConjugateFit
from raiffa.applied.shrink.fit import Fit
from raiffa.applied.shrink.groups import Groups
from raiffa.applied.shrink.reading import read_groups
from raiffa.applied.shrink.result import Shrinkage, estimates
from raiffa.errors import RaiffaError, unknown
from raiffa.losses import Squared, as_loss
from raiffa.numeric.levels import tail

__all__ = ["Shrinkage", "shrink"]

PRIORS = ("conjugate", "nonparametric")


def shrink(
    values: Any,
    se: Any = None,
    trials: Any = None,
    exposure: Any = None,
    prior: str = "conjugate",
    loss: Any = None,
    *,
    level: Any = 0.95,
    grid: Any = None,
    names: Any = None,
) -> Shrinkage:
    """The Bayes estimate of each group, under the prior that makes all the groups' data likeliest.

    Args:
        values: One number for each group: a list, an array, a mapping or a Series, whose names come back.
        se: The standard errors, if the values are means. Like the next two, it may be one number for all.
        trials: The numbers of trials, if the values count successes.
        exposure: The exposures, if the values count events.
        prior: "conjugate" (normal, beta or gamma), or "nonparametric" for a prior of any shape.
        loss: One from `raiffa.losses`, or a function `(theta, action)`. Squared loss by default.
        level: The probability of the intervals that are shown.
        grid: For a nonparametric prior, the number of even steps in its grid (300), or the points themselves.
        names: What to call the groups in tables and refusals.

    >>> shrink([-3.0, 0.0, 3.0], se=1).action.round(6).tolist()
    [-2.5, 0.0, 2.5]
    """
    if not isinstance(prior, str) or prior not in PRIORS:
        raise unknown("prior", prior, PRIORS)
    level, loss = 1 - 2 * tail(level), Squared() if loss is None else as_loss(loss)
    groups, naming = read_groups(values, {"se": se, "trials": trials, "exposure": exposure}, names)
    if (groups.size > 0).sum() < 2:
        raise RaiffaError("a prior is learnt from two or more groups with data: for one, use estimate")
    different, index = groups.distinct()
    fit = _fit(different if different.size.all() else different[different.size > 0], prior, grid)
    return Shrinkage(loss, level, groups, naming, different, index, fit, estimates(fit, different, loss))


def _fit(groups: Groups, prior: str, grid: Any) -> Fit:
    if prior == "nonparametric":
        from raiffa.applied.shrink.nonparametric import NonparametricFit  # which loads scipy.optimize

        return NonparametricFit(groups, grid)
    if grid is not None:
        raise RaiffaError("a grid is for the nonparametric prior, and this one is conjugate")
    return ConjugateFit(groups)
