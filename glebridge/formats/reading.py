"""Reading a dataset in any format."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

from glebridge._read_options import (
    READ_OPTIONS,
    LabelChoice,
    ReadOptions,
    describe_options,
    given_options,
)
from glebridge._wording import shared_docs, warn
from glebridge.data import Dataset, Header, ReadRequest, Table, assemble
from glebridge.errors import DataError, Notice, Option, OptionError
from glebridge.formats.arff.rows import read_table
from glebridge.formats.counts import read_counts
from glebridge.formats.side_files import StrPath, arff_stem, find_side_file, find_xml, xml_names
from glebridge.formats.table import data_stem, format_to_read

_Reader = Callable[..., Dataset]
_LIKE = """
like : Header or Dataset, default=None
    Training data whose labels, column order and encoding the result takes, matched by name.
"""


def taking_read_options(names: Iterable[str]) -> Callable[[_Reader], _Reader]:
    """Spell out the `**options` of `read(path, labels, like, **options)` as these options.

    They appear in its signature, and with `labels` and `like` at `$options` in its docstring.
    """
    keywords = [name for name in names if name != "labels"]
    documented = shared_docs(
        options=describe_options(["labels"]) + _LIKE + describe_options(keywords)
    )

    def decorate(read: _Reader) -> _Reader:
        own, options = inspect.signature(read), inspect.signature(ReadOptions).parameters
        *positional, _ = own.parameters.values()
        signature = own.replace(parameters=[*positional, *(options[name] for name in keywords)])

        @wraps(read)
        def checked(*arguments: object, **given: object) -> Dataset:
            signature.bind(*arguments, **given)
            return read(*arguments, **given)

        vars(checked)["__signature__"] = signature
        return documented(checked)

    return decorate


@taking_read_options(READ_OPTIONS)
def read_data(
    path: StrPath,
    labels: LabelChoice | Header | Dataset | None = None,
    like: Header | Dataset | None = None,
    **options: Any,
) -> Dataset:
    """Read an ARFF, CSV, TSV, JSON Lines, Parquet, Excel, LIBSVM, fastText or MATLAB file.

    One that ends in `.gz` or `.bz2` is unpacked. The options from `tag_separator` on are seldom
    needed: a file that leaves one of them open is refused with a message that names it. Those of
    another format are ignored, except for `part`.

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
    path, request = Path(path), ReadRequest(labels=labels, like=like, **options).with_kept_options()
    entry = format_to_read(path, request.format, request.encoding)
    if request.part not in (None, "all") and entry.parts is None:
        raise OptionError(
            Notice(f"{path}: ", Option("part"), f" was given, but {entry.title} has no parts")
        )
    table = entry.read(path, request)
    request = _with_marked_tags(request, table)
    if entry.is_text and (text := table.attributes[0].name) not in (*request.as_text, request.tags):
        request = replace(request, text_features=request.text_features or [text])
    return as_dataset(table, path, data_stem(path), request)


def _with_marked_tags(request: ReadRequest, table: Table) -> ReadRequest:
    """Take the column that the file itself marks as its tags, unless the labels are elsewhere."""
    marked, training = table.read_notes.tag_column, request.training
    if marked is None or request.tags is not None or marked in request.dropped:
        return request
    if training is None:
        is_meant = request.labels is None
    else:
        taken = {*training.label_names, request.tag_column[0]} - {marked}
        is_meant = marked not in training.feature_names and taken.isdisjoint(table.positions)
    return replace(request, tags=marked) if is_meant else request


@taking_read_options(name for name, option in READ_OPTIONS.items() if option.for_arff)
def read_arff(
    path: StrPath,
    labels: LabelChoice | Header | Dataset | None = None,
    like: Header | Dataset | None = None,
    **options: Any,
) -> Dataset:
    """Read a dense or sparse ARFF file, plain or ending in `.gz` or `.bz2`.

    Parameters
    ----------
    path : str or Path
        The ARFF file.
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
    >>> text = "@relation toy\\n@attribute x numeric\\n@attribute cat {0,1}\\n@data\\n2.5,1"
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "toy.arff").write_text(text)
    ...     read_arff(f"{folder}/toy.arff", labels=["cat"])
    <Dataset 'toy': 1 rows, 1 features, 1 labels, dense>
    """
    path, request = Path(path), ReadRequest(labels=labels, like=like, **options).with_kept_options()
    table = read_table(path, request.encoding, request.max_unpacked)
    return as_dataset(table, path, arff_stem(path), request)


def as_dataset(table: Table, path: Path, stem: str, request: ReadRequest) -> Dataset:
    """Make a dataset of a file's columns, with the XML beside it and any counts that are named."""
    xml, choices = find_xml(path, stem), xml_names(path, stem)
    return replace(assemble(table, path, request, xml, choices, read_counts), name=stem)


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
        if options.counts is not None or counts is None:
            raise
        data = read_data(path, **given | {"counts": None})  # which raises if the fault is its own
        if options.part not in ("train", "test"):
            remedy = ". That file was found by its name; to do without it, give {counts=False}"
            raise DataError(Notice(error, Notice.naming(remedy))) from None
        warn(f"{counts} does not fit the {options.part} part of {path}, so it is not used")
        return data
