"""MATLAB files with a matrix of features and one of labels. SciPy reads them, or h5py from 7.3."""

import io
import math
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from glebridge._arrays import Matrix, as_csr, as_dense, stack_rows
from glebridge._read_options import MAX_UNPACKED_BYTES
from glebridge._wording import listed, shown, warn
from glebridge.data import Attributes, Dataset, ReadRequest, Table
from glebridge.errors import DataError, Notice
from glebridge.formats.matrices import named_table, table_like
from glebridge.formats.text_files import read_bytes, write_bytes
from glebridge.formats.write_options import WriteOptions

_MAX_CELLS = 2**29
_MAX_COLUMNS = 2**22
_MAX_UNPACKED_BYTES = 2**31

# The numbers of element types and of matrix classes, in the format before 7.3.
_MATRIX, _COMPRESSED, _PLAIN_TYPES = 14, 15, (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18)
_TEXT, _SPARSE, _OPAQUE, _NUMBER_CLASSES = 4, 5, 17, range(4, 16)
_START_OF_TEXT = 48  # bytes of its flags, its shape, its empty name and the tag of its characters

_PART = re.compile(r"train(?:ing)?|test(?:ing)?|(?<=\A[xy])_?t[res]\Z")
_ROLES = dict.fromkeys(["data", "x", "feature", "features", "fea", "feat", "feats"], 0)
_ROLES |= dict.fromkeys(["target", "targets", "y", "label", "labels", "gnd"], 1)
_NAME_LISTS = ("feature_names", "label_names")


def matlab_parts(path: Path, max_unpacked: int = MAX_UNPACKED_BYTES) -> tuple[str, ...]:
    pairs = _pairs(_variables(path, max_unpacked))
    return tuple(part for part in ("train", "test") if part in pairs)


@Attributes.in_bulk()
def read_matlab(path: Path, options: ReadRequest) -> Table:
    variables = _variables(path, options.max_unpacked)
    features, labels = (_names(variables.get(name)) for name in _NAME_LISTS)
    parts = [
        _oriented(variables, pair, options.labels_in, (len(features), len(labels)), path)
        for pair in _chosen(variables, options, path)
    ]
    if len({(X.shape[1], Y.shape[1]) for X, Y in parts}) > 1:
        raise DataError(f"{path}: the training and test parts have different numbers of columns")
    X, Y = (
        stack_rows(list(each)) if len(each) > 1 else each[0] for each in zip(*parts, strict=True)
    )
    is_named = (len(features), len(labels)) == (X.shape[1], Y.shape[1])
    if len(set(features)) != X.shape[1] or len(features) != X.shape[1]:
        features = [f"x{column}" for column in range(X.shape[1])]
    if len(set(labels)) != Y.shape[1] or len(labels) != Y.shape[1]:
        labels = [f"y{label}" for label in range(Y.shape[1])]
    if (training := options.training) is not None:
        is_same = (features, labels) == (training.encoded_names, training.label_names)
        has_ids = features == training.feature_names  # which X lacks, as they are text there
        if is_same or not (is_named or has_ids):
            return table_like(path, X, Y, training, is_named=is_same)
    return named_table(path, X, Y, features, labels)


