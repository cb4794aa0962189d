"""Datasets in memory: their columns, labels, tag counts and statistics."""

from glebridge.data.assembly import (
    assemble as assemble,
    settled_training_rows as settled_training_rows,
)
from glebridge.data.blanks import blank_cells as blank_cells, may_mean_absent as may_mean_absent
from glebridge.data.dataset import (
    Dataset,
    dataset_to_table as dataset_to_table,
    table_to_dataset as table_to_dataset,
    telling_apart as telling_apart,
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
    making_columns as making_columns,
    moved_labels as moved_labels,
    relation_name as relation_name,
    relation_with_count as relation_with_count,
    true_label_count as true_label_count,
)
from glebridge.data.ids import is_id_name as is_id_name
from glebridge.data.label_discovery import marked_labels as marked_labels
from glebridge.data.labels import (
    LabelChoice as LabelChoice,
    binary_label as binary_label,
    check_count_cells as check_count_cells,
    check_counts,
    count_columns as count_columns,
    dense_columns as dense_columns,
    is_present_first as is_present_first,
    label_cells as label_cells,
)
from glebridge.data.read_request import ReadRequest as ReadRequest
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
from glebridge.data.values import (
    format_number as format_number,
    parse_dates as parse_dates,
    parse_number as parse_number,
)

__all__ = ["Attribute", "Dataset", "Header", "Statistics", "check_counts"]
