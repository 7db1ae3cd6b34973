import json
import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import raiffa as rf

TEXTBOOK = {"A": (120, 2400), "B": (151, 2410)}


def exceeds(a, b, c, d):
    """P(Beta(c, d) > Beta(a, b)) for whole c, as a finite sum, each term from the one before."""
    term = total = mp.beta(a, b + d) / mp.beta(a, b)
    for i in range(c - 1):
        term *= mp.mpf((a + i) * (d + i)) / ((a + b + d + i) * (i + 1))
        total += term
    return total


def loss_of_first(a, b, c, d):
    return mp.mpf(c) / (c + d) * exceeds(a, b, c + 1, d) - mp.mpf(a) / (a + b) * exceeds(a + 1, b, c, d)


@pytest.mark.parametrize(
    "arms",
    [
        ((120, 2400), (151, 2410)),
        ((0, 0), (0, 3)),
        ((0, 400), (400, 400)),
        ((100, 10_000), (900, 10_000)),
        ((3, 10), (5000, 100_000_000)),
        ((2000, 100_000_000), (3900, 100_000_000)),
        ((2000, 100_000_000), (2001, 100_000_000)),
    ],
)
def test_two_arms_agree_with_finite_sums_even_in_the_far_tails(arms):
    test = rf.ab_test(dict(enumerate(arms)), prior=(1, 1))
    shapes = [(x + 1, n - x + 1) for x, n in arms]
    with mp.workdps(50):
        for arm in (0, 1):
            own, other = shapes[arm], shapes[1 - arm]
            assert test.probability_best[arm] == pytest.approx(float(exceeds(*other, *own)), rel=1e-8, abs=0)
            assert test.expected_loss[arm] == pytest.approx(
                float(loss_of_first(*own, *other)), rel=1e-8, abs=0
            )


@pytest.mark.parametrize(
    "arms", [((5, 2.0), (0, 3.5)), ((10**7, 1e8), (10**7 + 90_000, 1e8)), ((40, 1), (900, 2))]
)
def test_counts_agree_with_the_beta_distribution_of_a_ratio_of_gammas(arms):
    test = rf.ab_test(dict(zip("AB", arms, strict=True)), metric="counts")
    (a, s), (b, t) = ((x + 0.5, e) for x, e in arms)

    def beats(a, b):
        return stats.beta.sf(s / (s + t), a, b)

    assert test.probability_best["A"] == pytest.approx(beats(a, b), rel=1e-7, abs=0)
    assert test.expected_loss["B"] == pytest.approx(
        a / s * beats(a + 1, b) - b / t * beats(a, b + 1), rel=1e-5, abs=0
    )
    lifts = stats.betaprime(b, a, scale=s / t).ppf([0.05, 0.5, 0.95]) - 1
    low, high = test.lift_interval(0.9)["B"]
    assert [low, test.lift["B"], high] == pytest.approx(lifts, rel=1e-7)


def test_many_arms_agree_with_plain_quadrature():
    arms = {"a": (3, 40), "b": (0, 2), "c": (55, 500), "d": (9, 70)}
    test, beliefs = rf.ab_test(arms), {k: stats.beta(x + 0.5, n - x + 0.5) for k, (x, n) in arms.items()}
    nodes, weights = np.polynomial.legendre.leggauss(400)
    angle = (nodes + 1) * np.pi / 4
    x, weights = np.sin(angle) ** 2, weights * np.sin(2 * angle) * np.pi / 4
    every = np.prod([each.cdf(x) for each in beliefs.values()], axis=0)
    for name, belief in beliefs.items():
        assert test.probability_best[name] == pytest.approx(
            weights
            @ (
                belief.pdf(x)
                * np.prod([each.cdf(x) for each in beliefs.values() if each is not belief], axis=0)
            ),
            rel=1e-8,
        )
        assert test.expected_loss[name] == pytest.approx(weights @ (1 - every) - belief.mean(), rel=1e-8)


