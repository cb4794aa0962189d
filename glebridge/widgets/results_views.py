"""The Compare and Take-away views, and the form that says what they show of the results."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from html import escape
from itertools import chain, islice
from pathlib import Path
from typing import Any

import ipywidgets as w

from glebridge._figure_style import figure_bytes
from glebridge._tables import html_table
from glebridge._wording import counted, listed
from glebridge.analysis import chosen_tests
from glebridge.errors import OptionError
from glebridge.experiments import Results
from glebridge.widgets import layout
from glebridge.widgets.files import KINDS, Downloads, FigureBox, File
from glebridge.widgets.layout import Checkboxes
from glebridge.widgets.run_progress import troubles_html, unfinished_html
from glebridge.widgets.state.captions import CAPTIONS, CHOICES
from glebridge.widgets.state.comparison import (
    FIGURES,
    AnalysisSettings,
    ComparisonSummary,
    first_measure,
    measures_of,
    rules_of,
)
from glebridge.widgets.state.take_away import (
    code_for,
    prediction_files,
    report_files,
    splits_of,
    zipped,
)
from glebridge.widgets.state.workspace import finished_fits
from glebridge.widgets.view import Messages, Question, View

_TESTS = [
    ("Corrected resampled t-test", "corrected"),
    ("Paired t-test, as in the GLE paper", "paired"),
    ("None: go by the means", "none"),
]
ResultsOrFolder = Results | str | os.PathLike[str]
_SIGNS = {"win": "▲", "tie": "", "loss": "▼", "untested": "?"}
_TESTED = "▲ significantly better; ▼ significantly worse; no mark: not shown to differ; ? untested."
_UNTESTED = "▲ better, ▼ worse, by the means alone; ? a result is missing."


class _AnalysisForm(w.VBox):  # type: ignore[misc]
    def __init__(self) -> None:
        self.offered: Results | None = None
        self.metric, self.reference = w.Dropdown(), w.Dropdown()
        self.test = w.Dropdown(options=_TESTS)
        self.alpha = w.Dropdown(options=[0.1, 0.05, 0.01, 0.001], value=0.05)
        self.datasets, self.methods = Checkboxes(all_or_none=True), Checkboxes(all_or_none=True)
        self.controls = [self.metric, self.reference, self.test, self.alpha]
        self.pooled = w.Dropdown(options=CHOICES["pooled"])
        self.convention = w.Dropdown(options=CHOICES["convention"])
        self.controls += [self.datasets, self.methods, self.pooled, self.convention]
        line = layout.row(
            layout.field("Measure", self.metric, 200),
            layout.field("Reference method", self.reference, 170),
            layout.field("Test", self.test, 210),
            layout.field("Level", self.alpha, 70),
            layout.field(CAPTIONS["pooled"], self.pooled, 150),
            layout.field(CAPTIONS["convention"], self.convention, 150),
        )
        included = layout.stack(
            layout.captioned("Datasets", self.datasets), layout.captioned("Methods", self.methods)
        )
        self._included = w.HTML()
        leaving = layout.folded("Leave datasets or methods out", included)
        super().__init__([line, self._included, leaving])
        for ticks in (self.datasets, self.methods):
            ticks.observe(lambda _: self._count(), "value")
        layout.classed(self, "gb-stack")

    def offer(self, results: Results) -> None:
        """Offer what the results have, and keep what was chosen where it still applies."""
        before, self.offered = self.offered, results
        is_other = not before or before.folder != results.folder
        measures = [(title, name) for name, title in measures_of(results).items()]
        layout.offer(self.metric, measures, first_measure(results))
        layout.offer(self.reference, layout.titled(results.methods))
        if before is None or is_other or before.report_options != results.report_options:
            self._choose_tests(results)
        if before is None or is_other or rules_of(before) != rules_of(results):
            self.pooled.value, self.convention.value = rules_of(results)
        for ticks, names in [(self.datasets, results.datasets), (self.methods, results.methods)]:
            if is_other or names != list(ticks.boxes):
                ticks.offer(names, names)
        self._count()

    def _choose_tests(self, results: Results) -> None:
        """Take over those that the study's `report` names."""
        named = results.report_options
        tests = chosen_tests(results.methods, **named)
        if "reference" in named:
            self.reference.value = tests.reference
        if "test" in named:
            self.test.value = tests.t_test
        if "alpha" in named:
            self._offer_level(tests.alpha)
            self.alpha.value = tests.alpha

    def _offer_level(self, alpha: float) -> None:
        if alpha not in self.alpha.options:
            self.alpha.options = sorted([*self.alpha.options, alpha], reverse=True)

    def _count(self) -> None:
        kinds = {"dataset": self.datasets, "method": self.methods}
        text = " and ".join(
            f"{len(t.value)} of {counted(len(t.boxes), k)}" for k, t in kinds.items()
        )
        out = [name for ticks in kinds.values() for name in ticks.boxes if name not in ticks.value]
        self._included.value = (
            layout.block(f"{text}. Left out: {listed(out, 8)}", "message gb-warning")
            if out
            else layout.block(text, "hint")
        )

    def copy_from(self, other: "_AnalysisForm") -> None:
        self._offer_level(other.alpha.value)
        for own, theirs in zip(self.controls, other.controls, strict=True):
            if isinstance(own, Checkboxes):
                own.tick(theirs.value)
            else:
                own.value = theirs.value

    def settings(self) -> AnalysisSettings:
        datasets, methods = self.datasets.value, self.methods.value
        if not (datasets and methods):
            raise OptionError(f"tick at least one {'method' if datasets else 'dataset'}")
        if (reference := self.reference.value) not in methods:
            raise OptionError(f"{reference} is left out, so choose another reference method")
        test, alpha = self.test.value, self.alpha.value
        assert self.offered is not None
        rules = zip([self.pooled.value, self.convention.value], rules_of(self.offered), strict=True)
        pooled, convention = (None if chosen == own else chosen for chosen, own in rules)
        return AnalysisSettings(
            self.metric.value, reference, test, alpha, datasets, methods, pooled, convention
        )


