"""Tables as DataFrames, and back. Files with typed columns are read through a frame too."""

import json
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from glebridge._arrays import Floats, Matrix, Texts
from glebridge._wording import listed, respellings, shown
from glebridge.data.header import BINARY, DEFAULT_DATE_FORMAT, Attribute, indexed
from glebridge.data.table import Table, categories, gather
from glebridge.data.values import format_number, parse_dates
from glebridge.errors import DataError, Notice

_Column = tuple[Attribute, Any]  # with its cells or its text
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_CELLS_ALWAYS_ALLOWED = 2**24
_CELLS_PER_VALUE = 20
_DEEPEST = 8  # of objects within objects


def table_to_frame(table: Table) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for column, attribute in enumerate(table.attributes):
        if attribute.is_text:
            text, pattern = table.text[attribute.name], attribute.date_format
            dates = parse_dates(text, pattern) if pattern else None
            columns[attribute.name] = text if dates is None else dates
        elif attribute.values:
            codes = np.nan_to_num(table.column(column), nan=-1).astype(np.intp)
            columns[attribute.name] = pd.Categorical.from_codes(codes, pd.Index(attribute.values))
        elif sparse.issparse(table.cells):
            columns[attribute.name] = pd.arrays.SparseArray(table.column(column), fill_value=0.0)
        else:
            columns[attribute.name] = table.column(column)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))


def frame_to_table(
    frame: Any,
    origin: Path | str = "the DataFrame",
    *,
    as_text: Collection[str] = (),
    tags: Collection[str | None] = (),
    dropped: Collection[str] = (),
    blank: str | None = None,
    as_sparse: bool | None = None,
    as_words: Collection[str] = (),
    labels: object = None,
    judge_words: Callable[[str, Texts], _Column] | None = None,
) -> Table:
    """Take the columns of a pandas frame, or of one that has `to_pandas`, by their types.

    Strings and lists are text, and each key of nested objects is a column `name.key`. A file's
    reader decides with `judge_words` what strings, mixed values and the columns `as_words` hold,
    and may give a list with an object for each row. A count of `labels` needs a sure order.
    """
    is_counted = isinstance(labels, Integral) and labels != 0
    if judge_words and isinstance(frame, list):
        frame = _frame_of_objects(frame, origin, is_counted)
    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "to_pandas"):
            raise DataError(f"expected a DataFrame of pandas or polars, not {type(frame).__name__}")
        frame = frame.to_pandas()
        for name in frame.select_dtypes("category"):
            if not frame[name].cat.ordered:  # polars numbers categories as it comes across them
                frame[name] = frame[name].astype(object).astype("category")
    as_text, tags, dropped = (
        {*filter(None, names), *respellings(filter(None, names), map(str, frame.columns)).values()}
        for names in (as_text, tags, dropped)
    )
    frame = _flattened(frame, origin, {*as_text, *tags, *dropped}, _DEEPEST, is_counted)
    names, dtypes = list(map(str, frame.columns)), frame.dtypes.tolist()
    if not names:
        raise DataError(f"{origin}: there are no columns")
    if as_sparse is None:
        as_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in dtypes)
    named = {*as_text, *as_words, *tags}
    is_plain = [
        isinstance(dtype, np.dtype) and dtype.kind in "iuf" and name not in named
        for name, dtype in zip(names, dtypes, strict=True)
    ]
    attributes, text = list(map(Attribute, names)), {}

    def converted(name: str, series: "pd.Series[Any]") -> _Column:
        if name in dropped:
            return Attribute(name, "string"), np.full(len(series), None)
        if name in tags:
            return Attribute(name, "string"), _tag_cells(series, blank)
        if name in as_text:
            return Attribute(name, "string"), _strings(series)
        if column := None if name in as_words else _typed(name, series, origin):
            return column
        content, has_lists = types.infer_dtype(series), _has_lists(series)
        if judge_words and not has_lists:
            return judge_words(name, _strings(series))
        if content in ("string", "empty") or has_lists:
            return Attribute(name, "string"), _strings(series)
        raise DataError(
            f"{origin}: column {shown(name)} holds {content} values; convert it to numbers, a "
            "category, text or datetimes"
        )

    def parts() -> Iterator[int | Floats]:
        places = (np.cumsum(is_plain) - 1).tolist()
        for column, name in enumerate(names):
            if is_plain[column]:
                yield places[column]
                continue
            attributes[column], values = converted(name, frame.iloc[:, column])
            if attributes[column].is_text:
                text[name], values = values, np.zeros(len(frame))
            yield values

    def spelled(wanted: tuple[str, ...]) -> dict[str, Texts]:
        """NaN is what pandas makes of an empty cell, except among declared categories."""
        chosen = frame.iloc[:, np.flatnonzero(pd.Index(names).isin(wanted))]
        return {
            str(key): np.where(series.isna(), "", _strings(series))
            for key, series in chosen.items()
            if not isinstance(series.dtype, pd.CategoricalDtype)
        }

    numbers: Matrix = frame.loc[:, is_plain].to_numpy(np.float64)
    numbers = sparse.csr_matrix(numbers) if as_sparse else numbers
    cells = numbers if all(is_plain) else gather(numbers, parts())
    if len(indexed(attributes).positions) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()]
        raise DataError(f"{origin}: two columns are named {listed(twice)}")
    return Table("data", tuple(attributes), cells, text, origin=origin, spelled=spelled)


