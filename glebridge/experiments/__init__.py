"""Comparing methods on identical splits, and keeping what they predicted."""

from glebridge.experiments._data import DataSpec
from glebridge.experiments._imported import Imported
from glebridge.experiments._methods import MethodSpec
from glebridge.experiments._results import CellOutput, Results
from glebridge.experiments._run import Run
from glebridge.experiments._study import Study, compare
from glebridge.experiments._study_file import read_study

__all__ = [
    "CellOutput",
    "DataSpec",
    "Imported",
    "MethodSpec",
    "Results",
    "Run",
    "Study",
    "compare",
    "read_study",
]
