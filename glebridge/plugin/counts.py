"""Finding the tag counts of rows that MEKA or MULAN has shuffled, split or sampled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats, Matrix, as_csr
from glebridge._wording import listed, shown
from glebridge.arff import read_arff
from glebridge.data import Dataset, check_count_cells, parse_number
from glebridge.errors import DataError, OptionError
from glebridge.formats import read_counts_by_id, side_file_owner

Id = str | float | None

_USE_IDS = "give the data and the counts an ID column, and name it with -id"


def counts_by_id(train: Dataset, path: Path, column: str, ids: Sequence[Id]) -> Floats:
    """Look each row's ID up in the counts file, which may have more rows, in any order."""
    names = train.label_names
    table, all_counts = read_counts_by_id(path, names, column)
    numeric = any(isinstance(each, float) for each in ids)
    found: dict[Id, int] = {}
    for row, text in enumerate(table.column_as_text(table.positions[column])):
        key = parse_number(text) if numeric and text else text
        if key in (None, ""):
            raise DataError(f"{table.where(row)}: the ID is {'no number' if text else 'missing'}")
        if found.setdefault(key, row) != row:
            raise DataError(f"{table.where(row)}: the ID {shown(text)} is there twice")
    rows = []
    for each in ids:
        if each is None:
            raise DataError(f"a training row has no value in the ID column {shown(column)}")
        if (row_of_id := found.get(each, found.get(str(each).strip()))) is None:
            raise DataError(f"{path}: there is no row for the ID {each!r}")
        rows.append(row_of_id)
    counts = all_counts[rows]
    check_count_cells(
        counts, train.Y, lambda i, j: f"{table.where(rows[i])}: the count of {shown(names[j])}"
    )
    return counts


def counts_by_content(train: Dataset, path: Path, data_path: Path | None) -> Floats:
    """Find each row, by its features and labels, in the ARFF file that the counts go with."""
    whole = read_arff(data_path or _data_beside(path), labels=train, counts=path)
    assert whole.counts is not None
    features = {name: j for j, name in enumerate(whole.encoded_names)}
    if absent := [name for name in train.encoded_names if name not in features]:
        raise DataError(f"{whole.source}: it lacks the feature {listed(absent)}; {_USE_IDS}")
    labels = [whole.label_names.index(name) for name in train.label_names]
    counts = whole.counts[:, labels]
    X = whole.X[:, [features[name] for name in train.encoded_names]]
    theirs, ours = _row_keys(X, whole.Y[:, labels]), _row_keys(train.X, train.Y)
    if ours == theirs:
        return counts
    first: dict[bytes, int] = {}
    rivals: dict[bytes, int] = {}
    for row, key in enumerate(theirs):
        if (counts[first.setdefault(key, row)] != counts[row]).any():
            rivals.setdefault(key, row)
    for row, key in enumerate(ours):
        if key not in first:
            raise DataError(
                f"training row {row + 1} is not in {whole.source}, so its counts are unknown. If "
                f"the counts go with another file, name it with -counts-data; or else {_USE_IDS}"
            )
        if key in rivals:
            raise DataError(
                f"{whole.source}: rows {first[key] + 1} and {rivals[key] + 1} have the same "
                f"features and labels but different counts; {_USE_IDS}"
            )
    return counts[[first[key] for key in ours]]


def _data_beside(path: Path) -> Path:
    """NAME.arff for NAME-counts.csv, as `write_arff` names them."""
    path.stat()
    stem = side_file_owner(path)
    for ending in (".arff", ".arff.gz", ".arff.bz2"):
        if stem and (data := path.with_name(stem + ending)).is_file():
            return data
    raise OptionError(
        f"nothing says which rows the counts in {path} belong to, and MEKA and MULAN shuffle and "
        f"split rows. Name the ARFF file that they go with by -counts-data, or {_USE_IDS}"
    )


def _row_keys(X: Matrix, Y: Floats) -> list[bytes]:
    cells = as_csr(sparse.hstack([sparse.csr_matrix(X), sparse.csr_matrix(Y)]))
    values = np.where(np.isnan(cells.data), np.nan, cells.data)  # NaN has many bit patterns
    spans = map(slice, cells.indptr[:-1], cells.indptr[1:])
    return [cells.indices[span].tobytes() + values[span].tobytes() for span in spans]
