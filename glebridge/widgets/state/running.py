"""A run that outlives the view that began it, so that any view of its folder can follow it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, suppress
from typing import Any

from glebridge.errors import GlebridgeError
from glebridge.experiments import Results, StudySpec, call_in_worker
from glebridge.java import fetch_jars
from glebridge.widgets.state.controls import Controls
from glebridge.widgets.state.method_entries import lacks_jars
from glebridge.widgets.state.take_away import script_of
from glebridge.widgets.state.workspace import Workspace, finished_fits

_POLL_SECONDS = 0.05
_FOLDER_SECONDS = 0.5
_READING = "Reading the data"
_UNDER_WAY: list["Running"] = []


class WouldReplace(GlebridgeError):
    """Nothing was run, because finished results would have gone out of view."""


class Running:
    """`arguments` are those of the view's cell, by which that cell finds the run again.

    Attributes
    ----------
    results : Results or None
        What to show: those from before, and the run's once it has begun. If it is stopped with
        no more finished fits than they had, those from before are put back.
    growing : Results or None
        The run's own, once it has begun.
    """

    def __init__(
        self, workspace: Workspace, controls: Controls, results: Results | None, arguments: Any
    ) -> None:
        self.workspace, self.controls = workspace, controls
        self.results, self.arguments = results, arguments
        self.growing: Results | None = None
        self.preparing = _READING  # what is being done until there is a run
        self.error: BaseException | None = None
        self.stopping, self.ended = threading.Event(), threading.Event()
        self.began: float | None = time.monotonic()

    def stop(self) -> None:
        self.stopping.set()

    def has_ended(self, patience: float) -> bool:
        return self.ended.wait(patience)

    def close(self) -> None:
        """A view that followed it is closed."""
        self.stop()

    def start(
        self,
        spec: StudySpec,
        *,
        may_replace: bool,
        around: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`around` is entered on the run's thread, to catch its warnings."""

        def work() -> None:
            with around():
                try:
                    self.workspace.take_over(self.results)
                    with suppress(CancelledError), self.workspace.store.writing():
                        self._run(spec, may_replace=may_replace)
                except BaseException as error:
                    self.error = error
            _UNDER_WAY.remove(self)
            self.ended.set()

        _UNDER_WAY.append(self)
        threading.Thread(target=work, name="glebridge-run", daemon=True).start()

    def _run(self, spec: StudySpec, *, may_replace: bool) -> None:
        self._fetch_any_jars()
        store = self.workspace.store
        plan = store.plan(spec, self.results, (row.plain() for row in self.controls.rows))
        if self._is_to_stop():
            return
        before = self.workspace.latest()
        if not may_replace and before and (loss := store.loss(before, plan)):
            raise WouldReplace(f"{loss} “Earlier studies” can bring them back.")
        run = store.start(plan, self.controls.jobs)
        try:
            self.results = self.growing = run.results
            run.results.script = script_of(plan.spec)
            while not (run.join(_POLL_SECONDS) or self._is_to_stop()):
                pass
        finally:
            run.cancel()
            run.join()
        if run.error is not None and not isinstance(run.error, CancelledError):
            raise run.error
        is_other = before is not None and before.checksum != run.results.checksum
        is_less = finished_fits(before) >= max(finished_fits(run.results), 1)
        if before and is_other and is_less and run.results.statuses()["pending"]:
            self.results = self.workspace.bring_back(before)

    def _is_to_stop(self) -> bool:
        return self.stopping.is_set() or self.workspace.store.is_asked_to_stop()

    def _fetch_any_jars(self) -> None:
        """In a worker, so that Stop need not wait for a slow download."""
        if lacks_jars(self.controls.rows):
            self.preparing = "Fetching MEKA and MULAN (12 MB, once)"
            call_in_worker(fetch_jars, self._is_to_stop)
            self.preparing = _READING


class RunElsewhere(Running):
    """The run of another process, as far as its folder shows it."""

    def __init__(self, workspace: Workspace, results: Results | None) -> None:
        super().__init__(workspace, Controls(), results, None)
        self.began = None
        self._stamp: int | None = None

    def stop(self) -> None:
        self.workspace.store.ask_to_stop()
        self.stopping.set()

    def has_ended(self, patience: float) -> bool:
        is_closed, store = self.ended.wait(_FOLDER_SECONDS), self.workspace.store
        goes_on = store.has_run()  # first, so that no last fit is missed
        if (stamp := store.study_stamp()) != self._stamp:
            self._stamp, self.results = stamp, self.workspace.latest()
            if goes_on or self.growing is None:  # or the study from before was put back
                self.growing = self.results
        elif self.results is not None:
            store.catch_up(self.results)
        return is_closed or not goes_on

    def close(self) -> None:
        self.ended.set()


def run_under_way(folder: str, arguments: Any = None) -> Running | None:
    """This kernel's run in the folder, or with none the one that a cell like this began."""
    for each in reversed(_UNDER_WAY[:]):
        if each.workspace.is_at(folder) if folder else each.arguments == arguments:
            return each
    return None
