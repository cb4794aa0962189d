"""JSON Lines and Parquet, whose cells have types. Both are read through a DataFrame."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from glebridge._arrays import Texts, as_dense
from glebridge._checks import TRUTH_WORDS
from glebridge._wording import error_at, shown
from glebridge.data import (
    Attribute,
    Attributes,
    Dataset,
    Header,
    ReadNotes,
    ReadRequest,
    Table,
    dataset_to_table,
    frame_to_table,
    may_mean_absent,
)
from glebridge.errors import DataError, Notice
from glebridge.formats.fasttext import tag_lists
from glebridge.formats.spreadsheet_cells import WordColumns
from glebridge.formats.text_files import read_bytes, read_utf8, write_bytes, write_text

_USUAL_TAGS = ("labels", "label")  # as Hugging Face and doccano name the column
_INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")
_MOST_VALUES = 2**28
_VALUES_ALWAYS_ALLOWED = 2**25
_VALUES_PER_BYTE = 200
_BATCH_CELLS = 2**18


@Attributes.in_bulk()
def read_json(path: Path, options: ReadRequest) -> Table:
    """Read an object from each line, or one array of objects."""
    content = read_utf8(path, options.encoding, options.max_unpacked)
    lines = [line.decode() for line in content.splitlines()]  # which U+2028 does not end
    numbers = [number for number, line in enumerate(lines, 1) if line and not line.isspace()]
    is_array = bool(numbers) and lines[numbers[0] - 1].lstrip().startswith("[")
    if is_array:
        rows = _parsed("\n".join(lines), path, 1)
    else:
        rows = [_parsed(lines[number - 1], path, number) for number in numbers]
    if not rows:
        raise DataError(f"{path}: the file has no rows")
    for row, cells in enumerate(rows):
        if not isinstance(cells, dict):
            place = f"item {row + 1}" if is_array else f"line {numbers[row]}"
            raise DataError(f"{path}, {place}: a row must be an object in {{}}, with named values")
    lists = [name for name in _USUAL_TAGS if any(type(row.get(name)) is list for row in rows)]
    try:
        return _table(rows, path, options, lists, None if is_array else np.array(numbers))
    except RecursionError:  # for lists that were only just shallow enough to parse
        raise DataError(f"{path}: its lists or objects are nested too deep") from None


def _parsed(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = (
            f"not valid JSON at column {error.colno} ({error.msg}). Each line must hold one whole "
            "object, or else the file one array of objects"
        )
        raise error_at(path, line + error.lineno - 1, cause) from None
    except (RecursionError, ValueError):
        cause = "its lists or objects are nested too deep, or a number has too many digits"
        raise error_at(path, line, cause) from None


@Attributes.in_bulk()
def read_parquet(path: Path, options: ReadRequest) -> Table:
    content = read_bytes(path, options.max_unpacked)
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        _check_size(file.metadata, path, len(content), options.max_unpacked)
        columns = file.read()
        frame = columns.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(f"{path}: damaged, cut off, or not a Parquet file: {error}") from None
    if frame.empty:
        raise DataError(f"{path}: the file has no rows")
    lists = [field.name for field in columns.schema if hasattr(field.type, "value_field")]
    classes = _class_names(columns.schema.metadata or {}, columns.column_names)
    for name, names in classes.items():
        # A column of two classes may be one label, for which 0 and 1 say more than their names.
        if name in lists or len(names) > 2 or name == options.tag_column[0]:
            frame[name] = _named(columns[name].to_pylist(), names, f"{path}: column {shown(name)}")
    marked = [name for name in lists if name in classes or name in _USUAL_TAGS]
    index = _index_names(columns.schema)
    if index and isinstance(options.labels, Integral) and int(options.labels) < 0:  # it is last
        frame = frame.iloc[:, np.argsort(~frame.columns.isin(index), kind="stable")]
    wanted = {*options.features, *(options.training.feature_names if options.training else ())}
    carried = [*options.as_text, *(name for name in index if name not in wanted)]
    return _table(frame, path, replace(options, as_text=carried), marked, None)


def _index_names(schema: Any) -> list[str]:
    """The columns that were a pandas frame's index."""
    with suppress(KeyError, RecursionError, TypeError, ValueError):
        return [name for name in schema.pandas_metadata["index_columns"] if name in schema.names]
    return []


