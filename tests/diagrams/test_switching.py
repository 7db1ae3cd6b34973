import math
from fractions import Fraction as F

import numpy as np
import pytest
from diagram_models import BruteForce, oil, random_diagram

import raiffa as rf
from raiffa import Diagram, RaiffaError, Tree


def test_the_fee_at_which_the_test_stops_paying():
    result = rf.sensitivity(oil(F), of="fee(test = yes)")
    (switch,) = result.by_input["fee(test = yes)"].switches
    assert switch[:2] == (F(-25, 2), 20)
    assert (switch.below["test"], switch.above["test"]) == ("no", "yes")
    assert result.accuracy.exact
    assert rf.sensitivity(Tree.unfold(oil(F)), of="payoff(test=yes)").switches == {
        "payoff(test = yes)": [-12.5]
    }


def test_every_input_by_default_with_the_widest_swing_first():
    result = rf.sensitivity(oil())
    swings = [abs(each.at_high - each.at_low) for each in result.by_input.values()]
    assert swings == sorted(swings, reverse=True)
    assert next(iter(result.by_input)) == "P(oil = dry)"
    assert next(result.charts()).title == "What moves the result most"
    assert "Switching points" in repr(result)
    assert result.to_dict()["switches"]["fee(test = yes)"] == pytest.approx([-12.5])


def test_the_curve_between_switches_is_the_optimum():
    for seed in range(40):
        order = BruteForce(diagram := random_diagram(seed)).decisions
        node = next(node for node in diagram.nodes.values() if node.kind == "chance")
        if node.parents or len(node.states) == 1 or node.table[0] == 1:
            continue
        (way,) = rf.sensitivity(diagram, of=f"P({node.name} = 0)", order=order).by_input.values()
        for p in np.linspace(0, 1, 9):
            table = np.r_[p, node.table[1:] / node.table[1:].sum() * (1 - p)]
            changed = Diagram.of(
                [each._replace(table=table) if each is node else each for each in diagram.nodes.values()]
            )
            assert np.interp(p, list(way.curve), list(way.curve.values())) == pytest.approx(
                BruteForce(changed).perfect()
            )


def bet(payoff, **variables):
    return Tree(Tree.decision("bet", {"yes": payoff, "no": 0}), variables)


def test_variables_switch_exactly_when_linear_and_closely_when_not():
    assert rf.sensitivity(bet("7 * p - 3", p="0.5")).switches == {"p": [F(3, 7)]}
    assert rf.sensitivity(bet("2 - x^2", x=1), of={"x": (-3, 3)}).switches["x"] == pytest.approx(
        [-math.sqrt(2), math.sqrt(2)]
    )
    assert rf.sensitivity(bet("1 if x < 2.1 else -1", x=1)).switches["x"] == pytest.approx([2.1])


def test_a_default_range_stops_where_the_tree_stops_making_sense():
    luck = Tree.chance("luck", {"good": ("2 * p", 9), "bad": (None, -1)})
    tree = Tree(Tree.decision("bet", {"yes": luck, "no": 0}), {"p": "0.3"})
    way = rf.sensitivity(tree).by_input["p"]
    assert (float(way.searched[1]), way.switches[0].at) == (pytest.approx(0.5, abs=1e-6), F(1, 20))
    with pytest.raises(RaiffaError, match=r"varying p: .* sums to"):
        rf.sensitivity(tree, of={"p": (0, 1)})


def test_switches_under_evidence_and_utility():
    terms = {"evidence": {"test": "yes", "result": "closed"}}
    (at,) = rf.sensitivity(oil(), of="P(oil = dry)", **terms).switches["P(oil = dry)"]
    assert 0.1 * 70 * at == pytest.approx((1 - at) * (0.6 * 0.3 * 50 + 0.4 * 0.5 * 200))
    luck = Tree.chance("luck", {"good": ("1/2", "prize"), "bad": (None, -50)})
    tree = Tree(Tree.decision("bet", {"yes": luck, "no": 0}), {"prize": 60}, utility=rf.utilities.Log(100))
    assert rf.sensitivity(tree).switches["prize"] == pytest.approx([100])


def test_an_unknown_input_is_refused():
    with pytest.raises(RaiffaError, match=r"did you mean 'P\(oil = dry\)'"):
        rf.sensitivity(oil(), of="P(oil = dri)")


def test_a_long_search_moves_to_floats(monkeypatch):
    exact = rf.sensitivity(oil(F))
    monkeypatch.setattr("raiffa.diagrams.sensitivity.SOLUTIONS", 10**9)
    quick = rf.sensitivity(oil(F))
    assert (exact.accuracy.exact, quick.accuracy.exact) == (True, False)
    for name, points in exact.switches.items():
        assert quick.switches[name] == pytest.approx(list(map(float, points)))


def test_a_tie_is_called_a_tie():
    assert "tie as things stand" in rf.sensitivity(Tree(Tree.decision("d", {"a": 3, "b": 3}))).headline()


def test_the_curve_bends_under_a_utility():
    bet = Diagram().chance("coin", ["win", "lose"], [0.5, 0.5]).decision("bet", ["yes", "no"])
    bet.payoff("gain", [[9000, 0], [1500, 1500]], ["bet", "coin"])
    result = rf.sensitivity(bet, of="P(coin = win)", utility=np.sqrt)
    way = result.by_input["P(coin = win)"]
    assert way.curve[0.75] == pytest.approx(9000 * 0.75**2)
    assert way.switches[0].at == pytest.approx(math.sqrt(1 / 6))
    *_, chart = rf.sensitivity(bet, of="gain(bet = no, coin = win)").charts()
    assert chart.marks[-1].label == "switch at 7500"
