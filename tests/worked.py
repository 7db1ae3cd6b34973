"""The worked problems that many tests share, and a strategy for random small ones."""

from fractions import Fraction

from hypothesis import strategies as st
from scipy import stats

import raiffa as rf

BOXES = rf.Problem(prior={"A": "1/4", "B": "3/4"}, payoff={"guess A": [1, 0], "guess B": [0, 1]})
BALL = rf.Experiment({"A": {"red": "0.8", "white": "0.2"}, "B": {"red": "0.2", "white": "0.8"}}, cost="0.01")
LOT = rf.Problem(prior=stats.beta(1, 39), loss={"accept": lambda p, n: 40 * (2000 - n) * p, "reject": 2400})
INSPECT = rf.experiments.Binomial(cost=2, max_n=2000)
ADOPT = rf.Problem(prior=stats.norm(100, 200), payoff={"adopt": lambda gain: gain, "keep": 0})


def shares(count, least=0):
    weights = st.lists(st.integers(least, 6), min_size=count, max_size=count).filter(any)
    return weights.map(lambda row: [Fraction(each, sum(row)) for each in row])


@st.composite
def small_tables(draw):
    """A prior, a loss table and a likelihood table, in fractions, with zeros and ties."""
    states, actions, outcomes = (draw(st.integers(least, 3)) for least in (2, 1, 2))
    row = st.lists(st.integers(-9, 9), min_size=states, max_size=states)
    loss = draw(st.lists(row, min_size=actions, max_size=actions))
    return draw(shares(states)), loss, [draw(shares(outcomes)) for _ in range(states)]
