"""Which columns are labels, what their values mean, and their tag counts."""

import math
import os
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats, as_dense
from glebridge._checks import (
    as_floats,
    column_titles,
    first_bad_label,
    first_cell,
    per_label,
)
from glebridge._label_xml import read_label_xml
from glebridge._read_options import LabelChoice
from glebridge._wording import listed, nearest_hint, respellings, shown
from glebridge.data.header import (
    Attribute,
    Header,
    indexed,
    label_count,
    may_be_stale,
)
from glebridge.data.table import Table, categories, gather, look_up
from glebridge.data.values import format_number, label_meanings, parse_number
from glebridge.errors import DataError, Notice, Option, OptionError


def choose_labels(table: Table, labels: LabelChoice | None, advice: str = "") -> Header:
    """Mark the chosen labels, or else those of the -C. `advice` is for when there are neither."""
    if labels is None:
        return _from_relation(table, advice)
    if isinstance(labels, str | os.PathLike):
        return _from_xml(table, Path(labels))
    if isinstance(labels, Integral) and not isinstance(labels, bool):
        return _from_count(table, int(labels), Notice(Option("labels", str(labels))))
    if not isinstance(labels, Iterable):
        raise OptionError(f"labels={labels!r} must be an XML path, a count or a list of names")
    names = list(labels)
    if others := [name for name in names if not isinstance(name, str)]:
        raise OptionError(f"labels must list column names, not {others[0]!r}")
    own = respellings(names, table.positions)
    names = [own.get(name, name) for name in names]
    for name in names:
        if name not in table.positions:
            hint = nearest_hint(name, table.positions)
            raise DataError(f"{table.origin}: no column is named {shown(name)}{hint}")
    if len(set(names)) < len(names):
        raise OptionError(f"labels names {max(names, key=names.count)!r} twice")
    return header_with_labels(table, names)


def _from_relation(table: Table, advice: str) -> Header:
    count = label_count(table.relation)
    if count is None:
        raise DataError(
            f"{table.origin}: nothing says which columns are labels; {advice}write the relation "
            "as 'name: -C n' (MEKA), "
            + Notice.naming("or give {labels} as an XML file, a count or names")
        )
    header = _from_count(table, count, f"-C {count} in the relation")
    if may_be_stale(table.relation, table.attributes):
        raise DataError(
            f"{table.origin}: a Weka filter may have added, removed or moved columns after "
            f"-C {count} was put in the relation, and there is no XML. The -C marks "
            f"{listed(header.label_names)} "
            + Notice.naming(
                f"({{labels={count}}}), but they may now be at the other end "
                f"({{labels={-count}}}); "
            )
            + advice
            + Notice.naming("give {labels} as an XML file, a count or names")
        )
    return header


def _from_count(table: Table, count: int, given: str) -> Header:
    columns = range(len(table.attributes))
    if not 0 < abs(count) <= len(columns):
        raise DataError(
            f"{table.origin}: " + given + f" must count from 1 to {len(columns)} columns, "
            "or be negative to count from the end"
        )
    chosen = columns[:count] if count > 0 else columns[count:]
    return Header(table.relation, table.attributes, tuple(chosen), read_notes=table.read_notes)


def _from_xml(table: Table, path: Path) -> Header:
    if not path.exists() and str(path) in table.positions:
        raise OptionError(f"labels={str(path)!r} is taken as an XML path; put names in a list")
    xml = read_label_xml(path)
    for name, line in xml.lines.items():
        if name not in table.positions:
            hint = nearest_hint(name, table.positions)
            if moved := surely_moved_labels(table.relation, table.attributes):
                hint = Notice.naming(
                    ". MEKA seems to have moved the labels to the front and added '-' to their "
                    f"names; give {{labels={len(moved)}}}"
                )
            raise DataError(
                f"{path}, line {line}: label {shown(name)} is not a column of {table.origin}" + hint
            )
    return header_with_labels(table, xml.lines, tuple(xml.parents.items()))


def header_with_labels(
    table: Table, names: Iterable[str], parents: tuple[tuple[str, str], ...] = ()
) -> Header:
    columns = sorted(table.positions[name] for name in names)
    return Header(table.relation, table.attributes, tuple(columns), parents, (), table.read_notes)


def surely_moved_labels(relation: str, attributes: Sequence[Attribute]) -> tuple[Attribute, ...]:
    """Only columns of two values count, as a feature may well be named "Cl-"."""
    labels = indexed(attributes).moved_labels(relation)
    return labels if all(label.name and len(label.values) == 2 for label in labels) else ()


