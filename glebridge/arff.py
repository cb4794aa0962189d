"""Multi-label ARFF files in MULAN's and MEKA's styles."""

from glebridge.formats import arff_stem, is_arff, read_arff, read_scores, write_arff, write_scores

__all__ = ["arff_stem", "is_arff", "read_arff", "read_scores", "write_arff", "write_scores"]
