"""A run that outlives the view that began it, so that any view in this kernel can follow it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, suppress
from typing import Any

from glebridge.errors import GlebridgeError
from glebridge.experiments import Results, Run, StudySpec, call_in_worker
from glebridge.java import fetch_jars
from glebridge.widgets.state.controls import Controls
from glebridge.widgets.state.method_entries import lacks_jars
from glebridge.widgets.state.take_away import script_of
from glebridge.widgets.state.workspace import Workspace, finished_fits

_POLL_SECONDS = 0.05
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
    """

    def __init__(
        self, workspace: Workspace, controls: Controls, results: Results | None, arguments: Any
    ) -> None:
        self.workspace, self.controls = workspace, controls
        self.results, self.arguments = results, arguments
        self.run: Run | None = None
        self.preparing = _READING  # what is being done until there is a run
        self.error: BaseException | None = None
        self.stopping, self.ended = threading.Event(), threading.Event()
        self.began = time.monotonic()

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
                    with suppress(CancelledError):
                        self._run(spec, may_replace=may_replace)
                except BaseException as error:
                    self.error = error
            _UNDER_WAY.remove(self)
            self.ended.set()

        _UNDER_WAY.append(self)
        threading.Thread(target=work, name="glebridge-run", daemon=True).start()

    def _run(self, spec: StudySpec, *, may_replace: bool) -> None:
        self.workspace.take_over(self.results)
        self._fetch_any_jars()
        store = self.workspace.store
        plan = store.plan(spec, self.results, (row.plain() for row in self.controls.rows))
        if self.stopping.is_set():
            return
        before = self.workspace.latest()
        if not may_replace and before and (loss := store.loss(before, plan)):
            raise WouldReplace(f"{loss} “Earlier studies” can bring them back.")
        run = store.start(plan, self.controls.jobs)
        self._see_through(run, plan.spec)
        self._put_back(before)

    def _fetch_any_jars(self) -> None:
        """In a worker, so that Stop need not wait for a slow download."""
        if lacks_jars(self.controls.rows):
            self.preparing = "Fetching MEKA and MULAN (12 MB, once)"
            call_in_worker(fetch_jars, self.stopping.is_set)
            self.preparing = _READING

    def _see_through(self, run: Run, spec: StudySpec) -> None:
        try:
            self.results, self.run = run.results, run
            run.results.script = script_of(spec)
            while not (run.join(_POLL_SECONDS) or self.stopping.is_set()):
                pass
        finally:
            run.cancel()
            run.join()
        if run.error is not None:
            raise run.error

    def _put_back(self, before: Results | None) -> None:
        if before is None or self.run is None or len(set(self.run.progress)) == 1:
            return
        is_other = before.checksum != self.run.results.checksum
        if is_other and finished_fits(before) >= max(finished_fits(self.results), 1):
            self.results = self.workspace.bring_back(before)


def run_under_way(folder: str, arguments: Any = None) -> Running | None:
    """The run in this folder, or with no folder one that a cell with these arguments began."""
    for each in reversed(_UNDER_WAY[:]):
        if each.workspace.is_at(folder) if folder else each.arguments == arguments:
            return each
    return None
