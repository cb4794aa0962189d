"""Writing predicted labels, scores and probabilities."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from glebridge._atomic import written_together
from glebridge._checks import as_names, per_label
from glebridge.data import Attribute, Dataset, Table, dataset_to_table, is_id_name
from glebridge.errors import OptionError
from glebridge.formats.arff.scores import write_scores
from glebridge.formats.arff.writing import check_writable
from glebridge.formats.side_files import StrPath
from glebridge.formats.table import FORMATS, format_to_write, has_data_ending
from glebridge.formats.writing import write_data

ROW = "row"
PREFIXES = {"scores": "score_", "probabilities": "probability_"}


def write_outputs(
    plan: Mapping[Path, Sequence[str]],
    rows: Dataset,
    outputs: Mapping[str, Any],
    ids: Sequence[str] = (),
) -> None:
    """Write the "predictions", "scores" or "probabilities" that `plan` lists for each file.

    A table holds any of them, and always the predictions. In another format, predictions are the
    rows with those labels; the other two need ARFF, which a name without a known ending gets.
    """
    with written_together():
        for path, kinds in plan.items():
            entry = format_to_write(path) if has_data_ending(path) else FORMATS["arff"]
            if entry.write_table:
                graded = {kind: outputs[kind] for kind in kinds if kind in PREFIXES}
                write_predictions(path, rows, outputs["predictions"], ids=ids or None, **graded)
            elif kinds[0] == "predictions":
                write_data(path, rows.with_labels(outputs["predictions"]), format=entry.name)
            else:
                write_scores(path, rows, outputs[kinds[0]])


def write_predictions(
    path: StrPath,
    dataset: Dataset,
    predicted: Any,
    *,
    scores: Any = None,
    probabilities: Any = None,
    ids: Sequence[str] | None = None,
    format: str | None = None,
) -> Path:
    """Write each row's ID and predicted labels as a table, which `glebridge score` reads.

    Parameters
    ----------
    path : str or Path
        The file, ending in `.csv`, `.tsv`, `.jsonl` or `.parquet`.
    dataset : Dataset
        The rows that were predicted.
    predicted : array or DataFrame of shape (N, K)
        0 and 1, in the order of `dataset.label_names`; a DataFrame is matched by name.
    scores, probabilities : array or DataFrame of shape (N, K), default=None
        Further columns, named `score_LABEL` and `probability_LABEL`.
    ids : list of names, default=None
        The dataset's columns to put first. By default, its string and date columns that are not
        text features, and features that are IDs. If there are none, `row` counts from 1.
    format : {"csv", "tsv", "jsonl", "parquet"}, default=None
        The format, whatever the ending.

    Returns
    -------
    Path

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> rows = Dataset.from_arrays([[2.5]], label_names=["cat"])
    >>> with TemporaryDirectory() as folder:
    ...     print(write_predictions(f"{folder}/p.csv", rows, [[1]], scores=[[0.4]]).read_text())
    row,cat,score_cat
    1,1,0.4
    <BLANKLINE>
    """
    path, labels = Path(path), dataset.label_names
    entry = format_to_write(path, format)
    if entry.write_table is None:
        raise OptionError(
            f"{path}: a table of predictions is CSV, TSV, JSON Lines or Parquet; for "
            f"{entry.title}, give write_data the dataset with_labels"
        )
    check_writable(path, dataset)
    source = dataset_to_table(dataset)
    ids = _id_columns(source, dataset) if ids is None else as_names(ids)
    source.check_named(ids, "the choice of ID columns")
    text = {name: source.column_as_text(source.positions[name]) for name in ids}
    if not text and ROW not in source.positions:
        text[ROW] = np.arange(1, len(dataset) + 1).astype(str).astype(object)
    columns = tuple(Attribute(name, "string") for name in text)
    table = Table("predictions", columns, np.zeros((len(dataset), len(text))), text, origin=path)
    table = table.extended(map(Attribute, labels), dataset.with_labels(predicted).Y)
    for (kind, prefix), values in zip(PREFIXES.items(), (scores, probabilities), strict=True):
        if values is not None:
            cells = per_label(values, kind, dataset.Y.shape, labels)
            table = table.extended((Attribute(prefix + name) for name in labels), cells)
    entry.write_table(path, table)
    return path


def _id_columns(table: Table, dataset: Dataset) -> Sequence[str]:
    def is_id(column: int) -> bool:
        attribute = table.attributes[column]
        if attribute.is_text:
            return attribute.name not in dataset.header.text_features
        may_be = is_id_name(attribute.name) or len(attribute.values) >= max(3, len(table))
        return may_be and len(np.unique(table.column(column))) == len(table)

    return [table.attributes[c].name for c in dataset.header.feature_columns if is_id(c)]
