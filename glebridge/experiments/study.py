"""A study: datasets × methods × repeats × folds."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Literal

from glebridge._atomic import own_outputs
from glebridge._checks import check_n_jobs, known_rows
from glebridge._wording import shared_docs, warn
from glebridge.analysis import chosen_tests
from glebridge.arff import write_arff
from glebridge.errors import OptionError
from glebridge.experiments.cluster import connected, inspect_on_dask, run_on_dask
from glebridge.experiments.data import LoadedData, load_datasets
from glebridge.experiments.data_spec import StrPath, as_specs
from glebridge.experiments.files_read import Inspection, inspect_here
from glebridge.experiments.methods import (
    as_methods,
    check_time_limit,
    name_of,
)
from glebridge.experiments.names import (
    check_known,
    check_not_inputs,
    file_names,
    located,
    warn_of_other_splits,
)
from glebridge.experiments.plan import FOLDS, Plan, make_plan
from glebridge.experiments.results import Results
from glebridge.experiments.run import Backend, Run
from glebridge.experiments.scoring import (
    MetricChoice,
    metrics_for,
    named_metrics,
    scoring_rules,
    stored_metrics,
)
from glebridge.experiments.splits import Splitting, with_own_split
from glebridge.experiments.store import Store, as_plain
from glebridge.experiments.sweeps import as_sweeps
from glebridge.experiments.workers import run_locally
from glebridge.metrics import check_uses_order, find_convention

_documented = shared_docs(
    datasets="""
    datasets : list
        Data files, folders of them, public datasets as "fetch:NAME", Datasets, (train, test) pairs
        and `DataSpec` objects.""",
    design="""
    split : str, splitter, list or dict, default="auto"
        "auto" keeps the split of a dataset that comes only as training and test rows, or as folds,
        unless there are `folds` or `groups`; otherwise it is "kfold".
        "kfold" is random folds, "stratified" iteratively stratified folds, "ordered" folds of
        consecutive rows, "holdout" a random share of the rows, and "given" each dataset's own
        training and test files or ready-made folds. Or give a scikit-learn splitter, a list with
        the test rows of each fold, a list of (train, test) rows, or a dict of these by dataset.
    groups : str or array of shape (n_rows,), optional
        A column whose equal values stay on one side of every split, and which is then no feature;
        or such values. It is for every dataset that has no `groups` in its `DataSpec`.
    folds : int, optional
        The number of folds, for "kfold", "stratified" and "ordered"; by default 5.
    repeats : int, default=1
        How often it is all run, each time with other seeds.
    test_size : float, optional
        The share of rows that "holdout" tests on; by default a third.
    seed : int, default=0
        It decides the splits, and every `random_state` that is None.
    metrics : list of str or Metric, optional
        The measures; by default those of `METRICS` that the data allows. Others can be computed
        from the results later.
    sweep : dict of lists, Sweep or a list of these, optional
        Values of one or two options, such as `{"nu": [0, 0.1, 1]}`. The methods that have them
        are also fitted at each value, for `Results.sweep`.
    report : dict, optional
        Options of `Analysis.write`, for the printed results, their reports and their description:
        `test`, `reference`, the significance level `alpha`, and `rope`, the largest difference
        that the Bayesian test takes for a tie. They are stored with the study.
    learning_curve : list of numbers, optional
        Shares of each split's training rows, such as `[0.25, 0.5, 1]`, or numbers of them. The
        methods are also fitted to these, for `Results.learning_curve`.
    time_limit : float, optional
        The seconds after which a fit (one method on one fold) is stopped.
    hide_labels : float or dict from label name to float, optional
        The share of each label's training entries to make unknown, such as 0.3. They are drawn
        for each split, and all methods get the same. A dict leaves the other labels whole.
    unknown_labels : {"skip", "drop"}, default="skip"
        Score the known entries of test rows with an unknown label, or leave those rows out. A
        `convention`, and a measure that is a function of whole rows, always leave them out. For
        training rows, each method has its own option of this name.
    pooled : bool, default=False
        Score the test rows of all of a repeat's folds together, as MEKA's `-x` does, and not each
        fold by itself. A repeat then has one value, and there is no t-test.
    convention : {"meka", "mulan", "sklearn"}, optional
        Score by that library's rules for ties and empty sets, with the measures that it has.
        Like `pooled`, it changes no fit or tuning, and can be chosen again from the results.""",
    running="""
    folder : path, optional
        Where each fit is stored as it finishes, and reused from by a later run. Without one,
        the results last as long as their object.
    n_jobs : int, optional
        How many fits run at once on this machine: by default one, and -1 is one per core.
    scheduler : str or distributed.Client, optional
        A Dask cluster to run on instead.""",
)


@_documented
class Study:
    """What to compare, and on which splits. Its files are read each time that it is run.

    Parameters
    ----------
    $datasets
    methods : list, or dict by name, default=()
        Names such as "gle" or "gle nu=0", estimators, `MethodSpec` and `Imported` objects.
    $design
    """

    def __init__(
        self,
        datasets: Any,
        methods: Any = (),
        *,
        split: Any = "auto",
        groups: Any = None,
        folds: int | None = None,
        repeats: int = 1,
        test_size: float | None = None,
        seed: int = 0,
        metrics: MetricChoice = None,
        sweep: Any = None,
        learning_curve: Sequence[float] | None = None,
        report: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        hide_labels: float | Mapping[str, float] | None = None,
        unknown_labels: str = "skip",
        pooled: bool = False,
        convention: str | None = None,
    ) -> None:
        self._datasets = [
            spec if groups is None or spec.groups is not None else replace(spec, groups=groups)
            for spec in as_specs(datasets)
        ]
        self._methods = as_methods(methods)
        self._report = _checked_report(report, self.methods)
        self._sweeps = as_sweeps(sweep, learning_curve)
        is_auto = isinstance(split, str) and split == "auto"
        self._keeps_own_splits = is_auto and folds is None
        self._splitting = Splitting.checked(
            "kfold" if is_auto else split,
            folds,
            repeats,
            test_size,
            seed,
            hide_labels,
            unknown_labels,
        )
        self._metrics = named_metrics(metrics)
        self._rules = scoring_rules(None if pooled is False else pooled, convention)
        self._time_limit = check_time_limit(time_limit)
        self._origin: str | None = None  # its file, for messages
        self._revise: Callable[[Plan], None] | None = None  # see `start_revised`

    @property
    def methods(self) -> list[str]:
        """The methods' names."""
        return list(map(name_of, self._methods))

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
        if not self._methods:
            raise OptionError("a study needs at least one method")
        datasets = self._load()
        splitting = self._splitting.for_own_splits(datasets)
        amounts = ((d.rows.counts is not None, d.rows.costs is not None) for d in datasets)
        nested = (bool(d.rows.header.label_parents) for d in datasets)
        library = find_convention(self._rules.get("convention"))
        for metric, data in product(metrics_for(self._metrics, amounts, nested, library), datasets):
            with located(data.name):
                metric.for_labels(data.rows.label_names)  # prices are refused before any work
                check_uses_order(metric, len(data.rows.label_names))
                needs_whole_rows = library is not None or not metric.skips_unknown
                if needs_whole_rows and not known_rows(data.rows.Y[data.n_train :]).any():
                    raise OptionError(
                        f"{metric.name}{f' of {library.title}' if library else ''} is a function "
                        "of whole rows, but every test row has an unknown label"
                    )
        names = stored_metrics(self._metrics)
        with located(self._origin):
            plan = make_plan(
                datasets, self._methods, splitting, names, self._time_limit, self._sweeps
            )
        for note in plan.manifest.notes:  # before the fits, which may take hours
            warn(note)
        plan.manifest.splitting.update(self._rules)
        plan.manifest.setup["report"] = self._report
        if self._revise is not None:
            self._revise(plan)
        store = Store.temporary() if folder is None else Store(Path(folder))
        with ExitStack() as stack:
            backend: Backend = partial(run_locally, n_jobs=n_jobs)
            inspect: Inspection = inspect_here
            if scheduler is not None:
                client = stack.enter_context(connected(scheduler))
                backend = partial(run_on_dask, client=client)
                inspect = partial(inspect_on_dask, client=client)
            stack.enter_context(store.writing())
            return Run(
                plan,
                store,
                backend,
                metrics=self._metrics,
                on_cell=on_cell,
                resources=stack,
                inspect=inspect,
            )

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
            for split in self._splitting.splits(data)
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

    def _load(self) -> list[LoadedData]:
        with located(self._origin):
            datasets = load_datasets(self._datasets, given=self._splitting.kind == "given")
            self._splitting.check_fits(datasets)
            return list(map(with_own_split, datasets)) if self._keeps_own_splits else datasets


