"""Files of scores, with one numeric column for each label."""

from pathlib import Path
from typing import Any

from glebridge._atomic import atomic_write
from glebridge.arff._arrays import per_label
from glebridge.arff._dataset import Dataset
from glebridge.arff._files import StrPath, write_text
from glebridge.arff._formatting import format_table
from glebridge.arff._header import Attribute
from glebridge.arff._labels import dense_columns
from glebridge.arff._messages import shown
from glebridge.arff._relation import relation_name
from glebridge.arff._rows import read_table
from glebridge.arff._table import Floats, Table
from glebridge.errors import DataError


def write_scores(path: StrPath, dataset: Dataset, scores: Any) -> Path:
    """Write N×K scores, in the order of `dataset.label_names`, so that they read back exactly."""
    path, names = Path(path), dataset.label_names
    values = per_label(scores, "scores", dataset.Y.shape, names)
    if not values.size:
        raise DataError(f"{path}: there are no scores to write")
    relation = f"{relation_name(dataset.header.relation)}-scores"
    table = Table(relation, tuple(map(Attribute, names)), values)
    with atomic_write(path) as stream:
        write_text(stream, path, format_table(table, as_sparse=False))
    return path


def read_scores(path: StrPath, *, encoding: str = "utf-8") -> tuple[list[str], Floats]:
    """Return the label names and the N×K scores of a file that `write_scores` wrote."""
    table = read_table(Path(path), encoding)
    for attribute in table.attributes:
        if attribute.kind != "numeric":
            raise DataError(
                f"{path}: column {shown(attribute.name)} is {attribute.kind}, but a scores file "
                "has one numeric column for each label and nothing else"
            )
    return list(table.positions), dense_columns(table, range(len(table.attributes)))
