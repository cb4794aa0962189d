"""The Run view's controls for the splits, the unknown labels, a sweep and a learning curve."""

import math
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as w

from glebridge._study_options import STUDY_FLAGS
from glebridge.errors import Option, OptionError
from glebridge.experiments import Sweep, parse_values
from glebridge.methods import parse_options
from glebridge.metrics import Prices
from glebridge.widgets import layout
from glebridge.widgets.state.captions import CAPTIONS, CHOICES

_USUAL_FOLDS = 5
_SET_ELSEWHERE = ("groups", "metrics", "sweep")  # under Data, in the cell, and in several boxes


class SplitForm(w.VBox):  # type: ignore[misc]
    """Each control edits one option of a study. Options that none can hold are named, and stay."""

    def __init__(self) -> None:
        self.jobs = w.BoundedIntText(1, min=1, max=os.cpu_count() or 1)
        self.folder = layout.text_box(placeholder="none: lost on restart")
        self.forget = layout.classed(w.Button(description="Do without"), "gb-small")
        self._options: dict[str, Any] = {}
        self._faults: dict[str, OptionError] = {}  # for the texts that cannot be read
        self._fields: dict[str, Any] = {}
        self._showing: dict[str, Callable[[Any], Any]] = {}  # an option's value for its control
        self._swept = [
            (layout.text_box(placeholder=name), layout.text_box(placeholder=values))
            for name, values in [("nu", "0, 0.1, 1"), ("labelset_size", "2, 3, 4")]
        ]
        self.controls = [self.jobs, *self._swept[0], *self._swept[1]]
        for box in self.controls[1:]:
            box.observe(lambda _: self._edit("sweep", self._typed_sweeps), "value")
        self._split, self._folds = w.Dropdown(), w.BoundedIntText(min=2, max=1000)
        add, text = self._add, layout.text_box
        first = layout.row(
            add("split", self._split, 230, lambda kind: kind or "auto"),
            add("folds", self._folds, 64, lambda count: count or _USUAL_FOLDS),
            add("test_size", w.BoundedFloatText(min=1, max=99), 64, _percent(0.33), _share),
            add("repeats", w.BoundedIntText(min=1, max=1000), 64, lambda count: count or 1),
            add("seed", w.BoundedIntText(max=2**31 - 1), 72, lambda seed: seed or 0),
            add("time_limit", text(placeholder="no limit"), 92, _text, _seconds),
            layout.field("Fits at once", self.jobs, 72),
            layout.field("Store in the folder", self.folder, 165),
        )
        unknown = w.Dropdown(options=CHOICES["unknown_labels"])
        second = layout.row(
            add("unknown_labels", unknown, 190, lambda rule: rule or "skip"),
            add("hide_labels", w.BoundedFloatText(max=99), 84, _percent(0), _share),
            add("learning_curve", text(placeholder="25%, 50%, 100%"), 130, _curve_text, _sizes),
            layout.field("Sweep the option", self._swept[0][0], 130),
            layout.field("over the values", self._swept[0][1], 170),
        )
        self._second_sweep = layout.row(
            layout.field("Together with the option", self._swept[1][0], 190),
            layout.field("over these values", self._swept[1][1], 170),
        )
        self._more = [name for name in STUDY_FLAGS if name not in (*self._fields, *_SET_ELSEWHERE)]
        more = layout.row(*map(self._add_other, self._more))
        self._fold, self._others = layout.folded("More options", more), w.HTML()
        others = layout.row(self._others, self.forget)
        super().__init__([first, second, self._second_sweep, self._fold, others])
        layout.classed(self, "gb-stack")
        self.forget.on_click(lambda _: self._do_without())
        self.show({}, 1)

    def _add(
        self,
        name: str,
        control: Any,
        width: int,
        shown: Callable[[Any], Any],
        read: Callable[[Any], Any] = lambda value: value,
    ) -> Any:
        control.observe(lambda change: self._edit(name, partial(read, change.new)), "value")
        self.controls.append(control)
        self._showing[name] = shown
        self._fields[name] = layout.field(CAPTIONS.get(name, name), control, width)
        return self._fields[name]

    def _add_other(self, name: str) -> Any:
        if choices := CHOICES.get(name):
            usual = next(iter(choices.values()))
            return self._add(name, w.Dropdown(options=choices), 150, lambda value: value or usual)
        flag = STUDY_FLAGS[name]
        box = layout.text_box(placeholder=flag.metavar or "False", tooltip=flag.help)
        return self._add(name, box, 150, _text, partial(_word, name))

    @property
    def count(self) -> int:
        """The splits of each dataset."""
        return int(self._options.get("repeats", 1) * (self._folds.value if self._has_folds else 1))

    @property
    def is_by_dataset(self) -> bool:
        """Whether each dataset has a number of folds of its own, which `count` takes to be 1."""
        return self._split.value in ("given", "stored")

    @property
    def points(self) -> int:
        """Of the sweeps and the learning curve."""
        tables = [s.values if isinstance(s, Sweep) else s for s in self._options.get("sweep") or ()]
        sizes = (math.prod(map(len, table.values())) for table in tables)
        return sum(sizes) + len(self._options.get("learning_curve") or ())

    def show(self, options: Mapping[str, Any], jobs: int) -> None:
        """`options` are those of a `StudySpec`, whose sweeps are as `Controls` has them."""
        options = {"split": "kfold" if "folds" in options else "auto", **options}
        stored = {"As in the stored study": "stored"} if options["split"] == "stored" else {}
        self._split.options, self.jobs.value = CHOICES["split"] | stored, jobs
        for name, field in self._fields.items():
            field.children[-1].value = self._showing[name](options.get(name))
        typed = [each for each in options.get("sweep", ()) if not isinstance(each, Sweep)]
        swept: list[Any] = [*(typed[0].items() if typed else ()), ("", []), ("", [])]
        for (option, values), (key, listed) in zip(self._swept, swept, strict=False):
            option.value, values.value = key.replace("__", "."), _values_text(listed)
        if options.keys() & self._more:
            self._fold.selected_index = 0
        self._options, self._faults = options, {}  # exactly, and not as the controls round them
        self._show_what_applies()

    def options(self) -> dict[str, Any]:
        """Keywords of `StudySpec`. What cannot be read is left out here, and refused by `check`."""
        options = dict(self._options)
        if self._split.value == "auto" or not self._has_folds:
            options["folds"] = None
        if self._split.value != "holdout":
            options["test_size"] = None
        return {name: value for name, value in options.items() if value is not None}

    def check(self) -> None:
        if self._faults:
            raise next(iter(self._faults.values()))

    def _edit(self, name: str, read: Callable[[], Any]) -> None:
        self._faults.pop(name, None)
        try:
            self._options[name] = read()
        except OptionError as error:
            self._faults[name] = error
            self._options[name] = (name == "sweep" and self._kept_sweeps()) or None
        if self._split.value == "auto" and self._folds.value != _USUAL_FOLDS:
            if name == "folds":  # as in `compare`, a number of folds means random folds for all
                self._split.value = "kfold"
            else:
                self._folds.value = _USUAL_FOLDS
        self._show_what_applies()

    def _typed_sweeps(self) -> list[Any] | None:
        sweep: dict[str, list[Any]] = {}
        for name, text in ((a.value.strip(), b.value.strip()) for a, b in self._swept):
            if bool(name) != bool(text) or name in sweep:
                raise OptionError("a sweep needs an option's name and its values, for each option")
            if name:
                sweep[name] = parse_values(name, text)
        return [*filter(None, [sweep]), *self._kept_sweeps()] or None

    def _kept_sweeps(self) -> list[Sweep]:
        return [each for each in self._options.get("sweep") or () if isinstance(each, Sweep)]

    def _kept_options(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self._options.items()
            if name not in (*self._fields, "sweep") or isinstance(value, Mapping)
        }

    def _do_without(self) -> None:
        for name in self._kept_options():
            del self._options[name]
        typed = [each for each in self._options.get("sweep") or () if not isinstance(each, Sweep)]
        self._options["sweep"] = typed or None
        self._show_what_applies()

    @property
    def _has_folds(self) -> bool:
        return not (self._split.value == "holdout" or self.is_by_dataset)

    def _show_what_applies(self) -> None:
        layout.set_visible(self._fields["folds"], self._has_folds)
        layout.set_visible(self._fields["test_size"], self._split.value == "holdout")
        has_sweep = any(box.value for box in [self._swept[0][0], *self._swept[1]])
        layout.set_visible(self._second_sweep, has_sweep)
        named = [f"a sweep of {each.name}" for each in self._kept_sweeps()]
        named += [f"{name}={value}" for name, value in self._kept_options().items()]
        text = f"Also as in the stored study: {'; '.join(named)}"
        self._others.value = layout.block(text, "hint") if named else ""
        layout.set_visible(self.forget, bool(named))


