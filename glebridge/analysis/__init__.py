"""Statistics, tables, figures and reports from the measures of a comparison."""

from glebridge.analysis.analysis import Analysis, sweep_table as sweep_table
from glebridge.analysis.bayesian import BayesianTests
from glebridge.analysis.bibliography import cite as cite
from glebridge.analysis.dataset_table import DatasetTable, FrameTable
from glebridge.analysis.description import StudyDescription, StudyFacts as StudyFacts
from glebridge.analysis.findings import chosen_tests as chosen_tests
from glebridge.analysis.rank_tests import (
    BonferroniDunnTest,
    FriedmanTest,
    ImanDavenportTest,
    WilcoxonTests,
)
from glebridge.analysis.records import (
    CALIBRATION_NOTE as CALIBRATION_NOTE,
    TIME_TITLES as TIME_TITLES,
    TRAIN_SIZE as TRAIN_SIZE,
    Note as Note,
    probability_gaps as probability_gaps,
)
from glebridge.analysis.reliability import reliability_figure as reliability_figure
from glebridge.analysis.report_folder import (
    REPORT as REPORT,
    REPORT_FILES as REPORT_FILES,
    check_report_names as check_report_names,
    put_report as put_report,
)
from glebridge.analysis.result_table import CombinedTable, ResultTable
from glebridge.analysis.sweeps import SweepTable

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
