"""Phylogenies in Newick text, or in a QIIME 2 artifact.

The text is parsed here, with no recursion, since a ladder may be as deep as it has tips.
"""

import math
import re
from pathlib import Path

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_memory
from mdsflow.core.text import encoding_of
from mdsflow.core.types import Tree
from mdsflow.inputs.files import opener_of_artifact, reading

# A comment, a quoted label, plain text that may hold spaces, or any one character but a space.
_TOKEN = re.compile(r"\[[^\]]*\]|'(?:[^']|'')*+'|[^\s\[\]'(),:;][^\[\](),:;\n]*|\S")
_ROOTING_MARKS = {"[&R]": True, "[&U]": False}
_BYTES_PER_NODE = 250  # its label, its parent and its length as Python objects, and their arrays
_SHOWN_LETTERS = 30


def read_tree(path: Path, *, needs_root: bool) -> Tree:
    """Return a file's one tree, with a length on every branch."""
    with reading(path):
        with opener_of_artifact(path, "tree.nwk", "phylogeny")() as file:
            raw = file.read()
        tree, marked_rooted = _parse(raw.decode(encoding_of(raw)).removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}"))
        if needs_root:
            _require_root(tree, marked_rooted)
        return _with_checked_lengths(tree)


def _parse(text: str) -> tuple[Tree, bool | None]:
    """Return the tree, with NaN for a missing length, and whether a mark before it calls it rooted."""
    require_memory(_BYTES_PER_NODE * (text.count("(") + text.count(",")), "Its tree")
    parents = [-1]
    lengths = [math.nan]
    labels = [""]
    marked_rooted = None
    node = 0
    previous = "start"  # the last mark of punctuation, or "label" or "length"
    for match in _TOKEN.finditer(text):
        token = match[0]
        if len(token) > 1 and token.startswith("["):
            if previous == "start":
                marked_rooted = _ROOTING_MARKS.get(token.upper(), marked_rooted)
        elif previous == ";":
            raise InputError("it goes on after the `;` that ends its tree. Keep one tree.")
        elif previous == ":":
            lengths[node] = _length(match)
            previous = "length"
        elif previous == "start" and token != "(":
            raise InputError(f"it opens with {quoted([token])}, and a Newick tree opens with `(`. Save it as Newick.")
        elif (token == "(" and previous in ("start", "(", ",")) or (token == "," and node):
            parents.append(node if token == "(" else parents[node])
            lengths.append(math.nan)
            labels.append("")
            node = len(parents) - 1
            previous = token
        elif token == ")" and node:
            node = parents[node]
            previous = token
        elif (token == ":" and previous != "length") or (token == ";" and not node):
            previous = token
        elif token not in "()[]',:;" and previous in ("(", ",", ")"):
            if previous != ")":  # an inner node's label is a support value or a clade's name
                labels[node] = _label(token)
            previous = "label"
        else:
            raise _misplaced(match)
    if previous == "start":
        raise InputError("it is empty.")
    if node or previous == ":":
        raise InputError("it ends before its tree does. Is it cut short?")
    return Tree(np.array(parents), np.array(lengths), tuple(labels)), marked_rooted


def _label(token: str) -> str:
    if token.startswith("'"):
        return token[1:-1].replace("''", "'")
    return token.rstrip()


def _length(match: re.Match[str]) -> float:
    try:
        return float(match[0])
    except ValueError:
        raise _misplaced(match) from None


def _misplaced(match: re.Match[str]) -> InputError:
    shown = match.string[match.start() : match.start() + _SHOWN_LETTERS]
    return InputError(
        f"this is not a sound Newick tree from character {match.start() + 1:,} on ({quoted([shown])}). "
        "Brackets must pair up, and a label that holds any of `()[],:;` must stand in single quotes."
    )


def _require_root(tree: Tree, marked_rooted: bool | None) -> None:
    """Refuse a tree whose top node is arbitrary. Programs write an unrooted tree with three branches there."""
    branches = np.count_nonzero(tree.parents == 0)
    if marked_rooted or (marked_rooted is None and branches <= 2):
        return
    sign = f"{branches:,} branches meet at its top" if marked_rooted is None else "it is marked `[&U]`"
    raise InputError(
        f"{sign}, so it is taken to be unrooted, and this distance depends on the root. Root it, as "
        "`qiime phylogeny midpoint-root` does, or use `weighted_unifrac`, which needs no root. "
        "If its top is its root, start the file with `[&R]`."
    )


def _with_checked_lengths(tree: Tree) -> Tree:
    """Refuse a length that is missing, negative or infinite. The root needs none."""
    lengths = tree.lengths.copy()
    if np.isnan(lengths[0]):
        lengths[0] = 0
    bad = np.flatnonzero(~np.isfinite(lengths) | (lengths < 0))
    if bad.size:
        node = bad[0]
        fault = "no length" if np.isnan(lengths[node]) else f"the length {lengths[node]:g}"
        tip = next(filter(None, tree.labels[node:]), "")
        raise InputError(
            f"a branch that leads to {quoted([tip])} has {fault}. UniFrac needs a length of 0 or more on every "
            f"branch, and {bad.size:,} of {lengths.size - 1:,} lack one. Use a tree that has them."
        )
    if not lengths[1:].any():
        raise InputError("all its branches have the length 0. Use a tree with branch lengths.")
    return tree._replace(lengths=lengths)
