import pytest

from raiffa import RaiffaError, population


@pytest.mark.parametrize("rate", [0, 1e-14, 0.035, 0.5])
def test_each_year_is_discounted_once_more(rate):
    assert population(460, 12, rate) == pytest.approx(
        sum(460 / (1 + rate) ** t for t in range(12)), rel=1e-12
    )


@pytest.mark.parametrize(
    ("arguments", "words"), [((0, 5), "per_year"), ((10, -1), "years"), ((10, 5, 3.5), "write 3.5% as 0.035")]
)
def test_refusals(arguments, words):
    with pytest.raises(RaiffaError, match=words):
        population(*arguments)