@pytest.mark.parametrize("arms", [TEXTBOOK, {"A": (1, 2), "B": (4, 4)}])
def test_the_lift_and_its_interval_are_quantiles_of_the_ratio(arms):
    test = rf.ab_test(arms)
    first, second = (stats.beta(x + 0.5, n - x + 0.5) for x, n in arms.values())
    low, high = test.lift_interval()["B"]
    for level, lift in [(0.025, low), (0.5, test.lift["B"]), (0.975, high)]:
        ends = first.ppf(1e-12), min(first.isf(1e-12), 1 / (1 + lift))
        above = integrate.quad(lambda x, r: first.pdf(x) * second.sf(x * r), *ends, args=(1 + lift,))[0]
        assert 1 - above == pytest.approx(level, abs=1e-7)
    assert rf.ab_test(arms, control="B").lift["A"] == pytest.approx(1 / (1 + test.lift["B"]) - 1)


@pytest.mark.parametrize(
    "arms", [((12, 240, 600.0), (15, 250, 950.0)), ((900, 20_000, 4e4), (1000, 20_000, 5e4))]
)
def test_revenue_agrees_with_a_double_sum_over_the_conversion_rates(arms):
    test = rf.ab_test(dict(zip("AB", arms, strict=True)))
    pooled = sum(each[2] for each in arms) / sum(each[0] for each in arms)
    nodes, weights = np.polynomial.legendre.leggauss(150)
    parts = []
    for x, n, revenue in arms:
        rate = stats.beta(x + 0.5, n - x + 0.5)
        p = rate.ppf(1e-15) + (nodes + 1) / 2 * (rate.isf(1e-15) - rate.ppf(1e-15))
        parts.append((p * (pooled + revenue), weights * rate.pdf(p) / (weights @ rate.pdf(p)), 2 + x))
    (s, u, a), (t, v, b) = parts
    s = s[:, None]

    def beats(a, b):  # P(s / Gamma(a) > t / Gamma(b))
        return stats.beta.cdf(s / (s + t), a, b)

    assert test.probability_best["A"] == pytest.approx(u @ beats(a, b) @ v, rel=1e-7)
    loss = s / (a - 1) * beats(a - 1, b) - t / (b - 1) * beats(a, b - 1)
    assert test.expected_loss["B"] == pytest.approx(u @ loss @ v, rel=1e-7)


def test_visitors_who_differ_make_a_test_less_sure():
    def chance(metric, arms, spread):
        more = {k: (*data, spread * data[-1] ** 2 / data[0]) for k, data in arms.items()}
        return rf.ab_test(more, metric=metric).probability_best["B"]

    orders = {"A": (100, 2000, 5000), "B": (110, 2000, 6000)}
    assert chance("revenue", orders, 1) > chance("revenue", orders, 2) > chance("revenue", orders, 9)
    assert chance("revenue", orders, 2) == pytest.approx(rf.ab_test(orders).probability_best["B"], abs=0.005)
    clicks = rf.ab_test({"A": (400, 400, 400 + 4 * 399), "B": (480, 400, 576 + 4.8 * 399)}, metric="counts")
    fewer = rf.ab_test({"A": (100, 100), "B": (120, 100)}, metric="counts")
    assert clicks.probability_best == pytest.approx(fewer.probability_best)


counts = st.tuples(st.integers(0, 10**8), st.integers(0, 10**8)).map(lambda pair: (pair[0], sum(pair)))


@given(st.lists(counts, min_size=2, max_size=5))
def test_chances_sum_to_one_and_order_changes_nothing(data):
    arms = dict(enumerate(data))
    test, turned = rf.ab_test(arms), rf.ab_test(dict(reversed(arms.items())))
    assert sum(test.probability_best.values()) == pytest.approx(1, abs=1e-9)
    assert test.expected_loss == pytest.approx(turned.expected_loss, rel=1e-7, abs=1e-300)
    assert test.expected_loss[test.action] == pytest.approx(min(test.expected_loss.values()), rel=1e-6)


def test_like_arms_tie():
    test = rf.ab_test(dict.fromkeys(range(200), (5_000_000, 100_000_000)))
    assert len(test.ties) == 200
    assert list(test.probability_best.values()) == pytest.approx([1 / 200] * 200, rel=1e-8)


def test_a_prior_is_a_distribution_a_pair_or_one_for_each_arm():
    expected = rf.ab_test({"A": (122, 2440), "B": (153, 2450)}, prior=(0, 0)).expected_loss
    for prior in (stats.beta(2, 38), (2, 38), {"A": (2, 38), "B": stats.beta(2, 38)}):
        assert rf.ab_test(TEXTBOOK, prior).expected_loss == pytest.approx(expected)
    rates = rf.ab_test({"A": (3, 2), "B": (5, 2)}, stats.gamma(2, scale=0.25), metric="counts")
    assert rates.mean == pytest.approx({"A": 5 / 6, "B": 7 / 6})


