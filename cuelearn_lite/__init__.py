"""How speech categories are learned, decided between and measured: the book's package."""

from importlib import import_module
from types import ModuleType

from . import sound
from ._checks import DataWarning
from ._mixing import ConvergenceWarning
from .categories import Categories
from .data import datasets, experiment
from .data._reader import read_table
from .data.normalise import normalise
from .draws import difference, summarise
from .exercises import check
from .learning.learners import Learners, across_learners
from .learning.settings import DEFAULT_SETTINGS, SIMULATION_2, Rules, Settings
from .learning.training import cue_weight, learn, update_mixture
from .observer.adapter import IdealAdapter
from .observer.beliefs import BeliefFit, fit_beliefs
from .observer.ideal import IdealObserver, simulate_listener
from .observer.listeners import ListenersFit, fit_listeners
from .observer.psychometric import PsychometricFit, fit_psychometric
from .outliers import find_outliers
from .overlap.empirical import empirical_overlap
from .overlap.fit import MMOFit
from .overlap.measures import bhattacharyya, bhattacharyya_kde, euclidean, pillai
from .overlap.mmo import fit_mmo, load_mmo
from .overlap.priors import Priors

__version__ = "0.2.0"
__all__ = [
    "BeliefFit",
    "Categories",
    "ConvergenceWarning",
    "DEFAULT_SETTINGS",
    "DataWarning",
    "IdealAdapter",
    "IdealObserver",
    "Learners",
    "ListenersFit",
    "MMOFit",
    "Priors",
    "PsychometricFit",
    "Rules",
    "SIMULATION_2",
    "Settings",
    "across_learners",
    "bhattacharyya",
    "bhattacharyya_kde",
    "check",
    "cue_weight",
    "datasets",
    "difference",
    "empirical_overlap",
    "euclidean",
    "experiment",
    "find_outliers",
    "fit_beliefs",
    "fit_listeners",
    "fit_mmo",
    "fit_psychometric",
    "learn",
    "load_mmo",
    "normalise",
    "pillai",
    "read_table",
    "simulate_listener",
    "sound",
    "summarise",
    "update_mixture",
]


def __getattr__(name: str) -> ModuleType:
    # Altair is slow to import, so `cl.charts` waits until it is first used.
    if name == "charts":
        return import_module(".charts", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
