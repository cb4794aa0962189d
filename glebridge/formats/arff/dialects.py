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

_NO_CLASS = ("", "none")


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
    classes = {
        cell: [each for each in cell.split("@") if each not in _NO_CLASS]
        for cell in dict.fromkeys(text)
        if cell is not None
    }
    used = dict.fromkeys(each for listed in classes.values() for each in listed)
    parents: dict[str, list[str]] = {}
    for entry in entries or sorted(used):
        for path in accumulate(entry.split("/"), "{}/{}".format):
            parents[path] = [path.rpartition("/")[0]] if "/" in path else []
    edges = [entry.split("/") for entry in dict.fromkeys(entries)]
    are_edges = {len(edge) for edge in edges} == {2} and not any("/" in each for each in used)
    if are_edges and {edge[0] for edge in edges} & {"root", *(edge[1] for edge in edges)}:
        parents = {node: [] for edge in edges for node in edge if node != "root"}
        for parent, child in edges:
            if "root" not in (parent, child):
                parents[child].append(parent)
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
    return replace(table.spread_tags(name, labels, list(parents)), parents=pairs)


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
