"""Beliefs about several unknowns at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from raiffa.beliefs.base import Belief, Function
from raiffa.errors import RaiffaError, listing, unknown
from raiffa.numeric.exact import Array, floats


class Joint(Belief):
    """Several named unknowns, each with its marginal belief. Unless a subclass ties them, independent."""

    def __init__(self, marginals: Mapping[Any, Belief]) -> None:
        self.marginals, self.names = dict(marginals), tuple(marginals)
        self.method = next(iter(self.marginals.values())).method

    def unknown(self, name: Any) -> Belief:
        return self.marginals[self.resolve(name)]

    def resolve(self, name: Any) -> Any:
        """The name of the unknown that an experiment measures."""
        if name is None and len(self.names) > 1:
            raise RaiffaError(
                f"there are several unknowns ({listing(self.names)}): say which is meant, with of="
            )
        if name is not None and name not in self.marginals:
            raise unknown("quantity", name, self.names)
        return self.names[0] if name is None else name

    def revised(self, name: Any, posterior: Belief) -> "Joint":
        """The belief after learning about one unknown, which tells nothing about the others."""
        return Joint({**self.marginals, self.resolve(name): posterior})

    def sample(self, uniforms: Array) -> dict[Any, Array]:
        """Each unknown's values, at points that are uniform on a cube with one axis per unknown."""
        pairs = zip(self.marginals.items(), uniforms, strict=True)
        return {name: floats(belief.invert(levels)) for (name, belief), levels in pairs}

    def log_expect(self, log_factor: Function, *arguments: Any, of: Any = None) -> Any:
        return self.unknown(of).log_expect(log_factor, *arguments)

    def tilt(self, log_factor: Function, *arguments: Any, of: Any = None) -> Belief:
        return self.revised(of, self.unknown(of).tilt(log_factor, *arguments))

    def export(self) -> Any:
        return {name: belief.export() for name, belief in self.marginals.items()}

    def __repr__(self) -> str:
        return ", ".join(f"{name} ~ {belief}" for name, belief in self.marginals.items())


class _Dependent(Joint):
    def revised(self, name: Any, posterior: Belief) -> Joint:
        raise RaiffaError(
            f"{listing(self.names)} depend on each other, so one cannot be updated alone: "
            "use their conjugate experiment, or give the belief as draws"
        )


class Dirichlet(_Dependent):
    """Shares p1, p2, ... that sum to 1. The last axis of `alpha` runs over them; any others, over cases."""

    def __init__(self, alpha: Any) -> None:
        from raiffa.beliefs.distribution import Distribution
        from raiffa.beliefs.standard import BETA

        self.alpha = floats(alpha)
        self.shape, total = self.alpha.shape[:-1], self.alpha.sum(axis=-1)
        each = enumerate(np.moveaxis(self.alpha, -1, 0), 1)
        super().__init__({f"p{i}": Distribution(BETA, a, total - a) for i, a in each})

    def sample(self, uniforms: Array) -> dict[Any, Array]:
        from scipy.special import gammaincinv

        gammas = gammaincinv(self.alpha[:, None], uniforms) + 1e-300
        return dict(zip(self.names, gammas / gammas.sum(axis=0), strict=True))

    def mean(self) -> Any:
        return self.alpha / self.alpha.sum(axis=-1, keepdims=True)

    def logpdf(self, shares: Array) -> Array:
        from scipy.special import gammaln, xlogy

        return (xlogy(self.alpha - 1, shares) - gammaln(self.alpha)).sum(axis=-1) + gammaln(
            self.alpha.sum(axis=-1)
        )

    def export(self) -> Any:
        from scipy import stats

        return self if self.shape else stats.dirichlet(self.alpha)  # SciPy's holds one case only


class NormalInverseGamma(_Dependent):
    """variance ~ InverseGamma(a, scale b), and then mean ~ Normal(mu, variance / strength)."""

    def __init__(self, mu: Any, strength: Any, a: Any, b: Any) -> None:
        from raiffa.beliefs.distribution import Distribution
        from raiffa.beliefs.standard import standard

        self.mu, self.strength, self.a, self.b = np.broadcast_arrays(*map(floats, (mu, strength, a, b)))
        self.shape, spread = self.mu.shape, np.sqrt(self.b / (self.a * self.strength))
        mean = Distribution(standard("t"), 2 * self.a, loc=self.mu, scale=spread)
        super().__init__({"mean": mean, "variance": Distribution(standard("invgamma"), self.a, scale=self.b)})

    def sample(self, uniforms: Array) -> dict[Any, Array]:
        from scipy.special import ndtri

        variance = self.marginals["variance"].invert(uniforms[1])
        return {
            "mean": self.mu + np.sqrt(variance / self.strength) * ndtri(uniforms[0]),
            "variance": variance,
        }

    def logpdf(self, pair: Array) -> Array:
        return self.export().logpdf(pair[..., 0], pair[..., 1])

    def export(self) -> Any:
        from scipy import stats

        return stats.normal_inverse_gamma(self.mu[()], self.strength[()], self.a[()], self.b[()])