def _frame_of_objects(
    objects: list[dict[str, Any]], origin: Path | str, is_counted: bool
) -> pd.DataFrame:
    """A column for each key. Where an object lacks one, the value is missing."""
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    limit = max(_CELLS_ALWAYS_ALLOWED, _CELLS_PER_VALUE * sum(map(len, objects)))
    if len(objects) * len(keys) > limit:
        raise DataError(
            f"{origin}: {len(objects):,} rows with {len(keys):,} different keys are more than the "
            f"limit of {limit:,} cells"
        )
    for row, each in enumerate(objects if is_counted else ()):
        if each and list(each) != keys:
            raise DataError(
                f"{origin}, row {row + 1}: the rows differ in their keys or in the order of them, "
                + Notice.naming("so a count cannot say which are labels; give {labels} as names")
            )
    return pd.DataFrame(objects, columns=keys, dtype=object)


def _flattened(
    frame: pd.DataFrame,
    origin: Path | str,
    whole: Collection[str | None],
    depth: int,
    is_counted: bool,
) -> pd.DataFrame:
    pieces, start = [], 0
    for column in np.flatnonzero(frame.dtypes == np.dtype(object)).tolist():
        name, series = frame.columns[column], frame.iloc[:, column]
        if name in whole or not isinstance(_first(series), dict):
            continue
        if not all(isinstance(cell, dict) for cell in series.dropna()):
            continue
        if not depth:
            raise DataError(
                f"{origin}: {shown(name)} has objects nested over the limit of {_DEEPEST} deep; "
                + Notice.naming("name it in {as_text}")
            )
        objects = [cell if isinstance(cell, dict) else {} for cell in series]
        inner = _frame_of_objects(objects, origin, is_counted).add_prefix(f"{name}.")
        inner = _flattened(inner.set_axis(frame.index), origin, whole, depth - 1, is_counted)
        pieces += [frame.iloc[:, start:column], inner]
        start = column + 1
    return pd.concat([*pieces, frame.iloc[:, start:]], axis=1) if pieces else frame


def _first(series: "pd.Series[Any]") -> object:
    """The first cell that is not missing."""
    return next((cell for cell in series.to_numpy() if pd.isna(cell) is not True), None)


def _has_lists(series: "pd.Series[Any]") -> bool:
    if series.dtype.kind != "O" or isinstance(series.dtype, pd.StringDtype):
        return False
    return any(issubclass(kind, (*_LISTS, dict)) for kind in set(map(type, series.to_numpy())))


def _typed(name: str, series: "pd.Series[Any]", origin: Path | str) -> _Column | None:
    """The column, if its type says what it holds."""
    if isinstance(series.dtype, pd.CategoricalDtype) and len(series.cat.categories):
        codes = series.cat.codes.to_numpy()
        values = tuple(map(str, series.cat.categories))
        return Attribute(name, "nominal", values), np.where(codes < 0, np.nan, codes)
    if types.is_datetime64_any_dtype(series):
        return _dates(name, series)
    content = types.infer_dtype(series)
    if content == "date":
        return Attribute(name, "date", date_format="yyyy-MM-dd"), _strings(series)
    if content == "bytes":  # nominal values from scipy.io.arff
        try:
            words = [cell.decode() if isinstance(cell, bytes) else "?" for cell in series]
        except UnicodeDecodeError:
            raise DataError(
                f"{origin}: column {shown(name)} holds bytes that are no text; "
                + Notice.naming("leave it out, as with {drop}")
            ) from None
        return categories(name, (None if word == "?" else word for word in words))
    if content != "boolean" and content not in _NUMBERS:
        return None
    try:
        numbers = series.to_numpy(np.float64, na_value=np.nan)
    except OverflowError:
        return None
    return Attribute(name, "nominal", BINARY) if content == "boolean" else Attribute(name), numbers


def _dates(name: str, series: "pd.Series[Any]") -> _Column:
    pattern, text = DEFAULT_DATE_FORMAT, series.dt.strftime("%Y-%m-%dT%H:%M:%S")
    if (series.dt.microsecond > 0).any():
        pattern, text = pattern + ".SSS", series.dt.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3]
    if series.dt.tz is not None:
        pattern, text = pattern + "Z", text + series.dt.strftime("%z")
    return Attribute(name, "date", date_format=pattern), _strings(text)


def _tag_cells(series: "pd.Series[Any]", blank: str | None) -> Texts:
    """Among lists, a missing cell is unknown, since `[]` says none. Among words it is a blank."""
    cells, missing = _strings(series), series.isna().to_numpy()
    if blank == "absent" or not (missing.all() or _has_lists(series)):
        cells[missing] = ""
    return cells


def _strings(series: "pd.Series[Any]") -> Texts:
    """Each cell as text, or None. Lists and objects are written as JSON."""
    cells = series.astype(object).to_numpy(copy=True)
    known = series.notna().to_numpy(bool)
    cells[~known] = None
    if types.infer_dtype(cells) != "string":
        of_items = cache(_list_as_json)  # many rows have the same tags

        def written(cell: object) -> str:
            items = cell.tolist() if type(cell) is np.ndarray else cell
            try:
                return of_items(tuple(items)) if type(items) is list else _string(cell)
            except TypeError:  # it holds further lists or objects
                return _string(cell)

        cells[known] = list(map(written, cells[known]))
    return cells


def _list_as_json(items: tuple[object, ...]) -> str:
    """A list with a gap has floats for integers, so `3.0` is written as `3`."""
    return _as_json([int(n) if isinstance(n, float) and n.is_integer() else n for n in items])


def _string(value: object) -> str:
    if isinstance(value, (*_LISTS, dict)):
        return _as_json(value)
    if isinstance(value, float):
        return format_number(float(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _for_json(value: object) -> object:
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)


_as_json = json.JSONEncoder(ensure_ascii=False, default=_for_json).encode
