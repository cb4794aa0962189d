"""Comparing methods on identical splits, and keeping what they predicted."""

from glebridge.experiments.adapter import OwnEstimator as OwnEstimator
from glebridge.experiments.calls import call_in_worker as call_in_worker
from glebridge.experiments.data import (
    LoadedData as LoadedData,
    dataset_table,
    load_datasets as load_datasets,
)
from glebridge.experiments.data_spec import (
    FETCH as FETCH,
    DataSpec,
    StoredRows as StoredRows,
    as_specs as as_specs,
)
from glebridge.experiments.fit_scores import CellOutput
from glebridge.experiments.methods import (
    Imported,
    KeptMethod as KeptMethod,
    MethodSpec,
    as_methods as as_methods,
    lacks_option as lacks_option,
    name_of as name_of,
    names_own_code as names_own_code,
    search_for as search_for,
)
from glebridge.experiments.names import (
    check_distinct as check_distinct,
    file_name as file_name,
    located as located,
)
from glebridge.experiments.plain import plain as plain
from glebridge.experiments.refitting import Refit
from glebridge.experiments.results import Results
from glebridge.experiments.revising import (
    methods_of as methods_of,
    restored_spec as restored_spec,
    spec_of as spec_of,
)
from glebridge.experiments.run import (
    Run,
)
from glebridge.experiments.spec import (
    STORED_SPLIT as STORED_SPLIT,
    StudySpec as StudySpec,
    is_built_in as is_built_in,
    method_from_plain as method_from_plain,
    plain_dataset as plain_dataset,
    plain_method as plain_method,
)
from glebridge.experiments.study import Study, compare
from glebridge.experiments.study_file import read_study
from glebridge.experiments.study_folder import StudyFolder as StudyFolder
from glebridge.experiments.sweeps import Sweep, parse_values as parse_values
from glebridge.experiments.value_text import as_python as as_python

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