class ResultsView(View):
    """A subclass makes its controls and `_body` in `_lay_out`, and fills them in `_update`."""

    def __init__(self, results: ResultsOrFolder | None = None) -> None:
        super().__init__()
        self._results: Results | None = None
        self._form = _AnalysisForm()
        self._like: _AnalysisForm | None = None  # whose choices the next `show` takes over
        self._nothing = layout.empty("No results yet. Run a comparison, or open a stored one.")
        self._body: Any = layout.stack()
        layout.set_visible(self._body, False)
        self._requested: Any = None  # the results and the settings that were last asked for
        self._folder_messages = Messages()
        self._on_change(self._form.controls, self._update)
        self._lay_out()
        if results is not None:
            self.show(results)

    @property
    def results(self) -> Results | None:
        """Those that are shown, or None."""
        return self._results

    def show(self, results: ResultsOrFolder) -> None:
        """Show results as they are now. The settings stay where they can.

        Parameters
        ----------
        results : Results or path
            What `compare` returned, or the folder of a stored experiment.
        """
        with self._guard():
            self._take(results)

    def _take(self, results: ResultsOrFolder) -> None:
        if isinstance(results, str | os.PathLike):
            results = Results.load(results)
        if not isinstance(results, Results):
            raise OptionError(
                f"results are what compare returns, or their folder; got {type(results).__name__}"
            )
        with self._quietly():
            self._form.offer(results)
            if self._like is not None and self._like.offered is results:
                self._form.copy_from(self._like)
            self._like = None
            self._results = results
            self._offer(results)
        layout.set_visible(self._nothing, False)
        layout.set_visible(self._body, True)
        self._update()

    def _blank(self) -> None:
        with self._lock:
            self._results = self._requested = None
            layout.set_visible(self._nothing, True)
            layout.set_visible(self._body, False)

    def _on_folder(self, button: Any, action: Callable[[str], object], if_blank: str) -> None:
        """Let the button call `action` with the folder that is typed, with messages of its own."""

        def clicked() -> None:
            if not (folder := self._folder.value.strip()):
                raise OptionError(if_blank)
            action(folder)

        button.on_click(lambda _: self._by_folder(clicked))

    def _by_folder(self, action: Callable[[], object]) -> None:
        self._folder_messages.clear()
        with self._folder_messages.catching():
            action()

    def _lay_out(self) -> None:
        raise NotImplementedError

    def _offer(self, results: Results) -> None:
        """Fill the subclass's own controls."""

    def _update(self) -> None:
        raise NotImplementedError


