"""Tables from the formats that hold just a matrix of features and one of labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from glebridge._arrays import Matrix
from glebridge._wording import warn
from glebridge.data import Attribute, Dataset, Header, ReadNotes, Table, dataset_to_table
from glebridge.errors import DataError


def named_table(
    path: Path, X: Matrix, Y: Matrix, features: Sequence[str], labels: Sequence[str]
) -> Table:
    table = Table(path.name.partition(".")[0] or "data", tuple(map(Attribute, features)), X)
    return _with_labels(table, path, Y, labels)


def table_like(path: Path, X: Matrix, Y: Matrix, training: Header, *, is_named: bool) -> Table:
    """Take the columns for those of the training data's X and Y, in that order."""
    found, wanted = (
        (X.shape[1], Y.shape[1]),
        (len(training.encoded_names), len(training.label_names)),
    )
    if found != wanted:
        raise DataError(
            f"{path}: its columns have no names, so they are matched by position; but it has "
            f"{found[0]} features and {found[1]} labels, and the training data {wanted[0]} and "
            f"{wanted[1]}"
        )
    if not is_named:
        warn(f"{path}: its columns have no names, and are matched to the training data by position")
    header = Header("data", tuple(attribute for attribute, _ in training.encoding), ())
    try:
        table = dataset_to_table(Dataset(header, X, np.empty((X.shape[0], 0))))
    except DataError:
        raise DataError(
            f"{path}: it has numbers other than 0 and 1 where the training data has nominal columns"
        ) from None
    return _with_labels(table, path, Y, training.label_names)


def _with_labels(table: Table, path: Path, Y: Matrix, labels: Sequence[str]) -> Table:
    table = replace(table, origin=path, labels=tuple(labels), read_notes=ReadNotes(("values",)))
    return table.extended(map(Attribute, labels), Y)
