"""With `combine` set, the files of a glob or a list are the raters of one run, and no batch."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mdsflow.config.settings import Input


def stacked(inputs: Sequence[Input]) -> list[Input]:
    """Return one input for all that differ only in their file."""
    files: dict[Input, list[Path]] = {}
    for data in inputs:
        files.setdefault(replace(data, path=Path(), is_stack=True), []).append(data.path)
    return [_with_files(data, paths) for data, paths in files.items()]


def _with_files(data: Input, paths: list[Path]) -> Input:
    if len(paths) == 1:
        return replace(data, path=paths[0])
    absolute = [os.path.abspath(path) for path in paths]  # noqa: PTH100 - `resolve` would follow links
    return replace(data, path=Path(os.path.commonpath(absolute)), rater_files=tuple(map(Path, absolute)))
