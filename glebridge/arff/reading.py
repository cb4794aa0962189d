"""Reading a multi-label ARFF file, by steps that the other formats take as well."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Literal, cast

import numpy as np

from glebridge._checks import as_names, choice
from glebridge._wording import listed, shared_docs, warn
from glebridge.arff.counts import read_counts
from glebridge.arff.discovery import (
    adopt_labels,
    find_xml,
    labels_left_over,
    marked_labels,
    own_labels,
    restore_moved_labels,
    xml_names,
)
from glebridge.arff.files import MAX_UNPACKED_BYTES, StrPath, arff_stem
from glebridge.arff.rows import read_table
from glebridge.data import (
    Background,
    Dataset,
    Header,
    LabelChoice,
    Table,
    carry_ids,
    check_features,
    check_scales,
    choose_labels,
    dense_columns,
    header_with_labels,
    indexed,
    match_columns,
    settled_dataset,
    split_counts,
    split_tags,
    unused_text,
    with_binary_labels,
    with_scales,
    with_word_labels,
)
from glebridge.errors import OptionError

reading_docs = shared_docs(
    reading="""
    labels : XML path, int, list of names, Header or Dataset, default=None
        Which columns are labels; a negative count is from the end. By default, those that the file
        itself marks, or else the XML beside it, or else MEKA's `-C n` in the relation. A Header or
        Dataset lends its label names; if the file has none of them they are appended as unknown.
    like : Header or Dataset, default=None
        Training data whose labels, column order and encoding the result takes, matched by name.
    counts : path or "labels", default=None
        A CSV or ARFF file of tag counts with a column for each label, or "labels" if the label
        columns themselves hold counts.
    as_text : list of names, default=()
        Columns to carry along as strings and keep out of X. One that only numbers or names the
        rows is carried along unasked.
    as_feature : list of names, default=()
        Columns to learn from although they seem to be IDs, or the file marks them as labels.
    text_features : list of names, default=()
        Columns of text for learners to learn from. They are in `Dataset.text`, not in X.
    drop : list of names, default=()
        Columns to leave out. A count of labels counts the file's columns, these included.
    absent : {-1, 0}, default=None
        For labels that are written as -1, 0 and 1: the value that means absent. The other means
        unknown.
    blank : {"absent", "unknown"}, default=None
        What an empty label cell means. By default it is absent if no label is 0, and unknown if
        zeros are common. A file in between is refused.
    same_scale : bool, default=False
        Whether the features are known to be on one scale in the training and the test data.
        Otherwise test rows are refused if only one side looks standardised or normalised.
    encoding : str, default="utf-8"
        The file's text encoding.
    counts_encoding : str, default=None
        That of the counts file, if it differs.
    max_unpacked : int, default=268435456
        The most bytes that a compressed file may unpack to: 256 MiB."""
)


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_arff`, and the two for tags."""

    labels: LabelChoice | Header | Dataset | None = None
    like: Header | Dataset | None = None
    counts: StrPath | None = None
    as_text: tuple[str, ...] = ()
    text_features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    absent: int | None = None
    encoding: str = "utf-8"
    counts_encoding: str | None = None
    max_unpacked: int = MAX_UNPACKED_BYTES
    tags: str | None = None
    tag_separator: str | None = None
    as_feature: tuple[str, ...] = ()
    blank: str | None = None
    same_scale: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.like, Header | Dataset | None):
            raise OptionError(f"like must be a Dataset or a Header, not {self.like!r}")
        if not isinstance(self.counts, str | os.PathLike | None):
            raise OptionError("counts must be a path or 'labels'; give an array to with_counts")
        if self.absent is not None:
            choice("absent", self.absent, (-1, 0))
        if self.blank is not None:
            choice("blank", self.blank, ("absent", "unknown"))
        if both := set(self.as_feature) & {*self.as_text, *self.text_features, *self.drop}:
            raise OptionError(f"{both.pop()!r} is in as_feature, so it cannot be text or dropped")
        if self.tags is not None and not isinstance(self.labels, Header | Dataset | None):
            raise OptionError("give labels or tags, not both")
        if both := set(self.drop) & {*self.text_features, self.tags}:
            raise OptionError(f"{both.pop()!r} cannot be both dropped and learned from")

    @property
    def like_header(self) -> Header | None:
        return self.like.header if isinstance(self.like, Dataset) else self.like

    @property
    def training(self) -> Header | None:
        """The header that was given as `labels`, or else as `like`."""
        lender = self.labels.header if isinstance(self.labels, Dataset) else self.labels
        return lender if isinstance(lender, Header) else self.like_header

    @property
    def _noted(self) -> Background:
        return Background() if self.training is None else self.training.background

    @property
    def dropped(self) -> tuple[str, ...]:
        """The columns to leave out, with those that were dropped from the training data."""
        inherited = (name for name in self._noted.dropped if name not in self.as_text)
        return tuple(dict.fromkeys((*self.drop, *inherited)))

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that the user has asked for as features."""
        return self.as_feature

    @property
    def blank_means(self) -> str | None:
        """By default, what it did in the training data."""
        return self.blank or self._noted.blank

    @property
    def tag_column(self) -> tuple[str | None, str | None]:
        """The column of tags and its separator; by default those of the training data."""
        noted = self._noted
        return self.tags or noted.tag_column, self.tag_separator or noted.tag_separator


@reading_docs
def read_arff(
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
) -> Dataset:
    """Read a dense or sparse ARFF file, plain or ending in `.gz` or `.bz2`.

    Parameters
    ----------
    path : str or Path
        The ARFF file.
    $reading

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
    options = ReadOptions(
        labels,
        like,
        counts,
        as_names(as_text),
        as_names(text_features),
        as_names(drop),
        absent,
        encoding,
        counts_encoding,
        max_unpacked,
        as_feature=as_names(as_feature),
        blank=blank,
        same_scale=same_scale,
    )
    path = Path(path)
    return assemble(read_table(path, encoding, max_unpacked), path, arff_stem(path), options)


