"""What KEEL and Clus add to ARFF: lists of inputs and outputs, and a hierarchical class."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from glebridge._wording import error_at, shown, warn
from glebridge.data import Table
from glebridge.errors import DataError
from glebridge.formats.arff.grammar import Declarations

_NO_CLASS = ("", "none", "n", "0")  # unless a class is named so


def with_marked_labels(table: Table, declared: Declarations) -> Table:
    """Mark the labels that the declarations name."""
    if declared.outputs:
        if declared.inputs:
            used = {*declared.inputs, *declared.outputs}
            table = table.with_text_columns(name for name in table.positions if name not in used)
        table = replace(table, labels=declared.outputs)
    if declared.hierarchy is not None:
        table = _with_hierarchy(table, *declared.hierarchy)
    return table


def _with_hierarchy(table: Table, name: str, entries: Sequence[str]) -> Table:
    """Clus declares a tree by its paths, `a,a/b`, and a graph by its edges, `root/a,a/b`.

    A row lists its classes with `@` between them, and has all their ancestors too.
    """
    text = table.text[name].tolist()
    listed = {cell: cell.split("@") for cell in dict.fromkeys(text) if cell is not None}
    written = dict.fromkeys(entries or sorted(set().union(*listed.values()) - {*_NO_CLASS}))
    mark = "/" if any("/" in entry for entry in written) else "."
    paths = [_unpadded(entry, mark).split(mark) for entry in written]
    classes = {cell: [_unpadded(each, mark) for each in named] for cell, named in listed.items()}
    used = set().union(*classes.values())
    parents: dict[str, list[str]] = {}
    for path in paths:
        for node in accumulate(path, f"{{}}{mark}{{}}".format):
            parents[node] = [node.rpartition(mark)[0]] if mark in node else []
    if {len(path) for path in paths} == {2} and not any(mark in each for each in used):
        parents = {node: [] for path in paths for node in path if node != "root"}
        for parent, child in paths:
            if "root" not in (parent, child):
                parents[child].append(parent)
    classes = {
        cell: [each for each in named if each in parents or each not in _NO_CLASS]
        for cell, named in classes.items()
    }
    labels = {}
    for cell, reached in classes.items():
        if strangers := [each for each in reached if each not in parents]:
            raise DataError(
                f"{table.where(text.index(cell))}: {shown(strangers[0])} is not in the hierarchy "
                f"of column {shown(name)}"
            )
        labels[cell] = set(reached)
        for node in reached:
            reached += set(parents[node]) - labels[cell]
            labels[cell].update(parents[node])
    pairs = tuple((child, above[0]) for child, above in parents.items() if above)
    if any(len(above) > 1 for above in parents.values()):
        warn(
            f"{table.origin}: some classes have several parents. Each row gets all its ancestors, "
            "but the hierarchy is not kept, as it is no tree"
        )
        pairs = ()
    taken = table.positions.keys() - {name}
    names = {node: f"{name}={node}" if node in taken else node for node in parents}
    table = table.spread_tags(name, labels, list(names.values()), names)
    return replace(table, parents=tuple((names[child], names[above]) for child, above in pairs))


def _unpadded(path: str, mark: str) -> str:
    """Zeros fill up a path to the depth of the tree."""
    while path.endswith(f"{mark}0"):
        path = path[:-2]
    return path


def refuse_indices_from_one(path: Path, lines: Sequence[str], start: int, width: int) -> None:
    """Explain a file that could not be read, if its sparse rows are numbered as Clus does it."""
    first, beyond = re.compile(r"\s*\{\s*0\s"), re.compile(rf"\s*\{{(.*,)?\s*{width}\s")
    if any(map(first.match, lines[start:])):
        return
    for number, line in enumerate(lines[start:], start + 1):
        if beyond.match(line):
            raise error_at(
                path,
                number,
                f"the sparse index '{width}' is not a column from 0 to {width - 1}, and no row "
                "has the index 0. The indices look as if counted from 1, as Clus does; ARFF counts "
                "from 0, so lower each by one or save the file with dense rows",
            ) from None
