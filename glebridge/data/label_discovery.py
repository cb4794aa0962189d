"""Working out which columns are labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Protocol

import numpy as np

from glebridge._label_xml import read_label_xml
from glebridge._wording import listed, nearest_hint, warn
from glebridge.data.header import (
    Attribute,
    Header,
    indexed,
    label_count,
    may_be_stale,
    relation_with_count,
)
from glebridge.data.labels import choose_labels, header_with_labels, surely_moved_labels
from glebridge.data.table import Table, gather
from glebridge.data.undeclared import fill_labels, unseen_tags
from glebridge.errors import DataError, Notice, Option


class _Declared(Protocol):
    """A table, or what a file declares above its rows."""

    @property
    def relation(self) -> str: ...

    @property
    def attributes(self) -> Sequence[Attribute]: ...


def own_labels(table: Table, xml: Path | None, xml_choices: list[str]) -> Header:
    """Mark the labels that the file itself names, or else its XML, or else its -C."""
    if table.labels is not None:
        return header_with_labels(table, table.labels, table.parents)
    add_xml = f"add {' or '.join(xml_choices)} beside it (MULAN), "
    if xml is None and "values" in table.read_notes.undeclared:
        raise DataError(
            f"{table.origin}: nothing says which columns are labels"
            + _likely_labels(table)
            + Notice.naming(". Give {labels} as a count (negative: from the end) or as names, ")
            + add_xml
            + Notice.naming(
                "or name a column of tags in {tags}. In Python, new rows without labels are read "
                "with like=train"
            )
        )
    return choose_labels(table, xml, add_xml)


def _may_be_label(table: Table, column: int) -> bool:
    attribute = table.attributes[column]
    if attribute.kind != "numeric":
        return 0 < len(attribute.values) <= 2
    cells = table.column(column)
    return bool(np.isin(cells[~np.isnan(cells)], (-1, 0, 1)).all())


def _likely_labels(table: Table) -> str:
    """Say how many columns at either end have two values at most."""
    columns, found = range(len(table.attributes)), ""
    for end, sign, order in [("first", 1, columns), ("last", -1, columns[::-1])]:
        if run := sorted(takewhile(partial(_may_be_label, table), order)):
            names = listed(table.attributes[column].name for column in run)
            count = Option("labels", str(sign * len(run)))
            found += Notice(f"; the {end} {len(run)} could be (", count, f"): {names}")
    return found


def restore_moved_labels(table: Table, xml: Path | None, training: Header | None) -> Table:
    """Give a file that MEKA saved after moving its labels their old names, and a true -C."""
    labels = surely_moved_labels(table.relation, table.attributes)
    names = [label.name for label in labels]
    if not labels or (xml if training is None else {*names} != {*training.label_names}):
        return table
    if training is None:
        warn(
            f"{table.origin}: MEKA seems to have moved the labels to the front, added '-' to "
            f"their names and kept -C {-len(labels)}, so the labels are read as {listed(names)}. "
            f"If they are the last columns after all, give their names as the labels"
        )
    relation = relation_with_count(table.relation, len(labels))
    return replace(table, relation=relation, attributes=labels + table.attributes[len(labels) :])


def adopt_labels(table: Table, xml: Path | None, training: Header) -> tuple[Table, Header]:
    """Mark the training data's labels, appending them as unknown if the table has none of them."""
    names, table = training.label_names, fill_labels(table, training)
    absent = [name for name in names if name not in table.positions]
    if 0 < len(absent) < len(names):
        raise DataError(
            f"{table.origin}: it has some of the training data's labels but lacks "
            f"{listed(absent)}{nearest_hint(absent[0], table.positions)}"
        )
    unseen = unseen_tags(table, training)
    _check_own_labels(table, xml, training, unseen)
    if absent:
        table.check_expansion(len(absent), "labels")
        unknown = np.full(len(table), np.nan)
        added = tuple(training.attributes[column] for column in training.label_columns)
        cells = gather(table.cells, [range(len(table.attributes)), *(unknown for _ in added)])
        table = replace(table, attributes=table.attributes + added, cells=cells)
    return table, header_with_labels(table, names + unseen, training.label_parents)


def marked_labels(table: _Declared, xml: Path | None) -> list[str]:
    """List the names that a file, its XML or its -C marks, whether or not they make sense."""
    relation, attributes = table.relation, table.attributes
    if isinstance(table, Table) and table.labels is not None:
        return list(table.labels)
    if xml:
        return list(read_label_xml(xml).lines)
    count = len(surely_moved_labels(relation, attributes)) or label_count(relation) or 0
    return [column.name for column in (attributes[:count] if count >= 0 else attributes[count:])]


def labels_left_over(
    table: Table, xml: Path | None, header: Header, settled: Iterable[str], *, is_count: bool
) -> list[str]:
    """List the file's own labels that the user did not choose, so that none becomes a feature.

    A choice that contradicts the file is refused, since a count may just have the wrong sign. Only
    other labels altogether, each of them named, are taken at the user's word.
    """
    if not header.label_columns or (not xml and may_be_stale(table.relation, table.attributes)):
        return []
    try:
        marked = [name for name in marked_labels(table, xml) if name in table.positions]
    except (DataError, OSError):  # the user's choice also stands in for an XML that is broken
        return []
    chosen = set(header.label_names)
    unlearned = chosen.union(settled)
    others = [
        name
        for name in marked
        if name not in unlearned and _may_be_label(table, table.positions[name])
    ]
    if not others:
        return []
    marks = f"{_who_marks(table, xml)} {listed(others)} as labels"
    if chosen.issubset(marked):
        warn(
            f"{marks} too, so they are left out. "
            + Notice.naming("To learn from one, name it in {as_feature}")
        )
        return others
    conflict = f"{marks}, but the labels were given as {listed(header.label_names)}"
    if not chosen.isdisjoint(marked):
        raise DataError(
            conflict
            + Notice.naming(". Name the others in {drop}, or in {as_feature} to learn from them")
        )
    if is_count:
        raise DataError(
            conflict
            + Notice.naming(
                ". In {labels}, a count from the end is negative; if the marks are wrong, "
                "give the labels' names"
            )
        )
    warn(f"{conflict}, so they are read as features")
    return []


def _who_marks(table: Table, xml: Path | None) -> str:
    marker = xml.name if xml else "the -C in its relation"
    return f"{table.origin}: {marker if table.labels is None else 'the file'} marks"


def _check_own_labels(table: Table, xml: Path | None, training: Header, unseen: list[str]) -> None:
    """Refuse other labels. A column that the training data has too is what it is there."""
    known = indexed(training.attributes).positions.keys() | unseen
    marked = marked_labels(table, xml)
    if foreign := [name for name in marked if name in table.positions and name not in known]:
        raise DataError(
            f"{_who_marks(table, xml)} {listed(foreign)} as labels, but the training data's "
            f"labels are {listed(training.label_names)}"
        )
