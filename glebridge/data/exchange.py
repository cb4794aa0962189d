"""Tables as pandas DataFrames and as liac-arff dictionaries, and back."""

import importlib
import math
from collections.abc import Collection, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from glebridge._arrays import Floats, Texts, as_csr
from glebridge._wording import shown
from glebridge.data.header import BINARY, DEFAULT_DATE_FORMAT, Attribute
from glebridge.data.table import Table, categories, gather
from glebridge.data.values import parse_dates
from glebridge.errors import DataError, GlebridgeError

_LIAC = "the liac-arff dictionary"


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
    frame: pd.DataFrame, relation: str, as_sparse: bool | None, as_text: Collection[str]
) -> Table:
    if as_sparse is None:
        as_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes)
    attributes: list[Attribute] = []
    text: dict[str, Texts] = {}

    def parts() -> Iterator[Floats]:
        for key, series in frame.items():
            attribute, values = _convert(str(key), series, str(key) in as_text)
            attributes.append(attribute)
            if attribute.is_text:
                text[attribute.name], values = values, np.zeros(len(frame))
            yield values

    def spelled(names: tuple[str, ...]) -> dict[str, Texts]:
        """NaN is what pandas makes of an empty cell, except among declared categories."""
        return {
            str(key): np.where(series.isna(), "", _strings(series))
            for key, series in frame.items()
            if str(key) in names and not isinstance(series.dtype, pd.CategoricalDtype)
        }

    nothing = np.empty((len(frame), 0))
    cells = gather(sparse.csr_matrix(nothing) if as_sparse else nothing, parts())
    return Table(relation, tuple(attributes), cells, text, origin="the DataFrame", spelled=spelled)


def _convert(name: str, series: "pd.Series[Any]", as_text: bool) -> tuple[Attribute, Any]:
    if as_text:
        return Attribute(name, "string"), _strings(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        values = tuple(map(str, series.cat.categories))
        return Attribute(name, "nominal", values), np.where(codes < 0, np.nan, codes)
    if types.is_datetime64_any_dtype(series):
        return _convert_dates(name, series)
    content = types.infer_dtype(series) if series.dtype == object else None
    if content == "bytes" or series.dtype.kind == "S":  # nominal values from scipy.io.arff
        words = _strings(series)
        return categories(name, (None if word == "?" else word for word in words))
    is_bool = types.is_bool_dtype(series.dtype) or content == "boolean"
    is_number = content in ("integer", "floating", "mixed-integer-float", "decimal") or (
        types.is_numeric_dtype(series) and not types.is_complex_dtype(series)
    )
    if is_bool or is_number:
        numbers = np.full(len(series), np.nan)
        known = series.notna().to_numpy(dtype=bool)
        numbers[known] = series.to_numpy()[known]
        return Attribute(name, "nominal", BINARY) if is_bool else Attribute(name), numbers
    if content in ("string", "empty") or isinstance(series.dtype, pd.StringDtype):
        return Attribute(name, "string"), _strings(series)
    raise DataError(
        f"the DataFrame: column {shown(name)} holds {content or series.dtype} values; convert it "
        "to numbers, a category, text or datetimes"
    )


def _convert_dates(name: str, series: "pd.Series[Any]") -> tuple[Attribute, Texts]:
    pattern, text = DEFAULT_DATE_FORMAT, series.dt.strftime("%Y-%m-%dT%H:%M:%S")
    if (series.dt.microsecond > 0).any():
        pattern, text = pattern + ".SSS", series.dt.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3]
    if series.dt.tz is not None:
        pattern, text = pattern + "Z", text + series.dt.strftime("%z")
    return Attribute(name, "date", date_format=pattern), _strings(text)


def _strings(series: "pd.Series[Any]") -> Texts:
    pairs = zip(series, series.notna(), strict=True)
    return np.array([_string(value) if known else None for value, known in pairs], dtype=object)


