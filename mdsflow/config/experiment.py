"""A YAML file and flags, checked and expanded into the runs that they ask for."""

import glob
import json
import math
import re
from collections.abc import Mapping, Sequence, Sized
from dataclasses import MISSING, dataclass, replace
from itertools import product
from pathlib import Path
from typing import cast

from mdsflow.config import values
from mdsflow.config.declaration import Catalogues, Group, Setting, keys_of, require_known, settings_of
from mdsflow.config.document import Entry, is_yaml, read_document
from mdsflow.config.figure import FigureSettings
from mdsflow.config.grid import NO_GRID, Alternatives, alternatives_in, entry_of, grid_argument, grid_entries
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.naming import INPUT_PATH, asked_of, named_apart
from mdsflow.config.rater_files import stacked
from mdsflow.config.settings import (
    SECTIONS,
    TOP_LEVEL,
    WITH_FLAGS,
    Cluster,
    Extras,
    Input,
    Metadata,
    Resources,
    Sweep,
    flags_of,
    keys_by_flag,
)
from mdsflow.core import limits
from mdsflow.core.errors import InputError, located, quoted, suggestion
from mdsflow.core.records import Asked


@dataclass(frozen=True)
class Request:
    """One run that is asked for."""

    name: str
    input: Input
    metadata: Metadata | None
    sweep: Sweep
    extras: Extras
    tests: GroupTests | None
    figure: FigureSettings

    @property
    def asked(self) -> Asked:
        """The settings that are not at their defaults, by dotted key."""
        return asked_of(self.input, self.metadata, self.extras, self.sweep, self.tests, self.figure)

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the run reads."""
        metadata = self.metadata.path if self.metadata else None
        data = *(self.input.rater_files or [self.input.path]), self.input.taxonomy, self.input.tree
        others = metadata, self.extras.weights, self.extras.initial, self.figure.target
        return tuple(path for path in (*data, *others) if path)


@dataclass(frozen=True)
class Experiment:
    """All the runs of one command."""

    name: str
    requests: tuple[Request, ...]
    resources: Resources
    cluster: Cluster | None


def load_experiment(source: str | Path, overrides: Mapping[str, object], catalogues: Catalogues) -> Experiment:
    """Read a YAML file, or start from a data file. Overrides are named as the flags are, and may hold a `grid`."""
    path = values.path(source)
    root = read_document(path) if is_yaml(path) else Entry({"input": Entry(str(source), str(path))}, str(path))
    top = _checked_keys(root, [*SECTIONS, *keys_of(*TOP_LEVEL), "grid"])
    grid = top.pop("grid", None)
    laid_over = _laid_over(grid, overrides)
    if "input" not in top and INPUT_PATH not in laid_over:
        raise InputError(f"{path}: `input` is missing. Name the data file, as in `input: meadows.csv`.")
    top.setdefault("store", Entry(str(Resources.store), root.place, root.folder))
    unset = Entry({}, str(path))

    def at_top(group: type[Group]) -> list[Group]:
        return _expanded(group, top | laid_over, catalogues)

    def in_section(name: str, group: type[Group]) -> list[Group]:
        if name not in top and not any(key.startswith(f"{name}.") for key in laid_over):
            return []
        return _expanded(group, _section(name, top.get(name, unset), laid_over), catalogues)

    extras = at_top(Extras)
    sweeps = at_top(Sweep)
    (resources,) = at_top(Resources)
    inputs: list[Input] = []
    if any(sweep.combine is None for sweep in sweeps):
        inputs += _inputs(top.get("input", unset), laid_over, catalogues)
    if any(sweep.combine for sweep in sweeps):
        in_grid = INPUT_PATH in laid_over and overrides.get("input") is None
        inputs += _stacks(top.get("input", unset), laid_over, catalogues, in_grid=in_grid)
    metadata: list[Metadata | None] = [*in_section("metadata", Metadata)] or [None]
    tests: list[GroupTests | None] = [*in_section("tests", GroupTests)] or [None]
    figures = in_section("figure", FigureSettings) or [FigureSettings()]
    cluster = None
    if "cluster" in top and "scheduler" not in laid_over:
        (cluster,) = _expanded(Cluster, _section("cluster", top["cluster"], {}), catalogues)
    choices: list[Sized] = [inputs, metadata, extras, sweeps, tests, figures]
    _require_run_count(math.prod(map(len, choices)), root.place)

    name = extras[0].name or (path.stem if is_yaml(path) else _name_of_data(path, inputs))
    requests = [
        Request(name, data, described, sweep, extra, test, figure)
        for data, described, extra, sweep, test, figure in product(inputs, metadata, extras, sweeps, tests, figures)
        if data.is_stack == bool(sweep.combine)
    ]
    return Experiment(name, _named_apart(name, requests), resources, cluster)


def _laid_over(grid: Entry | None, overrides: Mapping[str, object]) -> dict[str, Entry]:
    """Return by dotted key what overrides a file's plain keys: its grid, an argument's grid, and the flags."""
    declared = flags_of(*WITH_FLAGS)
    keys = keys_by_flag(*WITH_FLAGS)
    require_known(overrides, [*declared, "grid"])
    entries = grid_entries(grid) if grid else {}
    if overrides.get("grid") is not None:
        entries |= grid_entries(grid_argument(overrides["grid"]))
    for flag, value in overrides.items():
        if flag != "grid" and value is not None:
            key, *others = keys[flag]
            entries[key] = _flag_entry(flag, declared[flag], value)
            entries |= dict.fromkeys(others, Entry(None, entries[key].place, is_named=True))
    return entries


def _flag_entry(flag: str, setting: Setting, value: object) -> Entry:
    """Return an override as if it stood in a file. Several values where one is expected are a grid."""
    place = f"--{flag.replace('_', '-')}"
    if isinstance(value, Sequence) and not isinstance(value, str) and not setting.takes_a_list:
        value = alternatives_in(value, place)
    if isinstance(value, Alternatives) and len(set(map(str, value))) > 1:
        if flag in flags_of(Resources):
            raise InputError(f"{place} is given several values. {NO_GRID}")
        if flag == "name":
            raise InputError(f"{place} is given several values. Give one, and each run adds to it what differs.")
    return entry_of(value, place, is_named=True)


def _inputs(entry: Entry, laid_over: Mapping[str, Entry], catalogues: Catalogues) -> list[Input]:
    """Return an input for each file, with each combination of the listed settings."""
    inputs: dict[Input, None] = {}
    for item in _items(entry):
        inputs |= dict.fromkeys(_expanded(Input, _section("input", item, laid_over), catalogues))
        _require_run_count(len(inputs), item.place)
    return list(inputs)


def _stacks(entry: Entry, laid_over: Mapping[str, Entry], catalogues: Catalogues, *, in_grid: bool) -> list[Input]:
    """Return the inputs with their files as the raters of one. The paths that a grid lists stay apart."""
    if not in_grid:
        return stacked(_inputs(entry, laid_over, catalogues))
    apart = [_inputs(entry, {**laid_over, INPUT_PATH: path}, catalogues) for path in _items(laid_over[INPUT_PATH])]
    return [stack for inputs in apart for stack in stacked(inputs)]


def _name_of_data(source: Path, inputs: Sequence[Input]) -> str:
    """Name runs after their data file, or the folder of their raters' files. Of several, they are a `batch`."""
    if len({(data.path, data.distance) for data in inputs}) > 1:
        return "batch"
    if inputs[0].rater_files:
        return inputs[0].path.name or "raters"
    return source.stem


