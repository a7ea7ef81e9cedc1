"""What a declaration of a setting is, and reading groups of settings by their declarations."""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, field, fields
from typing import Any, NamedTuple, TypeAlias, TypeVar

from mdsflow.config import values
from mdsflow.config.values import ValueType
from mdsflow.core.errors import InputError, located, suggestion
from mdsflow.core.limits import in_bytes
from mdsflow.core.wording import as_range

Group = TypeVar("Group")

# The valid words of the settings whose values a higher layer declares, such as the distances, by key.
Catalogues: TypeAlias = Mapping[str, Collection[str]]


class Setting(NamedTuple):
    """How one setting is read and explained."""

    key: str
    default: object
    help: str
    type: ValueType[object]
    expands: bool  # a list gives one run for each item

    def convert(self, value: object, catalogues: Catalogues) -> object:
        """Return what the setting holds when a user has written this value."""
        if self.key not in catalogues:
            return self.type.convert(value)
        choice = values.several_of if self.type.is_list else values.one_of
        return choice(*sorted(catalogues[self.key])).convert(value)

    @property
    def description(self) -> str:
        """The help, with the valid words where they are few."""
        if not self.type.words:
            return self.help
        return f"{self.help} One of: {', '.join(self.type.words)}."

    @property
    def takes_a_list(self) -> bool:
        """Whether one value may be written as a list."""
        return self.type.is_list or any(word in self.type.annotation for word in ("Sequence", "Iterable"))

    @property
    def shown_default(self) -> str:
        """The default as it would be written in YAML, or nothing if the setting is unset."""
        if self.default in (MISSING, None, ()):
            return ""
        if self.type is values.SIZE and isinstance(self.default, int):
            return in_bytes(self.default)
        if self.type is values.DIMENSIONS and isinstance(self.default, tuple):
            return as_range(self.default)
        if isinstance(self.default, tuple):
            return ",".join(map(str, self.default))
        return str(self.default).lower()


def declare(default: object, type: ValueType[object], help: str, *, expands: bool = False) -> Any:
    """Return a dataclass field that carries a declaration. Like `field`, it stands for a value of any type."""
    return field(default=default, metadata={"help": help, "type": type, "expands": expands})


def settings_of(*groups: type) -> list[Setting]:
    """Return the declarations of some groups of settings."""
    declared = [item for group in groups for item in fields(group) if item.metadata]
    return [Setting(item.name, item.default, **item.metadata) for item in declared]


def keys_of(*groups: type) -> list[str]:
    """Return the keys of some groups of settings."""
    return [setting.key for setting in settings_of(*groups)]


def from_arguments(group: type[Group], arguments: Mapping[str, object], catalogues: Catalogues | None = None) -> Group:
    """Return a group of settings from Python arguments, of which None means unset."""
    require_known(arguments, keys_of(group))
    converted = {}
    for setting in settings_of(group):
        if arguments.get(setting.key) is not None:
            with located(setting.key):
                converted[setting.key] = setting.convert(arguments[setting.key], catalogues or {})
    return group(**converted)


def require_known(arguments: Collection[str], known: Collection[str]) -> None:
    """Refuse an argument that is not among these settings."""
    for key in arguments:
        if key not in known:
            raise InputError(f"`{key}` is not a setting here. {suggestion(key, known)}")
