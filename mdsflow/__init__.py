"""Multidimensional scaling over dimensions and starts, with an evidence-based choice of dimensionality."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mdsflow.api.best import best
    from mdsflow.api.explain import explain, variables
    from mdsflow.api.export import export
    from mdsflow.api.group_tests import anosim, dispersion, pairwise_permanova, permanova, simper
    from mdsflow.api.open_runs import open_run, open_runs
    from mdsflow.api.place import place
    from mdsflow.api.plot import plot
    from mdsflow.api.procrustes import procrustes
    from mdsflow.api.read import read
    from mdsflow.api.regions import regions
    from mdsflow.api.run import run
    from mdsflow.api.stress import stress
    from mdsflow.api.sweep import sweep
    from mdsflow.core.errors import InputError, MdsflowError
    from mdsflow.estimator import MDS as MDS

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "MdsflowError",
    "anosim",
    "best",
    "dispersion",
    "explain",
    "export",
    "open_run",
    "open_runs",
    "pairwise_permanova",
    "permanova",
    "place",
    "plot",
    "procrustes",
    "read",
    "regions",
    "run",
    "simper",
    "stress",
    "sweep",
    "variables",
]

# Names are imported when first used, so that the command line starts without NumPy.
_MODULES = {
    "InputError": "core.errors",
    "MDS": "estimator",
    "MdsflowError": "core.errors",
    "anosim": "api.group_tests",
    "best": "api.best",
    "dispersion": "api.group_tests",
    "explain": "api.explain",
    "export": "api.export",
    "open_run": "api.open_runs",
    "open_runs": "api.open_runs",
    "pairwise_permanova": "api.group_tests",
    "permanova": "api.group_tests",
    "place": "api.place",
    "plot": "api.plot",
    "procrustes": "api.procrustes",
    "read": "api.read",
    "regions": "api.regions",
    "run": "api.run",
    "simper": "api.group_tests",
    "stress": "api.stress",
    "sweep": "api.sweep",
    "variables": "api.explain",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
