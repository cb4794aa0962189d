"""The workbench: every view in a tab of its own, and what passes between them."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ipywidgets as w

from glebridge.data import Dataset
from glebridge.errors import DataError
from glebridge.experiments import Results
from glebridge.formats import find_datasets
from glebridge.metrics import Metric
from glebridge.widgets import layout
from glebridge.widgets.data_view import DataView
from glebridge.widgets.inside_views import InsideCLEMS, InsideView
from glebridge.widgets.results_views import CompareView, ResultsOrFolder, TakeAwayView
from glebridge.widgets.run_view import RunView
from glebridge.widgets.side_by_side import SideBySide
from glebridge.widgets.slider_views import InsideGLE, InsideLeastCost
from glebridge.widgets.state.dataset_list import nearby
from glebridge.widgets.state.method_entries import MethodEntry
from glebridge.widgets.view import View

_TITLES = ["Data", "Run", "Compare", "Side by side"]
_TITLES += ["Inside GLE", "Inside CLEMS", "Inside LeastCost", "Take away"]


class Workbench(View):
    """Compare our methods with MEKA's and MULAN's on your datasets, without writing more code.

    Parameters
    ----------
    datasets : path, Dataset, DataSpec or list of them, default=None
        A folder of data files, with two levels of subfolders, or anything that `compare` takes.
        The folder of a stored experiment also serves as `folder`.
    methods : list, or dict by name, default=None
        Those ticked at first, as for `compare`: names, estimators or `MethodSpec`. None is gle,
        clems and meka:CC, or br if there is no Java.
    metrics : list of str or Metric, default=None
        The study's measures, as for `compare`. Compare offers them before the built-in ones.
    results : Results or path, default=None
        An experiment to show. Runs do not change it.
    folder : path, default=None
        Where the results, the uploads and the controls of Data and Run are kept. The workbench
        starts as it was left there, or as `compare` or the command line set its study up.
    uploads : path, default="uploads"
        Uploaded files are kept in a new folder inside this one.
    """

    def __init__(
        self,
        datasets: Any = None,
        methods: Any = None,
        *,
        metrics: str | Metric | Iterable[str | Metric] | None = None,
        results: ResultsOrFolder | None = None,
        folder: str | os.PathLike[str] | None = None,
        uploads: str | os.PathLike[str] = "uploads",
    ) -> None:
        super().__init__()
        if results is None and _is_experiment(datasets):
            if folder is None and not isinstance(datasets, Results):
                folder = datasets
            else:
                results = datasets
            if isinstance(datasets, Results) or not _holds_data(Path(datasets).expanduser()):
                datasets = None
        self._data = DataView(datasets, uploads=uploads)
        self._run = RunView(self._data, methods, folder=folder, metrics=metrics)
        self._compare = CompareView(self._run.results if results is None else results)
        self._take_away = TakeAwayView()
        self._side_by_side = SideBySide()
        self._inside_gle = _InsidePage(InsideGLE(), "gle", self._data, self._run)
        self._inside_clems = _InsidePage(InsideCLEMS(), "clems", self._data, self._run)
        self._inside_cost = _InsidePage(InsideLeastCost(), "least-cost", self._data, self._run)
        pages = [self._data, self._run, self._compare, self._side_by_side]
        pages += [self._inside_gle, self._inside_clems, self._inside_cost, self._take_away]
        self._tabs = layout.classed(w.Tab(pages, titles=_TITLES), "gb-tabs")
        self._set_content(self._tabs)
        self._results = self._compare.results
        if results is not None and self._results is not None:
            self._run._start_from(self._results)
        self._followed = self._results if results is None else self._run.results
        self._outdated: set[Any] = {self._side_by_side, self._take_away}
        self._passing = threading.RLock()
        self._tabs.observe(self._turned, "selected_index")
        self._data._listeners.append(self._refresh)
        self._run._listeners.append(self._follow)
        self._compare._listeners.append(self._opened)
        self._follow()  # a run under way may have gone on meanwhile
        if self._run._running is not None:
            self._tabs.selected_index = pages.index(self._run)
        elif results is not None or self._results is not None:
            self._tabs.selected_index = pages.index(self._compare)

    @property
    def results(self) -> Results | None:
        """Those of the latest run, or of the experiment that was opened."""
        return self._results

    @property
    def dataset(self) -> Dataset | None:
        """The one chosen under Data, once it is read."""
        return self._data.dataset

    def wait(self, timeout: float | None = None) -> None:
        """Wait for each view in turn, so also for a run.

        Parameters
        ----------
        timeout : float, default=None
            The seconds for each view, after which TimeoutError is raised. None is no limit.
        """
        for page in self._tabs.children:
            getattr(page, "view", page).wait(timeout)

    def close(self) -> None:
        """Stop any run that this kernel makes, and remove the widget."""
        if hasattr(self, "_run"):
            self._run.close()
            self._data.close()
        for page in self._tabs.children if hasattr(self, "_tabs") else ():
            if isinstance(page, _InsidePage):
                page.view.close()
        super().close()

    def _come_to_rest(self, timeout: float) -> None:
        for page in self._tabs.children:
            getattr(page, "view", page)._come_to_rest(timeout)

    def _follow(self) -> None:
        """Show a run's results, unless a stored experiment was opened since it began."""
        results = self._run.results
        if results is not self._followed or results is self._results:
            self._followed = results
            self._spread(results)

    def _opened(self) -> None:
        """Turn to the folder that Compare has opened. During a run it is only shown."""
        results = self._compare.results
        if results is not None and self._run._running is None:
            folder = nearby(results.folder)
            self._run._act(lambda: self._run._open(str(folder)))
        else:
            self._spread(results)

    def _spread(self, results: Results | None) -> None:
        with self._passing:
            self._results = results
            self._outdated = {self._compare, self._side_by_side, self._take_away}
            self._refresh()

    def _turned(self, change: Any) -> None:
        """Compare and Take away share their settings, which move with the user."""
        with self._passing:
            left, askers = self._tabs.children[change.old], [self._compare, self._take_away]
            if left in askers and left.results is self._results is not None:
                other = askers[left is self._compare]
                other._like = left._form
                self._outdated.add(other)
            self._refresh()

    def _refresh(self) -> None:
        """Bring the open tab up to date. The others wait, since drawing takes time from a run."""
        with self._passing:
            page = self._tabs.children[self._tabs.selected_index]
            if isinstance(page, _InsidePage):
                page.refresh()
            elif page in self._outdated and self._results is not None:
                self._outdated.discard(page)
                page.show(self._results)
            elif page in self._outdated and page is self._side_by_side:
                page.show(None)
            elif page in self._outdated:
                page._blank()


