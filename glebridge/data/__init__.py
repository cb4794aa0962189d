"""Datasets in memory: their columns, labels, tag counts and statistics."""

from glebridge.data.blanks import blank_cells as blank_cells, may_mean_absent as may_mean_absent
from glebridge.data.columns import match_columns as match_columns
from glebridge.data.dataset import (
    Dataset,
    dataset_to_table as dataset_to_table,
    settled_dataset as settled_dataset,
    table_to_dataset as table_to_dataset,
    telling_apart as telling_apart,
    unused_text as unused_text,
    with_ids_as_text as with_ids_as_text,
)
from glebridge.data.header import (
    DEFAULT_DATE_FORMAT as DEFAULT_DATE_FORMAT,
    Attribute,
    Attributes as Attributes,
    Background as Background,
    Header,
    Kind as Kind,
    declaration as declaration,
    indexed as indexed,
    is_stale as is_stale,
    label_count as label_count,
    making_columns as making_columns,
    may_be_stale as may_be_stale,
    moved_labels as moved_labels,
    relation_name as relation_name,
    relation_with_count as relation_with_count,
    true_label_count as true_label_count,
)
from glebridge.data.ids import (
    carry_ids as carry_ids,
    check_features as check_features,
    is_id_name as is_id_name,
)
from glebridge.data.labels import (
    LabelChoice as LabelChoice,
    binary_label as binary_label,
    check_count_cells as check_count_cells,
    check_counts,
    choose_labels as choose_labels,
    count_columns as count_columns,
    dense_columns as dense_columns,
    header_with_labels as header_with_labels,
    is_present_first as is_present_first,
    label_cells as label_cells,
    split_counts as split_counts,
    surely_moved_labels as surely_moved_labels,
    with_binary_labels as with_binary_labels,
    with_word_labels as with_word_labels,
)
from glebridge.data.scaling import check_scales as check_scales, with_scales as with_scales
from glebridge.data.statistics import Statistics
from glebridge.data.table import (
    Table as Table,
    as_csr as as_csr,
    as_dense as as_dense,
    categories as categories,
    gather as gather,
    stack_rows as stack_rows,
    warn_of_twins as warn_of_twins,
)
from glebridge.data.tags import split_tags as split_tags, spread_tags as spread_tags
from glebridge.data.unlisted import fill_labels as fill_labels, unseen_tags as unseen_tags
from glebridge.data.values import (
    format_number as format_number,
    parse_dates as parse_dates,
    parse_number as parse_number,
)

__all__ = ["Attribute", "Dataset", "Header", "Statistics", "check_counts"]