def label_values(table: Table, columns: Sequence[int], absent: int | None = None) -> Floats:
    """Return Y. The written value counts, not its place in the declaration.

    Where labels are written as -1, 0 and 1, `absent` says which of the first two is not unknown.
    """
    meanings = [_declared_meanings(table, column) for column in columns]
    table.check_expansion(len(columns), "labels")
    cells = gather(table.cells, columns)
    Y = as_dense(cells)
    is_plain = absent is None and {*meanings} <= {(), (0.0, 1.0)}
    if is_plain and not first_bad_label(cells.data[np.newaxis] if sparse.issparse(cells) else Y):
        return Y
    for label, meaning in enumerate(meanings):
        if meaning not in ((), (0.0, 1.0)):
            Y[:, label] = look_up(Y[:, label], meaning)
    if absent is not None or (Y == -1).any():
        _resolve_signs(table, columns, Y, absent)
    if cell := first_bad_label(Y):
        row, label = cell
        raise DataError(
            f"{table.where(row)}: label {shown(table.attributes[columns[label]].name)} is "
            f"{format_number(float(Y[cell]))}, not 0 or 1. Check which columns are marked as "
            "labels; " + _advice_on_amounts(Y)
        )
    return Y


def _advice_on_amounts(amounts: Floats) -> Notice:
    highest = np.nanmax(amounts)
    if highest > 100 or (highest < 100 and not (amounts[np.isfinite(amounts)] % 1).any()):
        return Notice.naming(
            "if they hold tag counts, of which any above 0 means present, say so with "
            "{counts='labels'}, or give the threshold in {present_from}"
        )
    half = "0.5" if highest <= 1 else "50"
    return Notice.naming(
        "if they hold shares of votes, give the threshold from which a label is present, as in "
        f"{{present_from={half}}} for half of the votes"
    )


def _resolve_signs(table: Table, columns: Sequence[int], Y: Floats, absent: int | None) -> None:
    minus, zero = Y == -1, Y == 0
    if absent is None and zero.any():
        (row, label), (other_row, _) = first_cell(minus) or (0, 0), first_cell(zero) or (0, 0)
        raise DataError(
            f"{table.where(row)}: label {shown(table.attributes[columns[label]].name)} is -1, not "
            f"0 or 1, and labels are also 0, first in {table.where(other_row)}. "
            + Notice.naming(
                "Say with {absent=-1} or {absent=0} which of them means absent; the other then "
                "means "
                "unknown"
            )
        )
    Y[minus] = np.nan if absent == 0 else 0
    if absent == -1:
        Y[zero] = np.nan


def with_word_labels(table: Table, header: Header) -> Table:
    """Make nominal the label columns that hold words, where nothing declares them as strings."""
    columns = {column: table.attributes[column] for column in header.label_columns}
    return table.redeclared(
        {
            column: categories(attribute.name, table.text[attribute.name])
            for column, attribute in columns.items()
            if attribute.kind == "string"
        }
    )


def with_binary_labels(header: Header, kinds: Container[str]) -> Header:
    """Declare the labels of these kinds as {0,1}. MULAN refuses numeric ones."""
    columns = indexed(header.attributes)
    labels = (column for column in header.label_columns if columns[column].kind in kinds)
    changed = {column: Attribute.binary(columns[column].name) for column in labels}
    return replace(header, attributes=columns.changed(changed))


def label_cells(attribute: Attribute, labels: Floats) -> Floats:
    """Undo `label_values` for one column, whose declaration must have the values it needs."""
    return 1 - labels if attribute.is_present_first else labels


def with_room_for(header: Header, Y: Floats) -> Header:
    """Redeclare as {0,1} the labels that cannot hold their values, such as {0} for a 1."""
    columns, changed = indexed(header.attributes), {}
    for label, column in enumerate(header.label_columns):
        meanings = label_meanings(columns[column].values)
        lacks_one = len(meanings) == 1 and (Y[:, label] == (meanings[0] != 1)).any()
        if lacks_one or len(meanings) > 2 or set(meanings) == {-1, 0}:
            changed[column] = Attribute.binary(columns[column].name)
    return replace(header, attributes=columns.changed(changed))


