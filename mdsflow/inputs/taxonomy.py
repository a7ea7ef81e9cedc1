"""What each feature is: its lineage, from a file or from a table's own columns, and a readable name."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs.delimited import TextGrid
from mdsflow.inputs.files import lines_of, opener_of_artifact, reading
from mdsflow.inputs.formats import grid_of
from mdsflow.inputs.labels import duplicates_in
from mdsflow.inputs.metadata_file import read_columns

Lineage: TypeAlias = tuple[str, ...]  # a taxon for each rank from the top, empty where unknown

_RANK_OF_PREFIX = {
    "sk": "domain",
    "d": "domain",
    "k": "kingdom",
    "p": "phylum",
    "c": "class",
    "o": "order",
    "f": "family",
    "g": "genus",
    "s": "species",
    "t": "strain",
}
_RANKS = tuple(dict.fromkeys(_RANK_OF_PREFIX.values()))
_SEVEN_RANKS = _RANKS[1:-1]  # what lineages with no prefixes hold
_SYNONYMS = {"domain": "kingdom", "kingdom": "domain"}  # where a taxonomy has only one of the two
_RANK_HEADING = re.compile(rf"(super|sub|infra)?({'|'.join(_RANKS)}|division|tribe)|supergroup|rank\d+")
_LINEAGE_HEADING = re.compile(r"taxon|taxonomy|(consensus ?)?lineage|classification|scientific.?name")
_PARTING = re.compile(r"[;|]")
_PART = re.compile(r"(?:(?P<prefix>[a-z]{1,2}|D_\d+)__)?(?P<taxon>.*?)(?:\([\d.]+\))?", re.DOTALL)  # g__Vibrio(98)
_UNKNOWN = re.compile(r"_*|NA|(?i:un(assigned|classified|cultured|identified|known).*|.*_unclassified|.*metagenome)")
_SEQUENCE = re.compile(r"[ACGTN]{30,}")
_CHECKSUM = re.compile(r"[0-9a-f]{32,}")
_CHECKSUM_LETTERS = 8  # enough to tell some thousands of features apart


class Taxonomy(NamedTuple):
    """The lineages of some features."""

    ranks: tuple[str, ...]
    lineages: dict[str, Lineage]

    def down_to(self, rank: str) -> "Taxonomy":
        """Return the lineages as far as a rank, which is named or numbered from 1."""
        asked = rank.lower()
        if asked not in self.ranks:
            asked = _SYNONYMS.get(asked, asked)
        depths = {str(depth): depth for depth in range(1, len(self.ranks) + 1)}
        depths |= {name: depth for depth, name in enumerate(self.ranks, 1)}
        if asked not in depths:
            raise InputError(
                f"`rank` is {quoted([rank])}, and the taxonomy's ranks are {quoted(self.ranks, len(self.ranks))}. "
                "Name one of them, or give its number."
            )
        depth = depths[asked]
        return Taxonomy(self.ranks[:depth], {feature: taxa[:depth] for feature, taxa in self.lineages.items()})


def read_taxonomy(path: Path, features: Collection[str], rank: str | None) -> Taxonomy:
    """Read a table or a QIIME 2 artifact with the features in its first column, which must hold some of these."""
    with reading(path):
        if path.suffix.lower() == ".qza":
            grid = TextGrid(lines_of(opener_of_artifact(path, "taxonomy.tsv", "taxonomy"), "utf-8"), None)
            read = read_columns(grid, features)
        else:
            read = read_columns(grid_of(Input(path=path)), features)
        columns = {heading: column.cells for heading, column in read.items()}
        first = next(iter(columns))
        if first in features or any(";" in heading for heading in columns):  # there is no header
            columns = {heading: [heading, *cells] for heading, cells in columns.items()}
        listed = columns.pop(first)
        if set(listed).isdisjoint(features):
            raise InputError(
                f"none of its features ({quoted(listed, 3)}) is among the table's variables ({quoted(features, 3)})."
            )
        if repeated := duplicates_in(listed):
            raise InputError(f"it has more than one row for {quoted(repeated)}. Keep one of each.")
        taxonomy = taxonomy_in(columns, listed, rank)
        if taxonomy is None:
            raise InputError("it has no column of lineages, headed `Taxon`, and none for a rank, such as `genus`.")
        return taxonomy


def taxonomy_in(columns: Mapping[str, list[str]], features: Sequence[str], rank: str | None) -> Taxonomy | None:
    """Return what some columns say of these features, or None if they are no taxonomy.

    A column that `rank` names and that is no rank, such as a guild, stands alone.
    """
    by_heading = {heading.lower(): cells for heading, cells in columns.items()}
    ranks = [heading for heading in by_heading if _RANK_HEADING.fullmatch(heading)]
    if set(ranks) <= set(_RANKS):
        ranks.sort(key=_RANKS.index)
    if rank and rank.lower() in by_heading and rank.lower() not in ranks:
        ranks = [rank.lower()]
    if not ranks or (rank and rank.lower() not in ranks):
        for heading, cells in by_heading.items():
            if _LINEAGE_HEADING.fullmatch(heading) or 2 * sum(cell.count(";") > 1 for cell in cells) > len(cells):
                return _from_lineages(cells, features)
    if not ranks:
        return None
    rows = zip(*(by_heading[heading] for heading in ranks), strict=True)
    lineages = [tuple(_split(cell)[1] for cell in row) for row in rows]
    return Taxonomy(tuple(ranks), dict(zip(features, lineages, strict=True)))


def as_text(lineage: Lineage) -> str:
    """Return a lineage as one name, which is the same in every table."""
    return ";".join(lineage).rstrip(";") or "unclassified"


def names_of_taxa(lineages: Sequence[Lineage]) -> tuple[str, ...]:
    """Return a different name for each of some different lineages, such as "Blautia" or "unclassified Bacilli"."""
    names = [_lowest(taxa) if taxa[-1] else f"unclassified {_lowest(taxa)}".strip() for taxa in lineages]
    parents = [_lowest(taxa[:-1]) or "unclassified" for taxa in lineages]
    with_parents = [f"{name} ({parent})" for name, parent in zip(names, parents, strict=True)]
    return _told_apart(_told_apart(names, with_parents), [as_text(taxa) for taxa in lineages])


def names_of_features(features: Sequence[str], lineages: Sequence[Lineage]) -> tuple[str, ...]:
    """Return a name for each feature, such as "Blautia (OTU_12)". One that is a name already stays as it is."""
    short = []
    full = []
    for feature, taxa in zip(features, lineages, strict=True):
        taxon = _lowest(taxa)
        if taxon and taxon in feature and _PARTING.search(feature):  # it is named by its whole lineage
            short.append(taxon)
            full.append(feature)
        elif taxon in feature or (" " in feature and not re.search(r"\d", feature)):
            short.append(feature)
            full.append(feature)
        else:
            short.append(f"{taxon} ({_shortened(feature)})")
            full.append(f"{taxon} ({feature})")
    return _told_apart(short, full)


def _from_lineages(cells: Sequence[str], features: Sequence[str]) -> Taxonomy:
    """Read lineages such as `k__Bacteria; p__Firmicutes`. With no prefixes, ranks go by position."""
    parts = {cell: [_split(part) for part in _PARTING.split(cell.removeprefix("Root;"))] for cell in set(cells)}
    prefixed = {_RANK_OF_PREFIX.get(prefix) for lineage in parts.values() for prefix, _ in lineage}
    ranks = tuple(rank for rank in _RANKS if rank in prefixed)
    lineages = {}
    if ranks:
        for cell, lineage in parts.items():
            taxon_at = {_RANK_OF_PREFIX.get(prefix): taxon for prefix, taxon in lineage}
            lineages[cell] = tuple(taxon_at.get(rank, "") for rank in ranks)
    else:
        depths = [depth for lineage in parts.values() for depth, (_, taxon) in enumerate(lineage, 1) if taxon]
        deepest = max(depths, default=1)
        is_usual = 1 < deepest <= len(_SEVEN_RANKS)
        ranks = _SEVEN_RANKS[:deepest] if is_usual else tuple(str(depth) for depth in range(1, deepest + 1))
        for cell, lineage in parts.items():
            lineages[cell] = (*(taxon for _, taxon in lineage), *[""] * deepest)[:deepest]
    return Taxonomy(ranks, {feature: lineages[cell] for feature, cell in zip(features, cells, strict=True)})


def _split(part: str) -> tuple[str, str]:
    """Return the prefix of one part of a lineage, and its taxon, which is empty if unknown."""
    match = _PART.fullmatch(part.strip())
    assert match is not None  # every group may be empty
    taxon = match["taxon"].strip(' "')
    return match["prefix"] or "", "" if _UNKNOWN.fullmatch(taxon) else taxon


def _lowest(lineage: Lineage) -> str:
    """Return the lowest known taxon. An epithet gets its genus."""
    known = [taxon for taxon in lineage if taxon]
    if len(known) > 1 and known[-1].islower() and known[-1].isalpha():
        return " ".join(known[-2:])
    return known[-1] if known else ""


def _shortened(feature: str) -> str:
    """Cut a checksum short. A sequence is first named by its MD5, as QIIME 2 names it."""
    if _SEQUENCE.fullmatch(feature):
        feature = hashlib.md5(feature.encode(), usedforsecurity=False).hexdigest()
    return feature[:_CHECKSUM_LETTERS] if _CHECKSUM.fullmatch(feature) else feature


def _told_apart(names: Sequence[str], longer: Sequence[str]) -> tuple[str, ...]:
    """Return the names, with the longer one in place of any that recurs."""
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else other for name, other in zip(names, longer, strict=True))
