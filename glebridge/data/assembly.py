"""From the columns of a file in any format to a Dataset, as the reading options say."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import cast

from glebridge._arrays import Floats
from glebridge._checks import as_names
from glebridge._read_options import READ_OPTIONS, LabelChoice
from glebridge._wording import listed, warn
from glebridge.data.blanks import inherited_blank
from glebridge.data.columns import match_columns
from glebridge.data.dataset import Dataset, dataset_to_table, settled_dataset, unused_text
from glebridge.data.header import (
    Header,
    ReadNotes,
    indexed,
    is_stale,
    label_count,
)
from glebridge.data.ids import carry_ids, check_features
from glebridge.data.label_discovery import (
    adopt_labels,
    labels_left_over,
    marked_labels,
    own_labels,
    restore_moved_labels,
)
from glebridge.data.labels import (
    choose_labels,
    header_with_labels,
    split_counts,
    with_binary_labels,
    with_word_labels,
)
from glebridge.data.read_request import ReadRequest
from glebridge.data.scaling import check_scales, with_scales
from glebridge.data.table import Table
from glebridge.data.tags import split_tags
from glebridge.errors import DataError, Notice, UnusedColumnWarning


def assemble(
    table: Table,
    path: Path,
    options: ReadRequest,
    xml: Path | None,
    xml_choices: list[str],
    read_counts: Callable[[Path, Table, list[str], Floats, ReadRequest], Floats],
) -> Dataset:
    """Make a dataset of a file's columns. `xml` is the one of `xml_choices` that lies beside it."""
    like, counts = options.like_header, options.counts
    names_its_inputs = table.labels is not None  # as those of KEEL and Clus do
    kept = {name: getattr(options, name) for name, option in READ_OPTIONS.items() if option.is_kept}
    given = tuple((name, value) for name, value in kept.items() if value is not None)
    table = replace(table, read_notes=replace(table.read_notes, options=given))
    table, header = _labelled(table, options, xml, xml_choices)
    if options.training is None and not names_its_inputs:
        _warn_of_text(table, header, options)
    is_undeclared = "values" in table.read_notes.undeclared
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
        marked = tuple(dict.fromkeys([*header.text_features, *options.text_features]))
        header = replace(header, text_features=marked)
    votes = None
    if counts == "labels" or options.present_from is not None:
        table, binary, votes = split_counts(table, header, options.present_from)
        votes = votes if counts == "labels" else None
        header = binary if like is None else header
    absent, training = options.absent, options.training
    if absent is None and training is not None and training.read_notes.minus_is_unknown:
        absent = 0
    blank: str | None = options.blank
    if blank is None and options.blank_means:
        blank = inherited_blank(options.blank_means, table.dense_columns(header.label_columns))
    dataset = settled_dataset(table, header, absent, blank)
    if counts and votes is None:
        votes = read_counts(Path(counts), table, header.label_names, dataset.Y, options)
    measured = with_scales(dataset.header, dataset.X, options.same_scale)
    if like is not None:
        check_scales(path, replace(measured, relation=own.relation), like)
    else:
        header = measured
    return replace(dataset, header=header, counts=votes, source=path)


def settled_training_rows(
    rows: Dataset,
    as_feature: Sequence[str] = (),
    blank: str | None = None,
    same_scale: bool = False,
) -> Dataset:
    """Check and finish training rows that come from Weka, as reading their file does."""
    header, table = rows.header, dataset_to_table(rows)
    is_marked = label_count(header.relation) == header.meka_count
    if is_marked and is_stale(header.relation, header.attributes):
        raise DataError(
            "a Weka filter has moved the labels since the -C was put in the relation, which now "
            f"marks {listed(header.label_names)}. Correct the relation, or rewrite the file with "
            "`glebridge convert --to meka`"
        )
    check_features(table, as_feature := as_names(as_feature))
    header = replace(header, read_notes=ReadNotes(same_scale=bool(same_scale)))
    table, header = carry_ids(replace(table, origin=rows.name), header, as_feature)
    return replace(settled_dataset(table, header, None, blank), name=rows.name)


def _without_ids(table: Table, header: Header, options: ReadRequest) -> tuple[Table, Header]:
    """Carry IDs along as text. In a test file, a column is what it is in the training data."""
    if (training := options.training) is not None:
        columns, settled = indexed(training.attributes), {*table.text, *header.label_names}
        texts = (columns.names[column] for column in columns.where(lambda each: each.is_text))
        names = [name for name in texts if name in table.positions and name not in settled]
        table = table.with_text_columns(names)
        return carry_ids(table, replace(header, attributes=table.attributes), columns.positions)
    check_features(table, options.as_feature)
    return carry_ids(table, header, options.features)


def _warn_of_text(table: Table, header: Header, options: ReadRequest) -> None:
    named = {*options.as_text, *options.text_features, *header.label_names}
    if unused := unused_text(table, named):
        has_lists = any(str(cell)[:1] == "[" for name in unused for cell in table.text[name][:1])
        or_nominal = " or {nominal}" if "values" in table.read_notes.undeclared else ""
        warn(
            f"{table.origin}: dates, IDs, lists and free text are not features, so nothing is "
            f"learned from {listed(unused)}. "
            + Notice.naming(
                "Name a column in {text_features}"
                + or_nominal
                + " to learn from it, or in {as_text} or {drop}"
            )
            + ("; a list of numbers needs a column for each" if has_lists else ""),
            UnusedColumnWarning,
        )


def _labelled(
    table: Table, options: ReadRequest, xml: Path | None, xml_choices: list[str]
) -> tuple[Table, Header]:
    """Mark the labels, and leave out what is to be dropped. A count is of the file's columns."""
    training, drop = options.training, tuple(options.drop)
    table = table.respelled(options.named_columns).with_text_columns(options.as_text)
    table = table.with_text_columns(options.text_features, "text_features")
    tags, separator = options.tag_column
    if tags is not None and (training is None or tags in table.positions):
        table = split_tags(table, tags, separator, training, options.blank_means)
    if training is None:
        table.check_named(options.drop, "drop")
    if options.labels is None and training is None:
        table = restore_moved_labels(table, xml, None)
        header = own_labels(table, xml, xml_choices)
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
    table = replace(table.without(drop), read_notes=replace(table.read_notes, dropped=drop))
    return table, header_with_labels(table, table.labels or (), table.parents)
