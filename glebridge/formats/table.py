"""The table of formats, and telling a file's format from its name."""

import bz2
import gzip
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glebridge._checks import choice
from glebridge._wording import listed
from glebridge.data import Dataset, ReadRequest, Table
from glebridge.errors import DataError, Notice
from glebridge.formats.arff.rows import read_table
from glebridge.formats.arff.writing import write_arff
from glebridge.formats.csv_rows import refuse_workbook
from glebridge.formats.delimited import read_delimited, write_delimited, write_table
from glebridge.formats.fasttext import read_fasttext, write_fasttext
from glebridge.formats.libsvm import read_libsvm, write_libsvm
from glebridge.formats.matlab import matlab_parts, read_matlab, write_matlab
from glebridge.formats.records import (
    data_columns,
    read_json,
    read_parquet,
    write_json,
    write_parquet,
)
from glebridge.formats.side_files import StrPath, side_file_owner
from glebridge.formats.workbooks import read_workbook
from glebridge.formats.write_options import WriteOptions

_PACKED = re.compile(r"\.(gz|bz2)\Z", re.IGNORECASE)
_START_BYTES = 2**16


@dataclass(frozen=True)
class Format:
    """One kind of data file.

    The first of `endings` is the usual one. Other files have the `loose_endings` too, so there the
    first line that is no remark must match `start`. `keeps` has the keys of `writing._LOSSES` that
    do not apply. `write` returns any files that it wrote beside the main one. A format that has
    `write_table` is a table of any columns, so one file can hold labels, scores and chances.
    """

    name: str
    title: str
    endings: tuple[str, ...]
    read: Callable[[Path, ReadRequest], Table]
    write: Callable[[Path, Dataset, WriteOptions], Sequence[Path] | None] | None
    keeps: tuple[str, ...]
    loose_endings: tuple[str, ...] = ()
    start: str | None = None
    parts: Callable[[Path], tuple[str, ...]] | None = None
    write_table: Callable[[Path, Table], None] | None = None
    is_text: bool = False  # its first column is text to learn from

    @property
    def holds_anything(self) -> bool:
        """Whether such a file may as well be a table of prices or results as a dataset."""
        return self.write_table is not None or self.name == "xlsx"


_CSV_KEEPS = ("names", "text", "nominal", "unknown")  # its writer knows which values are at risk

FORMATS = {
    entry.name: entry
    for entry in [
        Format(
            "arff",
            "ARFF",
            (".arff",),
            lambda path, given: read_table(path, given.encoding, given.max_unpacked),
            lambda path, data, how: write_arff(path, data, sparse=how.sparse, style=how.style)[1:],
            (*_CSV_KEEPS, "weights", "hierarchy", "counts", "costs"),  # its writer sees to the rest
            loose_endings=(".dat",),
            start=r"(?i)\s*@relation\b",
        ),
        Format(
            "csv",
            "CSV",
            (".csv",),
            read_delimited,
            lambda path, data, _: write_delimited(path, data_stem(path), data, ","),
            _CSV_KEEPS,
            write_table=lambda path, table: write_table(path, table, ","),
        ),
        Format(
            "jsonl",
            "JSON Lines",
            (".jsonl", ".ndjson"),
            read_json,
            lambda path, data, _: write_json(path, data_columns(data)),
            _CSV_KEEPS,
            loose_endings=(".json",),
            start=r'\s*(\{\s*"|\[\s*(\{|\Z))',
            write_table=write_json,
        ),
        Format(
            "parquet",
            "Parquet",
            (".parquet", ".pq"),
            read_parquet,
            lambda path, data, _: write_parquet(path, data_columns(data)),
            _CSV_KEEPS,
            write_table=write_parquet,
        ),
        Format("xlsx", "an Excel workbook", (".xlsx", ".xlsm", ".xls"), read_workbook, None, ()),
        Format(
            "libsvm",
            "LIBSVM's text",
            (".svm", ".libsvm", ".svmlight"),
            read_libsvm,
            lambda path, data, _: write_libsvm(path, data, with_sizes=False),
            (),
            loose_endings=(".txt",),
            start=r"\s*(\d+ +\d+ +\d+|([-+\d.,]+\s+)?\d+:[^\s:]+(\s+\d+:.*)?|\d+(,\d+)*)\s*(#|\Z)",
        ),
        Format(
            "xc",
            "the Extreme Classification text",
            (".xc",),
            read_libsvm,
            lambda path, data, _: write_libsvm(path, data, with_sizes=True),
            (),
        ),
        Format(
            "fasttext",
            "fastText's text",
            (".ft",),
            read_fasttext,
            lambda path, data, _: write_fasttext(path, data),
            ("names", "text", "nominal"),  # its writer says what it leaves out
            loose_endings=(".txt",),
            start=r'(.*\s|")?__label__',
            is_text=True,
        ),
        Format(
            "tsv",
            "TSV",
            (".tsv", ".tab"),
            read_delimited,
            lambda path, data, _: write_delimited(path, data_stem(path), data, "\t"),
            _CSV_KEEPS,
            start=r".*\t",
            write_table=lambda path, table: write_table(path, table, "\t"),
        ),
        Format(
            "mat",
            "a MATLAB file",
            (".mat",),
            read_matlab,
            write_matlab,
            ("names", "unknown"),
            parts=matlab_parts,
        ),
    ]
}
_SURE = {ending: entry for entry in FORMATS.values() for ending in entry.endings}
_LOOSE = {ending: entry for entry in reversed(FORMATS.values()) for ending in entry.loose_endings}
DATA_ENDINGS = (*_SURE, *_LOOSE)


