from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import raiffa as rf
from raiffa.files.notation import read_belief, read_experiment, read_loss, read_utility

EXAMPLES = Path(__file__).parents[2] / "examples"
BOXES, LOT = ((EXAMPLES / f"{name}.toml").read_text() for name in ("boxes", "lot"))


def load(tmp_path, text):
    (tmp_path / "p.toml").write_text(text, encoding="utf-8")
    return rf.load(tmp_path / "p.toml")


def test_the_numbers_in_a_file_are_exact(tmp_path):
    solution = rf.solve(load(tmp_path, "\ufeff" + BOXES.replace("\n", "\r\n")))
    appraisal = solution.experiments["two balls"]
    assert (solution.title, appraisal.rule.bayes_risk, appraisal.sample_size.n) == (
        "Which box is it?",
        Fraction(3, 25),
        6,
    )


def test_a_one_off_survey_has_no_sample_size(tmp_path):
    assert rf.solve(load(tmp_path, BOXES.replace("n = 2", ""))).experiments["two balls"].sample_size is None


def test_a_family_on_numeric_states(tmp_path):
    text = '[prior]\n"0.01" = 0.7\n"0.1" = 0.3\n[loss]\naccept = [10, 100]\nreject = 40\n'
    text += '[experiments.e]\nfamily = "Binomial"\nn = 1'
    assert rf.solve(load(tmp_path, text)).experiments["e"].evsi.value == Fraction("1.59")


def test_an_estimation_file(tmp_path):
    text = 'loss = "squared(weight=1/(p*(1-p)))"\n[unknown]\np = "beta(1, 1)"\n'
    text += '[experiments.e]\nfamily = "binomial"\nn = 5'
    assert rf.solve(load(tmp_path, text)).experiments["e"].rule.bayes_risk == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            BOXES.replace("white = 0.2", "white = 0.1"),
            r"p.toml: .*likelihood.A sums to 0.9, not 1 \(red 0.8, white 0.1\)",
        ),
        (BOXES.replace("[payoff]", "[payof]"), "did you mean 'payoff'"),
        (BOXES.replace("cost =", "cots ="), "did you mean 'cost'"),
        (BOXES.replace('A = "1/4"', "0.01 = 0.25"), 'write it in quotes, as "0.01"'),
        (BOXES.replace("likelihood.A", "likelihood.0.5"), 'as "0.5"'),
        (BOXES.replace("[0, 1]", "[0, true]"), "where a number belongs"),
        (BOXES.replace("[0, 1]", "[0, nan]"), "guess B"),
        (BOXES.replace("n = 2", "n = 1000000000000000000"), "limit"),
        ("format = 2\n" + BOXES, "upgrade"),
        (LOT.replace("* p", "* q"), "unknown name 'q'"),
        (LOT.replace('of = "p"', 'of = "q"'), "unknown quantity 'q'"),
        (LOT.replace("beta(1, 39)", "normal(0, 1)"), "sd= or var="),
        (LOT.replace("beta(1, 39)", "gamma(2, 3)"), "rate= or scale="),
        (LOT.replace("beta(1, 39)", "normal(loc=0, scale=1)"), "unknown parameter 'loc'"),
        (LOT.replace("beta(1, 39)", "beta(0, 1)"), "above zero"),
        (LOT.replace("binomial", "binomal"), "did you mean 'binomial'"),
        (LOT.replace("40 *", "__import__('os').getpid() *"), "loss.accept"),
        ('[unknown]\np = "beta(1, 1)"\nloss = "squared"', "move it to the top"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(rf.RaiffaError, match=cause):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("Normal(100, var=225)", stats.norm(100, 15)),
        ("beta(alpha=2, beta=3)", stats.beta(2, 3)),
        ("gamma(2, rate=4)", stats.gamma(2, scale=0.25)),
        ("gamma(shape=2, scale=4)", stats.gamma(2, scale=4)),
        ("exponential(rate=4)", stats.expon(scale=0.25)),
        ("uniform(2, 5)", stats.uniform(2, 3)),
        ("lognormal(1, sdlog=0.5)", stats.lognorm(0.5, scale=2.718281828459045)),
        ("student_t(5, 1, 2)", stats.t(5, 1, 2)),
        ("inverse-gamma(4, 2)", stats.invgamma(4, scale=2)),
        ("triangular(1, 2, 5)", stats.triang(0.25, 1, 4)),
        ("pert(1, 2, 5)", stats.beta(2, 4, 1, 4)),
        ("weibull(2, scale=3)", stats.weibull_min(2, scale=3)),
        ("poisson(6)", stats.poisson(6)),
        ("binomial(10, 1/4)", stats.binom(10, 0.25)),
    ],
)
def test_distributions_take_textbook_parameters(text, truth):
    belief = read_belief(text)
    assert (belief.mean(), belief.variance()) == pytest.approx(truth.stats())


def test_losses_experiments_and_utilities():
    assert read_loss("0-1(tolerance=2)") == read_loss("zero_one(2)") == rf.losses.ZeroOne(2)
    assert read_loss("abs(theta - action)^3")(1.0, 3.0) == 8
    assert read_experiment("binomial(n=5, of=beta[1,2], cost=2)") == rf.experiments.Binomial(
        5, of="beta[1,2]", cost=2
    )
    assert read_experiment("multinomial(of=(a, b[1,2]))").of == ("a", "b[1,2]")
    assert read_utility("sqrt(x + 1)")(3) == read_utility("power(1, wealth=1)")(1) == 2


PIECES = [
    "",
    "0",
    "-1",
    "1e300",
    "1e-300",
    "true",
    '"x"',
    "[]",
    "[1]",
    "{}",
    "{a=1}",
    "2020-01-01",
    '"1/0"',
    '"n"',
    "[[1]]",
    '"beta(1)"',
    '"flat"',
]


@settings(max_examples=150)
@given(st.sampled_from(["boxes", "lot", "score", "launch"]), st.integers(0, 99), st.sampled_from(PIECES))
def test_any_value_anywhere_gives_a_result_or_a_refusal(tmp_path_factory, name, place, piece):
    lines = (EXAMPLES / f"{name}.toml").read_text().replace("2000", "40").splitlines()
    settings = [i for i, line in enumerate(lines) if " = " in line]
    line = settings[place % len(settings)]
    lines[line] = f"{lines[line].split(' = ')[0]} = {piece}" if piece else ""
    with suppress(rf.RaiffaError):
        problem = load(tmp_path_factory.mktemp("fuzz"), "\n".join(lines))
        assert rf.decide(problem).headline()
