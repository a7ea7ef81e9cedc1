"""The sizes past which input is refused, and the memory that there is to work in."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mdsflow.core.errors import InputError

GIB = 1 << 30

FEWEST_OBJECTS = 3
OBJECTS = 50_000  # of a matrix that is held, and of whatever else holds all pairs
TABLE_OBJECTS = 10_000_000
RATERS = 20_000
STACK_VALUES = 100_000_000  # raters times pairs
FILE_BYTES = 8 * GIB
UNPACKED_BYTES = 2 * GIB
PACKING_RATIO = 500  # counts once a file unpacks to more than 64 MiB
LINE_LETTERS = 1 << 25
SHEET_CELLS = 30_000_000
YAML_BYTES = 1 << 20
YAML_DEPTH = 20
YAML_NODES = 100_000  # with aliases expanded
DIMENSIONS = 100
STARTS = 1_000_000
RUNS = 10_000
# Of the largest value, where values are squared. Between these, a sum of up to 10^28 squares is an ordinary float.
LARGEST_VALUE = 1e140
SMALLEST_UNIT = 1e-140


def memory_limit() -> int:
    """Return the bytes that this process may use: the least of the machine's, its job's and its own."""
    import psutil

    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
            memory = process.memory_info()
            limits.append(address_space - (memory.vms - memory.rss))
    limits += _control_group_limits(Path("/"))
    limits += _slurm_limits()
    return int(min(limits))


def _control_group_limits(root: Path) -> Iterator[int]:
    """Yield the limits of this process's control group and of all above it, under either version of cgroups."""
    groups = {"": "/", "memory": "/"}  # by controller. Version 2 names none.
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            groups[controller] = group
    for controller, name in ("", "memory.max"), ("memory", "memory.limit_in_bytes"):
        own = Path(groups[controller].lstrip("/"))
        for folder in own, *own.parents:
            with suppress(OSError, ValueError):  # a container hides the upper groups, and no limit is "max"
                yield int((root / "sys/fs/cgroup" / controller / folder / name).read_text())


def _slurm_limits() -> Iterator[int]:
    """Yield what a SLURM job has asked for on this node. Zero means all that the node has."""
    if mebibytes := slurm_number("SLURM_MEM_PER_NODE"):
        yield mebibytes << 20
    if mebibytes := slurm_number("SLURM_MEM_PER_CPU"):
        cores = slurm_number("SLURM_CPUS_ON_NODE") or slurm_number("SLURM_CPUS_PER_TASK") or 1
        yield cores * mebibytes << 20


def slurm_number(name: str) -> int:
    """Return a variable of SLURM's environment, or 0 if it holds no whole number."""
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else 0


def require_memory(needed: float, what: str, limit: int | None = None) -> None:
    """Refuse what cannot fit, with the estimate and the limit."""
    limit = limit or memory_limit()
    if needed > limit:
        raise InputError(f"{what} would take about {in_bytes(needed)} of memory, and the limit is {in_bytes(limit)}.")


def require_objects(n: int, *, is_table: bool = False) -> None:
    """Refuse too few objects for a map, or too many."""
    if n < FEWEST_OBJECTS:
        raise InputError(f"a map needs at least three objects, and there {'is' if n == 1 else 'are'} {n}.")
    if is_table and n > TABLE_OBJECTS:
        raise InputError(
            f"there are {n:,} objects, and the limit is {TABLE_OBJECTS:,}. Are rows and columns swapped? "
            "If not, map a random sample of the objects."
        )
    if not is_table and n > OBJECTS:
        raise InputError(
            f"there are {n:,} objects, and the limit is {OBJECTS:,} for a matrix. "
            f"Map the table of objects by variables instead, with a `distance`: it may have {TABLE_OBJECTS:,}. "
            "So may a sparse list of pairs, and a whole matrix in a .npy file, which is sampled where it lies."
        )


def require_stack(raters: int, n: int) -> None:
    """Refuse too many raters, or too many values for this many raters of n objects."""
    if raters > RATERS:
        raise InputError(f"there are more than {RATERS:,} raters, which is the limit. Map a random sample of them.")
    if raters * (n * (n - 1) // 2) > STACK_VALUES:
        raise InputError(
            f"{raters:,} raters times the pairs of {n:,} objects are past the limit of {STACK_VALUES:,} values. "
            "Map fewer of either, or their mean matrix."
        )


def in_bytes(size: float) -> str:
    """Return a size as people write it."""
    for power, unit in (4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB"):
        if size >= 1024**power:
            return f"{size / 1024**power:.1f} {unit}"
    return f"{size:.0f} B"
