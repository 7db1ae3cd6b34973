import math

import numpy as np
import pytest
from scipy import stats

import raiffa as rf
from raiffa.beliefs.forms import as_belief

AWKWARD = [
    stats.beta(200, 1e7),
    stats.beta(0.1, 0.1),
    stats.beta(4e7, 6e7),
    stats.gamma(0.001, scale=1000),
    stats.lognorm(3),
    stats.t(3, loc=5),
    stats.norm(1e6, 1e-3),
    stats.triang(0.3),
    stats.invgamma(2.5),
    stats.pareto(2.2),
    stats.geom(0.01),
    stats.nbinom([2, 3], 0.1),
    stats.poisson(1e6),
]


@pytest.mark.parametrize("distribution", AWKWARD, ids=lambda d: f"{d.dist.name}{d.args}")
def test_integrals_find_the_mass(distribution):
    belief, mean = as_belief(distribution), distribution.mean()
    assert belief.expect(lambda theta: theta) == pytest.approx(mean, rel=1e-8)
    assert belief.expect(lambda theta, m: (theta - m) ** 2, mean) == pytest.approx(
        distribution.var(), rel=1e-7
    )


@pytest.mark.parametrize(
    ("density", "truth"),
    [
        (rf.Density(logpdf=lambda t: -((t - 1e6) ** 2) / 2e-4 + 5000), stats.norm(1e6, 0.01)),
        (rf.Density(pdf=lambda t: np.exp(-((t - 1000) ** 2) / 2)), stats.norm(1000, 1)),
        (rf.Density(pdf=lambda t: 1 if 2 < t < 4 else 0), stats.uniform(2, 2)),
        (rf.Density(pdf=lambda t: t**2 * math.exp(-t), support=(0, np.inf)), stats.gamma(3)),
        (rf.Density(pdf=lambda t: (t * (1 - t)) ** -0.5, support=(0, 1)), stats.beta(0.5, 0.5)),
        (
            rf.Density(logpdf=lambda t: 199 * np.log(t) + 1e7 * np.log1p(-t), support=(0, 1)),
            stats.beta(200, 1e7 + 1),
        ),
    ],
)
def test_a_density_needs_no_normalising(density, truth):
    close = {"abs": 1e-7 * truth.std(), "rel": 0}
    assert density.mean() == pytest.approx(truth.mean(), **close)
    assert density.quantile([0.01, 0.9]) == pytest.approx(truth.ppf([0.01, 0.9]), **close)
    assert density.pdf(truth.median()) == pytest.approx(truth.pdf(truth.median()), rel=1e-7)


def test_a_far_narrow_second_mode_is_not_missed():
    two = rf.Density(pdf=lambda t: 0.9 * stats.norm.pdf(t) + 0.1 * stats.norm.pdf(t, 500, 0.05))
    assert two.mean() == pytest.approx(50, rel=1e-8)
    assert two.mode().point == pytest.approx(500)


def test_a_gap_in_the_mass_makes_the_median_an_interval():
    halves = rf.Mixture([stats.uniform(0, 1), stats.uniform(3, 1)])
    best = rf.estimate(halves, rf.losses.Absolute())
    assert (best.action, *best.ties) == pytest.approx((2, 1, 3))


def test_scipys_newer_random_variables():
    assert rf.estimate(stats.make_distribution(stats.gamma)(a=3), rf.losses.Linex(1)).action == pytest.approx(
        3 * np.log(2)
    )
    mixed = stats.Mixture([stats.Normal(mu=0), stats.Normal(mu=4)], weights=[0.75, 0.25])
    assert rf.estimate(mixed).expected == pytest.approx(4)
    assert isinstance(rf.update(stats.Normal(), rf.experiments.Normal(1), 2), stats.Normal)


@pytest.mark.parametrize(
    ("belief", "cause"),
    [
        (lambda: rf.Density(pdf=lambda t: 1), "improper"),
        (lambda: rf.Density(pdf=lambda t: 1 / t, support=(0, 1)), "improper"),
        (lambda: rf.Density(pdf=lambda t: 0 * t), "zero everywhere"),
        (lambda: rf.Density(pdf=lambda t: t, support=(-1, 1)), "negative"),
        (lambda: rf.Density(pdf=abs, support=(1, 0)), "support"),
        (lambda: stats.norm(0, -1), "does not allow"),
        (lambda: stats.t(-1), "does not allow"),
        (lambda: stats.beta, "give the distribution its parameters"),
        (lambda: "normal", "not a belief"),
        (lambda: {"A": 0.5, "B": 0.5}, "states that are numbers"),
    ],
)
def test_bad_beliefs_are_refused(belief, cause):
    with pytest.raises(rf.RaiffaError, match=cause):
        rf.estimate(belief())
