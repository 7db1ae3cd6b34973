"""Bayesian decision analysis: what to do, what that risks, and whether more data is worth its cost.

Each name is imported on first use, so that `import raiffa` loads no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raiffa.api import *  # noqa: F403

__version__ = "0.1.0"

_MODULES = ("experiments", "losses", "utilities")
_HOMES = {
    "RaiffaError": "errors",
    "Density": "beliefs.density",
    "Draws": "beliefs.draws",
    "Mixture": "beliefs.mixture",
    "Experiment": "experiments.table",
    "update": "experiments.updating",
    "predictive": "experiments.updating",
    "marginal_likelihood": "experiments.updating",
    "Problem": "problem",
    "decide": "analysis.decide",
    "estimate": "analysis.estimate",
    "Rule": "analysis.rules",
    "bayes_rule": "analysis.rules",
    "risk": "analysis.rules",
    "all_rules": "analysis.rules",
    "criteria": "analysis.criteria",
    "dominance": "analysis.dominance",
    "minimax": "analysis.minimax",
    "sensitivity": "analysis.sensitivity",
    "evpi": "analysis.information",
    "evsi": "analysis.information",
    "evppi": "analysis.evppi",
    "population": "analysis.population",
    "sample_size": "analysis.sample_size",
    "sequential": "analysis.sequential",
    "solve": "analysis.solve",
    "Diagram": "diagrams",
    "Tree": "diagrams",
    "shrink": "applied.shrink",
    "ab_test": "applied.ab_test",
    "cea": "applied.cea",
    "load": "files.load",
    "save": "files.save",
    "read_draws": "files.draws",
    "plot": "present.plots",
    "report": "present.report",
}
__all__ = [*_MODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"raiffa.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'raiffa' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"raiffa.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