def _variables(path: Path, max_unpacked: int) -> dict[str, Any]:
    """Return the variables, and the fields of a struct as `name.field`."""
    import scipy.io

    content = read_bytes(path, max_unpacked)
    stream = io.BytesIO(content)
    try:
        if content[512:520] == b"\x89HDF\r\n\x1a\n":
            import h5py

            with h5py.File(stream, "r") as file:
                return dict(_hdf_variables(file, ""))
        if scipy.io.matlab.matfile_version(stream)[0] == 1:
            stream = _checked_and_unpacked(memoryview(content))
        else:
            for name, shape, kind in scipy.io.whosmat(stream):
                _check_size(name, shape if kind != "sparse" else [max(shape)])
        with warnings.catch_warnings(action="ignore"):  # of objects, which all get one name
            variables = scipy.io.loadmat(stream, spmatrix=True)
    except DataError as error:
        raise DataError(Notice(f"{path}: ", error)) from None
    except Exception as error:  # a damaged file can fail in any way
        raise DataError(f"{path}: damaged, cut off, or not a MATLAB file: {error}") from None
    for name, value in list(variables.items()):
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            variables |= {f"{name}.{field}": value[field].item() for field in value.dtype.names}
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the content of each element of the format before 7.3."""
    while data:
        kind, size = struct.unpack_from(f"{order}II", data)
        if kind >> 16:  # a short element, whose size shares a word with its type
            yield kind & 0xFFFF, data[4 : 4 + (kind >> 16)]
            size = 0
        elif 8 + size > len(data):
            raise ValueError("an element is longer than the rest of the file")
        else:
            yield kind, data[8 : 8 + size]
        data = data[8 + size + (0 if kind == _COMPRESSED else -size % 8) :]


def _checked_and_unpacked(file: memoryview) -> io.BytesIO:
    """Refuse elements of a wrong type or number, on which SciPy would crash the process."""
    order = "<" if bytes(file[126:128]) == b"IM" else ">"
    pieces: list[bytes | memoryview] = [file[:128]]
    room = _MAX_UNPACKED_BYTES
    for kind, content in _elements(file[128:], order):
        if kind == _COMPRESSED:
            unpacked = memoryview(zlib.decompressobj().decompress(content, room + 1))
            if (room := room - len(unpacked)) < 0:
                raise DataError(f"it unpacks to over the limit of {_MAX_UNPACKED_BYTES:,} bytes")
            kind, content = next(_elements(unpacked, order))
        _check_matrix(content, order)
        pieces += [struct.pack(f"{order}II", kind, len(content)), content]
    return io.BytesIO(b"".join(pieces))


def _check_matrix(data: memoryview, order: str) -> bool:
    """Tell also whether it is text of which the first bytes and the length say all that matters."""
    parts = list(_elements(data, order))
    if not parts:
        return False
    (flags,) = struct.unpack_from(f"{order}I", parts[0][1])
    matrix_class, is_complex = flags & 0xFF, flags >> 11 & 1
    holds_numbers = matrix_class in _NUMBER_CLASSES
    if (
        len(parts[0][1]) != 8
        or len(parts) < 3
        or (matrix_class != _OPAQUE and len(parts[1][1]) < 8)
    ):
        raise ValueError("a matrix has no flags or no shape")
    if holds_numbers and len(parts) != (6 if matrix_class == _SPARSE else 4) + is_complex:
        raise ValueError("a matrix has too few or too many parts")
    if matrix_class != _OPAQUE:  # as a string, a table and a datetime are, which have no shape
        shape = struct.unpack(f"{order}{len(parts[1][1]) // 4}i", parts[1][1])
        name = str(parts[2][1], "latin-1")
        _check_size(name, [max(shape)] if matrix_class == _SPARSE else shape)
    checked = set()  # the names in a cell array mostly start alike
    for kind, content in parts:
        if kind == _MATRIX and not holds_numbers:
            start = len(content), content[:_START_OF_TEXT].tobytes()
            if start not in checked and _check_matrix(content, order):
                checked.add(start)
        elif kind not in _PLAIN_TYPES:
            raise ValueError(f"a matrix has a part of the unknown type {kind}")
    return matrix_class == _TEXT and (len(parts[1][1]), len(parts[2][1])) == (8, 0)


def _check_size(name: str, shape: Any) -> None:
    if math.prod(shape) > _MAX_CELLS:
        raise DataError(f"{shown(name)} has more than the limit of {_MAX_CELLS:,} cells")


def _hdf_variables(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """HDF5 holds each matrix transposed, and a sparse one as a group of its CSC arrays."""
    import h5py

    def values(node: Any) -> Any:
        _check_size(node.name, node.shape)
        if node.external or node.is_virtual:
            raise DataError(f"{shown(node.name)} is kept in another file")
        return np.empty((0, 0)) if node.attrs.get("MATLAB_empty") else node[()]

    for name in group:
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        node = group[name]
        if "MATLAB_sparse" in node.attrs:
            ends = values(node["jc"]).astype(np.int64)
            cells, rows = (values(node[key]) if key in node else ends[:0] for key in ("data", "ir"))
            shape = int(node.attrs["MATLAB_sparse"]), len(ends) - 1
            _check_size(name, [max(shape)])
            yield prefix + name, sparse.csc_matrix((cells, rows.astype(np.int64), ends), shape)
        elif isinstance(node, h5py.Group):
            yield from () if prefix else _hdf_variables(node, f"{name}.")
        elif name in _NAME_LISTS and node.attrs.get("MATLAB_class") == b"cell":
            words = (values(group.file[each]).astype("<u2") for each in values(node).ravel())
            yield name, np.array([word.tobytes().decode("utf-16-le") for word in words])
        elif node.attrs.get("MATLAB_class") not in (b"char", b"cell"):
            yield prefix + name, values(node).T


def _names(value: Any) -> list[str]:
    """Read a cell array of names, or a matrix of characters, whose rows are padded."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "OU":
        return []
    if value.dtype.kind == "U":
        return [str(name).rstrip() for name in value.ravel()]
    return ["".join(map(str, np.asarray(cell).ravel().tolist())) for cell in value.ravel()]


def _matrices(variables: dict[str, Any]) -> dict[str, Matrix]:
    return {
        name: value
        for name, value in variables.items()
        if getattr(value, "ndim", 0) == 2 and value.dtype.kind in "biuf"
    }


def _described(variables: dict[str, Any]) -> str:
    shapes = [f"{name} ({m.shape[0]}×{m.shape[1]})" for name, m in _matrices(variables).items()]
    return f"its matrices are {listed(shapes, 12, str)}" if shapes else "it has no real matrix"


