"""Datasets in memory: their columns, labels, tag counts and statistics."""

from glebridge.data.assembly import (
    assemble as assemble,
    settled_training_rows as settled_training_rows,
)
from glebridge.data.blanks import may_mean_absent as may_mean_absent
from glebridge.data.dataset import (
    Dataset,
    dataset_to_table as dataset_to_table,
    table_to_dataset as table_to_dataset,
    telling_apart as telling_apart,
    with_ids_as_text as with_ids_as_text,
)
from glebridge.data.frames import frame_to_table as frame_to_table
from glebridge.data.header import (
    Attribute,
    Attributes as Attributes,
    Header,
    ReadNotes as ReadNotes,
)
from glebridge.data.ids import is_id_name as is_id_name
from glebridge.data.label_discovery import marked_labels as marked_labels
from glebridge.data.labels import (
    check_count_cells as check_count_cells,
    check_counts,
    count_columns as count_columns,
)
from glebridge.data.read_request import ReadRequest as ReadRequest
from glebridge.data.statistics import Statistics
from glebridge.data.table import Table as Table, categories as categories
from glebridge.data.tags import split_tags as split_tags
from glebridge.data.values import format_number as format_number, parse_number as parse_number

__all__ = ["Attribute", "Dataset", "Header", "Statistics", "check_counts"]