def _is_experiment(given: object) -> bool:
    if isinstance(given, str | os.PathLike):
        return Results.exists(given)
    return isinstance(given, Results)


def _holds_data(folder: Path) -> bool:
    with suppress(DataError):
        return any(group.paths[0].parent == folder for group in find_datasets(folder))
    return False


class _InsidePage(w.VBox):  # type: ignore[misc]
    """The view, under the choice of the dataset and of a ticked method of its `family`."""

    def __init__(self, view: InsideView, family: str, data: DataView, run: RunView) -> None:
        self.view, self._family, self._data, self._run = view, family, data, run
        self._method = w.Dropdown()
        self._shown: tuple[Dataset | None, MethodEntry | None] = None, None
        view._on_change([self._method], self._show)
        controls = layout.row(
            layout.field("Dataset", data._choice, 260),
            layout.field("Method, with its options from Run", self._method, 300),
        )
        super().__init__([controls, view])
        layout.classed(self, "gb-stack")

    def refresh(self) -> None:
        ticked = [each for each in self._run._methods.entries if self._family in each.method]
        entries = [each for each in ticked if ":" not in each.method] or [MethodEntry(self._family)]
        with self.view._lock, self.view._messages.catching():
            edited = entries[min(self._method.index or 0, len(entries) - 1)]  # it keeps its place
            with self.view._quietly():
                layout.offer(self._method, [(e.learner_title, e) for e in entries], edited)
            name = self._data._choice.value
            is_broken = name in self._data._available.broken
            text = f"{name} cannot be read. Data says why." if is_broken else "Choose a dataset."
            self.view._nothing.value = layout.block(text, "empty")
            self._show()

    def _show(self) -> None:
        data, entry = self._data.dataset, self._method.value
        if data is self._shown[0] and entry == self._shown[1]:
            return
        self._shown = data, entry
        try:
            model = entry.learner()
        except Exception:
            self.view.show(None)
            raise
        spec = None if data is None else self._data._available.specs[self._data._choice.value]
        self.view.show(spec, model)