def _string(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def import_liac() -> ModuleType:
    """Import liac-arff, which shares the module name `arff` with an unrelated package."""
    try:
        module = importlib.import_module("arff")
    except ImportError:
        raise GlebridgeError("liac-arff is not installed: pip install liac-arff") from None
    if not hasattr(module, "ArffDecoder"):
        raise GlebridgeError(
            f"the module 'arff' at {getattr(module, '__file__', None)} is not liac-arff but the "
            "unrelated package 'arff': pip uninstall arff, then pip install --force-reinstall "
            "liac-arff"
        )
    return module


def table_to_liac(table: Table) -> dict[str, Any]:
    """Rows are lists, or {column: value} dictionaries if the table is sparse."""
    attributes = table.attributes

    def value(column: int, cell: float) -> str | float | None:
        values = attributes[column].values
        return None if math.isnan(cell) else values[int(cell)] if values else cell

    rows: list[Any]
    if sparse.issparse(table.cells):
        lists = table.cells.tolil()
        rows = [
            {column: value(column, cell) for column, cell in zip(columns, cells, strict=True)}
            for columns, cells in zip(lists.rows, lists.data, strict=True)
        ]
    else:
        rows = [[value(*pair) for pair in enumerate(row)] for row in table.cells.tolist()]
    for name, text in table.text.items():
        for row, string in zip(rows, text, strict=True):
            row[table.positions[name]] = string
    types = [(a.name, "STRING" if a.is_text else list(a.values) or "NUMERIC") for a in attributes]
    return {"description": "", "relation": table.relation, "attributes": types, "data": rows}


def liac_to_table(content: Any) -> Table:
    """Take the rows in any of liac-arff's forms: lists, dictionaries or COO."""
    if not isinstance(content, Mapping) or not {"attributes", "data"} <= content.keys():
        import_liac()
        raise DataError("a liac-arff dictionary has the keys 'relation', 'attributes' and 'data'")
    attributes = tuple(_liac_attribute(name, declared) for name, declared in content["attributes"])
    codes = [{value: code for code, value in enumerate(a.values)} for a in attributes]
    rows = _liac_rows(content["data"])
    text = {a.name: np.full(len(rows), None, dtype=object) for a in attributes if a.is_text}
    cells, columns, ends = [], [], [0]
    for number, row in enumerate(rows):
        where = f"{_LIAC}, row {number + 1}"
        if not isinstance(row, Mapping) and len(row) != len(attributes):
            raise DataError(f"{where}: {len(row)} values for {len(attributes)} columns")
        for column, value in row.items() if isinstance(row, Mapping) else enumerate(row):
            if column not in range(len(attributes)):
                raise DataError(f"{where}: there is no column {column!r}")
            attribute = attributes[column]
            if attribute.is_text:
                text[attribute.name][number] = None if value is None else str(value)
            else:
                cells.append(_liac_cell(value, attribute, codes[column], where))
                columns.append(column)
        ends.append(len(cells))
    matrix = as_csr(sparse.csr_matrix((cells, columns, ends), (len(rows), len(attributes))))
    if not any(isinstance(row, Mapping) for row in rows):
        matrix = matrix.toarray()
    return Table(content.get("relation", "data"), attributes, matrix, text, origin=_LIAC)


def _liac_attribute(name: str, declared: Any) -> Attribute:
    if not isinstance(declared, str):
        return Attribute(name, "nominal", tuple(map(str, declared)))
    if declared.upper() not in ("NUMERIC", "REAL", "INTEGER", "STRING"):
        raise DataError(f"{_LIAC}: column {shown(name)} has the unknown type {shown(declared)}")
    return Attribute(name, "string" if declared.upper() == "STRING" else "numeric")


def _liac_rows(data: Any) -> list[Any]:
    if isinstance(data, tuple) and len(data) == 3:
        values, rows, columns = data
        dictionaries: list[dict[int, Any]] = [{} for _ in range(max(rows, default=-1) + 1)]
        for value, row, column in zip(values, rows, columns, strict=True):
            dictionaries[row][column] = value
        return dictionaries
    return list(data)


def _liac_cell(value: Any, attribute: Attribute, codes: dict[str, int], where: str) -> float:
    if value is None:
        return math.nan
    if attribute.values and not isinstance(value, str):
        # With encode_nominal=True a number is a position, and nothing in the dictionary says so.
        if codes.get(str(value)) != value:
            raise DataError(
                f"{where}: nominal column {shown(attribute.name)} holds {value!r}, not a string; "
                "load the file without encode_nominal"
            )
        return float(value)
    try:
        return codes[value] if attribute.values else float(value)
    except (KeyError, TypeError, ValueError):
        raise DataError(
            f"{where}: {value!r} is not a value of column {shown(attribute.name)}"
        ) from None
