"""For a command without a YAML file: the flags for the settings that an error spells as YAML."""

import re
import shlex

import yaml

from mdsflow.config import values
from mdsflow.config.settings import INPUT_SETTINGS

_YAML_LINE = re.compile(r"`(\w+): ([^`]+)`")


def flag_hints(message: str) -> list[str]:
    """Return a sentence for each key of `input` that the message gives with a value."""
    hints = []
    for key, text in dict.fromkeys(_YAML_LINE.findall(message)):
        if key in INPUT_SETTINGS and (words := _flag_words(key, text)):
            hints.append(f"As a flag, `{key}` is: {shlex.join(words)}")
    return hints


def _flag_words(key: str, text: str) -> list[str]:
    try:
        value = yaml.load(text, yaml.BaseLoader)  # which leaves every value as text
    except yaml.YAMLError:
        return []
    word = key.replace("_", "-")
    if INPUT_SETTINGS[key].type is values.BOOLEAN:
        return [f"--{word}" if value == "true" else f"--no-{word}"]
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.isprintable() for item in items):
        return []
    return [part for item in items for part in (f"--{word}", item)]
