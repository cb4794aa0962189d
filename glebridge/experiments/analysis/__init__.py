"""Statistics, tables, figures and reports from the measures of a comparison."""

from glebridge.experiments.analysis._analysis import Analysis
from glebridge.experiments.analysis._friedman import FriedmanTest
from glebridge.experiments.analysis._table import ResultTable
from glebridge.experiments.analysis._wilcoxon import WilcoxonTests

__all__ = ["Analysis", "FriedmanTest", "ResultTable", "WilcoxonTests"]
