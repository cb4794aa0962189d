"""Statistics, tables, figures and reports from the measures of a comparison."""

from glebridge.analysis.analysis import Analysis
from glebridge.analysis.bibliography import cite as cite
from glebridge.analysis.dataset_table import DatasetTable, FrameTable
from glebridge.analysis.description import StudyDescription
from glebridge.analysis.findings import chosen_tests as chosen_tests
from glebridge.analysis.pair_tests import BayesianTests, WilcoxonTests
from glebridge.analysis.rank_tests import BonferroniDunnTest, FriedmanTest, ImanDavenportTest
from glebridge.analysis.records import (
    CLOCKS as CLOCKS,
    TRAIN_SIZE as TRAIN_SIZE,
    StudyContext as StudyContext,
    probability_gaps as probability_gaps,
)
from glebridge.analysis.reliability import reliability_figure as reliability_figure
from glebridge.analysis.report_folder import ReportFolder as ReportFolder
from glebridge.analysis.result_table import CombinedTable, ResultTable
from glebridge.analysis.sweep_table import SweepTable

__all__ = [
    "Analysis",
    "BayesianTests",
    "BonferroniDunnTest",
    "CombinedTable",
    "DatasetTable",
    "FrameTable",
    "FriedmanTest",
    "ImanDavenportTest",
    "ResultTable",
    "StudyDescription",
    "SweepTable",
    "WilcoxonTests",
]
