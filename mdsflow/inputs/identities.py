"""Percentages of identity between genomes, as fastANI, skani and pyani write them."""

import re
from pathlib import Path

from mdsflow.inputs.shapes import Square

_IDENTITIES = (70, 100)  # fastANI reports none much below 80%
_NAMES_ANI = re.compile(r"(?<![a-z])(fast|sk|py)?a[na]i(?![a-z])|\.matrix$", re.IGNORECASE)
_GENOME_FILE = re.compile(r"\.(fna|fa|fas|fasta)(\.gz)?$", re.IGNORECASE)


def as_identities(square: Square, path: Path) -> Square:
    """Mark percentages of identity between genomes, which fastANI writes just as others write distances."""
    is_named = _NAMES_ANI.search(path.name) or all(_GENOME_FILE.search(label) for label in square.labels)
    least, greatest = _IDENTITIES
    if (is_named or square.sign_of_similarities) and not (square.values > greatest).any():
        values = square.values[square.values > 0]  # skani writes 0 where it finds no alignment
        if values.size and values.min() >= least:
            sign = square.sign_of_similarities or f"all are from {least} to {greatest}, as percentages of identity are"
            return square._replace(sign_of_similarities=sign, greatest=greatest)
    return square
