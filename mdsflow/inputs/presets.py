"""Other programs' tables, told by their headers. Each only presets the roles that columns would be given."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mdsflow.inputs.cells import Row

_MOTHUR_HEADINGS = ["label", "group", "numotus"]
_BRACKEN_HEADINGS = ["name", "taxonomy_id", "taxonomy_lvl"]
_BRACKEN_COUNTS = re.compile(r"(.+?)([._]bracken\w*?)?(\.txt|\.tsv|\.out)?_num")  # the sample is named by its file
_BIOM_CORNER = re.compile(r"#(otu|feature) ?id", re.IGNORECASE)
_METAPHLAN_CORNER = re.compile(r"#?clade_name", re.IGNORECASE)
_CLADE = re.compile(r"[a-z]__")


class Preset(NamedTuple):
    """What a format says about its columns. Settings overrule it, and what it leaves open is told from the cells."""

    labels: int | None = None
    data: dict[int, str] | None = None  # the columns, and their names
    dropped: frozenset[int] = frozenset()
    objects: str | None = None
    cutoff: int | None = None  # the column that says how OTUs were defined


def preset_of(names: Sequence[str]) -> Preset:
    """Return the preset of the format that has this header."""
    if _is_from_mothur(names):
        otus = {column: names[column] for column in range(len(_MOTHUR_HEADINGS), len(names))}
        return Preset(labels=1, data=otus, dropped=frozenset({0, 2}), objects="rows", cutoff=0)
    if list(names[: len(_BRACKEN_HEADINGS)]) == _BRACKEN_HEADINGS:
        matches = {column: _BRACKEN_COUNTS.fullmatch(name) for column, name in enumerate(names)}
        samples = {column: match[1] for column, match in matches.items() if match}
        fractions = frozenset(column for column, name in enumerate(names) if name.endswith("_frac"))
        return Preset(labels=0, data=samples or None, dropped=fractions, objects="columns")
    if _BIOM_CORNER.fullmatch(names[0]) or _METAPHLAN_CORNER.fullmatch(names[0]):
        return Preset(labels=0, objects="columns")
    return Preset()


def rows_of_first_cutoff(header: Sequence[str], body: list[Row]) -> list[Row]:
    """Return a mothur table's rows for its first definition of OTUs, which mothur uses too. Leave others whole."""
    if not _is_from_mothur(header):
        return body
    return [row for row in body if row.first_cell == body[0].first_cell]


def unstratified(names: Sequence[str]) -> list[int] | None:
    """Return the functions of the whole community, if each taxon's share is listed beside them, as HUMAnN does."""
    functions = {name.partition("|")[0] for name in names if "|g__" in name}
    if not functions or any("__" in name for name in functions) or not functions.issubset(names):
        return None
    wholes = {name for name in names if "|" not in name}
    return [position for position, name in enumerate(names) if name in wholes or name.partition("|")[0] not in wholes]


def clades_of_one_rank(names: Sequence[str]) -> list[int] | None:
    """Return the species among clades of all ranks, as MetaPhlAn lists them, or else the lowest rank.

    Return None unless some clade is listed beside its parent, so that it would count twice.
    """
    nested = [name.rpartition("|") for name in names if "|" in name]
    present = set(names) if nested else set()
    if not any(parent in present and _CLADE.match(child) for parent, _, child in nested):
        return None
    ranks = [name.rpartition("|")[2][:3] for name in names]
    deepest = max(range(len(names)), key=lambda position: names[position].count("|"))
    wanted = "s__" if "s__" in ranks else ranks[deepest]
    return [position for position, rank in enumerate(ranks) if rank == wanted]


def _is_from_mothur(names: Sequence[str]) -> bool:
    label, group, count = (name.lower() for name in [*names, "", "", ""][: len(_MOTHUR_HEADINGS)])
    return [label, group] == _MOTHUR_HEADINGS[:2] and count.startswith("num")  # numOtus, or numASVs
