"""A study: datasets × methods × repeats × folds."""

import inspect
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from glebridge._atomic import own_outputs
from glebridge._checks import check_n_jobs
from glebridge._file_names import file_names
from glebridge._study_options import STUDY_DOCS, StudyOptions
from glebridge._wording import shared_docs, warn
from glebridge.analysis import ReportFolder
from glebridge.arff import write_arff
from glebridge.errors import OptionError
from glebridge.experiments.cluster import connected, inspect_on_dask, run_on_dask
from glebridge.experiments.data_spec import StrPath, as_specs
from glebridge.experiments.files_read import Inspection, inspect_here
from glebridge.experiments.loading import LoadedData
from glebridge.experiments.names import check_not_inputs, located, warn_of_other_splits
from glebridge.experiments.plan import FOLDS, Plan, make_plan
from glebridge.experiments.results import Results
from glebridge.experiments.run import Backend, Run
from glebridge.experiments.spec import StudySpec
from glebridge.experiments.store import Store
from glebridge.experiments.workers import run_locally

_Function = TypeVar("_Function", bound=Callable[..., Any])
_documented = shared_docs(
    datasets="""
    datasets : list
        Data files, folders of them, public datasets as "fetch:NAME", Datasets, (train, test) pairs
        and `DataSpec` objects.""",
    options=STUDY_DOCS,
    running="""
    folder : path, optional
        Where each fit is stored as it finishes, and reused from by a later run. Without one,
        the results last as long as their object.
    n_jobs : int, optional
        How many fits run at once on this machine: by default one, and -1 is one per core.
    scheduler : str or distributed.Client, optional
        A Dask cluster to run on instead.""",
)


def _takes_study_options(function: _Function) -> _Function:
    """Show its `**options` as the keywords of `StudyOptions`, to `help` and to study files."""
    *own, _ = inspect.signature(function).parameters.values()
    options = inspect.signature(StudyOptions).parameters.values()
    positional = [each for each in own if each.kind is not each.KEYWORD_ONLY]
    parameters = [*positional, *options, *own[len(positional) :]]
    vars(function)["__signature__"] = inspect.signature(function).replace(parameters=parameters)
    return function


