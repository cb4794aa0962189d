"""Lining up files that declare nothing, and so show only the values, tags or columns they use."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats
from glebridge._checks import TRUTH_WORDS
from glebridge._wording import counted, folded, listed, respellings, shown, warn
from glebridge.data.header import Attribute, Header, indexed
from glebridge.data.table import Table
from glebridge.data.values import parse_number
from glebridge.errors import DataError, Notice


def fill_labels(table: Table, training: Header) -> Table:
    """Give a table of tags the training data's labels that it lacks, as absent."""
    if table.labels is None or "labels" not in table.read_notes.undeclared:
        return table
    for own, trained in respellings(table.labels, training.label_names).items():
        twins = [name for name in (own, trained) if name in (table.labels or ())]
        present = table.dense_columns([table.positions[name] for name in twins]).max(axis=1)
        table = table.without(twins).extended([Attribute.binary(trained)], present)
        table = replace(table, labels=(*(table.labels or ()), trained))
    own_labels = table.labels or ()
    absent = [name for name in training.label_names if name not in table.positions]
    table.check_expansion(len(absent), "labels")
    unknown = np.isnan(
        table.column(table.positions[own_labels[0]]) if own_labels else np.zeros(len(table))
    )
    cells = sparse.csc_matrix(np.where(unknown, np.nan, 0)[:, np.newaxis])[:, [0] * len(absent)]
    labels = tuple(dict.fromkeys([*training.label_names, *own_labels]))
    table = table.extended(map(Attribute.binary, absent), cells)
    return replace(table, labels=labels, parents=training.label_parents)


def unseen_tags(table: Table, training: Header) -> list[str]:
    """List the labels of a table of tags that the training data has no column for."""
    if "labels" not in table.read_notes.undeclared:
        return []
    columns = indexed(training.attributes).positions
    return [name for name in table.labels or () if name not in columns]


def with_tags(header: Header, tags: Sequence[str] = ()) -> Header:
    """Append labels. The result is a header of tags, in which any other label is absent."""
    width = len(header.attributes)
    undeclared = tuple(dict.fromkeys([*header.read_notes.undeclared, "labels"]))
    return replace(
        header,
        attributes=(*header.attributes, *map(Attribute.binary, tags))
        if tags
        else header.attributes,
        label_columns=(*header.label_columns, *range(width, width + len(tags))),
        read_notes=replace(header.read_notes, undeclared=undeclared),
    )


def fill_features(table: Table, training: Header) -> Table:
    """Give a table the training data's features, as far as its file could not declare them."""
    if not (undeclared := table.read_notes.undeclared):
        return table
    features = [attribute for attribute, _ in training.encoding]
    wanted = {attribute.name for attribute in training.attributes} | {*(table.labels or ())}
    extra = [each for each in table.attributes if each.name not in wanted and not each.is_text]
    if "features" in undeclared and (not extra or any(f.name in table.positions for f in features)):
        absent = [Attribute(each.name) for each in features if each.name not in table.positions]
        return _left_out(table, extra).extended(
            absent, sparse.csc_matrix((len(table), len(absent)))
        )
    if "values" not in undeclared:
        return table
    table = _left_out(table, [attribute for attribute in extra if attribute.values])
    changed = {}
    for target in features:
        column = table.positions.get(target.name)
        if column is not None and table.attributes[column] != target:
            changed[column] = target, _as_declared(table, column, target, training)
    return table.redeclared(changed)


def _left_out(table: Table, extra: Sequence[Attribute]) -> Table:
    names = [attribute.name for attribute in extra]
    if names:
        warn(f"{table.origin}: the training data has no column {listed(names)}, so it is not used")
    return table.without(names)


def _gist(value: str) -> str | float:
    """What stays of a value when a spreadsheet saves it again: `true` becomes `TRUE`, 1.0 is 1."""
    number = parse_number(value) if value[-1:] not in "dDfF" else None  # "3d" is one only in Java
    number = TRUTH_WORDS.get(value.lower(), number)
    return folded(value) if number is None else number


def _as_declared(table: Table, column: int, target: Attribute, training: Header) -> Floats:
    text = table.column_as_text(column).tolist()
    exact = {value: float(code) for code, value in enumerate(target.values)}
    times = Counter(map(_gist, exact))
    loose = {_gist(value): code for value, code in exact.items() if times[_gist(value)] == 1}
    codes: dict[str | None, float | None] = {None: math.nan}
    for value in set(text) - {None}:
        gist = _gist(value)
        as_number = gist if isinstance(gist, float) else None
        codes[value] = exact.get(value, loose.get(gist)) if exact else as_number
    if rows := [row for row, value in enumerate(text) if codes[value] is None]:
        start = f"{table.where(rows[0])}: column {shown(target.name)} has {shown(text[rows[0]])}"
        if not exact and target.name not in training.read_notes.empty_columns:
            raise DataError(
                f"{start}, but only numbers in the training data. If those are categories or IDs, "
                + Notice.naming(
                    "name the column in {nominal} or {as_text} when you read the training data"
                )
            )
        warn(
            f"{start}, which the training data does not; such values are read as missing, in "
            f"{counted(len(rows), 'row')}"
        )
    return np.array([codes[value] for value in text], dtype=np.float64)


def widened(first: Header, others: Iterable[Header]) -> Header:
    """Add to a header what its file did not show, but others that are joined to it do."""
    undeclared, empty = first.read_notes.undeclared, set(first.read_notes.empty_columns)
    if not undeclared:
        return first
    columns = {attribute.name: attribute for attribute in first.attributes}
    labels = set(first.label_names)
    for other in others:
        both, their_labels = {*undeclared} & {*other.read_notes.undeclared}, set(other.label_names)
        for theirs in other.attributes:
            name, ours = theirs.name, columns.get(theirs.name)
            if ours is None and ("labels" if name in their_labels else "features") in both:
                columns[name] = theirs
                labels |= {name} & their_labels
            elif ours is None or name in labels or "values" not in both:
                continue
            elif name in empty and name not in other.read_notes.empty_columns:
                columns[name] = theirs
                empty.remove(name)
            elif ours.values and theirs.values:
                seen = set(map(_gist, ours.values))
                new = [value for value in theirs.values if _gist(value) not in seen]
                columns[name] = replace(ours, values=(*ours.values, *new))
    return replace(
        first,
        attributes=tuple(columns.values()),
        label_columns=tuple(column for column, name in enumerate(columns) if name in labels),
        read_notes=replace(first.read_notes, empty_columns=tuple(sorted(empty))),
    )