class CompareView(ResultsView):
    """The table with its significance marks, the spread, quality against time, and the ranks.

    Parameters
    ----------
    results : Results or path, default=None
        What `compare` returned, or the folder of a stored experiment.
    """

    def _lay_out(self) -> None:
        self._folder = w.Combobox(
            placeholder="its folder", options=_stored_nearby(), continuous_update=False
        )
        self._open = w.Button(description="Open")
        self._differences, self._table, self._troubles = w.HTML(), w.HTML(), w.HTML()
        self._over_datasets, self._sweeps = w.HTML(), layout.stack()
        self._sweep_parts: list[tuple[Any, FigureBox]] = []
        self._figures = {kind: FigureBox() for kind in FIGURES}
        sections = [self._differences, self._table, self._troubles]
        for kind, title in FIGURES.items():
            sections += [layout.heading(title), self._figures[kind]]
        self._findings = layout.stack(*sections, self._over_datasets, self._sweeps)
        layout.set_visible(self._findings, False)
        self._body.children = [self._form, self._findings]
        opener = layout.row(layout.field("Open a stored experiment", self._folder, 300), self._open)
        self._opener = layout.classed(opener, "gb-bar")
        self._question = Question(self._by_folder)
        self._set_content(self._nothing, self._body, opener, self._question, self._folder_messages)
        self._on_folder(self._open, self._load, "type the folder of a stored experiment first")

    def _load(self, folder: str) -> None:
        results, shown = Results.load(folder), self._results
        self._question.drop()

        def turn() -> None:
            self.show(results)
            self._notify()

        if shown is None or not finished_fits(shown):
            return turn()
        if shown.folder.resolve() == results.folder.resolve():
            return turn()
        fate = f"They stay in {shown.folder.name}."
        if shown.is_temporary:
            fate = "They are in no folder, and will be lost unless Take away stores them first."
        text = f"{folder} will be shown in place of these results. {fate}"
        return self._question.ask(text, "Open that study", turn)

    def _update(self) -> None:
        results, before, self._requested = self._results, self._requested, None
        if results is None:
            return
        try:
            requested = self._requested = results, self._form.settings()
        except OptionError:
            layout.set_visible(self._findings, False)
            raise
        # A run's every fit asks again, and a note that came and went would shake the page.
        if requested != before:
            self._findings.add_class("gb-stale")
        is_new = before is None or before[0] is not results
        self._in_background("Scoring the predictions" * is_new, lambda: self._draw(*requested))

    def _draw(self, results: Results, settings: AnalysisSettings) -> None:
        def is_wanted() -> bool:
            return bool(self._requested == (results, settings))

        try:
            unfinished = unfinished_html(results)  # first, as a run may end meanwhile
            summary = ComparisonSummary(results, settings)
            self._differences.value = unfinished + _differences(summary)
            self._table.value = summary.table_html()
            self._troubles.value = troubles_html(results, summary.notes)
            why = summary.why_no_ranks()
            self._over_datasets.value = layout.block(why, "hint") + summary.wilcoxon_html()
            with self._lock:
                layout.set_visible(self._findings, self._requested is not None)
            for kind, box in self._figures.items():
                if is_wanted():
                    box.show(*summary.figure(kind))
            if is_wanted():
                self._show_sweeps(summary)
        except Exception:
            layout.set_visible(self._findings, False)  # they belong to earlier settings
            raise
        with self._lock:
            if is_wanted():
                self._findings.remove_class("gb-stale")

    def _show_sweeps(self, summary: ComparisonSummary) -> None:
        sweeps, made = summary.sweeps(), self._sweep_parts
        made += [(w.HTML(), FigureBox()) for _ in sweeps[len(made) :]]
        for sweep, (table, box) in zip(sweeps, made, strict=False):
            table.value = sweep.to_html()
            box.show(summary.captioned(sweep.plot()), summary.file_name(sweep.name))
        self._sweeps.children = [part for pair in made[: len(sweeps)] for part in pair]


def _stored_nearby() -> list[str]:
    """The studies among the first folders in and below the working folder."""
    folders = chain([Path()], Path().glob("[!.]*/"), Path().glob("[!.]*/[!.]*/"))
    with suppress(OSError):  # these are only suggestions
        return sorted(each.as_posix() for each in islice(folders, 2000) if Results.exists(each))
    return []


def _differences(summary: ComparisonSummary) -> str:
    settings, differences = summary.settings, summary.differences()
    if not differences:
        return ""
    rows: list[list[str | tuple[str, str]]] = [list(map(escape, ["Against", *settings.datasets]))]
    for rival, by_dataset in differences.items():
        found = (by_dataset[name] for name in settings.datasets)
        rows.append(
            [escape(rival), *((f"{_SIGNS[kind]} {gap}", f"gb-{kind}") for kind, gap in found)]
        )
    key = _UNTESTED if settings.test == "none" else _TESTED
    key += f" A number is the mean of {settings.reference} less that of the other method."
    title = f"{summary.measure}: where {settings.reference} is better, and where worse"
    heading = layout.block(title, "heading")
    return heading + html_table(rows, "gb-differences") + layout.block(key, "caption")