def _check_size(metadata: Any, path: Path, size: int, max_unpacked: int) -> None:
    """A few bytes can stand for millions of equal values, so the declared sizes come first."""
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    if sum(group.total_byte_size for group in groups) > max(max_unpacked, size):
        raise DataError(
            f"{path}: it unpacks to more than the limit of {max_unpacked:,} bytes; "
            + Notice.naming("if it really is that large, raise {max_unpacked}")
        )
    limit = min(_MOST_VALUES, max(_VALUES_ALWAYS_ALLOWED, _VALUES_PER_BYTE * size))
    values = sum(group.column(c).num_values for group in groups for c in range(group.num_columns))
    if values > limit:
        raise DataError(
            f"{path}: {values:,} values are more than the limit of {limit:,} for a file of its size"
        )


def _class_names(metadata: dict[bytes, bytes], columns: list[str]) -> dict[str, list[str]]:
    """The names that Hugging Face's `ClassLabel` gives to the numbers in each column."""
    found = {}
    with suppress(AttributeError, KeyError, RecursionError, TypeError, ValueError):
        for name, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if item.get("_type") == "ClassLabel" and columns.count(name) == 1:
                found[name] = list(map(str, item["names"]))
    return found


def _named(cells: list[Any], names: list[str], where: str) -> "pd.Series[Any]":
    """Hugging Face writes -1 for a class that is withheld."""
    name_of = dict(enumerate(names))
    lists = [cell for cell in cells if type(cell) is list and cell != [-1]]
    are_vectors = (  # with a 0 or 1 for each class, where one would expect the classes' numbers
        all(len(cell) == len(names) and all(n in (0, 1) for n in cell) for cell in lists)
        and (len(names) > 2 or any(cell != [0, 1] for cell in lists))
        and len(names) > 1
        and names[0].lower() not in TRUTH_WORDS
    )
    for row, cell in enumerate(cells):
        try:
            if cell in (None, -1, [-1]):
                cells[row] = None
            elif are_vectors and type(cell) is list:
                cells[row] = list(compress(names, cell))
            else:
                cells[row] = [name_of[n] for n in cell] if type(cell) is list else name_of[cell]
        except (KeyError, TypeError):
            raise DataError(
                f"{where} has {shown(str(cell))} in row {row + 1}, but the file's metadata names "
                f"only the classes 0 to {len(names) - 1}"
            ) from None
    return pd.Series(cells, dtype=object)


def _table(
    rows: Any, path: Path, options: ReadRequest, marked: list[str], lines: NDArray[np.intp] | None
) -> Table:
    """Words are judged as in a CSV file. The one column that is `marked` may hold the tags."""
    words = WordColumns(path, options.nominal, options)

    def judge_words(name: str, cells: Texts) -> tuple[Attribute, Any]:
        attribute, values = words.convert(name, cells, lines, ".", ",")
        return attribute, cells if attribute.is_text else values

    columns = options.training.attributes if options.training else ()
    texts = [*options.as_text, *options.text_features, *(c.name for c in columns if c.is_text)]
    usual = marked[0] if len(marked) == 1 else None
    table = frame_to_table(
        rows,
        path,
        as_text=set(texts),
        tags={options.tag_column[0], usual},
        dropped=set(options.dropped),
        blank=options.blank_means,
        as_words=options.nominal,
        labels=options.labels,
        judge_words=judge_words,
    )
    table.check_named(options.nominal, "nominal")
    if usual and options.training is None and _may_have_labels(table):
        usual = None  # those columns may say the same as the lists, and would become features
    gaps = np.flatnonzero(np.isnan(table.cells[0]))
    empty = tuple(
        table.attributes[c].name for c in gaps[np.isnan(table.cells[:, gaps]).all(axis=0)]
    )
    background = ReadNotes(("values",), empty, usual)
    relation = path.name.partition(".")[0] or "data"
    return replace(table, relation=relation, lines=lines, read_notes=background)


