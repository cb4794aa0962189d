"""The Data view: choosing a dataset, saying how it is read, and looking at its labels."""

import ast
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w

from glebridge._checks import as_names, choice
from glebridge._file_names import file_name
from glebridge._read_options import READ_OPTIONS, given_options
from glebridge._wording import counted
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.experiments import DataSpec, load_datasets
from glebridge.widgets import layout
from glebridge.widgets.doubts_view import DoubtsView
from glebridge.widgets.files import FigureBox, Upload
from glebridge.widgets.state.captions import CAPTIONS, CHOICES, OTHER_READING, READING
from glebridge.widgets.state.dataset_list import UPLOAD_ENDINGS, DatasetList
from glebridge.widgets.state.label_counts import PAGE, LabelCounts
from glebridge.widgets.state.method_pair import RowNames
from glebridge.widgets.view import Messages, View

_START = "Upload ARFF, CSV, LIBSVM or MATLAB files, with any XML, or add a folder that holds some."
_HEADLINE = 8  # the figures of `Statistics.describe` that are shown even when they are 0
_LISTS = [name for name, option in READ_OPTIONS.items() if option.caption]
_MORE = [name for name in READ_OPTIONS if name not in CAPTIONS]  # typed, as they have no control


class DataView(View):
    """Pick or upload datasets, and see their statistics, label frequencies and co-occurrence.

    Parameters
    ----------
    datasets : path, Dataset, DataSpec or list of them, default=None
        As for `compare`. A folder also brings the datasets in two levels of subfolders.
    uploads : path, default="uploads"
        Uploaded files are kept in a new folder inside this one.
    """

    def __init__(
        self, datasets: Any = None, *, uploads: str | os.PathLike[str] = "uploads"
    ) -> None:
        super().__init__()
        self._available = DatasetList(uploads)
        self._dataset: Dataset | None = None
        self._counts: LabelCounts | None = None
        self._choice = w.Dropdown()
        self._path = layout.text_box(placeholder="a folder or a data file")
        self._add = w.Button(description="Add")
        self._remove = w.Button(description="Remove", tooltip="Take this dataset off the list")
        layout.classed(self._remove, "gb-once")
        self._catch_up: Callable[[], bool] = lambda: False  # a `RunView` sets its own
        self._upload = Upload(",".join(UPLOAD_ENDINGS), self._take_upload, self._act)
        self._reading, self._remarks = _ReadingForm(), Messages()
        self._summary, self._pairs = w.HTML(), w.HTML()
        self._doubts = DoubtsView()
        self._page, self._around = w.Dropdown(), w.Dropdown()
        self._frequencies, self._together = FigureBox(), FigureBox()
        self._paging = layout.row(
            layout.field("Labels, by frequency", self._page),
            layout.field("Or one label, with those that it occurs with most", self._around, 320),
        )
        self._details = layout.stack(
            self._paging,
            layout.columns(
                layout.stack(layout.heading("Label frequencies"), self._frequencies),
                layout.stack(layout.heading("Label co-occurrence"), self._together),
            ),
            layout.folded("The commonest pairs of labels", self._pairs),
            layout.folded("Doubtful labels", self._doubts),
        )
        controls = layout.row(
            layout.field("Dataset", self._choice, 230),
            self._remove,
            layout.field("Add more by their path", self._path, 190),
            self._add,
            layout.field("Data, XML and tag counts", self._upload, 170),
        )
        self._arrange(controls, self._messages, self._busy, self._remarks, self._summary)
        self._content.children += (self._details, self._reading)
        self._on_change([self._choice], self._read)
        self._on_change([self._page], self._turn_page)
        self._on_change([self._around], self._draw)
        self._on_click(self._add, self._add_path)
        self._on_click(self._remove, self._remove_shown)
        self._on_change(self._reading.controls, self._read_otherwise)
        self._on_click(self._reading.apply, self._read_otherwise)
        self._offer([])
        if datasets is not None:
            with self._guard():
                self._offer(self._available.add(datasets))

    @property
    def dataset(self) -> Dataset | None:
        """All the rows of the chosen dataset, once they are read."""
        return self._dataset

    def close(self) -> None:
        """Stop any fit, and remove the widget."""
        if hasattr(self, "_doubts"):
            self._doubts.close()
        super().close()

    def _add_path(self) -> None:
        if not (path := self._path.value.strip().strip("\"'")):
            raise OptionError("type the path of a folder or of a data file first")
        self._offer(self._available.add(path))
        self._path.value = ""

    def _take_upload(self, files: dict[str, bytes]) -> None:
        self._catch_up()
        if not (names := self._available.upload(files)):
            self._say(
                f"Kept {', '.join(files)}. Upload its data file too. For a dataset that is listed "
                f"already, choose the XML under “{READING}”."
            )
        self._offer(names)
        for name in names:
            if name != self._choice.value:
                self._check(name)

    def _remove_shown(self) -> None:
        if self._catch_up():
            return
        self._available.remove(name := self._choice.value)
        self._offer([])
        self._say(f"{name} is off the list.")

    def _offer(self, new: list[str]) -> None:
        """List the datasets as they are now, and show the first of the `new` ones."""
        self._list([*new, self._choice.value])
        self._read()

    def _list(self, wanted: list[str]) -> None:
        names, broken = list(self._available.specs), self._available.broken
        with self._quietly():
            self._choice.options = [
                (name + " (cannot be read)" * (name in broken), name) for name in names
            ]
            self._choice.value = next((name for name in wanted + names if name in names), None)
        self._choice.disabled = self._remove.disabled = not names

    def _check(self, name: str) -> None:
        """Find out whether a dataset that is not shown can be read."""

        def is_readable() -> bool:
            with Messages().catching():
                return bool(load_datasets(self._available.specs[name]))
            return False

        self._in_background("", is_readable, partial(self._mark, name), key=f"check {name}")

    def _mark(self, name: str, is_readable: bool) -> None:
        if name in self._available.specs and is_readable == (name in self._available.broken):
            self._available.broken ^= {name}
            self._list([self._choice.value])
            self._notify()

    def _read_otherwise(self) -> None:
        name = self._choice.value
        self._available.specs[name] = replace(
            self._available.specs[name], **self._reading.changes()
        )
        self._read()

    def _read(self) -> None:
        self._blank()  # first, as whoever listens may change the list
        name = self._choice.value
        layout.set_visible(self._reading, name is not None)
        if name is None:
            self._summary.value = layout.block(_START, "empty")
            return
        with self._quietly():
            self._reading.show(self._available.specs[name], self._available.label_files(name))

        def read() -> Any:
            self._remarks.clear()  # the dataset before may have added some meanwhile
            with self._remarks.catching():
                (loaded,) = load_datasets(self._available.specs[name])
                return loaded
            return None

        self._in_background(f"Reading {name}", read, self._show, key="read")

    def _blank(self) -> None:
        self._dataset = self._counts = None
        self._forget("read")
        self._forget("draw")
        self._doubts.show(None)
        self._remarks.clear()
        self._summary.value = ""
        layout.set_visible(self._details, False)
        self._notify()

    def _show(self, loaded: Any) -> None:
        self._mark(self._choice.value, loaded is not None)
        if loaded is None:
            self._reading.selected_index = 0
            return
        self._dataset, origin = loaded.rows, loaded.origin
        self._doubts.show(DataSpec(loaded.rows, name=self._choice.value, groups=loaded.groups))
        self._doubts.row_names = RowNames(loaded.parts)
        counts = self._counts = LabelCounts(self._dataset)
        self._summary.value = _summary(self._dataset, origin)
        pairs = [(a, b, f"{n:,}", f"{lift:.2f}") for a, b, n, lift in counts.commonest_pairs(50)]
        head = ["Label", "With", "Rows with both", "Times as many as by chance"]
        self._pairs.value = layout.table(head, pairs, texts=2)
        total = len(counts.names)
        with self._quietly():
            self._page.options = [
                (f"{start + 1} to {min(start + PAGE, total)} of {total:,}", start)
                for start in range(0, total, PAGE)
            ]
            by_name = sorted((name, label) for label, name in enumerate(counts.names))
            self._around.options = [("none", -1), *by_name]
            self._page.value, self._around.value = 0, -1
        layout.set_visible(self._paging, total > PAGE)
        self._notify()
        self._draw()

    def _turn_page(self) -> None:
        with self._quietly():
            self._around.value = -1
        self._draw()

    def _draw(self) -> None:
        counts, label, name = self._counts, self._around.value, file_name(self._choice.value)
        if counts is None:
            return
        labels = counts.page(self._page.value) if label < 0 else counts.around(label)

        def show(figures: tuple[Any, Any]) -> None:
            self._frequencies.show(figures[0], f"{name}-frequencies")
            self._together.show(figures[1], f"{name}-co-occurrence")
            layout.set_visible(self._details, True)

        self._in_background(
            "",
            lambda: (counts.plot_frequencies(labels), counts.plot_together(labels)),
            show,
            key="draw",
        )


