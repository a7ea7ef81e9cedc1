"""A YAML file and flags, checked and expanded into the runs that they ask for."""

import glob
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from mdsflow.config.document import Entry, read_document
from mdsflow.config.settings import (
    SECTIONS,
    TOP_LEVEL,
    Cluster,
    Extras,
    Input,
    Metadata,
    Resources,
    Setting,
    Sweep,
    flag_of,
    settings_of,
)
from mdsflow.core import limits
from mdsflow.core.errors import InputError, located, quoted, suggestion


@dataclass(frozen=True)
class Request:
    """One run that is asked for."""

    name: str
    input: Input
    metadata: Metadata | None
    sweep: Sweep
    extras: Extras


@dataclass(frozen=True)
class Experiment:
    """All the runs of one command."""

    name: str
    requests: tuple[Request, ...]
    resources: Resources
    cluster: Cluster | None

    def files(self) -> set[Path]:
        """Return the files that the runs read."""
        paths = (
            (run.input.path, run.metadata and run.metadata.path, run.extras.weights, run.extras.initial)
            for run in self.requests
        )
        return {path for group in paths for path in group if path}


def load_experiment(source: Path, overrides: Mapping[str, Any]) -> Experiment:
    """Read a YAML file, or start from a data file. Overrides are named as the flags are."""
    is_yaml = source.suffix.lower() in (".yaml", ".yml")
    root = read_document(source) if is_yaml else Entry({"input": Entry(str(source), str(source))}, str(source))
    top = _keys(root, [*SECTIONS, *(key for key, _, _ in settings_of(*TOP_LEVEL))])
    flags = _flags(overrides)
    if "input" not in top and "input" not in flags:
        raise InputError(f"{source}: `input` is missing. Name the data file, as in `input: meadows.csv`.")
    top.setdefault("store", Entry(str(Resources.store), root.place, root.folder))
    (extras,), sweeps, (resources,) = (_expand(group, top | flags) for group in TOP_LEVEL)
    inputs = [item for entry in _items(top.get("input")) for item in _section("input", entry, flags)]
    metadata = cluster = None
    if "metadata" in top or any(flag_of("metadata", key) in flags for key, _, _ in settings_of(Metadata)):
        (metadata,) = _section("metadata", top.get("metadata", Entry({}, str(source))), flags)
    if "cluster" in top and "scheduler" not in flags:
        (cluster,) = _section("cluster", top["cluster"], {})
    inputs = list(dict.fromkeys(inputs))
    _require_runs(len(inputs) * len(sweeps), root.place)

    name = extras.name or (source.stem if is_yaml or len(inputs) == 1 else "batch")
    requests = [Request(name, data, metadata, sweep, extras) for data, sweep in product(inputs, sweeps)]
    return Experiment(name, _named(requests), resources, cluster)


def _flags(overrides: Mapping[str, Any]) -> dict[str, Entry]:
    known = [key for key, _, _ in settings_of(*TOP_LEVEL)]
    known += [
        flag_of(section, key) for section in ("input", "metadata") for key, _, _ in settings_of(SECTIONS[section])
    ]
    flags = {}
    for key, value in overrides.items():
        if key not in known:
            raise InputError(f"`{key}` is not a setting. {suggestion(key, known)}")
        place = f"--{key.replace('_', '-')}"
        if value is not None:
            several = isinstance(value, list | tuple)
            flags[key] = Entry([Entry(item, place) for item in value] if several else value, place)
    return flags


def _keys(entry: Entry, valid: list[str]) -> dict[str, Entry]:
    """Return a mapping's entries that have a value, after checking its keys."""
    if not isinstance(entry.value, dict):
        raise InputError(f"{entry.place}: `key: value` lines are expected, with a space after each colon.")
    for key, item in entry.value.items():
        if key in valid:
            continue
        homes = {other: f"under `{name}`" for name in reversed(SECTIONS) for other, _, _ in settings_of(SECTIONS[name])}
        homes |= {other: "at the top level, with no indent" for other, _, _ in settings_of(*TOP_LEVEL)}
        advice = f"It belongs {homes[key]}." if key in homes else suggestion(key, valid)
        raise InputError(f"{item.place}: unknown key {quoted([key])}. {advice}")
    return {key: item for key, item in entry.value.items() if item.value is not None}


def _items(entry: Entry | None) -> list[Entry]:
    if entry is None:
        return [Entry({}, "")]
    if entry.value == []:
        raise InputError(f"{entry.place}: the list is empty.")
    return entry.value if isinstance(entry.value, list) else [entry]


def _section(name: str, entry: Entry, flags: Mapping[str, Entry]) -> list[Any]:
    """Expand a section. A bare value stands for its first key."""
    keys = [key for key, _, _ in settings_of(SECTIONS[name])]
    entries = _keys(entry, keys) if isinstance(entry.value, dict) else {keys[0]: entry}
    entries |= {key: flags[flag_of(name, key)] for key in keys if flag_of(name, key) in flags}
    if keys[0] == "path" and "path" not in entries:
        raise InputError(f"{entry.place}: `{name}` needs a `path`.")
    return _expand(SECTIONS[name], entries)


def _expand(group: type, entries: Mapping[str, Entry]) -> list[Any]:
    """Return one group of settings for each combination of the listed values."""
    options = {
        key: _values(key, setting, entries[key])
        for key, default, setting in settings_of(group)
        if key in entries or default is MISSING
    }
    _require_runs(math.prod(map(len, options.values())), next(iter(entries.values())).place if entries else "")
    return [group(**dict(zip(options, chosen, strict=True))) for chosen in product(*options.values())]


def _values(key: str, setting: Setting, entry: Entry) -> list[Any]:
    found = []
    for item in _items(entry) if setting.expands else [entry]:
        with located(f"{item.place}: {key}" if not item.place.startswith("--") else item.place):
            value = setting.convert(item.plain())
            if not isinstance(value, Path):
                found.append(value)
            elif not setting.expands or not re.search(r"[*?\[]", str(value)) or (item.folder / value).exists():
                found.append(item.folder / value)
            elif matches := sorted(glob.glob(str(value), root_dir=item.folder, recursive=True)):  # noqa: PTH207
                found += [item.folder / match for match in matches]
            else:
                raise InputError(f"no file matches {quoted([item.folder / value])}.")
    return list(dict.fromkeys(found)) if setting.expands else found


def _require_runs(count: int, place: str) -> None:
    if count > limits.RUNS:
        raise InputError(f"{place}: the lists expand to {count:,} runs, and the limit is {limits.RUNS:,}.")


def _named(requests: list[Request]) -> tuple[Request, ...]:
    """Add to each name what sets its run apart from the others."""
    paths = {request.input.path for request in requests}
    stems = Counter(path.stem for path in paths)

    def traits(request: Request) -> list[str]:
        path = request.input.path
        file = path.stem if stems[path.stem] == 1 else f"{path.parent.name}-{path.name}"
        return [
            file,
            request.input.sheet or "",
            request.input.distance or "",
            request.sweep.model,
            f"seed{request.sweep.seed}",
        ]

    rows = [traits(request) for request in requests]
    varying = [column for column, seen in enumerate(zip(*rows, strict=True)) if len(set(seen)) > 1]
    named: dict[str, Request] = {}
    for place, (request, row) in enumerate(zip(requests, rows, strict=True), 1):
        name = "-".join([request.name, *filter(None, (row[column] for column in varying))])
        while name in named:
            name += f"-{place}"
        named[name] = replace(request, name=name)
    return tuple(named.values())
