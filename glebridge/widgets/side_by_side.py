"""Two methods on one dataset: by label, by curve, by calibration and by row."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ipywidgets as w

from glebridge._file_names import file_name
from glebridge._wording import counted
from glebridge.analysis import reliability_figure
from glebridge.errors import DataError, OptionError
from glebridge.experiments import Results
from glebridge.widgets import layout
from glebridge.widgets.explain_view import ExplainView
from glebridge.widgets.files import Downloads, FigureBox, File
from glebridge.widgets.layout import block, columns, heading, row, set_visible, stack
from glebridge.widgets.state import method_pair
from glebridge.widgets.state.method_pair import LABEL_MEASURES, MethodPair, cells_of, pair_up
from glebridge.widgets.state.shortening import shortened
from glebridge.widgets.view import View, message

_Choice = tuple[str, str, str, int]  # the dataset, both methods and the repeat

_PAGE = 10
_ALL_LABELS = [("all labels", -1)]
_NEARER = [("all", "either"), ("first is better", "first"), ("second is better", "second")]


@dataclass
class _Shown:
    """A pair, and the choices with which each of its sections was last drawn."""

    results: Results
    choice: _Choice
    statuses: list[str]  # of its cells
    pair: MethodPair | None = None
    drawn: dict[object, tuple[Any, ...]] = field(default_factory=dict)

    def is_outdated(self) -> bool:
        return _statuses(self.results, self.choice) != self.statuses


class SideBySide(View):
    """Where two methods differ: on which labels, at which recall, and on which rows.

    Parameters
    ----------
    results : Results, default=None
        From `compare`, `Results.load`, or a run that is under way.
    """

    def __init__(self, results: Results | None = None) -> None:
        super().__init__()
        self._results: Results | None = None
        self._shown: _Shown | None = None
        self._dataset, self._first, self._second, self._repeat = (w.Dropdown() for _ in range(4))
        self._measure = w.Dropdown(options=[(text, key) for key, text in LABEL_MEASURES.items()])
        self._order = w.Dropdown(options=[("largest differences", False), ("most frequent", True)])
        self._label, self._nearer = w.Dropdown(options=_ALL_LABELS), w.Dropdown(options=_NEARER)
        self._back, self._next = w.Button(description="Previous"), w.Button(description="Next")
        self._start = self._last_start = 0  # of the page of rows, and of the last page
        self._notes, self._wins, self._tally = w.HTML(), w.HTML(), w.HTML()
        self._rows, self._place = w.HTML(), w.HTML()
        self._labels, self._curves = FigureBox("per-label"), FigureBox("precision-recall")
        self._reliability, self._calibration = FigureBox("reliability"), w.HTML()
        self._csv = Downloads({"All labels as CSV": self._labels_file})
        self._why = ExplainView()
        self._lay_out()
        self._on_change([self._dataset, self._first, self._second, self._repeat], self._choose)
        self._on_change([self._measure, self._order], self._refresh)
        self._on_change([self._label, self._nearer], lambda: self._turn_to(0))
        self._on_click(self._back, lambda: self._turn_by(-_PAGE))
        self._on_click(self._next, lambda: self._turn_by(_PAGE))
        self.show(results)

    def show(self, results: Results | None) -> None:
        """Turn to other results, or to more of the same. The choices stay where they can.

        Parameters
        ----------
        results : Results or None
            With None, or fewer than two methods, the view says what to do first.
        """
        with self._lock:
            shown = self._shown
            if shown and shown.results is results and not shown.is_outdated():
                return  # a run has gone on with other cells, and the reader keeps the page
            self._take(results)

    def _take(self, results: Results | None) -> None:
        with self._guard():
            self._forget()
            self._results = self._shown = None
            if not isinstance(results, Results) or len(results.methods) < 2:
                self._set_content(self._nothing)
                if not isinstance(results, Results | None):
                    raise OptionError(
                        "results must come from compare(...) or Results.load(folder); "
                        f"got {type(results).__name__}"
                    )
                return
            repeats = sorted(set(results.cells()["repeat"].tolist()))
            with self._quietly():
                layout.offer(self._dataset, layout.titled(results.datasets))
                layout.offer(self._first, layout.titled(results.methods))
                other = next(name for name in results.methods if name != self._first.value)
                layout.offer(self._second, layout.titled(results.methods), other)
                if self._second.value == self._first.value:
                    self._second.value = other
                layout.offer(self._repeat, layout.titled(repeats))
            set_visible(self._repeat_field, len(repeats) > 1)
            self._results = results
            self._set_content(self._page)
            self._choose()

    def _lay_out(self) -> None:
        self._nothing = layout.empty(
            "Compare at least two methods first: in the workbench's Run tab, or with "
            "show(compare(datasets, methods))."
        )
        self._repeat_field = layout.field("Repeat", self._repeat, 70)
        by_label = stack(
            heading("Label by label"),
            row(layout.field("Measure", self._measure, 130), layout.field("Labels", self._order)),
            self._labels,
            self._wins,
            self._csv,
        )
        by_curve = stack(
            heading("Precision and recall"),
            layout.field("Label, for the curves and the rows below", self._label, 280),
            self._curves,
            layout.hint(
                "A line cuts the method's scores at every threshold, and its mark is what the "
                "method predicted. The area is the average precision of the pooled entries."
            ),
        )
        self._findings = stack(
            columns(by_label, by_curve),
            heading("Reliability of the probabilities"),
            self._reliability,
            self._calibration,
            heading("Rows on which they disagree"),
            self._tally,
            row(layout.field("Rows", self._nearer), self._back, self._next, self._place),
            self._rows,
            self._why,
        )
        choices = row(
            layout.field("Dataset", self._dataset, 200),
            layout.field("First method", self._first, 240),
            layout.field("Second method", self._second, 240),
            self._repeat_field,
        )
        self._page = stack(choices, self._notes, self._findings)

    def _choose(self) -> None:
        if self._results is not None:
            choice = self._dataset.value, self._first.value, self._second.value, self._repeat.value
            self._shown = _Shown(self._results, choice, _statuses(self._results, choice))
            self._notes.value = ""
            self._csv.clear()
            set_visible(self._findings, False)
            self._turn_to(0)

    def _turn_by(self, rows: int) -> None:
        self._turn_to(min(self._start, self._last_start) + rows)

    def _turn_to(self, start: int) -> None:
        self._start = max(0, min(start, self._last_start))  # clicks may outrun the drawing
        self._refresh()

    def _refresh(self) -> None:
        if shown := self._shown:
            self._in_background("Comparing…", lambda: self._update(shown))

    def _update(self, shown: _Shown) -> None:
        pair = shown.pair = shown.pair or self._load(shown)
        if pair is None:
            return
        label = None if self._label.value < 0 else self._label.value
        sections: list[tuple[Callable[..., None], tuple[Any, ...]]] = [
            (self._draw_labels, (self._measure.value, self._order.value)),
            (self._draw_curves, (label,)),
            (
                self._draw_rows,
                (shown.results, shown.choice, label, self._nearer.value, self._start),
            ),
        ]
        for draw, choices in sections:
            if shown is self._shown and shown.drawn.get(draw) != choices:
                draw(pair, *choices)
                shown.drawn[draw] = choices
        with self._lock:
            set_visible(self._findings, shown is self._shown)

    def _load(self, shown: _Shown) -> MethodPair | None:
        _, first, second, repeat = shown.choice
        if first == second:
            self._notes.value = block("Choose two different methods.", "empty")
            return None
        try:
            pair = pair_up(shown.results, *shown.choice)
        except DataError as error:
            self._notes.value = block(str(error), "empty")
            return None
        labels = [(shortened(name, 60), index) for index, name in enumerate(pair.data.label_names)]
        if list(self._label.options) != _ALL_LABELS + labels:
            with self._quietly():
                self._label.options = _ALL_LABELS + labels
                self._label.index = 0
        folds = counted(len(set(pair.folds.tolist())), "fold")
        where = f" of repeat {repeat}" if len(self._repeat.options) > 1 else ""
        pooled = (
            f"{len(pair.rows):,} test rows from {folds}{where}, taken together. Figures may "
            "therefore differ from means over folds, and no difference is tested for significance."
        )
        notes = "".join(message(note, "note") for note in pair.notes)
        self._notes.value = block(pooled, "hint") + notes
        return pair

    def _labels_file(self) -> File:
        assert self._shown is not None
        assert self._shown.pair is not None
        pair = self._shown.pair
        return f"{_file_stem(pair, 'per-label')}.csv", method_pair.labels_csv(pair).encode()

    def _draw_labels(self, pair: MethodPair, measure: str, by_frequency: bool) -> None:
        figure = method_pair.labels_figure(pair, measure, by_frequency)
        self._labels.show(figure, _file_stem(pair, f"{measure}-per-label"))
        self._wins.value = block(method_pair.labels_summary(pair, measure), "hint")

    def _draw_curves(self, pair: MethodPair, label: int | None) -> None:
        title = "All labels together" if label is None else pair.data.label_names[label]
        figure = method_pair.curves_figure(pair.curves(label), title)
        self._curves.show(figure, _file_stem(pair, "precision-recall", label))
        has_any = any(side.probabilities is not None for side in pair.sides)
        panels = {shortened(title, 50): pair.reliability(label)}
        name = _file_stem(pair, "reliability", label)
        self._reliability.show(reliability_figure(panels) if has_any else None, name)
        self._calibration.value = block(method_pair.reliability_summary(pair), "hint")

    def _draw_rows(
        self,
        pair: MethodPair,
        results: Results,
        choice: _Choice,
        label: int | None,
        nearer: Any,
        start: int,
    ) -> None:
        places = pair.disagreements(label, nearer)
        self._last_start = max(0, len(places) - 1) // _PAGE * _PAGE
        start = min(start, self._last_start)
        page = places[start : start + _PAGE]
        self._back.disabled, self._next.disabled = start == 0, start + _PAGE >= len(places)
        self._tally.value = block(method_pair.rows_summary(pair, label), "hint")
        set_visible(self._why, len(page) > 0)
        if len(page):
            self._why.offer(results, choice[0], choice[3], pair, page)
            where = f"{start + 1:,} to {start + len(page):,} of {len(places):,}, widest gap first"
            self._place.value = f"{where} &emsp; {method_pair.tag_key(not pair.known.all())}"
            self._rows.value = method_pair.rows_html(pair, page, label)
        else:
            self._place.value, self._rows.value = "", block("There is no such row.", "empty")


def _file_stem(pair: MethodPair, content: str, label: int | None = None) -> str:
    names = [pair.data.name, pair.sides[0].method, "vs", pair.sides[1].method, content]
    names += [] if label is None else [pair.data.label_names[label]]
    return "-".join(file_name(shortened(name, 50)).strip("_") for name in names)


def _statuses(results: Results, choice: _Choice) -> list[str]:
    return list(cells_of(results, *choice)["status"])
