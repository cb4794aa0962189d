"""The Run view's controls for the splits, the unknown labels, a sweep and a learning curve."""

import math
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import ipywidgets as w

from glebridge._study_options import STUDY_FLAGS
from glebridge.errors import OptionError
from glebridge.experiments import STORED_SPLIT, Sweep, parse_values
from glebridge.methods import parse_options
from glebridge.metrics import Prices
from glebridge.widgets import parts

_USUAL_FOLDS = 5
_SPLITS = [
    ("Own split, or else random folds", "auto"),
    ("Random folds", "kfold"),
    ("Stratified folds", "stratified"),
    ("Consecutive folds, as in MEKA", "ordered"),
    ("One random test share", "holdout"),
    ("Own test file or folds", "given"),
]
_SET_ELSEWHERE = ("groups", "metrics")  # under Data, and in the notebook's cell
_UNKNOWN = [("score their known labels", "skip"), ("leave out", "drop")]


class SplitForm(w.VBox):  # type: ignore[misc]
    """A stored study's options that no control can hold are named, and stay as they are."""

    def __init__(self) -> None:
        self.split = w.Dropdown(options=_SPLITS)
        self.folds = w.BoundedIntText(_USUAL_FOLDS, min=2, max=1000)
        self.share = w.BoundedFloatText(33, min=1, max=99)
        self.repeats = w.BoundedIntText(1, min=1, max=1000)
        self.seed = w.BoundedIntText(0, min=0, max=2**31 - 1)
        self.limit = parts.text_box(placeholder="no limit")
        self.jobs = w.BoundedIntText(1, min=1, max=os.cpu_count() or 1)
        self.folder = parts.text_box(placeholder="none: lost on restart")
        self.unknown = w.Dropdown(options=_UNKNOWN)
        self.hidden = w.BoundedFloatText(0, min=0, max=99)
        self.curve = parts.text_box(placeholder="25%, 50%, 100%")
        self.swept = [
            (parts.text_box(placeholder=name), parts.text_box(placeholder=values))
            for name, values in [("nu", "0, 0.1, 1"), ("labelset_size", "2, 3, 4")]
        ]
        self.forget = parts.classed(w.Button(description="Do without"), "gb-small")
        self.controls = [self.split, self.folds, self.share, self.repeats, self.seed, self.limit]
        self.controls += [
            self.jobs,
            self.unknown,
            self.hidden,
            self.curve,
            *self.swept[0],
            *self.swept[1],
        ]
        self.more: dict[str, Any] = {}  # a box for each option that has no control above
        for name in [each for each in STUDY_FLAGS if each not in (*self._typed(), *_SET_ELSEWHERE)]:
            flag = STUDY_FLAGS[name]
            self.more[name] = parts.text_box(placeholder=flag.metavar or "False", tooltip=flag.help)
        self.controls += self.more.values()
        self._folds = parts.field("Folds", self.folds, 64)
        self._share = parts.field("Test %", self.share, 64)
        self._stored: dict[str, Any] = {}  # the options that were shown
        self._as_shown: dict[str, Any] = {}  # what the controls made of them
        self._kept: dict[str, Any] = {}  # those that no control holds
        self._kept_sweeps: list[Sweep] = []
        self._others = w.HTML()
        first = parts.row(
            parts.field("Split", self.split, 230),
            self._folds,
            self._share,
            parts.field("Repeats", self.repeats, 64),
            parts.field("Seed", self.seed, 72),
            parts.field("Seconds per fit", self.limit, 92),
            parts.field("Fits at once", self.jobs, 72),
            parts.field("Store in the folder", self.folder, 165),
        )
        second = parts.row(
            parts.field("Test rows with unknown labels", self.unknown, 190),
            parts.field("Hide labels %", self.hidden, 84),
            parts.field("Learning curve at", self.curve, 130),
            parts.field("Sweep the option", self.swept[0][0], 130),
            parts.field("over the values", self.swept[0][1], 170),
        )
        self._second = parts.row(
            parts.field("Together with the option", self.swept[1][0], 190),
            parts.field("over these values", self.swept[1][1], 170),
        )
        boxes = parts.row(*(parts.field(name, box, 150) for name, box in self.more.items()))
        self._fold = parts.folded("More options", boxes)
        others = parts.row(self._others, self.forget)
        super().__init__([first, second, self._second, self._fold, others])
        self.forget.on_click(lambda _: self._keep({}, []))
        self.swept[0][0].observe(lambda _: self._show_sizes(), "value")
        parts.classed(self, "gb-stack")
        self.split.observe(lambda _: self._split_chosen(), "value")
        self.folds.observe(lambda _: self._folds_typed(), "value")
        self._show_sizes()

    @property
    def count(self) -> int:
        """The splits of each dataset."""
        return int(self.repeats.value * (self.folds.value if self._has_folds else 1))

    @property
    def is_by_dataset(self) -> bool:
        """Whether each dataset has a number of folds of its own, which `count` takes to be 1."""
        return self.split.value in ("given", STORED_SPLIT)

    @property
    def points(self) -> int:
        """Of the sweeps and the learning curve."""
        options = self.options()
        tables = [s.values if isinstance(s, Sweep) else s for s in options.get("sweep", [])]
        sizes = (math.prod(map(len, table.values())) for table in tables)
        return sum(sizes) + len(options.get("learning_curve", []))

    def show(self, options: Mapping[str, Any], jobs: int) -> None:
        """`options` are those of a `StudySpec`, whose sweeps are as `Controls` has them."""
        sweeps = options.get("sweep", [])
        in_form: dict[str, Any] = next((s for s in sweeps if not isinstance(s, Sweep)), {})
        options = {**options, "sweep": in_form or None}
        is_stored = options.get("split") == STORED_SPLIT
        self.split.options = _SPLITS + [("As in the stored study", STORED_SPLIT)] * is_stored
        self.split.value = options.get("split", "kfold" if "folds" in options else "auto")
        self.folds.value, self.jobs.value = options.get("folds", _USUAL_FOLDS), jobs
        self.share.value = round(100 * options.get("test_size", 0.33), 1)
        self.repeats.value, self.seed.value = options.get("repeats", 1), options.get("seed", 0)
        self.limit.value = str(options.get("time_limit", "")).removesuffix(".0")
        self.unknown.value = options.get("unknown_labels", "skip")
        hidden = options.get("hide_labels", 0)
        self.hidden.value = 0 if isinstance(hidden, Mapping) else round(100 * hidden, 1)
        sizes = options.get("learning_curve", [])
        self.curve.value = ", ".join(f"{100 * n:g}%" if n <= 1 else str(n) for n in sizes)
        swept: list[tuple[str, list[Any]]] = [*in_form.items(), ("", []), ("", [])]
        for (option, values), (key, listed) in zip(self.swept, swept, strict=False):
            option.value, values.value = key.replace("__", "."), _as_text(listed)
        for name, box in self.more.items():
            box.value = str(options.get(name, ""))
        if any(box.value for box in self.more.values()):
            self._fold.selected_index = 0
        self._as_shown = self._typed()
        others = {key: options[key] for key in options if key not in self._as_shown}
        others |= {"hide_labels": hidden} if isinstance(hidden, Mapping) else {}
        self._stored = {key: options[key] for key in options if key not in others}
        self._keep(others, [each for each in sweeps if isinstance(each, Sweep)])
        self._show_sizes()

    def _keep(self, others: dict[str, Any], sweeps: list[Sweep]) -> None:
        self._kept, self._kept_sweeps = others, sweeps
        named = [f"a sweep of {each.name}" for each in sweeps]
        named += [f"{key}={value}" for key, value in others.items()]
        text = f"Also as in the stored study: {'; '.join(named)}"
        self._others.value = parts.block(text, "hint") if named else ""
        parts.set_visible(self.forget, bool(named))

    def options(self) -> dict[str, Any]:
        """Keywords of `StudySpec`. An untouched control keeps its stored value exactly."""
        typed = self._typed()
        options = self._stored | {
            key: value
            for key, value in typed.items()
            if key not in self._stored or value != self._as_shown[key]
        }
        options["sweep"] = [*filter(None, [options["sweep"]]), *self._kept_sweeps] or None
        return self._kept | {key: value for key, value in options.items() if value is not None}

    def check(self) -> None:
        for read in self._readers().values():
            read()

    def _readers(self) -> dict[str, Callable[[], Any]]:
        """For each option that is typed as text."""
        texts = {"time_limit": self._limit, "learning_curve": self._sizes, "sweep": self._sweep}
        return texts | {name: partial(self._other, name) for name in self.more}

    def _other(self, name: str) -> Any:
        text = self.more[name].value.strip()
        value = parse_options([f"{name}={text}"])[name] if text else None
        if not isinstance(value, str | int | float | None):
            raise OptionError(f"{name} is a number or a word; got {text!r}")
        return value

    def _limit(self) -> float | None:
        try:
            return float(text) if (text := self.limit.value.strip()) else None
        except ValueError:
            raise OptionError(
                f"the seconds per fit are a number such as 600, or nothing; got {text!r}"
            ) from None

    def _sizes(self) -> list[float] | None:
        words = re.sub(r"\s+%", "%", self.curve.value).replace(",", " ").split()
        try:
            sizes = [float(n[:-1]) / 100 if n[-1] == "%" else float(n) for n in words]
            if any(n[-1] == "%" and size > 1 for n, size in zip(words, sizes, strict=True)):
                raise ValueError(words)
            return [int(size) if size > 1 and size.is_integer() else size for size in sizes] or None
        except ValueError:
            raise OptionError(
                "a learning curve is at shares of the training rows, as in 25%, 50%, 100%, or at "
                f"numbers of them, as in 100, 200; got {self.curve.value!r}"
            ) from None

    def _sweep(self) -> dict[str, list[Any]] | None:
        sweep: dict[str, list[Any]] = {}
        for name, text in ((a.value.strip(), b.value.strip()) for a, b in self.swept):
            if bool(name) != bool(text) or (name and name in sweep):
                raise OptionError("a sweep needs an option's name and its values, for each option")
            if name:
                sweep[name] = parse_values(name, text)
        return sweep or None

    def _typed(self) -> dict[str, Any]:
        """What cannot be read is None here, and refused by `check`."""
        texts = self._readers()
        found: dict[str, Any] = dict.fromkeys(texts)
        for key, read in texts.items():
            with suppress(OptionError):
                found[key] = read()
        is_auto = self.split.value == "auto"
        return {
            "split": self.split.value,
            "folds": self.folds.value if self._has_folds and not is_auto else None,
            "test_size": self.share.value / 100 if self.split.value == "holdout" else None,
            "repeats": self.repeats.value,
            "seed": self.seed.value,
            "hide_labels": self.hidden.value / 100 or None,
            "unknown_labels": self.unknown.value,
        } | found

    @property
    def _has_folds(self) -> bool:
        return not (self.split.value == "holdout" or self.is_by_dataset)

    def _split_chosen(self) -> None:
        if self.split.value == "auto":
            self.folds.value = _USUAL_FOLDS
        self._show_sizes()

    def _folds_typed(self) -> None:
        """As in `compare`, a number of folds means random folds for every dataset."""
        if self.split.value == "auto" and self.folds.value != _USUAL_FOLDS:
            self.split.value = "kfold"

    def _show_sizes(self) -> None:
        parts.set_visible(self._folds, self._has_folds)
        parts.set_visible(self._share, self.split.value == "holdout")
        parts.set_visible(
            self._second, any(box.value for box in [self.swept[0][0], *self.swept[1]])
        )


def _as_text(values: list[Any]) -> str:
    """As `parse_values` reads it. A list by itself would be taken for the values."""
    text = ", ".join(repr(each.name if isinstance(each, Prices) else each) for each in values)
    return f"{text}," if len(values) == 1 and isinstance(values[0], list) else text