def _pairs(variables: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """Find by their names the features and labels of each part, and of "all" the rows."""
    found: dict[str, tuple[list[str], list[str]]] = {}
    for name in _matrices(variables):
        word = name.rpartition(".")[2].lower()
        marked = _PART.search(word)
        part = "all" if marked is None else "train" if "tr" in marked[0] else "test"
        role = _ROLES.get(_PART.sub("", word).strip("_"))
        if role is not None:
            found.setdefault(part, ([], []))[role].append(name)
    return {part: (*xs, *ys) for part, (xs, ys) in found.items() if len(xs) == len(ys) == 1}


def _chosen(variables: dict[str, Any], options: ReadRequest, path: Path) -> list[tuple[str, ...]]:
    if options.variables:
        if absent := [name for name in options.variables if name not in _matrices(variables)]:
            raise DataError(f"{path}: there is no matrix {listed(absent)}; {_described(variables)}")
        return [tuple(options.variables)]
    pairs, part = _pairs(variables), options.part or "all"
    if not pairs:
        raise DataError(
            f"{path}: nothing says which variables are the features and the labels; "
            f"{_described(variables)}. Name the two in variables"
        )
    if part in pairs:
        return [pairs[part]]
    if part != "all":
        raise DataError(f"{path}: there is no {part} part; {_described(variables)}")
    if len(pairs) > 1 and options.part is None:
        warn(
            f"{path}: its training and test parts are joined, in that order; "
            + Notice.naming("choose with {part='train'}, 'test' or 'all'")
        )
    return [pairs[each] for each in ("train", "test") if each in pairs]


def _oriented(
    variables: dict[str, Any],
    pair: tuple[str, ...],
    labels_in: str | None,
    named: tuple[int, int],
    path: Path,
) -> tuple[Matrix, Matrix]:
    """Return both matrices with a row for each instance. Features are turned only if need be.

    `named` counts the names of features and of labels, which may settle the way round.
    """
    X, Y = (variables[name] for name in pair)
    shapes = f"{pair[0]} is {X.shape[0]}×{X.shape[1]} and {pair[1]} is {Y.shape[0]}×{Y.shape[1]}"
    lengths = {"rows": Y.shape[1], "columns": Y.shape[0]}
    if labels_in is not None and (Y.shape[0] == Y.shape[1] or lengths[labels_in] in X.shape):
        lengths = {labels_in: lengths[labels_in]}
    fitting = [(a, way) for a in (0, 1) for way, length in lengths.items() if length == X.shape[a]]
    fitting = [each for each in fitting if X.shape[1 - each[0]] == named[0]] or fitting
    fitting = [
        each for each in fitting if Y.shape[int(each[1] == "columns")] == named[1]
    ] or fitting
    if all(named) and pair[1].endswith("target"):  # as we write it
        fitting = [each for each in fitting if each[1] == "rows"] or fitting
    if not fitting or not X.shape[fitting[0][0]]:
        raise DataError(f"{path}: {shapes}, so they have no instances in common")
    if len({way for _, way in fitting}) > 1:
        raise DataError(
            f"{path}: {shapes}, so either way round would fit. How does {pair[1]} hold the labels? "
            + Notice.naming("Say so with {labels_in='rows'} or {labels_in='columns'}")
        )
    axis, way = fitting[0]
    try:
        for each in filter(sparse.issparse, (X, Y)):
            each.tocsc().check_format(full_check=True)
    except ValueError as error:
        raise DataError(f"{path}: a sparse matrix is damaged: {error}") from None
    X, Y = X.T if axis else X, Y.T if way == "rows" else Y
    if X.shape[1] + Y.shape[1] > _MAX_COLUMNS or math.prod(Y.shape) > _MAX_CELLS:
        raise DataError(
            f"{path}: {shapes}, but the limits are {_MAX_COLUMNS:,} columns and {_MAX_CELLS:,} "
            "label entries (rows × labels)"
        )
    X = as_csr(X) if sparse.issparse(X) else np.asarray(X, np.float64)
    return X, as_dense(Y).astype(np.float64)


def write_matlab(path: Path, dataset: Dataset, options: WriteOptions) -> None:
    """Write `data` as N×D and `target` as K×N of ±1, as most published code expects."""
    import scipy.io

    parts = {"": dataset}
    if options.test is not None:
        test = options.test.aligned_to(dataset)
        if test.label_names != dataset.label_names:  # it has further tags
            dataset = Dataset.concat([dataset, test])[: len(dataset)]
        parts = {"train_": dataset, "test_": test.aligned_to(dataset)}
    variables: dict[str, Any] = {
        name: np.array(names, dtype=object)
        for name, names in zip(
            _NAME_LISTS, [dataset.encoded_names, dataset.label_names], strict=True
        )
    }
    as_sparse = dataset.is_sparse if options.sparse is None else options.sparse
    for prefix, part in parts.items():
        variables[f"{prefix}data"] = sparse.csc_matrix(part.X) if as_sparse else as_dense(part.X)
        variables[f"{prefix}target"] = 2 * part.Y.T - 1
    stream = io.BytesIO()
    try:
        scipy.io.savemat(stream, variables, do_compression=True)
    except (OverflowError, ValueError, scipy.io.matlab.MatWriteError) as error:
        raise DataError(f"{path}: the data cannot be written for MATLAB: {error}") from None
    write_bytes(path, [stream.getvalue()])
