"""Columns that only number or name the rows.

Files are often sorted by label, so a learner could read the labels off such a column.
"""

import math
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import pdtr

from glebridge._arrays import Floats, Ints
from glebridge._wording import listed, shown, warn
from glebridge.data.header import Attribute, Header, feature_widths, indexed
from glebridge.data.table import Table
from glebridge.errors import DataError, Notice, UnusedColumnWarning

_ID_NAME = re.compile(
    r"(?i:(.*[-_. ])?id|id[-_. ].*|index|idx|row|#|level_0|__index_level_0__|Unnamed: [0-9.]+"
    r"|(row|record|sample|instance|case|serial)[-_. ]?(id|index|n[or]\.?|num|number|name))"
    r"|.*[a-z]I[dD]"
)
# Such as PMID or track_no, but also lipid. So it counts only if no two rows have the same value.
_LIKELY_ID_NAME = re.compile(r"(?i:.*id|(.*[-_. ])?(n[or]\.?|key|ref|serial|accession))")
_FEWEST_ROWS = 10
_MANY_ROWS = 30
_ROWS_FOR_EACH_ID = 10  # at most, as of a patient's visits
_NEARLY_ALL = 0.9
_BY_CHANCE = 1e-4
_SAMPLE_ROWS = 8


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def carry_ids(table: Table, header: Header, kept: Collection[str]) -> tuple[Table, Header]:
    """Redeclare as strings the features that are IDs, except those to be `kept`."""
    names = _find_ids(table, header, kept)
    if not names:
        return table, header
    text = dict(table.text)
    for name, cells in (table.spelled(tuple(names)) if table.spelled else {}).items():
        text[name] = cells.copy()
        text[name][np.isnan(table.column(table.positions[name]))] = None
    table = replace(table, text=text).with_text_columns(names)
    strings = {table.positions[name]: Attribute(name, "string") for name in names}
    return table, replace(header, attributes=indexed(header.attributes).changed(strings))


def _find_ids(table: Table, header: Header, kept: Collection[str]) -> list[str]:
    """Name the features that are IDs, with a warning of those whose heading does not say so."""
    columns = indexed(header.attributes)
    may_be = (feature_widths(header) > 0) & columns.each(lambda a: len(a.values) not in (1, 2))
    rows = len(table)
    named, numbering, naming, plain = [], [], [], set()
    for column in _varied(table, np.flatnonzero(may_be)).tolist():
        attribute, values = columns[column], table.column(column)
        values = values[~np.isnan(values)]
        distinct, times = np.unique(values, return_counts=True)
        if attribute.name in kept or len(distinct) < 2 or not _is_whole(distinct).all():
            continue
        if is_id_name(attribute.name):
            if len(distinct) >= _fewest_ids(rows):
                named.append(attribute.name)
            if len(distinct) == len(values):
                plain.add(attribute.name)
        elif len(distinct) < max(_FEWEST_ROWS, _NEARLY_ALL * rows):
            continue
        elif attribute.values:
            naming.append(attribute.name)
        elif _counts_rows(values, distinct, times) or (
            _MANY_ROWS <= len(distinct) == len(values) and _LIKELY_ID_NAME.fullmatch(attribute.name)
        ):
            numbering.append(attribute.name)
    if 2 * len(numbering) > len(header.feature_columns):  # features that were turned into ranks
        numbering = []
    names = [*named, *naming, *numbering]
    if guessed := [name for name in names if name not in plain]:
        warn(
            f"{table.origin}: nothing is learned from {listed(guessed)}, which only numbers or "
            "names the rows. " + Notice.naming("If it is a real feature, name it in {as_feature}"),
            UnusedColumnWarning,
        )
    return names


def _varied(table: Table, columns: Ints) -> Ints:
    """A quick first sieve: the columns that can hold enough different whole numbers."""
    cells, n = table.cells, len(table)
    if sparse.issparse(cells):
        most = np.bincount(cells.indices, minlength=cells.shape[1])[columns] + 1
    else:
        start = cells[:_SAMPLE_ROWS, columns]
        columns = columns[(_is_whole(start) | np.isnan(start)).all(axis=0)]
        values = cells if 4 * len(columns) > cells.shape[1] else cells[:, columns]
        with np.errstate(all="ignore"):
            most = (
                np.fmax.reduce(values, initial=-np.inf) - np.fmin.reduce(values, initial=np.inf) + 1
            )
        most = most[columns] if values is cells else most
    names, is_varied = table.columns.names, most >= _NEARLY_ALL * n
    for at in np.flatnonzero(~is_varied & (most >= _fewest_ids(n))).tolist():
        is_varied[at] = is_id_name(names[columns[at]])
    return columns[is_varied]


def _fewest_ids(rows: int) -> float:
    """How many values a column needs that is headed like an ID."""
    return min(rows / 2, max(_MANY_ROWS, min(rows, 32 * math.isqrt(rows)) / _ROWS_FOR_EACH_ID))


def _is_whole(values: Floats) -> np.ndarray:
    return np.asarray(np.isfinite(values) & (values == np.floor(values)))


def _counts_rows(values: Floats, distinct: Floats, times: Ints) -> bool:
    """Tell row numbers, also shuffled or thinned out, from a measurement that seldom repeats.

    Among n measurements with s possible values, at least n(n − 1) / 2s pairs are expected to be
    equal, as in the birthday problem. Row numbers have far fewer equal pairs than that.
    """
    if distinct[0] in (0, 1) and len(values) == len(distinct) == np.ptp(distinct) + 1:
        return True
    if abs(distinct).max() > 2**53:
        return False
    steps = np.diff(distinct).astype(np.int64)
    possible = steps.sum() // (1 if steps.min() == 1 else np.gcd.reduce(steps)) + 1
    expected = len(values) * (len(values) - 1) / (2 * possible)
    pairs = times @ (times - 1) / 2
    return bool(pairs < expected / 2 and pdtr(pairs, expected) < _BY_CHANCE)


def check_features(table: Table, names: Collection[str]) -> None:
    """Refuse an `as_feature` that cannot be met."""
    table.check_named(names, "as_feature")
    for name in names:
        if name in table.text:
            raise DataError(
                f"{table.origin}: {shown(name)} holds text or dates, "
                + Notice.naming(
                    "so it cannot be in {as_feature}; declare it as numbers or categories, or "
                    "name it "
                    "in {text_features}"
                )
            )