def _split_name(path: StrPath) -> tuple[str, str]:
    name = Path(_PACKED.sub("", Path(path).name))
    ending = name.suffix.lower()
    return (name.stem, ending) if ending in DATA_ENDINGS else (name.name, "")


def data_stem(path: StrPath) -> str:
    """Return a file's name without the endings of its format and compression.

    Parameters
    ----------
    path : str or Path
        The file, which need not exist.

    Returns
    -------
    str
        `yeast.v2-train` for `data/yeast.v2-train.csv.gz`.
    """
    return _split_name(path)[0]


def has_data_ending(path: StrPath) -> bool:
    return bool(_split_name(path)[1])


def format_to_write(path: StrPath, name: str | None = None) -> Format:
    """Return the named format, or else that of the file's ending."""
    if name is not None:
        return FORMATS[choice("format", name, list(FORMATS))]
    if entry := (_SURE | _LOOSE).get(_split_name(path)[1]):
        return entry
    raise _unknown(Path(path), "its ending")


def format_to_read(path: StrPath, name: str | None = None, encoding: str = "utf-8") -> Format:
    """As for writing, but the first line decides where the ending does not."""
    if name is not None or _split_name(path)[1] in (*_SURE, ".json"):
        return format_to_write(path, name)
    refuse_workbook(Path(path), "data")
    if entry := _format_of_start(Path(path), encoding):
        return entry
    raise _unknown(Path(path), "its ending and its first line")


def _unknown(path: Path, evidence: str) -> DataError:
    return DataError(
        f"{path}: the format cannot be told from {evidence}; use an ending such as .arff, .csv, "
        + Notice.naming(".jsonl or .svm, or give {format} as one of ")
        + listed(FORMATS, len(FORMATS))
    )


def _format_of_start(path: Path, encoding: str) -> Format | None:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix.lower(), open)
    with opener(path, "rb") as stream:
        try:
            start = stream.read(_START_BYTES).decode(encoding, "replace").removeprefix("\ufeff")
        except (EOFError, LookupError, OSError, zlib.error):
            return None
    line = next((each for each in start.splitlines() if each.lstrip()[:1] not in "#%"), "")[:1000]
    return next((f for f in FORMATS.values() if f.start and re.match(f.start, line)), None)


def is_data_file(path: StrPath) -> bool:
    """Tell whether a file is in one of the formats, by its ending in any letter case.

    Parameters
    ----------
    path : str or Path
        A `.txt`, `.dat`, `.json`, `.train` or `.test` file counts only if it exists and starts as
        one of the formats does.

    Returns
    -------
    bool
    """
    ending = _split_name(path)[1]
    is_part = not ending and data_stem(path).lower().endswith((".train", ".test"))
    if (ending in _LOOSE or is_part) and Path(path).is_file():
        entry = _format_of_start(Path(path), "utf-8")
        return entry is not None and bool(entry.loose_endings)
    return ending in _SURE


def data_files(folder: StrPath) -> list[Path]:
    """List a folder's data files in the order of their names.

    Parameters
    ----------
    folder : str or Path
        Its subfolders, hidden files and Excel's lock files are left out, and so are
        `NAME-counts.csv` and `NAME-costs.csv`.

    Returns
    -------
    list of Path
    """
    return sorted(
        path
        for path in Path(folder).iterdir()
        if not path.name.startswith((".", "~$")) and not path.is_dir() and is_data_file(path)
        if side_file_owner(path) is None
    )


def data_parts(path: StrPath, *, format: str | None = None) -> tuple[str, ...]:
    """List the parts that one file holds, each of which `read_data` takes as `part`.

    Parameters
    ----------
    path : str or Path
        The file.
    format : str, default=None
        As for `read_data`.

    Returns
    -------
    tuple of str
        `("train", "test")` for a MATLAB file that has both, and `()` for a file of one piece.
    """
    entry = FORMATS[choice("format", format, list(FORMATS))] if format else None
    entry = entry or _SURE.get(_split_name(path)[1])
    return entry.parts(Path(path)) if entry and entry.parts else ()
