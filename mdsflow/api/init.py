"""A short commented YAML file for a data file."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mdsflow.api.settings import input_of
from mdsflow.config.declaration import settings_of
from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError
from mdsflow.core.paths import path_from
from mdsflow.core.tables import stored_cells
from mdsflow.inputs.guesses import GUESS_TABLE, CombineNeededError, Guess, SettingNeededError
from mdsflow.inputs.loading import DataFile, read_data
from mdsflow.inputs.misplaced import asks_for_table
from mdsflow.store.disk import write_file

_TRANSFORM_EXAMPLE = "  # transform: [proportions]   # or sqrt, log1p, presence, wisconsin, standardize"
_SIMILARITIES_EXAMPLE = "  # kind: similarities   # if large values mean alike; `greatest` is then the top of the scale"
_COMBINE = "combine: mean      # or indscal, which weighs the axes for each rater"
_METADATA_EXAMPLE = "# metadata: {path: sites.csv, color: treatment}   # variables about the objects, joined by label"
_OTHER_SETTINGS = """
model: ordinal     # or interval, ratio, spline
dimensions: 1-6    # or 3, or [2, 3, 5]
# starts: 50       # in each dimensionality; usually 20
seed: 0
store: results     # the folder for the runs, beside this file
"""


class Starter(NamedTuple):
    """A YAML file to start from."""

    text: str
    understood: str  # one line on how the data were read
    path: Path | None  # where the text was written, if anywhere


def write_starter(datafile: str, output: Path | None, flags: Mapping[str, object]) -> Starter:
    """Write the YAML for a data file, and overwrite nothing.

    `output` defaults to the data file's name with `.yaml`, and `-` writes no file. `flags` are keys of `input`.
    """
    output = output or Path(Path(datafile.removesuffix(".gz")).stem + ".yaml")
    settings = input_of(datafile, flags)
    text, understood = starter_text(settings, output.parent)
    if str(output) == "-":
        return Starter(text, understood, None)
    if output.exists():
        raise InputError(f"{output} is already there. Name another file with --output.")
    write_file(output, text)
    return Starter(text, understood, output)


def starter_text(settings: Input, folder: Path) -> tuple[str, str]:
    """Return the YAML for a file in `folder`, and the line on how the data were read.

    What the data leave open is filled in with the likeliest value, and marked for the user to check.
    """
    combine = _COMBINE
    try:
        data, guesses = _read_as_matrix_or_table(settings)
    except CombineNeededError:
        combine += "; check that each matrix is a rater's"
        data, guesses = _read_as_matrix_or_table(replace(settings, is_stack=True))
    is_table = data.parsed.kind == "table"
    settings = _with_guesses(settings, guesses)
    understood = data.summary(settings)

    lines = [f"# {' '.join(understood.split())}", "input:", *_input_lines(settings, guesses, folder)]
    if is_table and not settings.transform:
        lines.append(_TRANSFORM_EXAMPLE)
    if data.parsed.kind == "dissimilarities" and not settings.kind:
        lines.append(_SIMILARITIES_EXAMPLE)
    if data.parsed.raters:
        lines.append(combine)
    lines.append(_metadata_example(data))
    return "\n".join(lines) + _OTHER_SETTINGS, understood


def _metadata_example(data: DataFile) -> str:
    """Return a comment that colours the map by the first of a table's own columns to put its objects in groups."""
    for name, cells in data.metadata.items():
        if all(cells) and 1 < len(set(cells)) <= len(cells) / 2:
            column = json.dumps(name, ensure_ascii=False)
            return f"# metadata: {{color: {column}}}   # colours the map; a category is also tested"
    return _METADATA_EXAMPLE


def _read_as_matrix_or_table(settings: Input) -> tuple[DataFile, list[Guess]]:
    """Read the data, and guess a distance if they are a table with none. How a table is read depends on that."""
    told = []
    if not asks_for_table(settings):
        try:
            data, guesses = _read_with_guesses(settings, [])
        except SettingNeededError as error:
            if GUESS_TABLE not in error.guesses or settings.kind:
                raise
            told = [GUESS_TABLE]
        else:
            if data.parsed.kind != "table":
                return data, guesses
    if settings.distance:
        return _read_with_guesses(settings, [])

    data, guesses = _read_with_guesses(settings, [_guess_distance("braycurtis")])
    if not (stored_cells(data.parsed.values) >= 0).all():
        data, guesses = _read_with_guesses(settings, [_guess_distance("euclidean")])
    if any(guess.setting == "kind" for guess in guesses):
        return data, guesses
    return data, told + guesses


def _guess_distance(name: str) -> Guess:
    return Guess("distance", name, "braycurtis suits counts, and euclidean measurements")


def _read_with_guesses(settings: Input, guesses: list[Guess]) -> tuple[DataFile, list[Guess]]:
    """Read the data, adding the readers' guesses until they succeed. No guess replaces a value that is set."""
    while True:
        guessed = _with_guesses(settings, guesses)
        try:
            return read_data(guessed), guesses
        except SettingNeededError as error:
            usable = [guess for guess in error.guesses if getattr(guessed, guess.setting) in (None, ())]
            if not usable or GUESS_TABLE in usable:
                raise
            guesses = guesses + usable


def _with_guesses(settings: Input, guesses: list[Guess]) -> Input:
    return replace(settings, **{guess.setting: guess.value for guess in guesses})  # type: ignore[arg-type]


def _input_lines(settings: Input, guesses: list[Guess], folder: Path) -> list[str]:
    """Return a line of YAML for each setting that is not at its default."""
    reasons = {guess.setting: guess.reason for guess in guesses}
    lines = []
    for setting in settings_of(Input):
        key = setting.key
        value = getattr(settings, key)
        if value == setting.default:
            continue
        if isinstance(value, Path):
            value = Path(path_from(folder, value)).as_posix()
        line = f"  {key}: {json.dumps(value, ensure_ascii=False)}"
        if key in reasons:
            line += f"   # {reasons[key]}; check it"
        lines.append(line)
    return lines
