"""MEKA's `-C n` option in a relation name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from glebridge.arff._header import Attribute, Header

# Weka's filters append their own names to the relation without a space.
_OPTION = re.compile(r"(?<![^\s:])-([Cc])\s+([+-]?[0-9]{1,18})(?=\s|\Z|-weka\.)")
_FLAG = re.compile(r"(?<![^\s:])-[Cc](?=\s)")
_FILTER_HISTORY = re.compile(r"-weka\.filters\..*", re.DOTALL)
_MOVED_COLUMNS = re.compile(r"-weka\.filters\.\w+\.attribute\.(Remove|Reorder|AttributeSelection)")


def label_count(relation: str) -> int | None:
    """Return the n of `-C n`. As in MEKA, options follow the first colon and `-c` is a stand-in.

    >>> label_count("Vitamin -C 3: -R -C -2")
    -2
    """
    _, colon, options = relation.partition(":")
    found = _OPTION.findall(options if colon else relation)
    counts = [int(count) for letter, count in sorted(found, key=lambda option: option[0])]
    return counts[0] if counts else None


def may_be_stale(relation: str) -> bool:
    """Tell whether a Weka filter removed or moved columns after `-C` was written."""
    option = _OPTION.search(relation)
    return option is not None and _MOVED_COLUMNS.search(relation, option.end()) is not None


def moved_labels(relation: str, attributes: Sequence[Attribute]) -> tuple[Attribute, ...]:
    """Return the leading columns, under their old names, if MEKA has moved them there as labels.

    For a negative `-C`, it puts the labels first and appends "-" to each name, but keeps the `-C`.
    """
    count = -(label_count(relation) or 0)
    if not 0 < count <= len(attributes):
        return ()
    first, names = attributes[:count], {column.name for column in attributes[count:]}
    if any(not column.name.endswith("-") or column.name[:-1] in names for column in first):
        return ()
    return tuple(replace(column, name=column.name[:-1]) for column in first)


def relation_name(relation: str) -> str:
    """Return the name without options."""
    return _without_label_count(relation.partition(":")[0]).strip() or "data"


def true_label_count(header: Header) -> int | None:
    """Return the n of a true `-C n`, or None if the labels are not one block at either end."""
    columns = header.label_columns
    if columns and columns[-1] == len(columns) - 1:
        return len(columns)
    if columns and columns[0] == len(header.attributes) - len(columns):
        return -len(columns)
    return None


def relation_with_count(relation: str, count: int | None) -> str:
    """Replace any `-C` by this one, in the form that MEKA parses, and keep the other options.

    >>> relation_with_count("Mail: -R -C  45", -2)
    'Mail: -C -2 -R'
    """
    options = _FILTER_HISTORY.sub("", relation.partition(":")[2])
    words = _without_label_count(options).split()
    if count is not None:
        words = ["-C", str(count), *words]
    name = relation_name(relation)
    return f"{name}: {' '.join(words)}" if words else name


def _without_label_count(text: str) -> str:
    text = _OPTION.sub("", text)
    # Taking one out of "-C -C 1 2" makes another.
    return _FLAG.sub("", text) if _OPTION.search(text) else text
