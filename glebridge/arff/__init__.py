"""Multi-label ARFF files in MULAN's and MEKA's styles."""

from glebridge.arff.counts import read_costs as read_costs, read_counts_by_id as read_counts_by_id
from glebridge.arff.csv_rows import (
    DELIMITERS as DELIMITERS,
    long_cells as long_cells,
    records as records,
    refuse_workbook as refuse_workbook,
)
from glebridge.arff.discovery import find_xml as find_xml, marked_labels as marked_labels
from glebridge.arff.files import (
    StrPath as StrPath,
    arff_files,
    arff_stem,
    is_arff,
    read_bytes as read_bytes,
    read_lines as read_lines,
    text_opener as text_opener,
    write_bytes as write_bytes,
    write_text as write_text,
)
from glebridge.arff.listing import (
    find_side_file as find_side_file,
    listing_folders_once as listing_folders_once,
    side_file_owner as side_file_owner,
)
from glebridge.arff.predictions import (
    check_length as check_length,
    checked_probabilities as checked_probabilities,
    is_scores_file as is_scores_file,
    predicted_labels as predicted_labels,
    predictions_in as predictions_in,
    read_scores,
    scores_in as scores_in,
    write_scores,
)
from glebridge.arff.prices import read_prices as read_prices
from glebridge.arff.reading import assemble as assemble, read_arff
from glebridge.arff.request import (
    ReadRequest as ReadRequest,
    taking_read_options as taking_read_options,
)
from glebridge.arff.rows import read_table as read_table
from glebridge.arff.writing import (
    check_writable as check_writable,
    format_rows as format_rows,
    write_arff,
    write_counts_beside as write_counts_beside,
)
from glebridge.data import Dataset

__all__ = [
    "Dataset",
    "arff_files",
    "arff_stem",
    "is_arff",
    "read_arff",
    "read_scores",
    "write_arff",
    "write_scores",
]