@_documented
class Study:
    """What to compare, and on which splits. Its files are read each time that it is run.

    Parameters
    ----------
    $datasets
    methods : list, or dict by name, default=()
        Names such as "gle" or "gle nu=0", estimators, `MethodSpec` and `Imported` objects.
    $options
    """

    @_takes_study_options
    def __init__(self, datasets: Any, methods: Any = (), **options: Any) -> None:
        self._spec = StudySpec(tuple(as_specs(datasets)), methods, **options)
        self._spec.check()
        self._origin: str | None = None  # its file, for messages

    @property
    def methods(self) -> list[str]:
        """The methods' names."""
        return self._spec.method_names

    @_documented
    def run(
        self, folder: StrPath | None = None, *, n_jobs: int | None = None, scheduler: Any = None
    ) -> Results:
        """Run the fits that `folder` does not hold yet, and wait for the end.

        Parameters
        ----------
        $running

        Returns
        -------
        Results
            Every fit of the study.
        """
        return self.start(folder, n_jobs=n_jobs, scheduler=scheduler).wait()

    @_documented
    def start(
        self,
        folder: StrPath | None = None,
        *,
        n_jobs: int | None = None,
        scheduler: Any = None,
        on_cell: Callable[[Run], None] | None = None,
    ) -> Run:
        """As `run`, but return once the data is read and checked, and go on in the background.

        Parameters
        ----------
        $running
        on_cell : callable, optional
            Called with the `Run`, on its thread, after each fit that it runs is stored. An
            exception there ends the run, and `Run.wait` raises it.

        Returns
        -------
        Run
            The run, to watch, cancel or wait for.
        """
        check_n_jobs(n_jobs)
        if n_jobs is not None and scheduler is not None:
            raise OptionError("a Dask cluster has its own workers: give n_jobs or a scheduler")
        if not self._spec.methods:
            raise OptionError("a study needs at least one method")
        with located(self._origin):
            plan = make_plan(self._spec)
        return start_run(plan, folder, n_jobs=n_jobs, scheduler=scheduler, on_cell=on_cell)

    def export_folds(
        self,
        folder: StrPath,
        *,
        style: Literal["meka", "mulan"] | None = "meka",
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the study's splits as ARFF files, for another program to learn from.

        Parameters
        ----------
        folder : path
            Where to write. It is made if need be.
        style : {"meka", "mulan"} or None, default="meka"
            How the files mark their labels, as for `write_arff`.
        overwrite : bool, default=False
            Also replace files of these names that are not our own unchanged output.

        Returns
        -------
        list of Path
            `DATASET-REPEAT-FOLD-train.arff` and `…-test.arff` for each split. Labels that the
            study hides are unknown in the training files.
        """
        datasets = self._load()
        stems = file_names(data.name for data in datasets)
        splits = {
            (stems[data.name], split.repeat, split.fold): (data, split)
            for data in datasets
            for split in self._spec.splitting.splits(data)
        }
        parts = {
            Path(folder, f"{stem}-{repeat}-{fold}-{role}.arff"): partial(select, data.rows)
            for (stem, repeat, fold), (data, split) in splits.items()
            for role, select in [("train", split.training_rows), ("test", split.test_rows)]
        }
        check_not_inputs(parts, (file for data in datasets for file in data.files))
        Path(folder).mkdir(parents=True, exist_ok=True)
        # Together, as old test rows beside new training rows would overlap.
        with own_outputs(parts, FOLDS, overwrite=overwrite):
            for path, rows in parts.items():
                write_arff(path, rows(), style=style)
        warn_of_other_splits(Path(folder), splits)
        return list(parts)

    def check_reports(
        self, folder: StrPath, *, per_label: bool = False, overwrite: bool = False
    ) -> None:
        """Raise now, before any fit, what `Results.write_reports` would raise about a folder.

        Parameters
        ----------
        folder : path
            Where the reports will go. Nothing is written.
        per_label, overwrite : bool, default=False
            As for `Results.write_reports`.
        """
        optional = {"sweeps.csv": bool(self._spec.sweeps), "per-label.csv": per_label}
        ReportFolder(Path(folder), overwrite).check(filter(optional.get, optional))

    def _load(self) -> list[LoadedData]:
        with located(self._origin):
            return self._spec.load()


def start_run(
    plan: Plan,
    folder: StrPath | Store | None,
    *,
    n_jobs: int | None = None,
    scheduler: Any = None,
    on_cell: Callable[[Run], None] | None = None,
) -> Run:
    """Store the plan and begin its fits. Until then, nothing has been written."""
    for note in plan.manifest.notes:  # before the fits, which may take hours
        warn(note)
    if isinstance(folder, Store):
        store = folder
    else:
        store = Store.temporary() if folder is None else Store(Path(folder))
    with ExitStack() as stack:
        backend: Backend = partial(run_locally, n_jobs=n_jobs)
        inspection: Inspection = inspect_here
        if scheduler is not None:
            client = stack.enter_context(connected(scheduler))
            backend = partial(run_on_dask, client=client)
            inspection = partial(inspect_on_dask, client=client)
        stack.enter_context(store.naming_a_full_disk())
        stack.enter_context(store.writing())
        return Run(plan, store, backend, on_cell=on_cell, resources=stack, inspect=inspection)


@_documented
@_takes_study_options
def compare(
    datasets: Any,
    methods: Any,
    *,
    folder: StrPath | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Results:
    """Fit every method to the same splits of every dataset, and score them all alike.

    Parameters
    ----------
    $datasets
    methods : list, or dict by name
        Names such as "gle" or "gle nu=0", estimators, `MethodSpec` and `Imported` objects.
    $options $running

    Returns
    -------
    Results
        Every fit. Print them for the tables, or call `to_frame` for the values.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from glebridge import Dataset
    >>> data = Dataset.from_arrays(*make_multilabel_classification(random_state=0), name="toy")
    >>> compare([data], ["br", "frequent-set"], folds=3)
    <Results: 1 dataset, 2 methods; 6 done>
    """
    return Study(datasets, methods, **options).run(folder, n_jobs=n_jobs, scheduler=scheduler)
