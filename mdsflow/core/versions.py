"""The numbers that say what a stored thing is, apart from the package's version."""

from functools import cache

STORE_FORMAT = 1  # raise it, and migrate, when the layout of a store or of a result changes
SOLVER = 2  # raise it when a fit's numbers change, so that old checkpoints are not mixed in
ANALYSIS = 3  # raise it when the same fits would give another Dataset


@cache
def library_versions() -> dict[str, str]:
    """Return the versions that a result was computed with."""
    import platform
    from importlib.metadata import version

    import mdsflow

    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "dask", "xarray", "zarr")}
    return {"mdsflow": mdsflow.__version__, "python": platform.python_version(), **libraries}