def test_a_plan_keeps_testing_where_one_batch_alone_does_not_pay():
    stakes = {"value": 20, "audience": 200_000, "cost": 0.01, "batch": 400}
    test = rf.ab_test({"A": (120, 2400), "B": (140, 2400)}, **stakes)
    a, b = stats.beta(120.5, 2280.5), stats.beta(140.5, 2260.5)
    mean, sd = a.mean() - b.mean(), math.hypot(a.std(), b.std())
    noise = sum(each.mean() * (1 - each.mean()) for each in (a, b))
    moved = sd / math.sqrt(1 + noise / (200 * sd**2))
    learnt = moved * stats.norm.pdf(mean / moved) + mean * stats.norm.cdf(mean / moved)
    assert 20 * 200_000 * learnt < 0.01 * 400
    assert test.plan.keep_testing
    assert "normal approximation" in test.accuracy.method

    rng = np.random.default_rng(1)
    lead = rng.normal(mean, sd, 40_000)
    total, payoff, going = np.zeros_like(lead), np.zeros_like(lead), np.ones(len(lead), dtype=bool)
    for visitors, low, high in [*test.plan.boundaries, (test.plan.boundaries[-1].visitors + 400, 0, 0)]:
        n = visitors / 2
        total[going] += rng.normal(200 * lead[going], math.sqrt(200 * noise))
        stops = going & ~((low < total / n) & (total / n < high))
        believed = (mean / sd**2 + total[stops] / noise) / (1 / sd**2 + n / noise)
        payoff[stops] = 20 * believed * np.where(believed > 0, 200_000 - n, n) - 0.01 * visitors
        going &= ~stops
    assert test.plan.gain == pytest.approx(payoff.mean(), abs=4 * stats.sem(payoff))


def test_a_clear_winner_is_shipped():
    test = rf.ab_test({"A": (120, 2400), "B": (240, 2400), "C": (9, 2400)}, value=20, audience=10**5)
    assert (test.plan.keep_testing, test.plan.gain, test.plan.rival) == (False, 0, "A")
    assert test.headline().startswith("Ship B now")


def test_the_drawn_densities_hold_the_mass_and_the_fields_are_json():
    test = rf.ab_test(TEXTBOOK, value=20, audience=10**6)
    beliefs, _, stopping = test.charts()
    assert [np.trapezoid(line.y, line.x) for line in beliefs.marks] == pytest.approx([1, 1], abs=0.002)
    assert stopping.title == "When to stop"
    assert json.loads(json.dumps(test.to_dict(), allow_nan=False))["plan"]["keep_testing"] is True
    assert test.to_frame().loc["B", "lift_high"] == test.lift_interval()["B"][1]


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ({"A": (1, 2)}, {}, "2 to 1,000 arms"),
        ([(1, 2), (1, 2)], {}, "mapping"),
        ({"A": (1, 2), "B": (3, 2)}, {}, "arm 'B': it has 3 successes in 2 trials"),
        ({"A": (0.05, 2400), "B": (1, 2)}, {}, "whole number, not a rate"),
        ({"A": (1, 2), "B": (math.nan, 2)}, {}, "arm 'B'.*not a finite"),
        ({"A": (1, 2), "B": 3}, {}, r"expected \(successes, trials\)"),
        ({"A": (1, 10**13), "B": (1, 2)}, {}, "limit"),
        ({"A": (0, 2), "B": (1, 2)}, {"prior": (0, 0)}, "improper"),
        ({"A": (1, 2, 5, 1), "B": (1, 2, 5, 25)}, {}, "no 1 orders have"),
        (TEXTBOOK, {"prior": stats.norm()}, "must be one beta"),
        (TEXTBOOK, {"control": "C"}, "unknown arm"),
        (TEXTBOOK, {"metric": "count"}, "did you mean 'counts'"),
        (TEXTBOOK, {"value": 3}, "audience"),
        (TEXTBOOK, {"level": 95}, "such as 0.95"),
    ],
)
def test_refusals(arms, options, message):
    with pytest.raises(rf.RaiffaError, match=message):
        rf.ab_test(arms, **options)
