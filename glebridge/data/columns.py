"""A table's columns under a header: encoded as X and back, or matched to it by name."""

import math
from dataclasses import replace
from itertools import repeat

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats, Ints, Matrix, Texts, as_dense
from glebridge._checks import first_bad_label
from glebridge._wording import listed, shown
from glebridge.data.header import Attribute, Header, declaration, feature_widths, indexed
from glebridge.data.labels import label_cells
from glebridge.data.table import MAX_ONE_HOT_CELLS, Table, allowed_cells, gather, look_up, replacing
from glebridge.data.undeclared import fill_features, fill_labels, unseen_tags, with_tags
from glebridge.data.values import format_number, parse_number
from glebridge.errors import DataError, Notice


def encode_features(table: Table, header: Header) -> Matrix:
    """Return X for a table whose columns are the header's."""
    widths = feature_widths(header)
    columns, widths = _found_in(table, header)[widths > 0], widths[widths > 0]
    one_hot = np.flatnonzero(widths > 1).tolist()
    _check_one_hot_size(table, columns[one_hot].tolist())
    parts = replacing(columns, one_hot, lambda at: _one_hot(table.column(columns[at]), widths[at]))
    X = gather(table.cells, parts)
    return as_dense(X) if table.has_dense_features else X


def _found_in(table: Table, header: Header) -> Ints:
    """The position in the table of each of the header's columns, or −1."""
    names = indexed(header.attributes).names
    if names == indexed(table.attributes).names:
        return np.arange(len(names))
    return np.fromiter(map(table.positions.get, names, repeat(-1)), int, len(names))


def decode_cells(header: Header, X: Matrix, Y: Floats) -> Matrix:
    """Return the cells of every column, undoing `encode_features` and `label_values`."""
    _check_codes(header, X, Y)
    widths = feature_widths(header)
    starts, labels = widths.cumsum() - widths, dict(zip(header.label_columns, Y.T, strict=True))
    if sparse.issparse(X) and (widths > 1).any():
        X = X.tocsc()

    def cells(column: int) -> Matrix:
        start, width = starts[column], widths[column]
        if column in labels:
            return label_cells(header.attributes[column], labels[column])
        return X[:, start : start + width] @ np.arange(float(width)) if width else np.zeros(len(Y))

    return gather(X, replacing(starts, np.flatnonzero(widths != 1).tolist(), cells))


def _check_codes(header: Header, X: Matrix, Y: Floats) -> None:
    """Refuse arrays that were changed, by scaling in place for example, to values with no name."""
    if cell := first_bad_label(Y):
        raise DataError(f"Y{list(cell)} is {Y[cell]:g}; labels must be 0, 1, or NaN for unknown")
    values = X.data if sparse.issparse(X) else X
    is_odd = (values != 0) & (values != 1) & ~np.isnan(values)
    odd = X.indices[is_odd] if sparse.issparse(X) else np.flatnonzero(is_odd.any(0))
    columns = feature_widths(header).cumsum().searchsorted(odd, side="right")
    if len(nominal := columns[indexed(header.attributes).each(lambda a: bool(a.values))[columns]]):
        raise DataError(
            f"X has been changed: nominal column {shown(header.attributes[nominal.min()].name)} "
            "holds numbers other than 0 and 1; use Dataset.from_arrays for transformed features"
        )


def _one_hot(codes: Floats, width: int) -> Matrix:
    missing = np.isnan(codes)
    coded_rows, missing_rows = np.flatnonzero(~missing), np.flatnonzero(missing)
    rows = np.concatenate([coded_rows, np.repeat(missing_rows, width)])
    columns = np.concatenate([codes[coded_rows], np.tile(np.arange(width), len(missing_rows))])
    values = np.where(missing[rows], np.nan, 1.0)
    return sparse.csc_matrix((values, (rows, columns.astype(np.intp))), (len(codes), width))


