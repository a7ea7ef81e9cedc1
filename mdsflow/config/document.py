"""A YAML file as a tree of text that remembers its lines."""

from pathlib import Path
from typing import NamedTuple

import yaml

from mdsflow.core import limits
from mdsflow.core.errors import InputError, located, quoted
from mdsflow.core.text import encoding_of


class Entry(NamedTuple):
    """A value and where it was written."""

    value: object  # from a file: None, text, a list of entries or a dict of entries; from Python: anything
    place: str  # as messages name it
    folder: Path = Path()  # what a relative path starts from
    is_named: bool = False  # whether the place already says which setting this is

    def plain(self) -> object:
        """Return the value without the places."""
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        if isinstance(self.value, list):
            return [entry.plain() for entry in self.value]
        return self.value


def is_yaml(path: str | Path) -> bool:
    """Tell a file of settings from a data file, or from the name of a run."""
    return Path(path).suffix.lower() in (".yaml", ".yml")


def read_document(path: Path) -> Entry:
    """Read a YAML file, within the limits on its size, nesting and aliases."""
    with located(path):
        text = _read_text(path)
    try:
        _require_depth(text, path)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, path) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from None
    if root is None:
        return Entry({}, str(path), path.parent)
    return _EntryBuilder(path).build(root, named_at=root, depth=0)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limits.YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None
    if len(raw) > limits.YAML_BYTES:
        raise InputError(f"larger than {limits.in_bytes(limits.YAML_BYTES)}, the limit for a YAML file.")
    text = raw.decode(encoding_of(raw))
    return text.replace("\N{NO-BREAK SPACE}", " ")  # as in text pasted from a web page


def _require_depth(text: str, path: Path) -> None:
    """Refuse deep nesting from the stream of events, since composing the tree recurses."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > limits.YAML_DEPTH:
            raise InputError(f"{path}: nested more than {limits.YAML_DEPTH} deep, which is the limit.")


def _syntax_error(error: yaml.MarkedYAMLError, path: Path) -> InputError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    message = f"{path}, line {line}: not valid YAML: {error.problem}"
    if error.context_mark:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    message += "."
    if repr("\t") in str(error.problem):
        message += " Indent with spaces, not tabs."
    return InputError(message)


class _EntryBuilder:
    """Turns one file's nodes into entries, and counts them as aliases expand."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._node_count = 0

    def build(self, node: yaml.Node, named_at: yaml.Node, depth: int) -> Entry:
        """Return a node's entry. Its place is the line of `named_at`, which for a mapping's value is its key."""
        self._node_count += 1
        if depth > limits.YAML_DEPTH or self._node_count > limits.YAML_NODES:
            raise InputError(
                f"{self._path}: its aliases expand past the limits of {limits.YAML_NODES:,} values and "
                f"{limits.YAML_DEPTH} levels."
            )
        place = f"{self._path}, line {named_at.start_mark.line + 1}"
        return Entry(self._value(node, depth), place, self._path.parent)

    def _value(self, node: yaml.Node, depth: int) -> str | list[Entry] | dict[str, Entry] | None:
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, named_at=item, depth=depth + 1) for item in node.value]
        return self._mapping(node, depth)

    def _mapping(self, node: yaml.Node, depth: int) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        inherited: dict[str, Entry] = {}  # through YAML's merge key, `<<`
        for key, value in node.value:
            entry = self.build(value, named_at=key, depth=depth + 1)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{entry.place}: a key must be a word.")
            if key.tag.endswith(":merge") and isinstance(entry.value, dict):
                inherited |= entry.value
                continue
            name = key.value.lower().replace("-", "_")
            if name in entries:
                raise InputError(f"{entry.place}: {quoted([key.value])} is given twice. Keep one.")
            entries[name] = entry
        return inherited | entries
