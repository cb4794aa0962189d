"""The views with sliders: GLE's γ, ν and threshold, and LeastCost's price of a miss."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import ipywidgets as w

from glebridge._arrays import Ints
from glebridge.data import Dataset
from glebridge.learners import GLE, KeptChances, LeastCost
from glebridge.widgets import layout
from glebridge.widgets.files import FigureBox
from glebridge.widgets.inside_views import InsideView
from glebridge.widgets.layout import block, field, row, set_visible, stack, table
from glebridge.widgets.state import gle_probe, price_probe, sliding
from glebridge.widgets.state.gle_probe import GLEProbe, Setting, SettingResult
from glebridge.widgets.state.method_entries import seeded_copy
from glebridge.widgets.state.method_pair import tag_key
from glebridge.widgets.state.price_probe import PriceProbe, PriceResult
from glebridge.widgets.state.sliding import Source
from glebridge.widgets.view import message

_CAPTIONS = {
    "gamma": "γ: shrinks the weights",
    "nu": "ν: smooths over similar rows",
    "threshold": "Threshold: lower predicts more labels",
}


def _probes(kind: Any, training: sliding.TrainingRows, model: Any) -> list[Any]:
    """A probe on all held-out rows, after one on a sample if they are too many for a slider."""
    probe = kind(training.rows, model, training.groups)
    most = sliding.quick_rows(len(probe.label_names))
    return [probe] if len(probe.checked) <= most else [probe.sample(most), probe]


class SliderView(InsideView):
    """Fits a probe once, and draws what its `at` gives for the sliders' setting at every move."""

    _probe_kind: ClassVar[type[GLEProbe | PriceProbe]]

    def __init__(self, purpose: str, sliders: dict[str, Any]) -> None:
        super().__init__(purpose, f"Fit {self._kind.__name__}")
        self._sliders = {name: layout.classed(each, f"gb-{name}") for name, each in sliders.items()}
        self._probes: list[Any] = []
        self._shown: tuple[Any, Any] | None = None  # a probe, and its result
        self._scope, self._sampled = w.Dropdown(), w.HTML()
        self._scope_field = field("Rows to score", self._scope, 210)
        self._caveat = w.HTML()
        self._measures = layout.classed(w.HTML(), "gb-measures")
        self._numbers = stack(self._sampled, self._measures, self._caveat, self._origin)
        self._on_change([*sliders.values(), self._scope], self._moved)

    def _setting(self) -> Any:
        raise NotImplementedError

    def _set_sliders(self, probe: Any) -> None:
        """Make them suit a new fit."""

    def _draw(self, probe: Any, result: Any) -> None:
        """`_shown` still has what was drawn before."""
        raise NotImplementedError

    def _reset(self) -> None:
        self._probes, self._shown = [], None

    def _start(self) -> None:
        self._reset()
        set_visible(self._findings, False)
        note = f"Fitting {self._kind.__name__}…"
        self._fit(note, partial(_probes, self._probe_kind), self._fitted)

    def _fitted(self, probes: list[Any]) -> None:
        self._probes = probes
        sizes = [len(probe.checked) for probe in probes]
        titles = [f"a sample of {sizes[0]:,} (quick)"] * (len(probes) - 1) + [f"all {sizes[-1]:,}"]
        with self._quietly():
            self._scope.options = [(title, index) for index, title in enumerate(titles)]
            self._scope.index = 0
            self._set_sliders(probes[-1])
        set_visible(self._scope_field, len(probes) > 1)
        self._present(probes[0], probes[0].at(self._setting()))

    def _moved(self) -> None:
        if not (probes := self._probes):
            return
        probe, setting = probes[self._scope.value], self._setting()

        def update() -> None:
            # Drawn even if the slider has moved on, so that the view follows a drag.
            result = probe.at(setting)
            with self._lock:
                if self._probes is probes:
                    self._present(probe, result)

        # For quick work, a note would only flicker.
        note = "" if probe is probes[0] else "Scoring all the held-out rows…"
        self._in_background(note, update, key="read")

    def _present(self, probe: Any, result: Any) -> None:
        whole = self._probes[-1]
        sampled = (
            f"These figures are from a random {len(probe.checked):,} of the {len(whole.checked):,} "
            "held-out rows, so that a slider answers at once. They are rough, and Macro F1 most of "
            "all. “Rows to score” switches to all rows."
        )
        self._sampled.value = "" if probe is whole else message(sampled, "note")
        self._draw(probe, result)
        self._shown = probe, result

    def _redraw(self, box: FigureBox, name: str, draw: Callable[..., None], *shown: object) -> None:
        figure = box.figure or sliding.new_chart()
        with box.lock:
            draw(figure.axes[0], *shown)
            box.show(figure, self._file_stem(name))


