"""Reading a dataset in any format."""

from pathlib import Path
from typing import Any

from glebridge._read_options import READ_OPTIONS, ReadOptions, given_options
from glebridge.arff import ReadRequest, StrPath, assemble, find_side_file, taking_read_options
from glebridge.data import Dataset, Header, LabelChoice
from glebridge.errors import DataError, OptionError
from glebridge.formats.table import data_stem, format_to_read


@taking_read_options(READ_OPTIONS)
def read_data(
    path: StrPath,
    labels: LabelChoice | Header | Dataset | None = None,
    like: Header | Dataset | None = None,
    **options: Any,
) -> Dataset:
    """Read an ARFF, CSV, TSV, LIBSVM or MATLAB file, plain or ending in `.gz` or `.bz2`.

    The options from `tag_separator` on are seldom needed: a file that leaves one of them open is
    refused with a message that names it. Those of another format are ignored, except for `part`.

    Parameters
    ----------
    path : str or Path
        The file. Its ending picks the format; for `.txt` and unknown endings, its first line does.
    $options

    Returns
    -------
    Dataset

    Raises
    ------
    DataError
        If the content cannot be read as it is; the message gives the cause, file and line.
    OSError
        If a file cannot be opened.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "songs.csv").write_text("tempo,genres\\n120,rock;live\\n80,folk\\n")
    ...     read_data(f"{folder}/songs.csv", tags="genres").label_names
    ['folk', 'live', 'rock']
    """
    path, request = Path(path), ReadRequest(labels=labels, like=like, **options)
    entry = format_to_read(path, request.format, request.encoding)
    if request.part not in (None, "all") and entry.parts is None:
        raise OptionError(
            f"{path}: part={request.part!r} was given, but {entry.title} has no parts"
        )
    return assemble(entry.read(path, request), path, data_stem(path), request)


def counts_file(path: Path, options: ReadOptions) -> Path | None:
    """The file of a data file's tag counts: the one that was named, or else the one beside it."""
    if options.counts is None:
        return find_side_file(path.parent, data_stem(path), "counts")
    return Path(options.counts) if options.counts and options.counts != "labels" else None


def read_input(
    path: Path, options: ReadOptions, training: Header | None = None, *, aligned: bool = False
) -> Dataset:
    """Read a file as the commands and studies do: with the tag counts beside it, if it has any.

    With `training`, each column is what it is there. Unless it is to be `aligned`, the result
    keeps the file's own order, and any categories that only this file shows.
    """
    given, counts = given_options(options), counts_file(path, options)
    if training is not None:
        given["like" if aligned else "labels"] = training
    try:
        return read_data(path, **given | {"counts": counts or options.counts})
    except DataError as error:
        if options.counts is None and counts and str(counts) in str(error):
            raise DataError(
                f"{error}. That file was found by its name; to do without it, give --counts none, "
                "or counts=False in a DataSpec"
            ) from None
        raise
