"""LIBSVM's multi-label text, such as `0,2 1:6.5 4:2`. scikit-learn parses it.

Columns are named after their numbers in the file, as `x:4` and `y:2`. Two files then line up by
name, whether or not each happens to use the first and the last number.
"""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from glebridge._arrays import Ints, Matrix, as_csr
from glebridge._wording import error_at, shown, warn
from glebridge.data import Dataset, ReadNotes, ReadRequest, Table, format_number
from glebridge.errors import DataError
from glebridge.formats.matrices import named_table, table_like
from glebridge.formats.text_files import read_lines, write_text

# A few bytes can name a huge index, and each column takes some memory.
_COLUMNS_ALWAYS_ALLOWED = 2**18
_COLUMNS_PER_CHARACTER = 4
_MAX_COLUMNS = 2**24
_BATCH_ROWS = 1000

_SIZES = re.compile(r"\s*([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})\s*")
_OUR_REMARK = re.compile(r"# ([0-9]{1,18}) features from 1, ([0-9]{1,18}) labels from 0\s*")
_EMPTY_ROW = "1:0"


class _Span(NamedTuple):
    """The numbers of the features or of the labels; None for what the file does not say."""

    first: int | None = None
    size: int | None = None


def read_libsvm(path: Path, options: ReadRequest) -> Table:
    lines = read_lines(path, options.encoding, options.max_unpacked)
    rows, features, labels = _rows(lines, path)
    X, listed = _parse(rows, path)
    numbers = np.fromiter(rows, np.intp)
    Y = _label_matrix(listed, numbers, path)
    training = options.training
    named = [] if training is None else training.encoded_names + training.label_names
    by_position = not all(name.startswith(("x:", "y:")) for name in named)
    if training is not None and by_position:
        features = _Span(features.first, features.size or len(training.encoded_names))
        labels = _Span(labels.first, labels.size or len(training.label_names))
    limit = max(_COLUMNS_ALWAYS_ALLOWED, _COLUMNS_PER_CHARACTER * sum(map(len, lines)))
    limit = min(limit, _MAX_COLUMNS)
    X, xs = _cut(X, "feature", features, options.first_feature, numbers, path, limit)
    Y, ys = _cut(Y, "label", labels, options.first_label, numbers, path, limit)
    if training is not None and by_position:
        table = table_like(path, X, Y, training, is_named=False)
    else:
        table = named_table(path, X, Y, [f"x:{n}" for n in xs], [f"y:{n}" for n in ys])
        table = replace(table, read_notes=ReadNotes(("values", "features", "labels")))
    return replace(table, lines=numbers)


def _rows(lines: list[str], path: Path) -> tuple[dict[int, str], _Span, _Span]:
    """Return the rows by line number, and what a first line says of the features and labels."""
    rows = {
        number: _EMPTY_ROW if line == " " else line  # as scikit-learn writes a row with nothing
        for number, line in enumerate(lines, 1)
        if line == " " or line.lstrip()[:1] not in ("", "#")
    }
    features = labels = _Span()
    top = next(iter(rows), 0)
    if remark := _OUR_REMARK.fullmatch(lines[0]):
        features, labels = _Span(1, int(remark[1])), _Span(0, int(remark[2]))
    elif rows and (sizes := _SIZES.fullmatch(rows[top])):
        del rows[top]
        n_rows, width, n_labels = map(int, sizes.groups())
        features, labels = _Span(0, width), _Span(0, n_labels)
        if len(rows) < n_rows == len(lines) - top - (not lines[-1]):  # empty lines are rows too
            rows = {n: rows.get(n, _EMPTY_ROW) for n in range(top + 1, top + 1 + n_rows)}
        if len(rows) != n_rows:
            hint = "; it may be cut off" if len(rows) < n_rows else ""
            raise error_at(
                path, top, f"{n_rows} rows are announced, but there are {len(rows)}{hint}"
            )
    if not rows:
        raise DataError(f"{path}: the file has no rows")
    return rows, features, labels


def _load(rows: Sequence[str]) -> Any:
    """Return the features and each row's labels, or None if a row is malformed."""
    from sklearn.datasets import load_svmlight_file

    stream = io.BytesIO("\n".join(rows).encode(errors="replace"))
    try:
        return load_svmlight_file(stream, multilabel=True, zero_based=True)
    except (OverflowError, ValueError):
        return None


