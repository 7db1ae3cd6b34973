"""What the three kinds of grouped data share: means, rates and event rates.

Each group is a `total` and a `size`, whose ratio is its raw value. So is each conjugate belief, and updating
adds them. A conjugate prior is also named by a `centre`, its mean on an unbounded scale, and a `spread`,
which is zero when every group is alike.
"""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from raiffa.beliefs.distribution import Distribution
from raiffa.numeric.exact import Array

PIECE = 2**17  # numbers


class Groups:
    """Groups of one kind. `counts` says how many groups each entry stands for."""

    noun: ClassVar[str]
    columns: ClassVar[tuple[str, str]]
    domain: ClassVar[tuple[float, float]]
    padding: ClassVar[float] = 0.5  # Jeffreys' half an event

    def __init__(self, total: Array, size: Array, counts: Array | None = None) -> None:
        self.total, self.size = total, size
        self.counts = np.ones(len(total)) if counts is None else counts

    def __len__(self) -> int:
        return len(self.total)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.total[which], self.size[which], self.counts[which])

    def pieces(self, breadth: int) -> list[Self]:
        """The groups in runs, each small enough for the cache when a group takes `breadth` numbers."""
        length = max(PIECE // breadth, 1)
        return [self[start : start + length] for start in range(0, len(self), length)]

    def distinct(self) -> tuple[Self, Any]:
        """Each different group once, and the index that restores them all."""
        totals, first = np.unique(self.total, return_inverse=True)
        sizes, second = np.unique(self.size, return_inverse=True)
        pairs, index, counts = np.unique(first * len(sizes) + second, return_inverse=True, return_counts=True)
        return type(self)(totals[pairs // len(sizes)], sizes[pairs % len(sizes)], counts * 1.0), index

    @cached_property
    def raw(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.total / self.size

    @cached_property
    def pooled(self) -> float:
        return float(self.counts @ self.total / (self.counts @ self.size))

    def given(self) -> tuple[Array, Array]:
        """The two columns as they came in."""
        return self.total, self.size

    def unit_variance(self, theta: Any) -> Any:
        """The variance of a raw value of size 1."""
        raise NotImplementedError

    def stabilise(self, theta: Array) -> Array:
        """A scale on which a raw value's variance is about 1 / size, whatever theta is."""
        raise NotImplementedError

    def unstabilise(self, level: Array) -> Array:
        raise NotImplementedError

    def log_kernel(self, theta: Array) -> Array:
        """Each group's log likelihood, less `log_constant`."""
        raise NotImplementedError

    @property
    def log_constant(self) -> float:
        raise NotImplementedError

    def belief(self, total: Any, size: Any) -> Distribution:
        raise NotImplementedError

    def padded(self, total: Any, size: Any) -> tuple[Any, Any]:
        """A belief that is proper even when its total is zero."""
        return total + self.padding, size

    def size_of(self, mean: Any, variance: Any) -> Any:
        """The size of the conjugate belief that has these moments."""
        return self.unit_variance(mean) / variance

    def prior(self, centre: Any, spread: Any) -> tuple[Any, Any]:
        """The total and size of a conjugate prior."""
        raise NotImplementedError

    def parameters(self, mean: float, spread: float) -> dict[str, Any]:
        """A conjugate prior's textbook parameters, which may be infinite."""
        raise NotImplementedError

    def spread_scales(self) -> tuple[Array, float, float]:
        """The spread that shrinks each group half way, a ceiling on likely spreads, and the last searched."""
        raise NotImplementedError

    def log_marginal(self, centres: Array, spread: float) -> Array:
        """The log likelihood of the conjugate prior at each centre, less `log_constant`."""
        raise NotImplementedError

    def best_centre(self, spread: float, weight: float = 0) -> float:
        """The centre that maximises the marginal likelihood plus `weight` times `log_centre_prior`."""
        raise NotImplementedError

    def log_centre_prior(self, centre: Any) -> Any:
        """Jeffreys' prior for the centre, were every group alike."""
        raise NotImplementedError

    def centre_width(self, centre: float, spread: float) -> float:
        """About the posterior standard deviation of the centre."""
        raise NotImplementedError