def _checked_keys(entry: Entry, valid: list[str]) -> dict[str, Entry]:
    """Return a mapping's entries that have a value, after checking its keys."""
    if not isinstance(entry.value, dict):
        raise InputError(f"{entry.place}: `key: value` lines are expected, with a space after each colon.")
    for key, item in entry.value.items():
        if key not in valid:
            raise InputError(f"{item.place}: unknown key {quoted([key])}. {_advice_on(key, valid)}")
    return {key: item for key, item in entry.value.items() if item.value is not None}


def _advice_on(key: str, valid: list[str]) -> str:
    if key in keys_of(*TOP_LEVEL):
        return "It belongs at the top level, with no indent."
    for name, group in SECTIONS.items():
        if key in keys_of(group):
            return f"It belongs under `{name}`."
    return suggestion(key, valid)


def _items(entry: Entry) -> list[Entry]:
    if not isinstance(entry.value, list | Alternatives):
        return [entry]
    if not entry.value:
        raise InputError(f"{entry.place}: the list is empty.")
    return cast(list[Entry], list(entry.value))


def _section(name: str, entry: Entry, laid_over: Mapping[str, Entry]) -> dict[str, Entry]:
    """Return a section's entries with its grid and flags laid over them. A bare value stands for its first key."""
    keys = keys_of(SECTIONS[name])
    entries = _checked_keys(entry, keys) if isinstance(entry.value, dict) else {keys[0]: entry}
    entries |= {key: laid_over[f"{name}.{key}"] for key in keys if f"{name}.{key}" in laid_over}
    if name == "input" and "path" not in entries:
        raise InputError(f"{entry.place}: `{name}` needs a `path`.")
    return entries


