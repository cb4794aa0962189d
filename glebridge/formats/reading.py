"""Reading a dataset in any format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from glebridge._checks import as_names
from glebridge.arff import MAX_UNPACKED_BYTES, StrPath, assemble, reading_docs
from glebridge.data import Dataset, Header, LabelChoice
from glebridge.errors import OptionError
from glebridge.formats.options import FileOptions
from glebridge.formats.table import data_stem, format_to_read


@reading_docs
def read_data(
    path: StrPath,
    labels: LabelChoice | Header | Dataset | None = None,
    like: Header | Dataset | None = None,
    *,
    counts: StrPath | None = None,
    as_text: Sequence[str] = (),
    as_feature: Sequence[str] = (),
    text_features: Sequence[str] = (),
    drop: Sequence[str] = (),
    absent: int | None = None,
    blank: Literal["absent", "unknown"] | None = None,
    same_scale: bool = False,
    encoding: str = "utf-8",
    counts_encoding: str | None = None,
    max_unpacked: int = MAX_UNPACKED_BYTES,
    format: str | None = None,
    tags: str | None = None,
    tag_separator: str | None = None,
    nominal: Sequence[str] = (),
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    heading: bool | None = None,
    first_feature: int | None = None,
    first_label: int | None = None,
    part: Literal["train", "test", "all"] | None = None,
    variables: Sequence[str] = (),
    labels_in: Literal["rows", "columns"] | None = None,
) -> Dataset:
    """Read an ARFF, CSV, TSV, LIBSVM or MATLAB file, plain or ending in `.gz` or `.bz2`.

    The options from `tag_separator` on are seldom needed: a file that leaves one of them open is
    refused with a message that names it. Those of another format are ignored, except for `part`.

    Parameters
    ----------
    path : str or Path
        The file. Its ending picks the format; for `.txt` and unknown endings, its first line does.
    $reading
    format : {"arff", "csv", "tsv", "libsvm", "xc", "mat"}, default=None
        The format, whatever the ending.
    tags : str, default=None
        A column that lists each row's labels, such as `rock;live`, in place of `labels`. With
        `like`, by default the training data's.
    tag_separator : str, default=None
        What stands between two tags. By default, the one of `,`, `;` and `|` that the column has.
    nominal : list of names, default=()
        CSV: columns of categories that would be taken for numbers or for text.
    delimiter : str, default=None
        CSV: what separates the cells. By default, whichever of comma, semicolon, tab and `|`
        gives the rows one width.
    decimal : {".", ","}, default=None
        CSV: the decimal mark. By default, the one that the numbers show.
    heading : bool, default=None
        CSV: whether the first row names the columns. By default it must, and not with numbers.
    first_feature, first_label : {0, 1}, default=None
        LIBSVM: the number of the first feature and of the first label.
    part : {"train", "test", "all"}, default=None
        MATLAB: which part of a file that has both; see `data_parts`. By default all, with a
        warning.
    variables : pair of names, default=()
        MATLAB: the matrices of features and of labels, if their names are not the usual ones.
    labels_in : {"rows", "columns"}, default=None
        MATLAB: whether the labels are K×N or N×K, where the shapes allow both.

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
    options = FileOptions(
        labels=labels,
        like=like,
        counts=counts,
        as_text=as_names(as_text),
        text_features=as_names(text_features),
        drop=as_names(drop),
        as_feature=as_names(as_feature),
        absent=absent,
        blank=blank,
        same_scale=same_scale,
        encoding=encoding,
        counts_encoding=counts_encoding,
        max_unpacked=max_unpacked,
        tags=tags,
        tag_separator=tag_separator,
        nominal=as_names(nominal),
        delimiter=delimiter,
        decimal=decimal,
        heading=heading,
        first_feature=first_feature,
        first_label=first_label,
        part=part,
        variables=as_names(variables),
        labels_in=labels_in,
    )
    path = Path(path)
    entry = format_to_read(path, format, encoding)
    if part not in (None, "all") and entry.parts is None:
        raise OptionError(f"{path}: part={part!r} was given, but {entry.title} has no parts")
    return assemble(entry.read(path, options), path, data_stem(path), options)