def _check_one_hot_size(table: Table, columns: list[int]) -> None:
    """Refuse one-hot columns that would take far more memory than the file does."""
    limit = allowed_cells(table.stored_values, MAX_ONE_HOT_CELLS)
    total, widest = 0, None
    for column in columns:
        attribute = table.attributes[column]
        if widest is None or len(attribute.values) > len(widest.values):
            widest = attribute
        full_rows = len(table)
        if sparse.issparse(table.cells):
            full_rows = int(np.isnan(table.column(column)).sum())
        total += len(table) + full_rows * (len(attribute.values) - 1)
        total += len(attribute.values) * (len(attribute.name) // 8)  # its encoded names
        if total > limit:
            raise DataError(
                f"{table.origin}: one-hot encoding would take more than the limit of "
                f"{limit:,} cells; column {shown(widest.name)} has "
                f"{len(widest.values):,} values in {len(table):,} rows. "
                + Notice.naming(
                    "Declare an ID column as string or name it in {as_text}, and declare counts "
                    "as numeric"
                )
            )


def match_columns(table: Table, own: Header, target: Header) -> tuple[Table, Header]:
    """Return the table in the target's column order and feature declarations, and its header.

    That header is the target itself, except that a column which the target declares as a date
    keeps its own format, and that tags which the target lacks follow as further labels. The label
    columns of the table keep their own declarations.
    """
    table = replace(table, labels=tuple(own.label_names)).without(target.read_notes.dropped)
    table = fill_labels(table, target)
    if unseen := unseen_tags(table, target):
        target = with_tags(target, unseen)
    table = fill_features(table, target)
    own_labels, labels = dict.fromkeys(table.labels or ()), set(target.label_names)
    if lacking := [name for name in target.text_features if name not in table.positions]:
        raise DataError(f"{table.origin}: it lacks the training data's text {listed(lacking)}")
    if strangers := [name for name in own_labels if name not in labels]:
        raise DataError(
            f"{table.origin}: its labels include {listed(strangers)}, but the training data's "
            f"labels are {listed(target.label_names)}"
        )
    ours, theirs, found = (
        indexed(table.attributes),
        indexed(target.attributes),
        _found_in(table, target),
    )
    is_extra = ours.widths > 0
    is_extra[found[found >= 0]] = False
    extra = [ours.names[column] for column in np.flatnonzero(is_extra)]
    groups = {declaration(first): group for group, first in enumerate(theirs.groups[0])}
    own_groups = np.append(ours.each(lambda first: groups.get(declaration(first), -1), int), -1)
    is_plain = (own_groups[found] == theirs.groups[1]) & (feature_widths(target) > 0)
    others = np.flatnonzero(~is_plain).tolist()
    _check_filled_size(table, [theirs[position] for position in others], labels)
    declared: dict[int, Attribute] = {}
    of_labels: dict[int, Attribute] = {}
    text: dict[str, Texts] = {}

    def matched(position: int) -> int | Floats:
        attribute = theirs[position]
        name, column = attribute.name, table.positions.get(attribute.name)
        if attribute.is_text:
            declared[position], text[name] = _match_text(table, attribute)
            return np.zeros(len(table))
        if column is None and name in labels and not own_labels:
            return np.full(len(table), np.nan)
        if column is None:
            instead = f"; it has {listed(extra)}, which the training data lacks"
            raise DataError(
                f"{table.origin}: it lacks the training data's column {shown(name)}"
                + (instead if extra else "")
            )
        if name not in labels:
            return _match_feature(table, column, attribute)
        if name not in own_labels:
            raise DataError(
                f"{table.origin}: column {shown(name)} is a feature here but a label in the "
                "training data"
            )
        of_labels[position] = table.attributes[column]
        return column

    cells = gather(table.cells, replacing(found, others, matched))
    if extra:
        raise DataError(
            f"{table.origin}: it has {listed(extra)}, which the training data lacks; leave "
            "columns out with drop"
        )
    columns = theirs.changed(declared)
    header = target if columns is theirs else replace(target, attributes=columns)
    return replace(table, attributes=columns.changed(of_labels), cells=cells, text=text), header


def _check_filled_size(table: Table, targets: list[Attribute], labels: set[str]) -> None:
    """Refuse a sparse table whose omitted values would have to be filled in far too many cells."""
    filled = 0
    for attribute in targets:
        column = table.positions.get(attribute.name)
        twin = None if column is None else table.attributes[column]
        if attribute.is_text or attribute.name in labels:
            filled += attribute.is_text or twin is None
        elif twin is not None:
            filled += twin.is_text or _omitted(twin) != _omitted(attribute)
    table.check_expansion(filled, "columns that the training data declares otherwise")


def _omitted(attribute: Attribute) -> str:
    """The value that a sparse row leaves out."""
    return attribute.values[0] if attribute.values else "0"


def _match_text(table: Table, target: Attribute) -> tuple[Attribute, Texts]:
    column = table.positions.get(target.name)
    if column is None:
        return target, np.full(len(table), None, dtype=object)
    own = table.attributes[column]
    both_dates = own.kind == target.kind == "date"
    return own if both_dates else Attribute(target.name, "string"), table.column_as_text(column)


def _match_feature(table: Table, column: int, target: Attribute) -> int | Floats:
    """Return the cells under the target's declaration, or the column if they need no change."""
    own = table.attributes[column]
    if own == target:
        return column
    numbers = [parse_number(value) for value in target.values]
    distinct_numbers = None not in numbers and len(set(numbers)) == len(numbers)
    if own.kind == "nominal":
        codes, values = table.column(column), list(own.values)
    elif own.kind == "string":  # as an ID is, which the training data may have as a feature
        strings = table.text[own.name]
        values = sorted(set(strings) - {None})
        positions = {value: code for code, value in enumerate(values)}
        codes = np.array([positions.get(string, math.nan) for string in strings], dtype=np.float64)
    elif own.kind == "numeric" and distinct_numbers:
        cells = table.column(column)
        distinct = np.unique(cells[~np.isnan(cells)])
        spellings = dict(zip(numbers, target.values, strict=True))
        values = [spellings.get(number, format_number(number)) for number in distinct.tolist()]
        codes = np.where(np.isnan(cells), np.nan, np.searchsorted(distinct, cells))
    else:
        raise DataError(
            f"{table.origin}: column {shown(own.name)} is {own.kind} here but {target.kind} in "
            "the training data"
        )

    meaning = {v: float(code) for code, v in enumerate(target.values)}.get
    meanings = [meaning(value) if target.values else parse_number(value) for value in values]
    matched = look_up(codes, (math.nan if number is None else number for number in meanings))
    lost = np.isnan(matched) & ~np.isnan(codes)
    if lost.any():
        row = int(lost.argmax())
        raise DataError(
            f"{table.where(row)}: column {shown(own.name)} has the value "
            f"{shown(values[int(codes[row])])}, but " + _allowed(target)
        )
    return matched


def _allowed(target: Attribute) -> str:
    if not target.values:
        return "it is numeric in the training data"
    allowed = f"the training data declares only {listed(target.values, 5)}"
    if len(target.values) > 5:
        allowed += Notice.naming(
            ". If it is an ID, declare it as string in the training file or use {as_text}"
        )
    return allowed
