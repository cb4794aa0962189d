"""From Weka's header and rows, as a request carries them, to the Dataset that the file gives."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from glebridge._arrays import Matrix, as_csr
from glebridge._checks import check_weights
from glebridge.data import Attributes, Dataset, Header, Table, table_to_dataset
from glebridge.errors import DataError
from glebridge.plugin.protocol import ProtocolError, Request

MAX_DENSE_CELLS = 2**29


def read_header(request: Request) -> Header:
    try:
        header = Header.from_dict(request.one("header", dict))
    except (OverflowError, RecursionError):
        raise ProtocolError("the header is not one") from None
    if not isinstance(header.relation, str) or not header.label_columns:
        raise ProtocolError("the header has no relation or no labels")
    return _with_names_of_the_file(header)


def _with_names_of_the_file(header: Header) -> Header:
    labels = Attributes(header.attributes).moved_labels(header.relation)
    if header.label_columns != tuple(range(len(labels))):
        return header
    return replace(header, attributes=labels + header.attributes[len(labels) :])


def reversed_labels(header: Header) -> list[int]:
    """The labels that declare "present" first, as {1,0} does."""
    labels = (header.attributes[column] for column in header.label_columns)
    return [j for j, label in enumerate(labels) if label.is_present_first]


def read_rows(request: Request, data: bytes, header: Header, origin: str) -> Dataset:
    """Unpack the weights, the rows' lengths, and their cells' columns and values."""
    n_rows, width = request.one("rows", int), len(header.attributes)
    n_cells, rest = divmod(len(data) - 12 * n_rows, 12)
    if n_rows < 0 or n_cells < 0 or rest:
        raise ProtocolError(f"{len(data)} bytes are not {n_rows} rows")
    if n_rows == 0:
        raise DataError(f"{origin} has no rows")
    weights = np.frombuffer(data, ">f8", n_rows).astype(float)
    lengths = np.frombuffer(data, ">i4", n_rows, 8 * n_rows).astype(np.int64)
    columns = np.frombuffer(data, ">i4", n_cells, 12 * n_rows).astype(np.int32)
    values = np.frombuffer(data, ">f8", n_cells, 12 * n_rows + 4 * n_cells).astype(float)
    if lengths.min() < 0 or lengths.sum() != n_cells or ((columns < 0) | (columns >= width)).any():
        raise ProtocolError("the rows' lengths or columns are out of range")
    starts = np.concatenate([[0], lengths.cumsum()])
    cells: Matrix = sparse.csr_matrix((values, columns, starts), shape=(n_rows, width))
    if not cells.has_canonical_format:
        raise ProtocolError("a row's columns do not ascend")
    _check_nominal(header, columns, values, origin)
    if request.one("sparse", bool):
        cells = as_csr(cells)
    elif n_rows * width > MAX_DENSE_CELLS:
        raise DataError(f"{origin} has over {MAX_DENSE_CELLS:,} cells; save it as sparse ARFF")
    else:
        cells = cells.toarray()
    text = {a.name: np.full(n_rows, None, dtype=object) for a in header.attributes if a.is_text}
    given = None if (weights == 1).all() else check_weights(weights, n_rows)
    table = Table(header.relation, header.attributes, cells, text, given, origin)
    return replace(table_to_dataset(table, header), name=origin)


def _check_nominal(header: Header, columns: np.ndarray, values: np.ndarray, origin: str) -> None:
    """Weka lets a program put any number in a nominal cell."""
    sizes = np.array([len(attribute.values) for attribute in header.attributes])[columns]
    declared = (values >= 0) & (values < sizes) & (values == np.floor(values))
    if (bad := (sizes > 0) & ~declared & ~np.isnan(values)).any():
        cell = bad.argmax()
        raise DataError(
            f"{origin}: nominal column {header.attributes[columns[cell]].name!r} holds "
            f"{values[cell]:g}, which is not the position of a declared value"
        )
