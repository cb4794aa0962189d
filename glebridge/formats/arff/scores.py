"""Files of scores, and the check that they are for the right rows."""

import hashlib
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats
from glebridge._checks import (
    per_label,
)
from glebridge._wording import shown
from glebridge.data import Attribute, Dataset, Table
from glebridge.errors import DataError
from glebridge.formats.arff.rows import read_table
from glebridge.formats.arff.writing import format_table
from glebridge.formats.side_files import StrPath, is_arff
from glebridge.formats.text_files import write_text

_WRITTEN = re.compile(r"rows ([0-9a-f]{12}) order ([0-9a-f]{12})(?: columns ([0-9a-f]{8}))?")
_BLOCK_CELLS = 2**20


def write_scores(path: StrPath, dataset: Dataset, scores: Any) -> Path:
    """Write one numeric column of scores for each label, so that they read back exactly.

    Parameters
    ----------
    path : str or Path
        The ARFF file to write.
    dataset : Dataset
        The scored rows. The relation gets their fingerprint, which `glebridge score` checks.
    scores : array or DataFrame of shape (N, K)
        In the order of `dataset.label_names`; a DataFrame is matched by name.

    Returns
    -------
    Path
    """
    path, names = Path(path), dataset.label_names
    values = per_label(scores, "scores", dataset.Y.shape, names)
    if not values.size:
        raise DataError(f"{path}: there are no scores to write")
    rows, order = _fingerprint(dataset)
    checksums = f"rows {rows} order {order} columns {_declarations_checksum(dataset)}"
    relation = f"{dataset.header.meka_relation.partition(':')[0]}-scores: {checksums}"
    table = Table(relation, tuple(map(Attribute, names)), values)
    write_text(path, format_table(table, as_sparse=False))
    return path


def read_scores(path: StrPath, *, encoding: str = "utf-8") -> tuple[list[str], Floats]:
    """Read a file such as `write_scores` writes.

    Parameters
    ----------
    path : str or Path
        An ARFF file with one numeric column for each label and nothing else.
    encoding : str, default="utf-8"
        Its text encoding.

    Returns
    -------
    names : list of str
    scores : array of shape (N, K)
    """
    return _named_columns(read_table(Path(path), encoding))


def is_scores_file(path: Path) -> bool:
    """Tell by its first line whether `write_scores` wrote a file."""
    if not (is_arff(path) and path.is_file()):
        return False
    with path.open("rb") as stream:
        return _WRITTEN.search(stream.readline(2**16).decode(errors="replace")) is not None


def _named_columns(table: Table) -> tuple[list[str], Floats]:
    for attribute in table.attributes:
        if attribute.kind != "numeric":
            raise DataError(
                f"{table.origin}: column {shown(attribute.name)} is {attribute.kind}, but a "
                "scores file has one numeric column for each label and nothing else"
            )
    return list(table.positions), table.dense_columns(range(len(table.attributes)))


def scores_in(
    table: Table, path: Path, truth: Dataset, truth_name: str
) -> tuple[Floats, list[str]]:
    """A file's scores in the truth's label order, and any doubts about their rows."""
    _, values = _named_columns(table)
    for name in truth.label_names:
        if name not in table.positions:
            raise DataError(f"{path} has no scores for the label {shown(name)}")
    values = values[:, [table.positions[name] for name in truth.label_names]]
    theirs = _WRITTEN.search(table.relation)
    if theirs is None or not (truth.shape[1] or truth.text):
        return values, ["the order of the rows in the scores file cannot be checked"]
    rows, order = _fingerprint(truth)
    if theirs[1] != rows and theirs[3] == _declarations_checksum(truth):
        raise DataError(
            f"{path} was written for other rows than those of {truth_name}. If they were only "
            f"rounded since, remove {shown(theirs[0][:17])} from its first line"
        )
    if theirs[1] != rows:
        return values, [
            f"{path} was written for other features than those of {truth_name}, so whether it has "
            "the same rows cannot be checked"
        ]
    if theirs[2] != order:
        raise DataError(f"{path} was written for the rows of {truth_name} in another order")
    return values, []


def _declarations_checksum(dataset: Dataset) -> str:
    """Where this is equal, so is the fingerprint of equal rows."""
    features = sorted((each.name, each.values) for each, _ in dataset.header.encoding)
    return f"{zlib.crc32(ascii(features or sorted(dataset.text)).encode()):08x}"


def _fingerprint(dataset: Dataset) -> tuple[str, str]:
    """Checksums of a dataset's rows in any order, and of the rows in their own order.

    They are the same for dense and sparse rows, any order of the columns, and any labels. Scores
    files store them, so the arithmetic stays as it is.
    """
    names = [name.encode(errors="surrogatepass") for name in dataset.encoded_names]
    keys = np.array(list(map(zlib.crc32, names)), dtype=np.uint64) << np.uint64(32)
    rows = np.zeros(len(dataset), dtype="<u8")
    if not names:  # only its texts tell a row from another
        texts = zip(*(dataset.text[name] for name in sorted(dataset.text)), strict=True)
        rows[:] = [zlib.crc32(ascii(row).encode()) for row in texts] or 0
    step = max(1, _BLOCK_CELLS * len(dataset) // max(1, dataset.X.size))
    for start in range(0, len(dataset), step):
        block = sparse.coo_matrix(dataset.X[start : start + step])
        with np.errstate(over="ignore"):
            values = np.where(np.isnan(block.data), np.inf, block.data).astype(np.float32)
        cells = keys[block.col] | values.view(np.uint32)
        for _ in range(2):
            cells = (cells ^ cells >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        np.add.at(rows, start + block.row, cells * (values != 0))
    return hashlib.sha256(np.sort(rows).data).hexdigest()[:12], hashlib.sha256(
        rows.data
    ).hexdigest()[:12]
