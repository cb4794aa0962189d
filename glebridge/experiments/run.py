"""A study that is under way in the background."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress

from glebridge._wording import counted, warn
from glebridge.errors import DataError, GlebridgeError
from glebridge.experiments.files_read import Inspection, changed_files
from glebridge.experiments.keys import JARS
from glebridge.experiments.notes import note_on_failures
from glebridge.experiments.plan import Job, Plan
from glebridge.experiments.results import Results
from glebridge.experiments.store import PENDING, Outcome, Store
from glebridge.experiments.worker_main import SOURCE
from glebridge.experiments.workers import POLL_SECONDS
from glebridge.progress import report

Backend = Callable[[Sequence[Job], Callable[[Job, Outcome], None], threading.Event], None]


class StoppedElsewhere(GlebridgeError, CancelledError):
    """An error, so that no script takes the fits that are done for the whole study."""


class Run:
    """A study that is under way in the background. Get one from `Study.start`.

    Parameters
    ----------
    plan, store, backend, on_cell, resources, inspect : internal
        Supplied by `Study.start`.

    Attributes
    ----------
    results : Results
        They grow as fits finish.
    error : exception or None
        What ended the run early, if anything did. A failed fit does not.
    """

    def __init__(
        self,
        plan: Plan,
        store: Store,
        backend: Backend,
        *,
        on_cell: Callable[["Run"], None] | None,
        resources: ExitStack,
        inspect: Inspection,
    ) -> None:
        self._store, self._cells, self._on_cell = store, plan.manifest.all_cells, on_cell
        self._outcomes = _prepare(store, plan, inspect)
        self.results = Results(
            store, plan.manifest, self._outcomes, metrics=plan.spec.measures, inputs=plan.inputs
        )
        self._cancelled, self._ended = threading.Event(), threading.Event()
        self.error: BaseException | None = None
        work = backend, _unfinished(plan.jobs, self._outcomes), resources.pop_all()
        threading.Thread(target=self._work, args=work, name="glebridge-run", daemon=True).start()
        threading.Thread(target=self._heed_stop, daemon=True).start()

    @property
    def running(self) -> bool:
        """Whether the run has yet to end."""
        return not self._ended.is_set()

    @property
    def progress(self) -> tuple[int, int]:
        """How many fits are no longer pending, and how many there are."""
        outcomes = [self._outcomes[cell.key].under(cell.time_limit) for cell in self._cells]
        return sum(outcome.status != "pending" for outcome in outcomes), len(outcomes)

    def cancel(self) -> None:
        """Stop the fits, without waiting. Finished fits are kept, and the others stay pending."""
        self._cancelled.set()

    def join(self, timeout: float | None = None) -> bool:
        """Wait for the end as `wait` does, but raise nothing and warn of nothing.

        Parameters
        ----------
        timeout : float, optional
            The most seconds to wait.

        Returns
        -------
        bool
            Whether the run has ended.
        """
        return self._ended.wait(timeout)

    def wait(self, timeout: float | None = None) -> Results:
        """Wait for the end, and warn of failed fits and of rows left out. Ctrl-C cancels the run.

        Parameters
        ----------
        timeout : float, optional
            After this many seconds TimeoutError is raised, and the run goes on.

        Returns
        -------
        Results
            Every fit, with those that a cancelled run did not finish as pending.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        try:
            self._follow(deadline)
        except BaseException:
            self.cancel()
            self._ended.wait()
            raise
        if self.running:
            raise TimeoutError(f"the run has not ended after {timeout:g} s")
        if self.error is not None:
            raise self.error
        failures = note_on_failures(self.results._snapshot())
        for note in [*self.results.notes(only_warnings=True), *failures]:
            warn(note)
        return self.results

    def _follow(self, deadline: float) -> None:
        told, ended = None, False
        while not ended and time.monotonic() < deadline:
            ended = self._ended.wait(POLL_SECONDS)
            if (progress := self.progress) != told:
                report("Fits", *(told := progress))

    def _heed_stop(self) -> None:
        while not self._ended.wait(POLL_SECONDS):
            if self._store.is_asked_to_stop():
                self.error = StoppedElsewhere(
                    f"the run in {self._store.folder} was stopped from a workbench. Its finished "
                    "fits are kept, and running it again goes on from there"
                )
                self.cancel()

    def _work(self, backend: Backend, jobs: list[Job], resources: ExitStack) -> None:
        try:
            with resources:
                if jobs:
                    backend(jobs, self._finish, self._cancelled)
        except BaseException as error:
            self.error = error
        finally:
            self._ended.set()

    def _finish(self, job: Job, outcome: Outcome) -> None:
        if outcome.status != "pending":
            self._store.write_outcome(job.key, outcome)
            self._outcomes[job.key] = outcome.without_arrays()
            if self._on_cell is not None:
                self._on_cell(self)


