from . import experiments, losses, utilities
from .analysis.criteria import criteria
from .analysis.decide import decide
from .analysis.dominance import dominance
from .analysis.estimate import estimate
from .analysis.evppi import evppi
from .analysis.information import evpi, evsi
from .analysis.minimax import minimax
from .analysis.population import population
from .analysis.rules import Rule, all_rules, bayes_rule, risk
from .analysis.sample_size import sample_size
from .analysis.sensitivity import sensitivity
from .analysis.sequential import sequential
from .analysis.solve import solve
from .applied.ab_test import ab_test
from .applied.cea import cea
from .applied.shrink import shrink
from .beliefs.density import Density
from .beliefs.draws import Draws
from .beliefs.mixture import Mixture
from .diagrams import Diagram, Tree
from .errors import RaiffaError
from .experiments.table import Experiment
from .experiments.updating import marginal_likelihood, predictive, update
from .files.draws import read_draws
from .files.load import load
from .files.save import save
from .present.plots import plot
from .present.report import report
from .problem import Problem

__version__: str
__all__ = [
    "Density",
    "Diagram",
    "Draws",
    "Experiment",
    "Mixture",
    "Problem",
    "RaiffaError",
    "Rule",
    "Tree",
    "ab_test",
    "all_rules",
    "bayes_rule",
    "cea",
    "criteria",
    "decide",
    "dominance",
    "estimate",
    "evpi",
    "evppi",
    "evsi",
    "experiments",
    "load",
    "losses",
    "marginal_likelihood",
    "minimax",
    "plot",
    "population",
    "predictive",
    "read_draws",
    "report",
    "risk",
    "sample_size",
    "save",
    "sensitivity",
    "sequential",
    "shrink",
    "solve",
    "update",
    "utilities",
]
