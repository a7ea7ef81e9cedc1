"""A YAML file as a tree of text that remembers its lines."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from mdsflow.core import limits
from mdsflow.core.errors import InputError, located, quoted
from mdsflow.core.text import encoding_of


class Entry(NamedTuple):
    """A value and where it was written."""

    value: Any  # None, text, a list of entries or a dict of entries
    place: str
    folder: Path = Path()  # what a relative path starts from

    def plain(self) -> Any:
        """Return the value without the places."""
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        return [entry.plain() for entry in self.value] if isinstance(self.value, list) else self.value


def read_document(path: Path) -> Entry:
    """Read a YAML file, within the limits on its size, nesting and aliases."""
    try:
        with path.open("rb") as file:
            raw = file.read(limits.YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(raw) > limits.YAML_BYTES:
        raise InputError(f"{path}: larger than {limits.in_bytes(limits.YAML_BYTES)}, the limit for a YAML file.")
    with located(path):
        text = raw.decode(encoding_of(raw)).replace("\N{NO-BREAK SPACE}", " ")
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.YAML_DEPTH:
                raise InputError(f"{path}: nested more than {limits.YAML_DEPTH} deep, which is the limit.")
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark, opened = error.problem_mark, error.context_mark
        context = f" ({error.context} from line {opened.line + 1})" if opened else ""
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(
            f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {error.problem}{context}.{hint}"
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from None
    return _entry(root, root, path, 0, [0]) if root else Entry({}, str(path), path.parent)


def _entry(node: yaml.Node, named_at: yaml.Node, path: Path, depth: int, count: list[int]) -> Entry:
    place, count[0] = f"{path}, line {named_at.start_mark.line + 1}", count[0] + 1
    if depth > limits.YAML_DEPTH or count[0] > limits.YAML_NODES:
        raise InputError(
            f"{path}: its aliases expand past the limits of {limits.YAML_NODES:,} values and {limits.YAML_DEPTH} "
            "levels."
        )
    if isinstance(node, yaml.ScalarNode):
        return Entry(None if node.tag.endswith(":null") else node.value, place, path.parent)
    if isinstance(node, yaml.SequenceNode):
        return Entry([_entry(item, item, path, depth + 1, count) for item in node.value], place, path.parent)
    entries: dict[str, Entry] = {}
    merged: dict[str, Entry] = {}
    for key, value in node.value:
        entry = _entry(value, key, path, depth + 1, count)
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{entry.place}: a key must be a word.")
        if key.tag.endswith(":merge") and isinstance(entry.value, dict):
            merged |= entry.value
        elif (word := key.value.lower().replace("-", "_")) in entries:
            raise InputError(f"{entry.place}: {quoted([key.value])} is given twice. Keep one.")
        else:
            entries[word] = entry
    return Entry(merged | entries, place, path.parent)
