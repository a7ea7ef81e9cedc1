"""Multidimensional scaling over dimensions and starts, with an evidence-based choice of dimensionality."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdsflow.api.after import best, explain, export, place, plot, procrustes, variables
    from mdsflow.api.experiments import open_run, open_runs, run
    from mdsflow.api.sweeping import read, stress, sweep
    from mdsflow.core.errors import InputError, MdsflowError
    from mdsflow.estimator import MDS as MDS

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "MdsflowError",
    "best",
    "explain",
    "export",
    "open_run",
    "open_runs",
    "place",
    "plot",
    "procrustes",
    "read",
    "run",
    "stress",
    "sweep",
    "variables",
]

# Names are imported when first used, so that the command line starts without NumPy.
_HOMES = {
    "api.after": ("best", "explain", "export", "place", "plot", "procrustes", "variables"),
    "api.experiments": ("open_run", "open_runs", "run"),
    "api.sweeping": ("read", "stress", "sweep"),
    "core.errors": ("InputError", "MdsflowError"),
    "estimator": ("MDS",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
