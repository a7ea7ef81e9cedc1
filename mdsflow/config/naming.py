"""A run's settings under their dotted keys, which of them vary in a study, and names that say so."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath

from mdsflow.config import values
from mdsflow.config.declaration import settings_of
from mdsflow.config.settings import OF_A_RUN, USUAL_STARTS, dotted_key
from mdsflow.core.records import Asked
from mdsflow.core.wording import as_range

INPUT_PATH = "input.path"
EXTENT = ("dimensions", "starts")  # of the sweep

_SETTINGS = {dotted_key(group, setting.key): setting for group in OF_A_RUN for setting in settings_of(group)}
_LEADING = (INPUT_PATH, "input.sheet", "input.distance", "model", "seed")  # in a name, wherever they vary
_SELF_EXPLAINING = ("input.sheet", "input.distance", "model", "input.transform", "input.rank")  # need no key
_METADATA_PATH = "metadata.path"
_OF_METADATA = {key for key in _SETTINGS if key.startswith("metadata.")} - {_METADATA_PATH}
_LONGEST_VALUE = 40  # characters in a name
_LONGEST_ADDITION = 60  # characters for all settings but the leading ones: room for the longest value and its key
_HASH_DIGITS = 6


def asked_of(*groups: object) -> Asked:
    """Return the settings of some groups that are not at their defaults. A group may be None."""
    settings = {dotted_key(type(group), key): value for group in groups if group for key, value in vars(group).items()}
    return stated(settings)


def stated(settings: Mapping[str, object]) -> Asked:
    """Return as JSON values those of some dotted settings that are not at their defaults. The name is not one."""
    plain = {key: _plain(value) for key, value in settings.items() if key in _SETTINGS and key != "name"}
    return {key: value for key, value in plain.items() if value not in (None, _usual(key))}


def is_path(key: str) -> bool:
    """Tell whether a setting names a file."""
    return key in _SETTINGS and _SETTINGS[key].type is values.PATH


def varying(runs: Sequence[Asked]) -> list[str]:
    """Return the keys whose values are not the same in all runs."""
    present = {key for run in runs for key in run}
    keys = [key for key in dict.fromkeys([*_LEADING, *_SETTINGS]) if key in present]
    return [key for key in keys if any(run.get(key) != runs[0].get(key) for run in runs)]


def cell_of(run: Asked, key: str) -> object:
    """Return a setting as a table holds it: a number, true or false, text, or None. A list is joined by commas."""
    value = run.get(key, _usual(key))
    if not isinstance(value, list):
        return value
    return as_range(value) if key == "dimensions" else ",".join(map(str, value))


def named_apart(name: str, runs: Sequence[Asked], ids: Sequence[str] = ()) -> list[str]:
    """Return a name for each run: the common one, what sets the run apart, and failing that its id or a hash."""
    names = _extended([name] * len(runs), runs, [key for key in varying(runs) if key in _LEADING])
    for places in _sharing(names):
        alike = [runs[place] for place in places]
        further = [key for key in varying(alike) if key not in _LEADING]
        columns = {key: words_for(alike, key) for key in further}
        for row, place in enumerate(places):
            words = {key: column[row] for key, column in columns.items()}
            if _METADATA_PATH in words and _METADATA_PATH not in runs[place]:  # "no_metadata" says it for the others
                words = {key: word for key, word in words.items() if key in runs[place] or key not in _OF_METADATA}
            names[place] = "-".join([names[place], *_shortened(words, runs[place])])
    for places in _sharing(names):  # different values can join up to one text, as a-b with c and a with b-c
        for place in places:
            names[place] += f"-{ids[place] if ids else _short_hash(runs[place])}"
    return names


def words_for(runs: Sequence[Asked], key: str) -> list[str]:
    """Return how a name tells each run's value of one setting."""
    if not is_path(key):
        return [_word(key, cell_of(run, key)) for run in runs]
    files = file_words({str(run[key]) for run in runs if key in run})
    if key == INPUT_PATH:
        return [files[str(run[key])] for run in runs]
    return [_word(key.removesuffix(".path"), files.get(str(run.get(key)))) for run in runs]


def _usual(key: str) -> object:
    return USUAL_STARTS if key == "starts" else _plain(_SETTINGS[key].default)


def _plain(value: object) -> object:
    if isinstance(value, Path):
        return os.path.abspath(value)  # noqa: PTH100 - `resolve` would follow a link, whose target goes with the data
    return list(value) if isinstance(value, tuple) else value


def _extended(names: list[str], runs: Sequence[Asked], keys: Sequence[str]) -> list[str]:
    columns = [words_for(runs, key) for key in keys]
    return ["-".join(filter(None, words)) for words in zip(names, *columns, strict=True)]


def _shortened(words: Mapping[str, str], run: Asked) -> list[str]:
    """Return the words for a run's settings or, if they are too long, some that it states and a hash of them all."""
    every = [word for word in words.values() if word]
    if len("-".join(every)) <= _LONGEST_ADDITION:
        return every
    kept = [_short_hash(every)]
    for key, word in words.items():
        if key in run and len("-".join([word, *kept])) <= _LONGEST_ADDITION:
            kept.insert(-1, word)
    return kept


def _sharing(names: Iterable[str]) -> list[list[int]]:
    """Return the places of each name that stands more than once."""
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    return [shared for shared in places.values() if len(shared) > 1]


def _word(key: str, cell: object) -> str:
    label = key.removeprefix("input.").replace(".", "_")
    if key in _LEADING and key in _SELF_EXPLAINING:
        return str(cell or "")
    if cell is None or cell is False or cell == "":
        return f"no_{label}"
    if cell is True:
        return label
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell).replace(",", "+")
    if len(text) > _LONGEST_VALUE:
        text = f"{text[: _LONGEST_VALUE - _HASH_DIGITS]}_{_short_hash(text)}"
    if key in _SELF_EXPLAINING:
        return text
    return f"{label}{text}" if text[0].isdigit() else f"{label}_{text}"


def file_words(files: Iterable[str]) -> dict[str, str]:
    """Tell each file by its stem or, where that is shared, by its name and as many folders as it takes."""
    paths = {file: PurePath(file) for file in files}
    words = {file: path.stem for file, path in paths.items()}
    for parts in range(2, max((len(path.parts) for path in paths.values()), default=0)):
        counts = Counter(words.values())
        words |= {file: "-".join(paths[file].parts[1:][-parts:]) for file, word in words.items() if counts[word] > 1}
    return words


def _short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_HASH_DIGITS]
