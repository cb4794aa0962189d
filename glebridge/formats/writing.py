"""Writing a dataset in any format, and saying what the format cannot keep."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np

from glebridge._atomic import written_together
from glebridge._wording import listed, warn
from glebridge.data import Dataset
from glebridge.errors import DataError, Notice, OptionError
from glebridge.formats.arff.writing import check_writable, write_counts_beside
from glebridge.formats.side_files import StrPath
from glebridge.formats.table import data_stem, format_to_write
from glebridge.formats.write_options import WriteOptions


def _nominal_names(data: Dataset) -> str:
    return listed(
        each.name for each, _ in data.header.encoding if each.values not in ((), ("0", "1"))
    )


def _has_names(data: Dataset) -> bool:
    return any(name[1:].strip(":0123456789") for name in data.encoded_names + data.label_names)


# Each gives the words for what a dataset would lose, or nothing if it has none of it.
_LOSSES: dict[str, Callable[[Dataset], object]] = {
    "weights": lambda data: data.weights is not None and "the instance weights",
    "hierarchy": lambda data: data.header.label_parents and "the label hierarchy",
    "counts": lambda data: data.counts is not None and "the tag counts, which go beside it",
    "costs": lambda data: data.costs is not None and "the costs",
    "names": lambda data: _has_names(data) and "the names of the columns",
    "nominal": lambda data: (
        (names := _nominal_names(data)) and f"the nominal values of {names}, which become 0 and 1"
    ),
    "text": lambda data: data.text and f"the text of {listed(data.text)}",
    "unknown": lambda data: np.isnan(data.Y).any() and "unknown labels, which become absent",
}


def write_data(
    path: StrPath,
    dataset: Dataset,
    *,
    format: str | None = None,
    sparse: bool | None = None,
    style: Literal["meka", "mulan"] | None = None,
    keep_text: bool = False,
    test: Dataset | None = None,
) -> list[Path]:
    """Write a dataset as ARFF, CSV, TSV, JSON Lines or Parquet, or for LIBSVM, fastText or MATLAB.

    A warning names whatever the format cannot keep. Numbers read back exactly, and tag counts go
    to `NAME-counts.csv`. No file is replaced until all are complete.

    Parameters
    ----------
    path : str or Path
        The file. Its ending picks the format, and a further `.gz` or `.bz2` compresses it.
    dataset : Dataset
        The rows.
    format : str, default=None
        The format, whatever the ending, as for `read_data`. "xc" is LIBSVM's text under the
        Extreme Classification Repository's line of sizes.
    sparse : bool, default=None
        ARFF and MATLAB: whether the features are sparse. By default, if the dataset is.
    style : {"meka", "mulan"}, default=None
        ARFF: write a file that runs in that program, as `write_arff` does, and also leave out the
        string and date columns, which Weka's classifiers refuse or would learn from.
    keep_text : bool, default=False
        Whether to keep those columns in spite of `style`.
    test : Dataset, default=None
        MATLAB: a test part to put in the same file; `dataset` is then the training part.

    Returns
    -------
    list of Path
        The files written, the data first.

    Raises
    ------
    DataError
        If some labels are known and others unknown, and the format cannot tell them apart; or as
        for `write_arff`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     (path,) = write_data(f"{folder}/toy.csv", Dataset.from_arrays([[2.5]], [[1, 0]]))
    ...     print(path.read_text().strip())
    x0,y0,y1
    2.5,1,0
    """
    path = Path(path)
    entry = format_to_write(path, format)
    if entry.write is None:
        raise OptionError(f"{path}: {entry.title} is only read; write CSV, which spreadsheets open")
    if style is not None and entry.name != "arff":
        raise OptionError(f"{path}: style={style!r} is for ARFF, not for {entry.title}")
    if test is not None and entry.parts is None:
        raise OptionError(
            f"{path}: {entry.title} has no parts; write the test data to its own file"
        )
    check_writable(path, dataset)
    unknown = np.isnan(dataset.Y)
    if "unknown" not in entry.keeps and unknown.any() and not unknown.all():
        raise DataError(
            f"{path}: row {unknown.any(axis=1).argmax() + 1} has unknown labels, which would read "
            f"back from {entry.title} as absent; write ARFF, CSV or MATLAB, which keep them"
        )
    if style is not None and dataset.text and not keep_text:
        warn(
            f"{path}: the text of {listed(dataset.text)} is left out, so that the file runs in "
            f"{style.upper()}; " + Notice.naming("{keep_text=True} keeps it")
        )
        dataset = dataset.without(dataset.text)
    losses = [lost(dataset) for key, lost in _LOSSES.items() if key not in entry.keeps]
    if any(losses):
        warn(f"{path}: {entry.title} cannot keep {'; '.join(map(str, filter(None, losses)))}")
    names, counts = dataset.label_names, []
    if "names" not in entry.keeps:
        names = [f"y:{label}" for label in range(len(names))]
    with written_together():
        if "counts" not in entry.keeps:
            counts = write_counts_beside(path, data_stem(path), dataset, names)
        others = entry.write(path, dataset, WriteOptions(sparse, style, test)) or ()
    return [path, *others, *counts]
