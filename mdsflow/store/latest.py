"""Which runs are current, and which are superseded.

A request is a name and some settings, less the metadata and the extent of the sweep. Each has one small file
that holds the id last given for it, so a later run takes an earlier one's place in one write, with no lock.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import PurePath
from typing import NamedTuple, cast

from mdsflow.config.naming import EXTENT, INPUT_PATH, is_path, named_apart, stated
from mdsflow.core.paths import path_from
from mdsflow.core.records import Asked, RunRecord
from mdsflow.store.layout import RECORD, RESULT, Store, StoredRun

FOLDER = "latest"

_KEY_DIGITS = 24
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class NamedRun(NamedTuple):
    """A run as it was asked for. Two requests that come to the same values share an id."""

    name: str
    run: StoredRun
    asked: Asked


class Survey(NamedTuple):
    """A store's published runs."""

    records: dict[str, RunRecord]  # by id
    names: dict[str, str]  # the id that each points to
    current: list[NamedRun]  # which may include one that a bad copy has lost

    @property
    def superseded(self) -> set[str]:
        """The ids that a later run has replaced wherever they were asked for."""
        return self.records.keys() - {named.run.id for named in self.current}

    @property
    def labelled(self) -> list[NamedRun]:
        """The current runs in order of name. Those that share a name add to it what differs."""
        by_name = defaultdict(list)
        for named in self.current:
            by_name[named.name].append(named)
        found = {name: runs[0] for name, runs in by_name.items() if len(runs) == 1}
        for name, runs in sorted(by_name.items()):
            if len(runs) > 1:
                labels = named_apart(name, [named.asked for named in runs], [named.run.id for named in runs])
                for label, named in zip(labels, runs, strict=True):
                    distinct = label if label not in found else f"{label}-{named.run.id}"
                    found[distinct] = named._replace(name=distinct)
        return [found[label] for label in sorted(found)]


def request_key(named: NamedRun) -> str:
    """Return the file of a run's request. Paths count from a store on a disk, so a project can move with its store."""
    backend = named.run.store.backend
    settings = _lasting(named.asked)
    if backend.is_disk:
        settings |= {key: path_from(backend.address(), str(settings[key])) for key in settings if is_path(key)}
    digest = hashlib.sha256(json.dumps([named.name, settings], sort_keys=True).encode()).hexdigest()
    return f"{FOLDER}/{digest[:_KEY_DIGITS]}.json"


def is_latest(named: NamedRun) -> bool:
    """Tell whether a run is the one that its request last gave."""
    store, key = named.run.store, request_key(named)
    return store.has(key) and _named_run(store, store.read_json(key)) == named


def make_latest(named: NamedRun) -> None:
    """Make a published run the one that its request last gave."""
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    content = {"name": named.name, "id": named.run.id, "asked": named.asked, "time": now}
    named.run.store.backend.create(request_key(named), json.dumps(content).encode(), replace=True)


def survey(store: Store) -> Survey:
    """Read the names, the requests and then the runs, so that whatever they point to shows."""
    names = store.names()
    keys = [entry.key for entry in store.matching(FOLDER, r"[0-9a-f]+\.json")]
    requests = dict(zip(keys, store.backend.each(store.read_json, keys), strict=True))
    runs = store.runs()
    read = store.backend.each(lambda run: run.read_unless_deleted(RECORD), runs)
    records = {run.id: cast(RunRecord, record) for run, record in zip(runs, read, strict=True) if record is not None}

    current = _latest_of(store, requests.values())
    pointed_to = {(named.name, named.run.id) for named in current}
    for name, run_id in names.items():
        if (name, run_id) not in pointed_to:
            asked: Asked = {INPUT_PATH: store.run(run_id).address}  # of a lost run nothing more is known
            if run_id in records:
                asked = asked_in(records[run_id])
            current.append(NamedRun(name, store.run(run_id), asked))

    answered = {key for key, request in requests.items() if request["id"] in records}
    return Survey(records, names, [*current, *_not_replaced(store, records, current, answered)])


def asked_in(record: RunRecord) -> Asked:
    """Return what a run was first asked for with. A record of version 0.1.0 holds only the settings that mattered."""
    return record.get("asked") or _settings_in(record) | {INPUT_PATH: os.path.normpath(record["source"])}


