"""The Run view: setting a study up, following its run, and keeping both in a folder."""

import math
import os
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from glebridge._wording import counted, listed
from glebridge.errors import Notice, OptionError
from glebridge.experiments import Results, StudySpec, plain_spec
from glebridge.metrics import Metric
from glebridge.widgets import layout
from glebridge.widgets.data_view import DataView
from glebridge.widgets.layout import Checkboxes
from glebridge.widgets.method_list import MethodList
from glebridge.widgets.run_progress import progress_html, troubles_html
from glebridge.widgets.split_form import SplitForm
from glebridge.widgets.state.controls import Controls
from glebridge.widgets.state.dataset_list import DatasetList, nearby
from glebridge.widgets.state.method_entries import MethodEntry, entries_for
from glebridge.widgets.state.running import RunElsewhere, Running, WouldReplace, run_under_way
from glebridge.widgets.state.workspace import Workspace, finished_fits
from glebridge.widgets.view import Question, View

_POLL_SECONDS = 0.2
_MOST_FITS = 100_000


class RunView(View):
    """Tick datasets and methods, set their options and the splits, and run them in the background.

    Parameters
    ----------
    datasets : path, Dataset, DataSpec, list of them, or DataView, default=None
        As for `DataView`, or a `DataView`, whose datasets are then followed.
    methods : list, or dict by name, default=None
        Those ticked at first, as for `compare`: names, estimators or `MethodSpec`. By default
        gle, clems and meka:CC, or br if there is no Java.
    folder : path, default=None
        Where the results and the controls are kept, and are taken up from. Without one, they last
        as long as the kernel.
    metrics : list of str or Metric, default=None
        The study's measures, as for `compare`. None is all that are built in.
    """

    def __init__(
        self,
        datasets: Any = None,
        methods: Any = None,
        *,
        folder: str | os.PathLike[str] | None = None,
        metrics: str | Metric | Iterable[str | Metric] | None = None,
    ) -> None:
        super().__init__()
        self._data = datasets if isinstance(datasets, DataView) else None
        self._available = self._data._available if self._data else DatasetList("")
        self._results: Results | None = None
        self._running: Running | None = None
        self._saved: dict[str, Any] | None = None  # the controls; None while they are being set
        self._broken: dict[str, bool] = {}  # whether each is to be ticked once it is mended
        self._shown = Controls()  # as they were last set, for what no control holds
        self._lay_out()
        self._given_methods: list[MethodEntry] | None = None
        self._metrics = None
        with self._messages.catching():
            if datasets is not None and not self._data:
                self._available.add(datasets)
        with self._messages.catching():
            self._metrics = StudySpec(metrics=metrics).measures
        if methods is not None:
            self._given_methods = []
            with self._messages.catching():
                self._given_methods = entries_for(methods)
        self._given_data = list(self._available.specs.values())
        self._arguments = [plain_spec(spec) or spec.name for spec in self._given_data]
        self._arguments += [entry.plain() for entry in self._given_methods or ()]
        if self._data:
            self._lock = self._data._lock  # each changes what the other shows
            self._data._listeners.append(self._offer)
            self._data._catch_up = self._catch_up
        self._workspace = Workspace("", self._metrics)
        with self._lock:
            self._set(None, None)
            with self._messages.catching():
                self._open("" if folder is None else os.fspath(folder), is_first=True)

    @property
    def results(self) -> Results | None:
        """Those of the latest run, which grow while it goes on, or else those in the folder."""
        return self._results

    def start(self) -> None:
        """Click Run, and agree to replace any results. `wait` returns when the run has ended."""
        self._act(lambda: self._start(may_replace=True))

    def stop(self) -> None:
        """Click Stop. Finished fits are kept, and the next run does not repeat them."""
        with self._lock:
            if self._running is not None:
                self._stop.disabled = True
                self._tell("Stopping")
                self._running.stop()

    def close(self) -> None:
        """Stop any run that this kernel makes, and remove the view."""
        if running := getattr(self, "_running", None):
            running.close()
        super().close()

    def _come_to_rest(self, timeout: float) -> None:
        if self._running is None:
            self.wait(timeout)

    def _lay_out(self) -> None:
        self._datasets, self._on_datasets = Checkboxes(all_or_none=True), w.HTML()
        self._methods, self._splits = MethodList(self._act, self._changed), SplitForm()
        self._run = w.Button(description="Run", icon="play", button_style="primary")
        self._stop = w.Button(description="Stop", icon="stop", disabled=True)
        self._bar = w.IntProgress(layout={"width": "220px", "display": "none"})
        self._status, self._progress = w.HTML(), w.HTML()
        self._question = Question(self._act)
        self._earlier, self._bring = w.Dropdown(), w.Button(description="Bring back")
        self._history = layout.row(layout.field("Earlier studies", self._earlier, 620), self._bring)
        self._arrange(
            layout.heading("Datasets"),
            self._datasets,
            self._on_datasets,
            layout.heading("Methods"),
            self._methods,
            layout.heading("Splits"),
            self._splits,
            layout.classed(layout.row(self._run, self._stop, self._bar, self._status), "gb-bar"),
            self._question,
            self._messages,
            self._progress,
            layout.classed(self._history, "gb-bar"),
        )
        self._on_change([self._datasets, *self._splits.controls], self._changed)
        self._on_change([self._splits.folder], self._folder_typed)
        self._on_click(self._splits.forget, self._changed)
        self._run.on_click(self._clicked)
        self._stop.on_click(lambda _: self.stop())
        self._on_click(self._bring, self._offer_earlier)

    def _open(self, folder: str, *, is_first: bool = False) -> None:
        """Turn to a folder's study and controls, and follow any run there."""
        running = run_under_way(folder, self._arguments)
        if folder:
            workspace = Workspace(folder, self._metrics)
            results = running.results if running else workspace.latest()
            controls = workspace.controls(results)
        elif running is not None:
            workspace, results, controls = running.workspace, running.results, running.controls
            if workspace.folder:
                self._open(workspace.folder, is_first=is_first)
                return
        else:
            return
        self._move_to(workspace, bring=controls is None)
        self._set(controls, results, is_first=is_first)
        if running is None and workspace.store.has_run():
            running = RunElsewhere(workspace, results)
        if self._running is not None:
            return  # it is followed already
        if running is not None:
            self._follow(running)
        elif controls is not None:
            self._say(f"The datasets, methods and splits are those in {folder}, where runs go.")
            ticked = [row.plain() for row in self._methods.entries]
            if others := [r.title for r in self._given_methods or () if r.plain() not in ticked]:
                self._say(f"Not ticked as the cell gives them: {listed(others)}")

    def _catch_up(self) -> bool:
        """Take over another page's newer work, if there is any. This comes before any writing."""
        if not self._workspace.is_stale():
            return False
        self._question.drop()
        self._open(self._workspace.folder)
        for view in filter(None, [self, self._data]):
            view._say(
                f"Another page has changed {self._workspace.folder}, so this one now shows what "
                "is there. If your last change has gone, make it again.",
                "warning",
            )
        return True

    def _start_from(self, results: Results) -> None:
        """Set the controls to a study that runs leave alone, unless the folder has its own."""
        with self._lock, self._messages.catching():
            if self._running is None and not self._workspace.is_used():
                self._set(Controls.of(results), results, is_first=True)

    def _move_to(self, workspace: Workspace, *, bring: bool) -> None:
        uploads = nearby(workspace.store.uploads) if workspace.folder else None
        self._available.keep_uploads_in(uploads, bring=bring)
        self._workspace = workspace
        self._show_folder()

    def _show_folder(self) -> None:
        with self._quietly():
            self._splits.folder.value = self._workspace.folder

    def _folder_typed(self) -> None:
        folder = self._splits.folder.value.strip()
        self._question.drop()
        if folder == self._workspace.folder or (folder and self._workspace.is_at(folder)):
            self._workspace.folder = folder
            return
        if self._catch_up():
            return
        try:
            workspace = Workspace(folder, self._metrics)
            if not workspace.is_used():
                if self._results is not None:
                    self._workspace.store.copy_to(workspace.store, self._results)
                self._move_to(workspace, bring=True)
                self._save()
                self._show_results(workspace.latest())
                self._say(f"All is now kept in {folder}." if folder else "Nothing more is kept.")
                return
            store = workspace.store
            holds = f": {store.summary()}" if store.exists() else ""
        except Exception:
            self._show_folder()
            raise
        text = f"{folder} holds another study{holds}. {self._on_leaving()}"
        self._question.ask(text, "Open that study", lambda: self._open(folder), self._show_folder)

    def _on_leaving(self) -> str:
        if self._workspace.folder:
            return f"What is shown now stays in {self._workspace.folder}."
        return (
            "What is shown now is in no folder, and will be lost unless you name a new one first."
        )

    def _offer_earlier(self) -> None:
        file: Path = self._earlier.value

        def bring_back() -> None:
            if self._catch_up():
                return
            results = self._workspace.bring_back(file)
            assert results is not None
            controls = Controls.of(results).offering_all_of(self._controls())
            controls = controls.with_objects(self._given_data, self._given_methods or [])
            as_then = controls.with_rows_of(results)
            self._show(as_then, results)
            self._save()
            self._say("That study is back, with its datasets, methods and splits.")
            if newer := [name for name in as_then.datasets if name not in controls.datasets]:
                self._say(f"Data that has changed since is listed, unticked, as {listed(newer)}.")

        if finished_fits(self._results):
            text = "The study that is shown now then joins the earlier ones."
            self._question.ask(text, "Bring it back", bring_back)
        else:
            bring_back()

    def _set(
        self, controls: Controls | None, results: Results | None, *, is_first: bool = False
    ) -> None:
        """Show these controls. The cell's arguments take effect only at first."""
        datasets, rows = self._given_data, self._given_methods or []
        if controls is None or is_first:
            controls = controls or Controls(rows=self._first_rows())
            controls = controls.following_datasets(datasets).following_rows(rows)
        self._show(controls.with_objects(datasets, rows), results)

    def _show(self, controls: Controls, results: Results | None) -> None:
        spec = replace(controls.spec, metrics=None) if self._metrics else controls.spec
        is_other = list(controls.datasets.items()) != list(self._available.specs.items())
        self._saved, self._shown = None, controls
        self._available.specs, self._available.broken = controls.datasets, set(controls.broken)
        self._broken = dict.fromkeys(controls.broken, True)
        ticked = [name for name in controls.datasets if name in controls.ticked]
        try:
            with self._quietly():
                self._datasets.offer(controls.datasets, ticked)
                self._methods.show(controls.rows, controls.unticked_rows)
                self._splits.show(spec.options, controls.jobs)
            if self._data and is_other:
                self._data._offer(ticked)
        finally:
            self._saved = self._controls().to_plain()
        self._offer()
        self._count()
        self._progress.value = ""
        self._show_results(results)
        self._forget("progress")
        if results is not None and self._running is None:
            show = partial(setattr, self._progress, "value")
            self._in_background("", partial(_progress_of, results), show, key="progress")
        if controls.missing:
            self._say(f"Not listed until it is there again: {listed(controls.missing)}", "warning")

    def _first_rows(self) -> list[MethodEntry]:
        if self._given_methods is not None:
            return self._given_methods
        return entries_for(["gle", "clems", "meka:CC" if self._methods.has_java else "br"])

    def _controls(self) -> Controls:
        return replace(
            self._shown,
            spec=StudySpec(tuple(self._available.specs.values()), **self._splits.options()),
            ticked=list(self._datasets.value),
            rows=self._methods.entries,
            unticked_rows=list(self._methods.unticked),
            broken=sorted(self._available.broken),
            jobs=self._splits.jobs.value,
        )

    def _show_results(self, results: Results | None) -> None:
        self._results = results
        earlier = self._earlier.options = self._workspace.store.earlier(results)
        self._earlier.index = 0 if earlier else None
        layout.set_visible(self._history, bool(earlier))
        self._notify()

    def _offer(self) -> None:
        """Follow the list of datasets. New ones are ticked, and broken ones are not."""
        names, broken = list(self._available.specs), self._available.broken
        ticked = {*self._datasets.value, *(names - self._datasets.boxes.keys())}
        ticked |= {name for name in self._broken.keys() - broken if self._broken.pop(name)}
        for name in broken - self._broken.keys():
            self._broken[name] = name in ticked
            ticked.discard(name)
        with self._quietly():
            self._datasets.offer(names, ticked)
        for name, box in self._datasets.boxes.items():
            (box.add_class if name in broken else box.remove_class)("gb-broken")
        hint = f"Cannot be read: {listed(sorted(broken))}. Mend or remove under Data."
        hint = hint * bool(broken) if names else "There are none yet."
        self._on_datasets.value = hint and layout.block(hint, "hint")
        self._changed()

    def _changed(self) -> None:
        with self._lock:
            if self._saved is not None and self._controls().to_plain() != self._saved:
                if self._splits.folder.value.strip() == self._workspace.folder:
                    self._question.drop()  # it was about other controls
                self._count()
                with self._messages.catching():
                    if not self._catch_up():
                        self._save()

    def _save(self) -> None:
        self._saved = self._controls().to_plain()
        self._workspace.save(self._saved, self._results)

    def _sizes(self) -> tuple[int, int, int]:
        return len(self._datasets.value), len(self._methods.rows), self._splits.count

    def _count(self) -> None:
        if self._running is None:
            sizes = self._sizes()
            by_dataset = self._splits.is_by_dataset
            nouns = ["dataset", "method", "repeat" if by_dataset else "split"]
            factors = " × ".join(map(counted, sizes, nouns))
            fits, points = math.prod(sizes), self._splits.points
            more = ""
            if points:
                more = f", and up to {fits * points:,} more at {counted(points, 'point')}"
            if self._splits.options()["split"] == "auto" and self._may_have_own_splits():
                more += ", but a dataset that comes split keeps its own split"
            self._tell(f"{factors} = {counted(fits, 'fit')}{' for each fold' * by_dataset}{more}")
            layout.set_visible(self._bar, False)

    def _may_have_own_splits(self) -> bool:
        specs = [self._available.specs.get(name) for name in self._datasets.value]
        return any(spec.test is not None or len(spec.paths) != 1 for spec in filter(None, specs))

    def _tell(self, text: str) -> None:
        self._status.value = layout.block(text, "status")

    def _clicked(self, _: object) -> None:
        if self._running is None:  # or this is a double click's second half
            self._act(self._start)

    def _start(self, *, may_replace: bool = False) -> None:
        if self._running is not None:
            raise OptionError("a run is under way; stop it first")
        if self._splits.folder.value.strip() != self._workspace.folder:
            self._folder_typed()  # its question is still open
            return
        self._question.drop()
        if self._catch_up():
            return
        folder = self._workspace.folder
        if folder and (run_under_way(folder) or self._workspace.store.has_run()):
            self._open(folder)
            return
        n_datasets, n_methods, n_splits = self._sizes()
        entries = self._methods.entries
        if not (n_datasets and n_methods):
            raise OptionError(f"tick at least one {'method' if n_datasets else 'dataset'}")
        stored = self._results.methods if self._results else []
        if lacking := [each.title for each in entries if each.is_kept and each.title not in stored]:
            raise OptionError(f"{listed(lacking)} cannot be fitted as it is; see its row above")
        if all(entry.is_kept for entry in entries):
            raise OptionError("of these methods only the results are stored; tick one more")
        if n_datasets * n_methods * n_splits * (1 + self._splits.points) > _MOST_FITS:
            raise OptionError(f"that is over {_MOST_FITS:,} fits; use fewer folds or repeats")
        self._splits.check()
        controls = self._controls()
        spec = controls.ticked_study()
        spec = replace(spec, metrics=self._metrics or spec.metrics)
        running = Running(self._workspace, controls, self._results, self._arguments)
        self._save()
        running.start(spec, may_replace=may_replace, around=self._messages.catching)
        self._follow(running)

    def _follow(self, running: Running) -> None:
        self._set_running(running)
        self._tell(running.preparing)
        layout.set_visible(self._bar, False)

        def go_on() -> None:  # a control may have changed while the data was read
            self._start(may_replace=running.controls.to_plain() == self._saved)

        def work() -> None:
            ending = "The run ended with an error."
            try:
                ending = self._watch(running)
            finally:
                with self._lock:
                    self._set_running(None)
                    self._tell(ending)
                    self._methods.update_java_note()
                    self._show_results(running.results)
            if isinstance(running.error, WouldReplace):
                self._question.ask(Notice(running.error), "Run anyway", go_on)
            elif running.error is not None:
                raise running.error

        self._in_background("", work)

    def _set_running(self, running: Running | None) -> None:
        self._running, self._stop.disabled = running, running is None
        self._run.disabled = self._bring.disabled = running is not None
        self._splits.folder.disabled = running is not None

    def _watch(self, running: Running) -> str:
        """Show the run until it ends, and say how it did."""
        shown, has_ended = None, False
        while not has_ended:
            has_ended = running.has_ended(_POLL_SECONDS)
            if (growing := running.growing) is None:
                self._tell("Stopping" if running.stopping.is_set() else running.preparing)
                continue
            statuses = growing.statuses()
            done, total = statuses.total() - statuses["pending"], statuses.total()
            state = f"{done:,} of {counted(total, 'fit')}"
            if running.began is not None:
                state += " in {}:{:02}".format(*divmod(int(time.monotonic() - running.began), 60))
            self._tell(f"{'Stopping' if running.stopping.is_set() else 'Running'}: {state}")
            if (growing, done) != shown:
                self._bar.max, self._bar.value, shown = total, done, (growing, done)
                layout.set_visible(self._bar, True)
                self._progress.value = _progress_of(growing)
                self._results = running.results
                self._notify()
        if growing is None:
            if running.error is None or isinstance(running.error, WouldReplace):
                return "Nothing was run."
            return "Nothing was run. See why below."
        if running.error is not None:
            return "The run ended with an error."
        if done < total:
            ending = f"Stopped after {state}. Run goes on from there."
            if running.results is None or running.results is growing:
                return ending
            self._progress.value = _progress_of(running.results)
            return f"{ending} The results from before are shown again."
        lacking = total - finished_fits(growing)
        return f"Finished: {state}" + (f", {lacking:,} without a result." if lacking else ".")


def _progress_of(results: Results) -> str:
    return progress_html(results) + troubles_html(results, results.notes(only_warnings=True))