def _may_have_labels(table: Table) -> bool:
    binary = np.flatnonzero(np.isin(table.cells, (0, 1)).all(axis=0))
    return any(not table.attributes[column].is_text for column in binary)


@Attributes.in_bulk()
def data_columns(dataset: Dataset) -> Table:
    """The columns to write. Labels that were read from a column of tags are lists again."""
    labels, unknown = dataset.label_names, np.isnan(dataset.Y)
    name = dataset.header.read_notes.tag_column
    is_whole = unknown.any(axis=1) == unknown.all(axis=1)  # a list cannot be partly unknown
    if name and name not in dataset.feature_names and is_whole.all():
        lists = np.fromiter(tag_lists(dataset), object, len(dataset))
        lists[unknown.any(axis=1)] = None
        columns = tuple(dataset.header.attributes[c] for c in dataset.header.feature_columns)
        features = Header(dataset.name, columns, ())
        table = dataset_to_table(Dataset(features, dataset.X, dataset.Y[:, :0], text=dataset.text))
        table = table.extended([Attribute(name, "string")], np.zeros((len(table), 1)))
        return replace(table, text={**table.text, name: lists})
    table = dataset_to_table(dataset)
    if may_mean_absent(dataset.Y, unknown):  # so a null would read back as absent
        partly = [labels[label] for label in np.flatnonzero(unknown.any(axis=0))]
        table = table.with_text_columns(partly)
        marked = {n: np.where(pd.isna(table.text[n]), "?", table.text[n]) for n in partly}
        table = replace(table, text={**table.text, **marked})
    return table


def _columns(table: Table) -> Iterator[tuple[Attribute, Any]]:
    """The text or the cells: as integers, such as IDs and labels, if all are whole numbers."""
    table.check_expansion(len(table.attributes), "columns")
    cells = np.asfortranarray(as_dense(table.cells))
    is_whole = ((cells == np.rint(cells)) & (abs(cells) < 2**53)).all(axis=0).tolist()
    for attribute, values, whole in zip(table.attributes, cells.T, is_whole, strict=True):
        if attribute.is_text:
            text = table.text[attribute.name]
            are_numbers = all(type(cell) is str and _INTEGER.fullmatch(cell) for cell in text)
            yield attribute, text.astype(np.int64) if are_numbers else text
        else:
            yield attribute, values.astype(np.int64) if whole else values


def write_json(path: Path, table: Table) -> None:
    columns = []
    for column, (attribute, values) in enumerate(_columns(table)):
        if attribute.values not in ((), ("0", "1")):
            values = table.column_as_text(column)
        elif values.dtype == float and (gaps := np.isnan(values)).any():
            values = np.where(gaps, np.array(None), values)
        columns.append(values)
    names, step = list(table.positions), max(1, _BATCH_CELLS // len(columns))
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def batches() -> Iterator[str]:
        for top in range(0, len(table), step):
            rows = zip(*(values[top : top + step].tolist() for values in columns), strict=True)
            yield "".join([encode(dict(zip(names, row, strict=True))) + "\n" for row in rows])

    write_text(path, batches())


def write_parquet(path: Path, table: Table) -> None:
    def array(attribute: Attribute, values: Any) -> Any:
        cells = pa.array(values, from_pandas=True)
        if attribute.values in ((), ("0", "1")):
            return cells
        return pa.DictionaryArray.from_arrays(cells.cast(pa.int32()), attribute.values)

    try:
        columns = pa.table({each.name: array(each, values) for each, values in _columns(table)})
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise DataError(f"{path}: {character!r} cannot be written as UTF-8") from None
    parquet.write_table(columns, content := io.BytesIO())
    write_bytes(path, [content.getvalue()])
