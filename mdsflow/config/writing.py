"""Settings as a user would write them in a YAML file."""

import math
from collections.abc import Mapping

from mdsflow.config.conditions import wanted_values
from mdsflow.core.wording import as_range


def as_yaml(value: object) -> str:
    """Return a value as one line of YAML."""
    import yaml

    # Inside a list, so that a bare scalar is not followed by the marker that ends a document.
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf)
    return listed.strip()[1:-1]


def as_written(key: str, value: object) -> object:
    """Return a stored setting in its usual form: dimensions as a range, and conditions as a mapping."""
    if isinstance(value, Mapping):
        return {inner: as_written(inner, item) for inner, item in value.items() if item is not None}
    if isinstance(value, list | tuple) and key == "dimensions":
        return as_range(value) if len(value) > 1 else value[0]
    if isinstance(value, list | tuple) and key == "where":
        return wanted_values(value)
    return value


def yaml_line(key: str, value: object) -> str:
    """Return a setting, or a whole section, with its key."""
    return f"{key}: {as_yaml(as_written(key, value))}"