def _summary(data: Dataset, origin: str) -> str:
    statistics = data.statistics()
    figures = list(statistics.describe().items())
    tiles, remarks = [], []
    for caption, text in figures[:_HEADLINE]:
        number, _, remark = text.partition(" ")
        tiles.append(f"<div><b>{escape(number)}</b>{escape(caption)}</div>")
        remarks += [f"{remark.strip('()')} {caption}"] * bool(remark)
    remarks += [f"{text} {caption}" for caption, text in figures[_HEADLINE:] if text != "0"]
    if unused := len(data.feature_names) - statistics.features:
        remarks.append(f"{counted(unused, 'column')} of IDs or text that no method learns from")
    remarks += ["tag counts"] * (data.counts is not None)
    remarks += ["instance weights"] * (data.weights is not None)
    notes = f"From {origin}." + (f" It has {'; '.join(remarks)}." if remarks else "")
    return f'<div class="gb-tiles">{"".join(tiles)}</div>{layout.block(notes, "hint")}'


class _ReadingForm(w.Accordion):  # type: ignore[misc]
    """Edits the fields of a `DataSpec` that say how its files are read."""

    def __init__(self) -> None:
        self.labels, self.count = w.Dropdown(), w.IntText(1)
        self.keep = layout.text_box(placeholder="all")
        self.encoding, self.counts, self.columns = (
            layout.text_box(),
            w.Dropdown(),
            layout.text_box(),
        )
        self.groups = layout.text_box(placeholder="a column's name")
        self.more = layout.text_box(placeholder='decimal=",", absent=0')
        self._lists = {name: layout.text_box(placeholder="names, with commas") for name in _LISTS}
        self.apply = w.Button(description="Read again")
        self.controls = [self.labels, self.count, self.columns, self.keep, *self._lists.values()]
        self.controls += [self.groups, self.counts, self.encoding, self.more]
        self._named = layout.field("Column names", self.columns, 170)
        self._counted = layout.field("How many", self.count, 80)
        self._before: dict[str, Any] = {}
        form = layout.row(
            layout.field(CAPTIONS["labels"], self.labels, 200),
            self._counted,
            self._named,
            layout.field(CAPTIONS["keep_labels"], self.keep, 140),
            *(layout.field(CAPTIONS[name], box, 170) for name, box in self._lists.items()),
            layout.field(CAPTIONS["groups"], self.groups, 140),
            layout.field(CAPTIONS["counts"], self.counts, 190),
            layout.field(CAPTIONS["encoding"], self.encoding, 70),
            layout.field(OTHER_READING, self.more, 200),
            self.apply,
        )
        super().__init__([form], titles=[READING])
        self.labels.observe(lambda _: self._show_count(), "value")

    def show(self, spec: DataSpec, label_files: list[Path]) -> None:
        labels = spec.labels
        choices: list[tuple[str, Any]] = [("as its XML or the file says", "auto")]
        if not isinstance(spec.source, Dataset):
            choices += [("the first columns", "first"), ("the last columns", "last")]
            choices += [("these columns", "named"), (CAPTIONS["tags"], "tags")]
            choices += [(f"in {path.name} ({path.parent.name})", path) for path in label_files]
        chosen: Any = "auto"
        self.columns.value = spec.tags or ""
        if spec.tags is not None:
            chosen = "tags"
        elif isinstance(labels, list | tuple) and not any("," in name for name in labels):
            chosen, self.columns.value = "named", ", ".join(labels)
        elif isinstance(labels, int):
            chosen, self.count.value = "first" if labels > 0 else "last", abs(labels)
        elif labels is not None:
            chosen = labels if labels in label_files else "given"
            choices += [("as given", "given")] * (chosen == "given")
        self.labels.options, self.labels.value = choices, chosen
        self._counts = dict(CHOICES["counts"])
        if spec.counts not in self._counts.values():
            self._counts["as given"] = spec.counts
        self.counts.options = list(self._counts)
        self.counts.index = list(self._counts.values()).index(spec.counts)
        keep = spec.keep_labels
        self.keep.value = "" if keep is None else str(keep) if isinstance(keep, int) else "as given"
        for key, box in self._lists.items():
            box.value = ", ".join(as_names(getattr(spec, key)))
        self.encoding.value = spec.encoding
        self.groups.disabled = not isinstance(spec.groups, str | None)
        self.groups.value = "as given" if self.groups.disabled else spec.groups or ""
        more = {key: value for key, value in given_options(spec).items() if key in _MORE}
        self.more.value = ", ".join(f"{key}={value!r}" for key, value in more.items())
        self._before = {key: box.value for key, box in [("keep", self.keep), *self._lists.items()]}
        self._show_count()

    def changes(self) -> dict[str, Any]:
        """The fields to replace."""
        found: dict[str, Any] = {"encoding": self.encoding.value.strip() or "utf-8"}
        if not self.groups.disabled:
            found["groups"] = self.groups.value.strip() or None
        found["counts"] = self._counts[self.counts.value]
        labels, count = self.labels.value, self.count.value
        if labels in ("first", "last") and count < 1:
            raise OptionError(f"the number of label columns must be 1 or more; got {count}")
        if labels in ("named", "tags") and not self.columns.value.strip():
            raise OptionError("now type which, under “Column names”")
        if labels != "given":
            named = _names(self.columns.value)
            choices = {"auto": None, "first": count, "last": -count, "named": named, "tags": None}
            found["labels"] = choices.get(labels, labels)
            found["tags"] = self.columns.value.strip() if labels == "tags" else None
        if (keep := self.keep.value.strip()) != self._before["keep"]:
            if keep and not (keep.isdecimal() and int(keep)):
                raise OptionError(f"type how many labels to keep, or nothing for all; got {keep!r}")
            found["keep_labels"] = int(keep) if keep else None
        for key, box in self._lists.items():
            if box.value != self._before[key]:
                found[key] = _names(box.value)
        return found | _more_options(self.more.value)

    def _show_count(self) -> None:
        layout.set_visible(self._counted, self.labels.value in ("first", "last"))
        layout.set_visible(self._named, self.labels.value in ("named", "tags"))


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _more_options(text: str) -> dict[str, Any]:
    """Every field of `_MORE`, with the values that are typed as a call's keywords."""
    try:
        call = ast.parse(f"f({text})", mode="eval").body
        if not isinstance(call, ast.Call) or call.args or not isinstance(call.func, ast.Name):
            raise ValueError(text)
        typed = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, TypeError, ValueError):
        raise OptionError(f'type options as in decimal=",", absent=0; got {text!r}') from None
    for key in typed:
        choice("an option here", key, _MORE)
    return {key: typed.get(key, getattr(DataSpec, key)) for key in _MORE}
