"""Reading a dataset in any format."""

from pathlib import Path
from typing import Any

from glebridge.arff import READ_OPTIONS, ReadRequest, StrPath, assemble, taking_read_options
from glebridge.data import Dataset, Header, LabelChoice
from glebridge.errors import OptionError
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