class InsideGLE(SliderView):
    """Fits GLE once; sliders for γ, ν and the threshold then update β and held-out measures.

    Parameters
    ----------
    data : Dataset, path or DataSpec, default=None
        The training rows, as for `show`. They are read when the button is clicked.
    model : GLE or CostSensitiveGLE, default=None
        Its options are used, with the seed 0 if it has none. It is not changed.
    """

    _kind, _probe_kind = GLE, GLEProbe

    def __init__(self, data: Source | None = None, model: GLE | None = None) -> None:
        super().__init__(
            "One fit, and sliders then show what γ, ν and the threshold do.",
            {name: w.SelectionSlider(options=[0.0]) for name in _CAPTIONS},
        )
        self._back = w.Button(description="Back to the fit", icon="undo")
        self._summary, self._heaviest = w.HTML(), w.HTML()
        self._curve, self._weights = FigureBox(), FigureBox()
        sliders = [field(text, self._sliders[name], 245) for name, text in _CAPTIONS.items()]
        self._findings.children = [
            row(*sliders, self._back, self._scope_field),
            layout.columns(self._numbers, stack(self._curve, self._weights)),
            layout.heading("Which labelsets carry weight"),
            self._summary,
            self._heaviest,
            self._code,
        ]
        self._on_click(self._back, self._go_back)
        self.show(data, model)

    def _setting(self) -> Setting:
        return Setting(**{name: slider.value for name, slider in self._sliders.items()})

    def _set_sliders(self, probe: GLEProbe) -> None:
        for name, stops in probe.stops().items():
            self._sliders[name].options = [(_readout(stop), stop) for stop in stops]
            self._sliders[name].value = getattr(probe.fitted, name)
        caveat = (
            f"These are held-out training figures, not test figures: {len(probe.checked):,} rows "
            f"in {probe.n_folds} folds, each scored with a β fitted to the others. Choosing by "
            "them makes them a little optimistic, so take a paper's figures from a comparison. "
            f"The fit was tuned for {probe.tuned_for.title}."
        )
        if probe.model.keep_top_:
            caveat += " Each row keeps its best label, whatever the threshold."
        self._caveat.value = block(caveat, "hint")

    def _go_back(self) -> None:
        if self._probes:
            with self._quietly():
                for name, value in self._probes[0].fitted._asdict().items():
                    self._sliders[name].value = value
            self._moved()

    def _draw(self, probe: GLEProbe, result: SettingResult) -> None:
        self._measures.value = table(*gle_probe.measures_table(probe, result))
        self._show_code(probe.learner(result.setting), gle_probe.CODE)
        self._redraw(self._curve, "gle-threshold", gle_probe.draw_threshold, probe, result)
        if self._shown is None or self._shown[1].setting[:2] != result.setting[:2]:  # γ or ν moved
            self._redraw(self._weights, "gle-weights", gle_probe.draw_weights, probe, result)
            self._heaviest.value = gle_probe.heaviest_table(probe, result)
            self._summary.value = block(gle_probe.weights_summary(probe, result), "hint")


def _readout(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e7 else f"{value:.3g}".replace("-", "−")


class InsideLeastCost(SliderView):
    """Fits LeastCost once; a slider for the price of a miss then updates predictions and measures.

    Parameters
    ----------
    data : Dataset, path or DataSpec, default=None
        The training rows, as for `show`. A third of them are held out, to be predicted.
    model : LeastCost, default=None
        Its options are used, with the seed 0 if it has none. The slider takes the place of `cost`,
        and starts at its prices.
    """

    _kind, _probe_kind = LeastCost, PriceProbe
    _origin_lead = "Both parts come from"

    def __init__(self, data: Source | None = None, model: LeastCost | None = None) -> None:
        slider = w.SelectionSlider(options=[0.0])
        super().__init__(
            "One fit, and a slider then sets the price of a miss against that of a false alarm.",
            {"price": slider},
        )
        self._rule, self._key, self._rows = w.HTML(), w.HTML(), w.HTML()
        self._chart, self._recall = FigureBox(), w.Dropdown()
        self._on_change([self._recall], self._moved)
        caption = "Price of a miss : price of a false alarm"
        self._findings.children = [
            row(
                field(caption, slider, 480),
                field("Or a wanted recall", self._recall, 150),
                self._scope_field,
            ),
            layout.columns(self._numbers, stack(self._rule, self._chart)),
            layout.heading("The first held-out rows"),
            self._key,
            self._rows,
            self._code,
        ]
        self.show(data, model)

    @staticmethod
    def split(data: Source, model: LeastCost) -> tuple[Dataset, Ints | None, Dataset]:
        """Divide the `rows` as the view does.

        Parameters
        ----------
        data : Dataset, path or DataSpec
            As for `show`.
        model : LeastCost
            Its seed decides the division.

        Returns
        -------
        train : Dataset
            The rows to learn from.
        groups : ndarray of int, or None
            Their groups, for `fit`.
        test : Dataset
            The rows to predict.
        """
        rows, groups = InsideView.rows(data)
        learned, checked = KeptChances.divided(seeded_copy(model, LeastCost), rows, groups)
        assert checked.positions is not None
        return rows[learned], None if groups is None else groups[learned], rows[checked.positions]

    def _setting(self) -> Any:
        return self._recall.value or self._sliders["price"].value

    def _set_sliders(self, probe: PriceProbe) -> None:
        self._sliders["price"].options = [(price_probe.readout(each), each) for each in probe.stops]
        self._sliders["price"].value = probe.own
        self._recall.options = [("none", ""), *((price_probe.readout(r), r) for r in probe.recalls)]
        self._recall.value = self._model.cost if self._model.cost in probe.recalls else ""
        caveat = (
            f"LeastCost learned from {probe.n_learned:,} rows, and is scored on "
            f"{len(probe.checked):,} others. A miss is a true label that is not predicted, and a "
            "false alarm a predicted label that is not true."
        )
        self._caveat.value = block(caveat, "hint")
        self._key.value = tag_key(probe.checked.known is not None)

    def _draw(self, probe: PriceProbe, result: PriceResult) -> None:
        self._sliders["price"].disabled = isinstance(result.aim, str)
        self._measures.value = table(*price_probe.measures_table(probe, result))
        self._rule.value = block(price_probe.rule(result.aim), "hint")
        self._rows.value = price_probe.rows_html(probe, result)
        self._show_code(self._model, price_probe.code(result.aim))
        self._redraw(self._chart, "prices", price_probe.draw_mistakes, probe, result)
