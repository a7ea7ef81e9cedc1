"""The DISTANCES block of a NEXUS file, as PAUP* and SplitsTree write it."""

import re

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import numbers_of
from mdsflow.inputs.files import Lines
from mdsflow.inputs.shapes import Square

_TOKEN = re.compile(r"\[[^\]]*\]|'(?:[^']|'')*'|[;=\n]|[^\s;=\[']+")
_END_OF_LINE = "\n"


def read_nexus(lines: Lines) -> Square:
    """Read a square or a triangle, with or without diagonal and labels, interleaved or not."""
    commands = _commands("\n".join(lines()))
    if ("distances", "matrix") not in commands:
        raise InputError("this NEXUS file has no matrix in a DISTANCES block. Compute the distances first.")
    options = _options(commands.get(("distances", "format"), []))
    tokens = commands["distances", "matrix"]
    taxa = [_unquoted(token) for token in commands.get(("taxa", "taxlabels"), []) if token != _END_OF_LINE]
    size = _options([*commands.get(("taxa", "dimensions"), []), *commands.get(("distances", "dimensions"), [])])
    n = int(size["ntax"]) if re.fullmatch(r"[0-9]{1,9}", size.get("ntax", "")) else len(taxa)
    require_objects(n)

    has_labels = _is_on("labels", options)
    spans = _columns_of_rows(n, options.get("triangle", "lower"), has_diagonal=_is_on("diagonal", options))
    if has_labels and options.get("interleave", "no") != "no":
        rows = _interleaved_rows(tokens)
    else:
        rows = _rows([token for token in tokens if token != _END_OF_LINE], spans, has_labels=has_labels)
    if len(rows) != n or any(len(cells) != len(span) for (_, cells), span in zip(rows, spans, strict=True)):
        raise InputError(f"the matrix does not have the values that {n} taxa and its FORMAT call for. Is it cut short?")

    labels = [label for label, _ in rows] if has_labels else taxa
    if len(labels) != n:
        raise InputError(f"the matrix has no labels, and TAXLABELS names {len(taxa)} of its {n} taxa.")
    values = np.full((n, n), np.nan)
    for row, ((_, cells), span) in enumerate(zip(rows, spans, strict=True)):
        values[row, span.start : span.stop] = numbers_of(cells, labels[row], ("?", options.get("missing", "?")))
    return Square(values, tuple(labels), layout="NEXUS matrix")


def _commands(text: str) -> dict[tuple[str, str], list[str]]:
    """Return the arguments of each block's commands, by the two names in lower case."""
    commands: dict[tuple[str, str], list[str]] = {}
    block = ""
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        if token.startswith("[") or token.lower() == "#nexus" or (token == _END_OF_LINE and not tokens):
            continue
        if token != ";":
            tokens.append(token)
        elif tokens:
            name, *arguments = tokens
            if name.lower() == "begin":
                block = "".join(arguments).strip().lower()
            elif (block, name.lower()) == ("distances", "matrix") and (block, "matrix") in commands:
                raise InputError("this NEXUS file has several DISTANCES blocks. Keep one.")
            commands[block, name.lower()] = arguments
            tokens = []
    if tokens and (block, tokens[0].lower()) == ("distances", "matrix"):
        raise InputError("the matrix has no `;` at its end. Is the file cut short?")
    return commands


def _options(tokens: list[str]) -> dict[str, str]:
    """Return `key=value` and bare keys, in lower case."""
    text = re.sub(r"\s*=\s*", "=", " ".join(tokens).lower())
    return {key: value for key, _, value in (option.partition("=") for option in text.split())}


def _is_on(name: str, options: dict[str, str]) -> bool:
    return f"no{name}" not in options and options.get(name) not in ("no", "false")


def _unquoted(token: str) -> str:
    return token[1:-1].replace("''", "'") if token.startswith("'") else token


def _columns_of_rows(n: int, triangle: str, *, has_diagonal: bool) -> list[range]:
    gap = 0 if has_diagonal else 1
    if triangle == "lower":
        return [range(row + 1 - gap) for row in range(n)]
    if triangle == "upper":
        return [range(row + gap, n) for row in range(n)]
    return [range(n)] * n


def _rows(tokens: list[str], spans: list[range], *, has_labels: bool) -> list[tuple[str, list[str]]]:
    """Deal the tokens out to the rows, however the lines are broken. Any that are left over make a row too many."""
    rows = []
    start = 0
    for span in spans:
        label = ""
        if has_labels and start < len(tokens):
            label = _unquoted(tokens[start])
            start += 1
        rows.append((label, tokens[start : start + len(span)]))
        start += len(span)
    if start < len(tokens):
        rows.append(("", tokens[start:]))
    return rows


def _interleaved_rows(tokens: list[str]) -> list[tuple[str, list[str]]]:
    """Gather each label's lines."""
    rows: dict[str, list[str]] = {}
    cells = None
    for token in tokens:
        if token == _END_OF_LINE:
            cells = None
        elif cells is None:
            cells = rows.setdefault(_unquoted(token), [])
        else:
            cells.append(token)
    return list(rows.items())