def _expanded(group: type[Group], entries: Mapping[str, Entry], catalogues: Catalogues) -> list[Group]:
    """Return one group of settings for each combination of the listed values."""
    options: dict[str, list[object]] = {}
    for setting in settings_of(group):
        if setting.key in entries:
            options[setting.key] = _values(setting, entries[setting.key], catalogues)
            _require_run_count(math.prod(map(len, options.values())), entries[setting.key].place)
    return [group(**dict(zip(options, chosen, strict=True))) for chosen in product(*options.values())]


def _values(setting: Setting, entry: Entry, catalogues: Catalogues) -> list[object]:
    """Return the values that a setting takes in turn."""
    if not setting.expands and not isinstance(entry.value, Alternatives):
        return _converted(setting, entry, catalogues)
    return list(dict.fromkeys(value for item in _items(entry) for value in _converted(setting, item, catalogues)))


def _converted(setting: Setting, entry: Entry, catalogues: Catalogues) -> list[object]:
    """Return what one item stands for: a value, or the files of a glob. An empty item in a grid is the default."""
    with located(entry.place if entry.is_named else f"{entry.place}: {setting.key}"):
        if entry.value is None and entry.is_named:
            if setting.default is MISSING:
                raise InputError("an item is empty. Name a file.")
            return [setting.default]
        if isinstance(entry.value, list) and not setting.takes_a_list and not entry.is_named:
            raise InputError(f"one value is expected, not several.{_advice_on_a_list(setting)}")
        value = setting.convert(entry.plain(), catalogues)
        if not isinstance(value, Path):
            return [value]
        return [*matching_files(value, entry.folder)] if setting.expands else [entry.folder / value]


def _advice_on_a_list(setting: Setting) -> str:
    if setting in settings_of(Resources, Cluster) or setting.key == "name":
        return ""
    return " For a run with each, list them under `grid`."


def matching_files(pattern: Path, folder: Path) -> list[Path]:
    """Return the files of a glob, or the one that a plain path names."""
    if not re.search(r"[*?\[]", str(pattern)) or (folder / pattern).exists():
        return [folder / pattern]
    matches = sorted(glob.glob(str(pattern), root_dir=folder, recursive=True))  # noqa: PTH207
    if not matches:
        raise InputError(f"no file matches {quoted([folder / pattern])}.")
    return [folder / match for match in matches]


def _require_run_count(count: int, place: str) -> None:
    if count > limits.RUNS:
        raise InputError(f"{place}: the lists expand to {count:,} runs, and the limit is {limits.RUNS:,}.")


def _named_apart(name: str, requests: list[Request]) -> tuple[Request, ...]:
    """Add to each name what sets its run apart from the others. Two spellings of one request are one run."""
    asked = [request.asked for request in requests]
    distinct = {json.dumps(settings): place for place, settings in enumerate(asked)}.values()
    names = named_apart(name, [asked[place] for place in distinct])
    return tuple(replace(requests[place], name=own) for place, own in zip(distinct, names, strict=True))
