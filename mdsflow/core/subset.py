"""Some of the objects of parsed values, in whatever form those are held."""

from typing import cast

from mdsflow.core.condensed import among
from mdsflow.core.mapped import is_mapped
from mdsflow.core.pair_list import is_listed
from mdsflow.core.types import Array, Parsed


def parsed_among(parsed: Parsed, kept: Array) -> Parsed:
    """Return the table or the matrix of the objects at some ascending positions."""
    if parsed.kind == "table":
        values = parsed.values[kept]
    elif is_mapped(parsed.values) or is_listed(parsed.values):
        values = cast(Array, parsed.values.among(kept))
    else:
        values = among(parsed.values, kept, len(parsed.labels))
    return parsed._replace(labels=tuple(parsed.labels[place] for place in kept), values=values)
