"""The base of the views inside a method, and CLEMS's embedding under two costs."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import ipywidgets as w

from glebridge._arrays import Ints
from glebridge._file_names import file_name
from glebridge.data import Dataset
from glebridge.experiments import as_python, call_in_worker
from glebridge.learners import CLEMS, MultiLabelLearner
from glebridge.progress import listen
from glebridge.widgets import layout
from glebridge.widgets.files import FigureBox
from glebridge.widgets.layout import block, field, row, set_visible, stack
from glebridge.widgets.state import clems_embedding
from glebridge.widgets.state.clems_embedding import EmbeddedSets
from glebridge.widgets.state.method_entries import seeded_copy
from glebridge.widgets.state.shortening import shortened
from glebridge.widgets.state.sliding import Source, TrainingRows, name_of, training_rows
from glebridge.widgets.state.take_away import inside_script
from glebridge.widgets.view import View, message

_Result = TypeVar("_Result")
_NO_LABEL = [("none", -1)]
_POLL_SECONDS = 0.05


def _on_training_rows(
    work: Callable[[TrainingRows, Any], _Result], data: Source, model: Any
) -> tuple[_Result, str]:
    training = training_rows(data)
    return work(training, model), training.origin


class InsideView(View):
    """A subclass fills `_findings`, and its `_start` makes them visible through `_fit`."""

    _kind: ClassVar[type[MultiLabelLearner]]
    _origin_lead = "This view uses"
    _data: Source
    _model: Any

    def __init__(self, purpose: str, action: str) -> None:
        super().__init__()
        self._start_button = w.Button(description=action, button_style="primary")
        self._stop_button = w.Button(description="Stop")
        self._description, self._origin, self._findings = w.HTML(), w.HTML(), stack()
        self._nothing = layout.empty(
            f"Choose a dataset first: in the workbench's Data tab, or with show(data). {purpose}"
        )
        self._purpose, self._code = purpose, w.HTML()
        self._page = stack(
            row(self._start_button, self._stop_button, self._description), self._findings
        )
        self._stopping = threading.Event()  # of the latest fit
        self._set_content(self._nothing, self._page)
        self._on_click(self._start_button, self._start)
        self._on_click(self._stop_button, self._stop)

    def show(self, data: Source | None, model: Any = None) -> None:
        """Turn to other data. Nothing is read or fitted until the button is clicked.

        Parameters
        ----------
        data : Dataset, path, DataSpec or None
            The training rows, or their data file. Of a folder or a DataSpec that has training and
            test rows, only the former are used. None empties the view.
        model : estimator, default=None
            A learner of the view's kind, for its options. None is the one with all defaults.
        """
        with self._guard():
            if self._start_button.disabled:
                self._say("The data or the method changed, so the fit under way was given up.")
            self._abandon()
            self._reset()
            set_visible(self._findings, False)
            self._show_page(False)
            if data is not None:
                name = name_of(data)
                self._data, self._model = data, seeded_copy(model, self._kind)
                self._adopt()
                description = f"{as_python(self._model)} on {name}. {self._purpose}"
                self._description.value = block(description, "hint")
                self._show_page(True)

    @staticmethod
    def rows(data: Source) -> tuple[Dataset, Ints | None]:
        """Read the rows that the view works with, as the code on its page does.

        Parameters
        ----------
        data : Dataset, path or DataSpec
            As for `show`.

        Returns
        -------
        train : Dataset
        groups : ndarray of int, or None
            The group of each of those rows, for `fit`.
        """
        training = training_rows(data)
        return training.rows, training.groups

    def close(self) -> None:
        """Stop any fit, and remove the widget."""
        if hasattr(self, "_stopping"):
            self._stopping.set()
        super().close()

    def _show_code(self, model: Any, lines: list[str]) -> None:
        script = inside_script(type(self).__name__, self._data, model, lines)
        self._code.value = f'<pre class="gb-code gb-call">{escape(script)}</pre>'

    def _file_stem(self, content: str) -> str:
        name = name_of(self._data)
        return (
            f"{file_name(name if isinstance(self._data, Dataset) else Path(name).name)}-{content}"
        )

    def _show_page(self, has_data: bool) -> None:
        set_visible(self._page, has_data)
        set_visible(self._nothing, not has_data)

    def _start(self) -> None:
        raise NotImplementedError

    def _reset(self) -> None:
        """Drop what was found for earlier data."""

    def _adopt(self) -> None:
        """Set the controls for a new `_model`."""

    def _fit(
        self,
        note: str,
        work: Callable[[TrainingRows, Any], _Result],
        done: Callable[[_Result], None],
    ) -> None:
        """Call `done(work(training rows, model))`, with progress, unless it is stopped.

        The work is done in a worker process. It is asked for on a thread that can be left behind,
        for work that cannot be sent to one.
        """
        self._abandon()
        stopping = self._stopping = threading.Event()
        call = partial(_on_training_rows, work, self._data, self._model)
        outcome: Future[tuple[_Result, str]] = Future()

        def advanced(step: str, count: int, total: int) -> None:
            with self._lock:
                if stopping.is_set():
                    raise CancelledError
                self._busy.value = message(f"{note} {step}: {count / max(total, 1):.0%}", "busy")

        def ask() -> None:
            with self._messages.catching(), listen(advanced):
                try:
                    outcome.set_result(call_in_worker(call, stopping.is_set))
                except BaseException as error:
                    outcome.set_exception(error)

        def run() -> None:
            threading.Thread(target=ask, daemon=True).start()
            while not (stopping.is_set() or outcome.done()):
                wait([outcome], _POLL_SECONDS)

        def finish(_: None) -> None:
            if stopping.is_set():  # the view was closed
                return
            self._set_running(False)
            try:
                result, origin = outcome.result()
                self._origin.value = block(f"{self._origin_lead} {origin}.", "hint")
                done(result)
            except BaseException:
                set_visible(self._findings, False)
                raise
            set_visible(self._findings, True)

        self._set_running(True)
        self._in_background(note, run, finish, key="fit")

    def _stop(self) -> None:
        if self._start_button.disabled:  # else the fit ended while the click was on its way
            self._abandon()
            set_visible(self._findings, False)
            self._say("Stopped.")

    def _abandon(self) -> None:
        self._forget("fit")
        self._stopping.set()
        self._set_running(False)

    def _set_running(self, running: bool) -> None:
        self._start_button.disabled, self._stop_button.disabled = running, not running


class InsideCLEMS(InsideView):
    """Draws the label sets in both roles, as truths and as predictions, under two costs.

    Parameters
    ----------
    data : Dataset, path or DataSpec, default=None
        The training rows, as for `show`. They are read when the button is clicked.
    model : CLEMS, default=None
        Its options are used, with the seed 0 if it has none. Its cost may be your own function.
    """

    _kind = CLEMS

    def __init__(self, data: Source | None = None, model: CLEMS | None = None) -> None:
        purpose = "It places the label sets so that distance stands for cost."
        super().__init__(purpose, "Embed the label sets")
        self._found: dict[str, EmbeddedSets] = {}  # by the cost's title
        self._names: list[str] = []
        self._left, self._right = w.Dropdown(), w.Dropdown()
        self._count = w.Dropdown(options=[12, 30, 100, clems_embedding.MOST_DRAWN], value=30)
        self._label = w.Dropdown(options=_NO_LABEL)
        self._figure, self._summary, self._sets = FigureBox("clems-embedding"), w.HTML(), w.HTML()
        self._controls = row(
            field("Cost on the left", self._left, 230),
            field("Cost on the right", self._right, 230),
            field("Most frequent sets", self._count, 130),
            field("Mark sets with the label", self._label, 230),
        )
        self._page.children = [self._page.children[0], self._controls, self._findings]
        self._findings.children = [
            self._origin,
            self._summary,
            self._figure,
            layout.heading("The numbered sets, and what CLEMS takes for their nearest miss"),
            layout.hint(
                "The labels to add (+) or drop (−) to reach the other set whose prediction point "
                "is nearest, in all dimensions. Among sets of equal cost, chance decides."
            ),
            self._sets,
            self._code,
        ]
        self._on_change([self._left, self._right, self._count, self._label], self._changed)
        self.show(data, model)

    def _reset(self) -> None:
        self._found = {}

    def _adopt(self) -> None:
        titles = list(clems_embedding.costs_by_title(self._model))
        with self._quietly():
            self._left.options = self._right.options = titles
            self._left.value = titles[0]
            self._right.value = "Hamming loss" if titles[0] != "Hamming loss" else "Rank loss"
            self._label.options = _NO_LABEL
            self._label.index = 0
        set_visible(self._controls.children[-1], False)

    def _changed(self) -> None:
        if self._found or self._start_button.disabled:
            self._start()

    def _start(self) -> None:
        if titles := list({self._left.value, self._right.value} - self._found.keys()):
            self._fit("Embedding the label sets…", partial(_embed, titles), self._embedded)
        else:
            self._abandon()
            self._in_background("Drawing…", lambda: None, lambda _: self._draw(), key="fit")

    def _embedded(self, found: tuple[list[str], dict[str, EmbeddedSets]]) -> None:
        if not self._found:
            with self._quietly():
                labels = [(shortened(name, 60), index) for index, name in enumerate(found[0])]
                self._label.options = _NO_LABEL + labels
                self._label.index = 0
            set_visible(self._controls.children[-1], True)
        self._names, self._found = found[0], self._found | found[1]
        self._draw()

    def _draw(self) -> None:
        left, right = self._found[self._left.value], self._found[self._right.value]
        projections = clems_embedding.compared(left, right, self._count.value)
        label = None if self._label.value < 0 else self._label.value
        figure = clems_embedding.embedding_figure(projections, self._names, label)
        self._figure.show(figure, self._file_stem("clems-embedding"))
        self._summary.value = block(clems_embedding.summary(projections), "hint")
        self._sets.value = clems_embedding.sets_table(projections, self._names)
        cost = clems_embedding.costs_by_title(self._model)[self._left.value]
        self._show_code(seeded_copy(self._model, CLEMS).set_params(cost=cost), clems_embedding.CODE)
        set_visible(self._findings, True)


def _embed(
    titles: list[str], training: TrainingRows, model: CLEMS
) -> tuple[list[str], dict[str, EmbeddedSets]]:
    data = training.rows
    return data.label_names, {each: clems_embedding.embedded(data, model, each) for each in titles}
