"""Datasets in files of any format, and which files of a folder belong together."""

from glebridge.formats.arff.scores import (
    is_scores_file as is_scores_file,
    read_scores as read_scores,
    write_scores as write_scores,
)
from glebridge.formats.arff.writing import write_arff as write_arff
from glebridge.formats.counts import (
    read_costs as read_costs,
    read_counts_by_id as read_counts_by_id,
)
from glebridge.formats.folders import (
    FileGroup,
    check_not_parts as check_not_parts,
    files_at as files_at,
    files_to_read as files_to_read,
    find_datasets,
    group_files as group_files,
    name_and_role as name_and_role,
)
from glebridge.formats.prediction_reading import read_outputs as read_outputs
from glebridge.formats.prediction_writing import write_outputs as write_outputs, write_predictions
from glebridge.formats.prices import read_prices as read_prices
from glebridge.formats.reading import (
    counts_file as counts_file,
    read_arff as read_arff,
    read_data,
    read_input as read_input,
)
from glebridge.formats.side_files import (
    arff_stem as arff_stem,
    find_side_file as find_side_file,
    is_arff as is_arff,
    listing_folders_once as listing_folders_once,
    side_file_owner as side_file_owner,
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
    "FileGroup",
    "data_files",
    "data_parts",
    "data_stem",
    "find_datasets",
    "is_data_file",
    "read_data",
    "write_data",
    "write_predictions",
]
