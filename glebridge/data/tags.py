"""Labels that a file lists in one column, such as `rock;live`."""

import ast
from collections.abc import Collection
from dataclasses import replace

from glebridge._wording import listed, shown
from glebridge.data.header import Header
from glebridge.data.table import Table, warn_of_twins
from glebridge.errors import DataError, Notice, OptionError

_SEPARATORS = ",;|\n"
_GAPS = ("NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None")


def split_tags(
    table: Table,
    name: str,
    separator: str | None,
    training: Header | None,
    blank: str | None = None,
) -> Table:
    """Replace a column of tags by a label for each tag, in alphabetical order."""
    table.check_named([name], "tags")
    if separator == "":
        raise OptionError(Notice.naming("{tag_separator} must not be empty"))
    text = table.column_as_text(table.positions[name]).tolist()
    cells = [cell for cell in dict.fromkeys(text) if isinstance(cell, str)]
    known = () if training is None else training.label_names
    gaps = [cell for cell in cells if cell.strip() in _GAPS and cell.strip() not in known]
    tags = _python_lists([cell for cell in cells if cell not in gaps])
    if tags is None:
        separator = separator or _separator(table, name, text, [*known, *_GAPS])
        tags = {cell: cell.split(separator) if separator else [cell] for cell in cells}
    beside_others = {tag.strip() for cell, each in tags.items() if cell not in gaps for tag in each}
    for cell in gaps:
        if cell.strip() in beside_others:
            tags[cell] = [cell]
        elif blank is None:
            raise DataError(
                f"{table.where(text.index(cell))}: column {shown(name)} has {shown(cell)} for its "
                "tags. Rename it if it is a tag, or else "
                + Notice.naming("say what it means with {blank='absent'} or {blank='unknown'}")
            )
        else:
            tags[cell] = []
    if blank == "unknown":  # but `[]` says that there are none
        tags = {cell: each for cell, each in tags.items() if any(each) or cell.startswith("[")}
    tags |= {cell: list(cell) for cell in set(text) if isinstance(cell, tuple)}
    taken = set(table.positions) - {name}
    labels = {
        cell: {f"{name}={tag}" if tag in taken else tag for tag in map(str.strip, each) if tag}
        for cell, each in tags.items()
    }
    names = sorted(set().union(*labels.values()))
    if training is None and not names:
        raise DataError(f"{table.origin}: column {shown(name)} has no tags")
    warn_of_twins(table.origin, name, names)
    table = table.spread_tags(name, labels, names)
    notes = replace(
        table.read_notes,
        undeclared=(*table.read_notes.undeclared, "labels"),
        tag_column=name,
        tag_separator=separator,
    )
    return replace(table, read_notes=notes)


def _python_lists(cells: list[str]) -> dict[str, list[str]] | None:
    """Read cells such as `['rock', 'live']`, which is how pandas saves a column of lists."""
    if not all(cell[:1] + cell[-1:] in ("[]", "") for cell in cells):
        return None
    try:
        return {cell: list(map(str, ast.literal_eval(cell or "[]"))) for cell in cells}
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None


def _separator(
    table: Table, name: str, text: list[str | None], known: Collection[str]
) -> str | None:
    """Return the one mark that can separate the tags, or None if each cell is a single tag."""
    cells = {cell.strip() for cell in set(text) if isinstance(cell, str)} - set(known)
    joined = "".join(cells)
    found = [mark for mark in _SEPARATORS if mark in joined]
    if len(found) == 1:
        return found[0]
    doubtful = found or [mark for mark in " /+" if mark in joined]
    if not doubtful:
        return None
    row = next(row for row, cell in enumerate(text) if cell and doubtful[-1] in cell.strip())
    raise DataError(
        f"{table.where(row)}: column {shown(name)} has {listed(doubtful)}, as in "
        f"{shown(str(text[row]))}; "
        + Notice.naming(
            "say with {tag_separator} what separates the tags, or give ';' if each cell is one tag"
        )
    )