class TakeAwayView(ResultsView):
    """Download predictions, tables, figures and the code that repeats a study, or store it all.

    Parameters
    ----------
    results : Results or path, default=None
        What `compare` returned, or the folder of a stored experiment.
    """

    def _lay_out(self) -> None:
        self._unfinished = w.HTML()
        self._dataset, self._method, self._split = w.Dropdown(), w.Dropdown(), w.Dropdown()
        self._figure = w.Dropdown(options=[(title, kind) for kind, title in FIGURES.items()])
        self._code, self._folder = w.HTML(), layout.text_box(placeholder="a new folder")
        self._save = w.Button(description="Store", icon="save")
        self._downloads = {
            "predictions": Downloads(
                {
                    "ARFF, XML, scores and probabilities": self._all_predictions,
                    "ARFF alone": self._predictions,
                }
            ),
            "table": Downloads(
                {"CSV": partial(self._table, "csv"), "LaTeX": partial(self._table, "tex")}
            ),
            "figure": Downloads({kind.upper(): partial(self._picture, kind) for kind in KINDS}),
            "report": Downloads({"HTML, LaTeX and CSV of every measure": self._report}),
            "code": Downloads({"Python": lambda: ("study.py", self._script().encode())}),
        }
        get = self._downloads
        self._figure.layout.width = "200px"
        self._body.children = [
            self._unfinished,
            layout.heading("Predictions"),
            layout.row(
                layout.field("Dataset", self._dataset, 180),
                layout.field("Method", self._method, 220),
                layout.field("Rows", self._split, 180),
                get["predictions"],
            ),
            layout.heading("Tables and figures"),
            self._form,
            layout.captioned("Table", get["table"]),
            layout.captioned("Figure", layout.row(self._figure, get["figure"])),
            layout.captioned("Report", get["report"]),
            layout.heading("The code that repeats it"),
            self._code,
            get["code"],
            layout.heading("The whole experiment"),
            layout.hint("Every prediction and a copy of the data, to reopen under Compare."),
            layout.row(layout.field("Folder", self._folder, 300), self._save),
            self._folder_messages,
        ]
        self._set_content(self._nothing, self._body)
        self._on_change([self._dataset, self._method, self._split], get["predictions"].clear)
        self._on_change([self._dataset], self._offer_splits)
        self._on_change([self._figure], get["figure"].clear)
        self._on_folder(self._save, self._store, "type a folder first")

    def _offer(self, results: Results) -> None:
        layout.offer(self._dataset, layout.titled(results.datasets))
        layout.offer(self._method, layout.titled(results.methods))
        self._offer_splits()

    def _offer_splits(self) -> None:
        layout.offer(self._split, splits_of(self._shown, self._dataset.value).items())

    def _update(self) -> None:
        requested = self._results, [control.value for control in self._form.controls]
        unfinished = "" if self._results is None else unfinished_html(self._results)
        has_ended = self._unfinished.value and not unfinished
        self._unfinished.value = unfinished
        # Not at every fit, which would spoil a download.
        if requested != self._requested or has_ended:
            self._code.value = ""
            self._folder_messages.clear()
            for downloads in self._downloads.values():
                downloads.clear()
        self._requested = requested
        if self._results is not None:
            self._code.value = f'<pre class="gb-code">{escape(self._script())}</pre>'

    @property
    def _shown(self) -> Results:
        assert self._results is not None  # the buttons are hidden until there are some
        return self._results

    def _script(self) -> str:
        return code_for(self._shown, self._form.settings())

    def _prediction_files(self) -> dict[str, bytes]:
        place = self._dataset.value, self._method.value, *self._split.value
        return prediction_files(self._shown, *place)

    def _predictions(self) -> File:
        return next(iter(self._prediction_files().items()))

    def _all_predictions(self) -> File:
        files = self._prediction_files()
        return f"{next(iter(files)).removesuffix('.arff')}.zip", zipped(files)

    def _table(self, ending: str) -> File:
        return ComparisonSummary(self._shown, self._form.settings()).table_file(ending)

    def _picture(self, ending: str) -> File:
        summary = ComparisonSummary(self._shown, self._form.settings())
        figure, name = summary.figure(self._figure.value)
        if figure is None:
            raise OptionError(summary.why_no_ranks())
        return f"{name}.{ending}", figure_bytes(figure, ending)

    def _report(self) -> File:
        files = report_files(self._shown, self._form.settings())
        return "report.zip", zipped(files | {"study.py": self._script().encode()})

    def _store(self, folder: str) -> None:
        self._shown.save(folder, replace=False)
        self._folder_messages.say(f"Stored in {folder}.")