def _checked_report(given: object, methods: list[str]) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise OptionError(f"report must be a table, such as report.test = 'paired'; got {given!r}")
    options = dict(given or {})
    with located("report"):
        for key in options:
            check_known("key", key, ("test", "reference", "alpha", "rope"))
        chosen_tests(methods or [""], **options)
    return dict(as_plain(options))


@_documented
def compare(
    datasets: Any,
    methods: Any,
    *,
    split: Any = "auto",
    groups: Any = None,
    folds: int | None = None,
    repeats: int = 1,
    test_size: float | None = None,
    seed: int = 0,
    metrics: MetricChoice = None,
    sweep: Any = None,
    learning_curve: Sequence[float] | None = None,
    report: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    hide_labels: float | Mapping[str, float] | None = None,
    unknown_labels: str = "skip",
    pooled: bool = False,
    convention: str | None = None,
    folder: StrPath | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
) -> Results:
    """Fit every method to the same splits of every dataset, and score them all alike.

    Parameters
    ----------
    $datasets
    methods : list, or dict by name
        Names such as "gle" or "gle nu=0", estimators, `MethodSpec` and `Imported` objects.
    $design $running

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
    study = Study(
        datasets,
        methods,
        split=split,
        groups=groups,
        folds=folds,
        repeats=repeats,
        test_size=test_size,
        seed=seed,
        metrics=metrics,
        sweep=sweep,
        learning_curve=learning_curve,
        report=report,
        time_limit=time_limit,
        hide_labels=hide_labels,
        unknown_labels=unknown_labels,
        pooled=pooled,
        convention=convention,
    )
    return study.run(folder, n_jobs=n_jobs, scheduler=scheduler)