def _latest_of(store: Store, requests: Iterable[Mapping[str, object]]) -> list[NamedRun]:
    """Return the run that each request last gave. A store that has moved without its inputs has two files for one."""
    latest = {}
    for request in sorted(requests, key=lambda request: str(request["time"])):
        named = _named_run(store, request)
        latest[named.name, json.dumps(_lasting(named.asked), sort_keys=True)] = named
    return list(latest.values())


def _not_replaced(
    store: Store, records: Mapping[str, RunRecord], current: Sequence[NamedRun], answered: set[str]
) -> list[NamedRun]:
    """Return the runs that nothing points to and nothing replaces: of version 0.1.0, or killed before being named."""
    rivals = defaultdict(list)  # by name
    for named in current:
        if named.run.id in records:
            rivals[named.name].append(named)
    others = records.keys() - {named.run.id for named in current}
    kept = []
    for run_id in sorted(others, key=lambda run_id: records[run_id]["created"], reverse=True):
        record = records[run_id]
        named = NamedRun(record["name"], store.run(run_id), asked_in(record))
        if record.get("request") not in answered and not _is_replaced(named, rivals[named.name], records):
            kept.append(named)
        rivals[named.name].append(named)  # what replaces this run also replaces the earlier ones that it does
    return kept


def _is_replaced(old: NamedRun, rivals: Iterable[NamedRun], records: Mapping[str, RunRecord]) -> bool:
    if "asked" in records[old.run.id]:
        return any(_lasting(new.asked) == _lasting(old.asked) for new in rivals)
    return any(_replaces_a_released(old, new, records[old.run.id], records[new.run.id]) for new in rivals)


def _replaces_a_released(old: NamedRun, new: NamedRun, old_record: RunRecord, new_record: RunRecord) -> bool:
    """Judge a run of version 0.1.0, whose record names no sheet, weights or starting map. In doubt, it stays."""
    if any(key.startswith("tests.") for key in new.asked):
        return False
    same_file = old.asked[INPUT_PATH] == new.asked[INPUT_PATH]
    if old_record["snapshot"] == new_record["snapshot"] and (same_file or "asked" in new_record):
        return _lasting(_settings_in(old_record)) == _lasting(_settings_in(new_record))
    if not same_file or PurePath(old_record["source"]).suffix.lower() in _WORKBOOKS:
        return False
    if _lasting(old.asked | {"input.kind": None}) != _lasting(new.asked | {"input.kind": None}):
        return False
    if "asked" not in new_record and _way_of_reading(old_record) != _way_of_reading(new_record):
        return False
    if _settings_in(old_record)["input.kind"] != _settings_in(new_record)["input.kind"]:
        return False
    return not _has_other_files(old.run) and not _has_other_files(new.run)


def _way_of_reading(record: RunRecord) -> str:
    """Return the line on how the file was read, without its counts."""
    return re.sub(r"[0-9][0-9,.]*", "", record["understood"])


def _has_other_files(run: StoredRun) -> bool:
    """Tell whether a run was fitted with weights or from a given map."""
    metadata = run.read_unless_deleted(f"{RESULT}/zarr.json")
    if metadata is None:
        return False  # `clean` deleted it as superseded
    attributes = cast(dict[str, object], metadata["attributes"])
    return bool(attributes["weighted"]) or attributes["first_start"] == "given"


def _settings_in(record: RunRecord) -> Asked:
    """Return the settings that mattered to a run, but for its tests, which may follow from the metadata."""
    settings = dict(record["settings"])
    if "asked" in record:  # what a later version has chosen by itself, such as `sample`, is no difference
        settings = {key: value for key, value in settings.items() if key in ("input", "figure", *record["asked"])}
    for section in "input", "figure":
        inside = cast(dict[str, object], settings.pop(section, {}))
        settings |= {f"{section}.{key}": value for key, value in inside.items()}
    return stated(settings)


def _lasting(asked: Asked) -> Asked:
    """Return the settings in which a run may not differ from one that it supersedes."""
    return {key: value for key, value in asked.items() if key not in EXTENT and not key.startswith("metadata.")}


def _named_run(store: Store, request: Mapping[str, object]) -> NamedRun:
    return NamedRun(str(request["name"]), store.run(str(request["id"])), cast(Asked, request["asked"]))