def _declared_meanings(table: Table, column: int) -> tuple[Any, ...]:
    attribute = table.attributes[column]
    start = f"{table.origin}: label {shown(attribute.name)}"
    if attribute.is_text:
        raise DataError(f"{start} is a {attribute.kind} column; declare it {{0,1}}")
    meanings = label_meanings(attribute.values)
    if "values" in table.read_notes.undeclared:  # so spellings may be mixed, and a row is at fault
        if bad := [code for code, meaning in enumerate(meanings) if meaning not in (-1, 0, 1)]:
            cells = table.column(column)
            row = int(np.isin(cells, bad).argmax())
            value = attribute.values[int(cells[row]) if cells[row] in bad else bad[0]]
            raise DataError(
                f"{table.where(row)}: label {shown(attribute.name)} is {shown(value)}; use 0 and "
                "1, false and true, no and yes, or -1 and 1. "
                + Notice.naming("If the column lists tags, name it in {tags}")
            )
        return meanings
    if len(meanings) > 2 and (len(meanings), {*meanings}) != (3, {-1, 0, 1}):
        raise DataError(
            f"{start} has the {len(meanings)} values {listed(attribute.values, 5)}: this is "
            "multi-target data, and multi-label data needs labels of 0 and 1. "
            + "But "
            + _advice_on_amounts(np.array([each or 0.0 for each in meanings]))
        )
    if not set(meanings) <= {-1, 0, 1} or len(set(meanings)) < len(meanings):
        raise DataError(
            f"{start} has the values {listed(attribute.values)}, which do not tell absent from "
            "present; use 0 and 1, false and true, no and yes, or -1 and 1"
        )
    return meanings


def check_counts(counts: Any, Y: Any, label_names: Sequence[str] | None = None) -> Floats:
    """Return tag counts as an array, or raise DataError naming the first bad entry.

    Parameters
    ----------
    counts : array, sparse matrix or DataFrame of shape (N, K)
        Finite, not negative, and above 0 wherever the label is 1. Where it is 0, any count will do.
    Y : array or DataFrame of shape (N, K)
        The labels.
    label_names : list of str, default=None
        What a DataFrame of counts is matched to. By default, the columns of Y.

    Returns
    -------
    float64 array of shape (N, K)
    """
    names = column_titles(Y) if label_names is None else list(label_names)
    labels = as_floats(Y, "Y")
    if labels.ndim != 2:
        raise DataError(f"Y must have rows and columns, not shape {labels.shape}")
    array = per_label(counts, "counts", labels.shape, names)

    def name_cell(row: int, label: int) -> str:
        return f"counts[{row}, {label}]" + (f" (label {shown(names[label])})" if names else "")

    check_count_cells(array, labels, name_cell)
    return array


def check_count_cells(counts: Floats, Y: Floats, name_cell: Callable[[int, int], str]) -> None:
    cell = first_cell(~np.isfinite(counts) | (counts < 0) | ((Y == 1) & (counts == 0)))
    if cell is None:
        return
    count = counts[cell]
    if math.isnan(count):
        cause = "is missing; write 0 for no votes"
    elif count == 0:
        cause = "is 0 although the label is present; are the rows in the same order as the data's?"
    else:
        cause = f"is {count:g}; a count must be finite and not negative"
    raise DataError(f"{name_cell(*cell)} {cause}")


def count_columns(table: Table, columns: Sequence[int], Y: Floats | None = None) -> Floats:
    """Read numeric columns, or nominal ones whose values are numbers, as the counts of Y.

    Without Y they are the labels themselves, and NaN is then allowed, for an unknown label.
    """
    counts = table.dense_columns(columns)
    for position, column in enumerate(columns):
        attribute = table.attributes[column]
        meanings = [parse_number(value) for value in attribute.values]
        if attribute.is_text or None in meanings:
            holds = listed(attribute.values) or f"{attribute.kind}s"
            raise DataError(
                f"{table.origin}: column {shown(attribute.name)} holds {holds}, not counts"
            )
        if meanings:
            counts[:, position] = look_up(counts[:, position], (m or 0.0 for m in meanings))

    def name_cell(row: int, label: int) -> str:
        return f"{table.where(row)}: the count of {shown(table.attributes[columns[label]].name)}"

    checked = np.where(np.isnan(counts), 0, counts) if Y is None else counts
    check_count_cells(checked, np.sign(counts) if Y is None else Y, name_cell)
    return counts


def split_counts(table: Table, header: Header, least: float | None) -> tuple[Table, Header, Floats]:
    """Turn label columns that hold counts into 0 and 1. An unknown label gets the count 0."""
    counts = count_columns(table, header.label_columns)
    if least is not None and least > 1 and np.nanmax(counts, initial=0) == 1:
        cause = "no label is above 1, so none would be present; for this file give {present_from=1}"
        raise DataError(f"{table.origin}: " + Notice.naming(cause))
    Y = np.sign(counts if least is None else counts * (counts >= least))
    counts[np.isnan(counts)] = 0
    labels = zip(map(Attribute.binary, header.label_names), Y.T, strict=True)
    table = table.redeclared(dict(zip(header.label_columns, labels, strict=True)))
    return table, replace(header, attributes=table.attributes), counts
