"""Tables as liac-arff dictionaries, and back."""

import importlib
import math
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from glebridge._arrays import as_csr
from glebridge._wording import shown
from glebridge.data.header import Attribute
from glebridge.data.table import Table
from glebridge.errors import DataError, GlebridgeError

_LIAC = "the liac-arff dictionary"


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
