"""Datasets in files of any format, and which files of a folder belong together."""

from glebridge.formats.folders import (
    FileGroup as FileGroup,
    check_not_parts as check_not_parts,
    datasets_in as datasets_in,
    files_at as files_at,
    files_to_read as files_to_read,
    folders_below as folders_below,
    group_files as group_files,
    name_and_role as name_and_role,
)
from glebridge.formats.predictions import (
    named_scores as named_scores,
    read_predictions as read_predictions,
    with_predicted_label_set as with_predicted_label_set,
    write_predictions,
)
from glebridge.formats.reading import (
    counts_file as counts_file,
    read_data,
    read_input as read_input,
)
from glebridge.formats.table import (
    DATA_ENDINGS as DATA_ENDINGS,
    FORMATS as FORMATS,
    data_files,
    data_parts,
    data_stem,
    format_to_read as format_to_read,
    is_data_file,
)
from glebridge.formats.writing import write_data

__all__ = [
    "data_files",
    "data_parts",
    "data_stem",
    "is_data_file",
    "read_data",
    "write_data",
    "write_predictions",
]
