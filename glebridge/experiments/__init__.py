"""Comparing methods on identical splits, and keeping what they predicted."""

from glebridge.experiments.data_spec import (
    DataSpec,
    list_datasets as list_datasets,
)
from glebridge.experiments.fit_scores import CellOutput
from glebridge.experiments.loading import (
    dataset_table,
    load_datasets as load_datasets,
)
from glebridge.experiments.method_spec import (
    Imported,
    KeptMethod as KeptMethod,
    MethodSpec,
    names_own_code as names_own_code,
)
from glebridge.experiments.refitting import Refit
from glebridge.experiments.results import Results
from glebridge.experiments.revising import (
    as_studied as as_studied,
    spec_of as spec_of,
    stored_rows as stored_rows,
)
from glebridge.experiments.run import Run
from glebridge.experiments.spec import (
    StudySpec as StudySpec,
    plain_spec as plain_spec,
)
from glebridge.experiments.study import Study, compare
from glebridge.experiments.study_file import read_study
from glebridge.experiments.study_folder import StudyFolder as StudyFolder
from glebridge.experiments.sweeps import Sweep, parse_values as parse_values
from glebridge.experiments.value_text import as_python as as_python
from glebridge.experiments.workers import call_in_worker as call_in_worker

__all__ = [
    "CellOutput",
    "DataSpec",
    "Imported",
    "MethodSpec",
    "Refit",
    "Results",
    "Run",
    "Study",
    "Sweep",
    "compare",
    "dataset_table",
    "read_study",
]
