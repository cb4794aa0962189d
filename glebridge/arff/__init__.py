"""Multi-label ARFF files in MULAN's and MEKA's styles."""

from glebridge.arff._counts import check_counts
from glebridge.arff._dataset import Dataset
from glebridge.arff._files import arff_files, arff_stem, is_arff
from glebridge.arff._header import Attribute, Header
from glebridge.arff._reading import read_arff
from glebridge.arff._scores import read_scores, write_scores
from glebridge.arff._statistics import Statistics
from glebridge.arff._writing import write_arff

__all__ = [
    "Attribute",
    "Dataset",
    "Header",
    "Statistics",
    "arff_files",
    "arff_stem",
    "check_counts",
    "is_arff",
    "read_arff",
    "read_scores",
    "write_arff",
    "write_scores",
]