def _percent(usual: float) -> Callable[[Any], float]:
    return lambda share: round(100 * (share if isinstance(share, float) else usual), 1)


def _share(percent: float) -> float | None:
    return percent / 100 or None


def _text(value: object) -> str:
    return "" if value is None else str(value).removesuffix(".0")


def _word(name: str, text: str) -> Any:
    value = parse_options([f"{name}={text.strip()}"])[name] if text.strip() else None
    if not isinstance(value, str | int | float | None):
        raise OptionError(Option(name) + f" is a number or a word; got {text!r}")
    return value


def _seconds(text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        wanted = f" is a number such as 600, or nothing; got {text!r}"
        raise OptionError(Option("time_limit") + wanted) from None


def _curve_text(sizes: list[float] | None) -> str:
    return ", ".join(f"{100 * size:g}%" if size <= 1 else str(size) for size in sizes or ())


def _sizes(text: str) -> list[float] | None:
    words = re.sub(r"\s+%", "%", text).replace(",", " ").split()
    try:
        sizes = [float(n[:-1]) / 100 if n[-1] == "%" else float(n) for n in words]
        if any(n[-1] == "%" and size > 1 for n, size in zip(words, sizes, strict=True)):
            raise ValueError(words)
        return [int(size) if size > 1 and size.is_integer() else size for size in sizes] or None
    except ValueError:
        raise OptionError(
            "a learning curve is at shares of the training rows, as in 25%, 50%, 100%, or at "
            f"numbers of them, as in 100, 200; got {text!r}"
        ) from None


def _values_text(values: list[Any]) -> str:
    """As `parse_values` reads it. A list by itself would be taken for the values."""
    text = ", ".join(repr(each.name if isinstance(each, Prices) else each) for each in values)
    return f"{text}," if len(values) == 1 and isinstance(values[0], list) else text