def assemble(table: Table, path: Path, stem: str, options: ReadOptions) -> Dataset:
    """Make a dataset of the columns of a file in any format."""
    like, counts = options.like_header, options.counts
    names_its_inputs = table.labels is not None  # as those of KEEL and Clus do
    table, header = _labelled(table, path, stem, options)
    if options.training is None and not names_its_inputs:
        _warn_of_text(table, header, options)
    is_undeclared = "values" in table.background.unlisted
    if is_undeclared:
        table = with_word_labels(table, header)
        header = replace(header, attributes=table.attributes)
    table, header = _without_ids(table, header, options)
    if is_undeclared:
        header = with_binary_labels(header, ["numeric", "nominal", "string"])
    own = header
    if like is not None:
        table, header = match_columns(table, header, like)
    if options.text_features:
        marked = tuple(dict.fromkeys(header.text_features + options.text_features))
        header = replace(header, text_features=marked)
    votes = None
    if counts == "labels":
        table, binary, votes = split_counts(table, header)
        header = binary if like is None else header
    absent, training = options.absent, options.training
    if absent is None and training is not None and training.background.minus_is_unknown:
        absent = 0
    blank = options.blank
    if blank is None and options.blank_means and _has_a_known_label(table, header):
        blank = options.blank_means  # but rows that nobody has labelled yet are all blank too
    dataset = settled_dataset(table, header, absent, blank)
    if counts is not None and votes is None:
        names, encoding = header.label_names, options.counts_encoding or options.encoding
        votes = read_counts(Path(counts), table, names, dataset.Y, encoding, options.max_unpacked)
    measured = with_scales(dataset.header, dataset.X, options.same_scale)
    if like is not None:
        check_scales(path, replace(measured, relation=own.relation), like)
    else:
        header = measured
    return replace(dataset, header=header, counts=votes, source=path, name=stem)


def _has_a_known_label(table: Table, header: Header) -> bool:
    return not np.isnan(dense_columns(table, header.label_columns)).all()


def _without_ids(table: Table, header: Header, options: ReadOptions) -> tuple[Table, Header]:
    """Carry IDs along as text. In a test file, a column is what it is in the training data."""
    if (training := options.training) is not None:
        columns, settled = indexed(training.attributes), {*table.text, *header.label_names}
        texts = (columns.names[column] for column in columns.where(lambda each: each.is_text))
        names = [name for name in texts if name in table.positions and name not in settled]
        table = table.with_text_columns(names)
        return carry_ids(table, replace(header, attributes=table.attributes), columns.positions)
    check_features(table, options.as_feature)
    return carry_ids(table, header, options.features)


def _warn_of_text(table: Table, header: Header, options: ReadOptions) -> None:
    named = {*options.as_text, *options.text_features, *header.label_names}
    if unused := unused_text(table, named):
        or_nominal = " or nominal" if "values" in table.background.unlisted else ""
        warn(
            f"{table.origin}: dates, IDs and free text are not features, so nothing is learned "
            f"from {listed(unused)}. Name a column in text_features{or_nominal} to learn from it, "
            "or in as_text or drop"
        )


def _labelled(table: Table, path: Path, stem: str, options: ReadOptions) -> tuple[Table, Header]:
    """Mark the labels, and leave out what is to be dropped. A count is of the file's columns."""
    training, xml, drop = options.training, find_xml(path, stem), options.drop
    table = table.with_text_columns(options.as_text)
    table = table.with_text_columns(options.text_features, "text_features")
    tags, separator = options.tag_column
    if tags is not None and (training is None or tags in table.positions):
        table = split_tags(table, tags, separator, training, options.blank_means)
    if training is None:
        table.check_named(options.drop, "drop")
    if options.labels is None and training is None:
        table = restore_moved_labels(table, xml, None)
        header = own_labels(table, xml, xml_names(path, stem))
    elif training is not None and isinstance(options.labels, Header | Dataset | None):
        table = restore_moved_labels(table, xml, training)
        if table.positions.keys() & options.dropped:
            table = replace(table, labels=tuple(marked_labels(table, xml))).without(options.dropped)
        return adopt_labels(table, xml, training)
    else:
        header = choose_labels(table, cast(LabelChoice, options.labels))
        settled = (*options.drop, *options.as_feature)
        is_count = isinstance(options.labels, Integral)
        drop += tuple(labels_left_over(table, xml, header, settled, is_count=is_count))
    if not drop:
        return table, header
    table = replace(table, labels=tuple(header.label_names), parents=header.label_parents)
    table = replace(table.without(drop), background=replace(table.background, dropped=drop))
    return table, header_with_labels(table, table.labels or (), table.parents)