def _prepare(store: Store, plan: Plan, inspect: Inspection) -> dict[str, Outcome]:
    """Put the study in the store, and return what is there for each of its cells."""
    outcomes = {job.key: _reusable(store, job) for job in plan.jobs}
    changed = changed_files({key: each.files for key, each in outcomes.items()}, inspect)
    causes = [f"the file {name}, which a fit read," for name in changed.values()]
    if store.exists() and (causes := causes + _outdated(store, plan)):
        warn(
            f"{counted(len(causes), 'stored fit')} in {store.folder} cannot be reused, because "
            f"{causes[0]} has changed. The earlier results are kept in {store.keep_copy()}"
        )
    for name, arrays in plan.arrays.items():
        store.write_input(name, arrays)
    for key in changed:
        store.forget(key)
        outcomes[key] = PENDING
    outcomes = {key: store.read_outcome(key, arrays=False) for key in plan.kept} | outcomes
    for key, outcome in plan.imported.items():
        store.write_outcome(key, outcome)
        outcomes[key] = outcome.without_arrays()
    store.write_manifest(plan.manifest)
    return outcomes


def _outdated(store: Store, plan: Plan) -> list[str]:
    """For each stored fit that other code of ours or other jars made, which of the two it is."""
    jars = {job.key: job.method.made_with.get(JARS) for job in plan.jobs}
    jars_of = {(cell.dataset, cell.method): jars.get(cell.key) for cell in plan.manifest.cells}
    causes, kept = [], set(plan.kept)
    for cell in {cell.key: cell for cell in store.read_manifest().all_cells}.values():
        with suppress(DataError):  # a damaged cell has nothing to keep
            outcome = store.read_outcome(cell.key, arrays=False)
            then, now = outcome.versions, jars_of.get((cell.dataset, cell.method))
            if outcome.status != "done" or not then or cell.key in kept:  # or imported
                continue
            if then.get(SOURCE) != plan.source:
                causes.append("glebridge's own code")
            elif now and then.get(JARS, now) != now:
                causes.append("the version of MEKA, Weka or another jar")
    return causes


def _reusable(store: Store, job: Job) -> Outcome:
    """A damaged cell is run again, and so is a failed one, whose cause may have gone."""
    try:
        outcome = store.read_outcome(job.key, arrays=True)
    except DataError:
        outcome = PENDING
    if outcome.status in ("done", "timeout"):
        return outcome.without_arrays()
    store.forget(job.key)
    return PENDING


def _unfinished(jobs: Sequence[Job], outcomes: dict[str, Outcome]) -> list[Job]:
    """Methods that differ only in name or time limit share a job, with the longest limit."""
    chosen: dict[str, Job] = {}
    for job in jobs:
        if outcomes[job.key].under(job.time_limit).status == "pending":
            rivals = chosen.get(job.key, job), job
            chosen[job.key] = max(rivals, key=lambda each: each.time_limit or math.inf)
    return list(chosen.values())