def _parse(rows: dict[int, str], path: Path) -> tuple[Matrix, list[tuple[float, ...]]]:
    text = list(rows.values())
    if (loaded := _load(text)) is not None:
        return loaded[0], loaded[1]
    start, stop = 0, len(text)
    while stop - start > 1:  # scikit-learn does not say which row it refused
        middle = (start + stop) // 2
        start, stop = (start, middle) if _load(text[start:middle]) is None else (middle, stop)
    words = text[start].partition("#")[0].split()
    indices = [word.partition(":")[0] for word in words if ":" in word]
    if all(index.isascii() and index.isdigit() and len(index) < 10 for index in indices):
        for before, after in pairwise(map(int, indices)):
            if after <= before:
                cause = f"the index {after} follows {before}; indices must rise"
                raise error_at(path, list(rows)[start], cause)
    alone = ([f"0 {word}" if place else word] for place, word in enumerate(words))
    bad = next(
        (word for word, row in zip(words, alone, strict=True) if not _load(row)), text[start]
    )
    cause = (
        f"{shown(bad)} cannot be read; a row is its labels' numbers with commas and no spaces, "
        "then index:value pairs, as in '0,2 1:6.5 4:2'"
    )
    raise error_at(path, list(rows)[start], cause)


def _label_matrix(listed: list[tuple[float, ...]], lines: Ints, path: Path) -> Matrix:
    ends = np.cumsum([0, *map(len, listed)])
    labels = np.fromiter(chain.from_iterable(listed), np.float64)
    is_bad = ~((labels >= 0) & (labels < 2**31 - 1) & (labels == np.floor(labels)))
    if is_bad.any():
        at = int(is_bad.argmax())
        cause = (
            f"the label {labels[at]:g} is not a whole number from 0 up; multi-label rows list the "
            "numbers of their labels, so this may be data for one class or for regression"
        )
        raise error_at(path, lines[np.searchsorted(ends, at, "right") - 1], cause)
    shape = len(listed), int(labels.max(initial=0)) + 1
    return as_csr(sparse.csr_matrix((np.ones(len(labels)), labels.astype(int), ends), shape)).sign()


def _cut(
    matrix: Matrix, what: str, span: _Span, given: int | None, lines: Ints, path: Path, limit: int
) -> tuple[Matrix, range]:
    """Keep the columns from the first number to the last, and return those numbers too."""
    is_used = matrix.data != 0 if span.size == 0 or span.first == 0 else slice(None)
    lowest, highest = matrix.indices.min(initial=1), int(matrix.indices[is_used].max(initial=-1))
    first = given
    if first is None and lowest == 0:
        first = 0
    elif first is None and span.size in (None, highest):
        first = 1
    elif first is None:
        first = 0 if highest < 0 and span.first is None else span.first
    if first is None:
        raise DataError(
            f"{path}: neither {what} 0 nor {what} {span.size} occurs, so the numbers cannot be "
            f"matched to the training data; say where they start with first_{what}=0 or 1"
        )
    size = max(0, highest + 1 - first) if span.size is None else span.size
    numbers = range(first, first + min(size, limit))
    outside = (matrix.indices < first) | (matrix.indices >= numbers.stop)
    if (outside := outside & (matrix.data != 0)).any():
        at = int(outside.argmax())
        allowed = "the limit for a file of this size" if size > limit else f"those of the {what}s"
        cause = (
            f"{what} {matrix.indices[at]} is outside the numbers from {first} to "
            f"{numbers.stop - 1}, which are {allowed}"
        )
        raise error_at(path, lines[np.searchsorted(matrix.indptr, at, "right") - 1], cause)
    if size > limit:
        raise DataError(f"{path}: {size:,} {what}s are over the limit of {limit:,} for this file")
    matrix.eliminate_zeros()
    parts = matrix.data, matrix.indices - first, matrix.indptr
    return sparse.csr_matrix(parts, (matrix.shape[0], size)), numbers


def write_libsvm(path: Path, dataset: Dataset, *, with_sizes: bool) -> None:
    """Number the labels from 0, and the features from 1, or from 0 under a line of sizes."""
    X, Y = sparse.csr_matrix(dataset.X), dataset.Y == 1
    if np.isnan(X.data).any():
        warn(f"{path}: missing features are written as nan, which LIBSVM's own tools cannot use")
    (n_rows, width), n_labels = X.shape, Y.shape[1]

    def pieces() -> Iterator[str]:
        if with_sizes:
            yield f"{n_rows} {width} {n_labels}\n"
        elif not (n_labels and Y[:, 0].any() and Y[:, -1].any() and width and X[:, -1].nnz):
            # Only where the rows do not show it, since some tools take no remarks.
            yield f"# {width} features from 1, {n_labels} labels from 0\n"
        for start in range(0, n_rows, _BATCH_ROWS):
            batch = X[start : start + _BATCH_ROWS].sorted_indices()
            values = (format_number(value).replace("?", "nan") for value in batch.data.tolist())
            indices = (batch.indices + (not with_sizes)).tolist()
            pairs = [f"{index}:{value}" for index, value in zip(indices, values, strict=True)]
            for labels, (a, b) in zip(Y[start:], pairwise(batch.indptr.tolist()), strict=False):
                listed = ",".join(map(str, np.flatnonzero(labels).tolist()))
                nothing = "" if listed else f"{int(not with_sizes)}:0"
                yield f"{listed} {' '.join(pairs[a:b]) or nothing}".rstrip() + "\n"

    write_text(path, pieces())
