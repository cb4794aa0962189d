"""Writing an ARFF file with its XML and counts, without harming the files beside it."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from glebridge._arrays import Floats, Matrix, Texts, as_dense
from glebridge._atomic import is_own_output, own_outputs, written_together
from glebridge._label_xml import format_label_xml, read_label_xml
from glebridge._read_options import ReadOptions
from glebridge._wording import warn
from glebridge.data import (
    Attribute,
    Dataset,
    Header,
    Table,
    dataset_to_table,
    format_number,
    marked_labels,
)
from glebridge.errors import DataError, OptionError
from glebridge.formats.arff.grammar import MISSING, format_declarations, parse_declarations, quote
from glebridge.formats.counts import format_counts, read_counts
from glebridge.formats.side_files import (
    StrPath,
    arff_stem,
    files_starting,
    find_side_file,
    find_xml,
    is_arff,
    xml_names,
)
from glebridge.formats.text_files import read_lines, write_text

_BATCH_CELLS = 2**17

_Spelling = Callable[[str, bool], str]

_ADVICE = "move it away, or choose another name or folder"
_COUNTS = "tag counts"


def write_arff(
    path: StrPath,
    dataset: Dataset,
    *,
    sparse: bool | None = None,
    style: Literal["meka", "mulan"] | None = None,
) -> list[Path]:
    """Write a dataset as UTF-8, compressed if the path ends in `.gz` or `.bz2`.

    The relation gets a true `-C` if the labels are one block at either end, and loses any other.
    An XML goes beside the file unless one there already names the labels, and tag counts go to
    `NAME-counts.csv`. No file is replaced until all are complete.

    Parameters
    ----------
    path : str or Path
        The ARFF file.
    dataset : Dataset
        The rows, which are written with their weights and text.
    sparse : bool, default=None
        Whether to write sparse rows. By default, if the dataset is sparse.
    style : {"meka", "mulan"}, default=None
        By default the columns keep their order and declarations. "meka" puts the labels first and
        writes an XML only if it is needed; "mulan" puts them last. Both declare them {0,1}.

    Returns
    -------
    list of Path
        The files written, the ARFF file first.

    Raises
    ------
    DataError
        If the file would read back wrongly, change how another file in the folder is read, or
        need the place of an XML or counts file that glebridge did not write or that was edited.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     written = write_arff(f"{folder}/toy.arff", Dataset.from_arrays([[2.5]], [[1, 0]]))
    >>> [path.name for path in written]
    ['toy.arff', 'toy.xml']
    """
    path = Path(path)
    if style not in (None, "meka", "mulan"):
        raise OptionError(f"style={style!r} must be 'meka', 'mulan' or None")
    check_writable(path, dataset)
    if style is not None:
        dataset = replace(dataset, header=_restyled(dataset.header, style))
    header = dataset.header
    relation = header.meka_relation
    table = replace(dataset_to_table(dataset), relation=relation)
    companions = _xml_companion(path, header, wanted=style != "meka" or bool(header.label_parents))
    if dataset.costs is not None:
        warn(f"{path}: the dataset's costs are not written")
    with written_together():
        counts = write_counts_beside(path, arff_stem(path), dataset, header.label_names)
        write_text(path, format_table(table, dataset.is_sparse if sparse is None else sparse))
        for companion, text in companions.items():
            write_text(companion, [text])
    return [path, *companions, *counts]


def check_writable(path: Path, dataset: Dataset) -> None:
    if not len(dataset) or not dataset.header.attributes:
        raise DataError(f"{path}: the dataset is empty, and an empty file would not read back")
    if path.is_dir():
        raise DataError(f"{path}: this is a folder; give the name of a file")


def _restyled(header: Header, style: str) -> Header:
    """Move the labels to one end. X and Y are the same under the new header."""
    # MEKA takes a label's place in its declaration for its value, and MULAN wants nominal labels.
    labels = tuple(map(Attribute.binary, header.label_names))
    features = tuple(header.attributes[column] for column in header.feature_columns)
    start = 0 if style == "meka" else len(features)
    return replace(
        header,
        attributes=features[:start] + labels + features[start:],
        label_columns=tuple(range(start, start + len(labels))),
    )


def format_table(table: Table, as_sparse: bool) -> Iterator[str]:
    """Yield the whole file in pieces, holding only one batch of rows as text at a time."""
    yield from format_declarations(table.relation, table.columns)
    for rows in format_rows(table, as_sparse, lambda word, _: quote(word), MISSING, ","):
        yield "\n".join(rows) + "\n"


def format_rows(
    table: Table, as_sparse: bool, spell: _Spelling, missing: str, delimiter: str
) -> Iterator[list[str]]:
    """Yield batches of rows. `spell` takes a word, and whether it is a nominal value."""
    speller = _Speller(table, spell, missing)
    cells = speller.cells
    stays_sparse = as_sparse and sparse.issparse(cells)
    per_row = cells.nnz // len(table) + 1 if stays_sparse else cells.shape[1]
    step = max(1, _BATCH_CELLS // per_row)
    for start in range(0, len(table), step):
        batch = cells[start : start + step]
        rows = speller.sparse_rows(batch) if as_sparse else speller.dense_rows(batch, delimiter)
        if table.weights is not None:
            weights = map(format_number, table.weights[start : start + step].tolist())
            rows = [f"{row},{{{weight}}}" for row, weight in zip(rows, weights, strict=True)]
        yield rows


class _Speller:
    """Spells cells. Those of nominal and text columns are positions in one list of tokens."""

    def __init__(self, table: Table, spell: _Spelling, missing: str) -> None:
        tokens: list[str] = []

        def offset(words: Iterable[str | None], is_nominal: bool) -> int:
            start = len(tokens)
            tokens.extend(missing if word is None else spell(word, is_nominal) for word in words)
            return start

        columns = table.columns
        self._offsets = columns.each(lambda a: offset(a.values, True) if a.values else -1, int)
        for column in columns.where(lambda attribute: attribute.is_text):
            self._offsets[column] = offset([None, *table.text[columns.names[column]]], False)
        self._missing = missing
        self._tokens = np.array(tokens, dtype=object)
        self.cells = table.cells
        if table.text:
            # Counting from 1 keeps text from being omitted, which Weka would misread.
            rows = np.arange(1.0, len(table) + 1)
            numbered = {table.positions[name]: (Attribute(name), rows) for name in table.text}
            self.cells = table.redeclared(numbered).cells

    def dense_rows(self, batch: Matrix, delimiter: str) -> list[str]:
        cells = as_dense(batch)
        columns = np.tile(np.arange(cells.shape[1]), len(cells))
        tokens = self._spell(cells.ravel(), columns).reshape(cells.shape)
        return [delimiter.join(row) for row in tokens.tolist()]

    def sparse_rows(self, batch: Matrix) -> list[str]:
        cells = sparse.csr_matrix(batch)
        used, index = np.unique(cells.indices, return_inverse=True)
        prefixes = np.array([f"{column} " for column in used.tolist()], dtype=object)
        pairs = (prefixes[index] + self._spell(cells.data, cells.indices)).tolist()
        return ["{" + ",".join(pairs[a:b]) + "}" for a, b in pairwise(cells.indptr.tolist())]

    def _spell(self, cells: Floats, columns: NDArray[np.intp]) -> Texts:
        offsets = self._offsets[columns]
        is_word = (offsets >= 0) & ~np.isnan(cells)
        tokens = np.empty(len(cells), dtype=object)
        tokens[is_word] = self._tokens[offsets[is_word] + cells[is_word].astype(np.intp)]
        numbers, positions = np.unique(cells[~is_word], return_inverse=True)
        spellings = np.array(list(map(format_number, numbers.tolist())), dtype=object)
        spellings[np.isnan(numbers)] = self._missing
        tokens[~is_word] = spellings[positions]
        return tokens


def _xml_companion(path: Path, header: Header, *, wanted: bool) -> dict[Path, str]:
    """Return the XML to write, if any, so that `path` reads back right and its neighbours as ever.

    Even when no XML is `wanted`, one is needed to stand in front of an XML with other labels.
    """
    labels = set(header.label_names)
    current = find_xml(path)
    if not labels or (current is None and not wanted):
        return {}
    if current is not None and _describes(current, header):
        return {}
    own = path.with_name(xml_names(path)[0])
    if current is not None and current.name.lower() == own.name.lower():
        own = current
        if not _is_sealed(own):
            raise DataError(
                f"{path}: {own.name} is there already and does not name these labels, or nests "
                f"them otherwise; {_ADVICE}"
            )
    for neighbour in _neighbours(path, own.stem):
        if _would_use(neighbour, own) and _labels_of(neighbour) != labels:
            clash = f"{own.name} would change which columns of {neighbour.name} are labels"
            if current is not None or header.meka_count is None:
                raise DataError(f"{path}: {clash}; {_ADVICE}")
            warn(f"{path}: it gets a -C but no XML, because {clash}")
            return {}
    return {own: _sealed(format_label_xml(header.label_names, dict(header.label_parents)))}


def _sealed(xml: str) -> str:
    """Append a checksum, which tells later whether the file is still as we wrote it."""
    return f"{xml}<!-- Checksum {zlib.crc32(xml.encode()):08x} -->\n"


def _is_sealed(path: Path) -> bool:
    text = path.read_text("utf-8", "replace")
    return text == _sealed(text.rpartition("<!--")[0])


def write_counts_beside(path: Path, stem: str, dataset: Dataset, names: list[str]) -> list[Path]:
    """Write the CSV of counts, if need be. Only our own is replaced, and along with its data."""
    own, counts = path.with_name(f"{stem}-counts.csv"), dataset.counts
    if counts is None:
        if path.exists() and (stale := find_side_file(path.parent, stem, "counts")):
            warn(
                f"{path}: {stale.name} has the tag counts of the file that is replaced, and the "
                "new data has none; delete it unless the rows and labels are the same"
            )
        return []
    if own.exists():
        if _holds_counts(own, dataset_to_table(dataset), names, counts):
            return []
        is_shared = any(arff_stem(other) == stem for other in _neighbours(path, stem))
        if is_shared or not path.exists() or not is_own_output(own, _COUNTS):
            raise DataError(f"{path}: {own.name} is there already with other counts; {_ADVICE}")
    with own_outputs([own], _COUNTS):
        write_text(own, [format_counts(names, counts)])
    return [own]


def _neighbours(path: Path, start: str) -> list[Path]:
    """The other ARFF files beside it whose names start like this."""
    return [
        other
        for other in files_starting(path.parent, start)
        if is_arff(other) and not other.name.startswith(".")
        if not (path.exists() and other.samefile(path))
    ]


def _would_use(arff: Path, xml: Path) -> bool:
    names = [name.lower() for name in xml_names(arff)]
    if xml.name.lower() not in names:
        return False
    current = find_xml(arff)
    return current is None or names.index(xml.name.lower()) <= names.index(current.name.lower())


def _describes(xml: Path, header: Header) -> bool:
    """Whether it names just these labels, and nests them as the header does, if that does."""
    try:
        found = read_label_xml(xml)
    except DataError:
        return False
    parents = dict(header.label_parents)
    return set(found.lines) == set(header.label_names) and parents in ({}, found.parents)


def _labels_of(arff: Path) -> set[str] | None:
    try:
        return set(marked_labels(parse_declarations(read_lines(arff), arff), find_xml(arff)))
    except (DataError, OSError):
        return None


def _holds_counts(path: Path, table: Table, names: list[str], counts: Floats) -> bool:
    try:
        stored = read_counts(path, table, names, np.zeros_like(counts), ReadOptions())
    except DataError:
        return False
    return np.array_equal(stored, counts)
