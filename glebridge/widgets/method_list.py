"""The Run view's methods: the ticks, and a row of options for each."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from html import escape
from typing import Any

import ipywidgets as w

from glebridge.metrics import PRICES_PREFIX, Prices
from glebridge.widgets import layout
from glebridge.widgets.layout import Checkboxes
from glebridge.widgets.state.captions import MEMBER_OPTIONS, OPTIONS
from glebridge.widgets.state.method_entries import (
    MethodEntry,
    MethodOptions,
    catalogue,
    java_state,
    plain_prices,
)
from glebridge.widgets.view import message

_Act = Callable[[Callable[[], object]], None]

_JAVA_HELP = {
    "meka": "As on MEKA's command line, such as -S 2",
    "mulan": "The constructor's arguments, such as 15, 1.0 for MLkNN, or num_models=15",
}


class _MethodRow(w.VBox):  # type: ignore[misc]
    """One method. The fields of its options are made when they are first unfolded."""

    def __init__(self, entry: MethodEntry, description: str, changed: Callable[[], None]) -> None:
        self._start, self._form, self._changed = entry, MethodOptions(entry.method), changed
        form, self._description = self._form, description
        self._title, self._fields = w.HTML(), layout.classed(layout.row(), "gb-options")
        members = [("member: default", ""), *((name, name) for name in form.members)]
        self.member = w.Dropdown(options=members, value=entry.member, tooltip="Member learner")
        lead = "tuned for" if form.cost == "scoring" else "cost:"
        cost = entry.settings.get(form.cost or "", form.default_cost)
        prices = plain_prices(cost)
        costs = form.costs | {PRICES_PREFIX: "prices of mistakes"}
        costs |= {} if prices or cost in costs else {cost: cost}
        self.cost = w.Dropdown(
            options=[(f"{lead} {title}", name) for name, title in costs.items()],
            value=PRICES_PREFIX if prices else cost,
        )
        self.miss, self.false_alarm = (
            w.BoundedFloatText(price, min=0, max=1e12, step=None) for price in prices or (1, 1)
        )
        self._prices = layout.row(
            layout.field("Price of a miss", self.miss, 112),
            layout.field("Price of a false alarm", self.false_alarm, 130),
        )
        for control, width, used in [(self.member, 170, form.members), (self.cost, 220, form.cost)]:
            control.layout = w.Layout(width=f"{width}px", visibility=None if used else "hidden")
        for control in (self.member, self.cost, self.miss, self.false_alarm):
            control.observe(lambda _: self._edited(), "value")
        self.unfold = w.ToggleButton(description=OPTIONS)
        self.copy = w.Button(description="Copy", tooltip="Run it with other options too")
        self.remove = w.Button(description="×", tooltip=f"Remove {entry.method}")
        layout.classed(self.remove, "gb-once")
        self.texts: dict[str, Any] = {}
        line = w.HBox([self._title, self.member, self.cost, self.unfold, self.copy, self.remove])
        super().__init__([layout.classed(line, "gb-line"), self._prices, self._fields])
        layout.classed(self._prices, "gb-options")
        layout.classed(self, "gb-method")
        self.unfold.observe(lambda _: self._fold(), "value")
        self._fold()
        self._retitle()

    @property
    def entry(self) -> MethodEntry:
        entry, form = replace(self._start, member=self.member.value), self._form
        if self.texts:
            typed = {key: text.value for key, text in self.texts.items()}
            own, name = typed.pop("member_options", ""), typed.pop("name")
            entry = replace(entry, member_options=own, name=name, settings=typed)
        settings = {key: text for key, text in entry.settings.items() if key != form.cost}
        if form.cost and self.cost.value == PRICES_PREFIX:
            settings[form.cost] = Prices(self.miss.value, self.false_alarm.value).name
        elif form.cost and self.cost.value != form.default_cost:
            settings[form.cost] = self.cost.value
        return replace(entry, settings=settings)

    def _fold(self) -> None:
        if self.unfold.value and not self.texts:
            self._make_fields()
        layout.set_visible(self._fields, self.unfold.value)

    def _make_fields(self) -> None:
        start, fields = self._start, []

        def add(key: str, caption: str, value: str, default: str, help: str, width: int) -> None:
            self.texts[key] = layout.text_box(value, placeholder=default, tooltip=help)
            self.texts[key].observe(lambda _: self._edited(), "value")
            fields.append(layout.field(caption, self.texts[key], width))

        for option in self._form.options:
            value = start.settings.get(option.name, "")
            if option.name == "options":
                help = _JAVA_HELP[start.method.partition(":")[0].strip().lower()]
                add("options", f"Options. {help}", value, "", help, 470)
            else:
                add(option.name, option.name, value, option.default, option.help, 112)
        if self._form.members:
            example = "-C 0.3" if ":" in start.method else "C=10, or -C 0.3 for Weka's"
            help = "name=value with spaces between, or a Weka learner's option string"
            add("member_options", MEMBER_OPTIONS, start.member_options, example, help, 238)
        add("name", "Name in the tables", start.name, "", "", 238)
        self._fields.children = fields

    def _edited(self) -> None:
        self._retitle()
        self._changed()

    def _retitle(self) -> None:
        layout.set_visible(self._prices, self.cost.value == PRICES_PREFIX)
        description = "" if self.member.value else self._description  # it may name the default
        self._title.value = _title(self.entry, description)


class _GivenRow(w.HBox):  # type: ignore[misc]
    """A method that no form can hold: the user's own object, or one from a stored study."""

    def __init__(self, entry: MethodEntry) -> None:
        self.entry = entry
        self.remove = layout.classed(w.Button(description="×", tooltip="Untick it"), "gb-once")
        self.trust = w.Button(description="Trust its code", tooltip="Let it import what it names")
        layout.set_visible(self.trust, entry.can_be_trusted)
        super().__init__([w.HTML(_title(entry, entry.description)), self.trust, self.remove])
        layout.classed(self, "gb-line", "gb-method")


def _title(entry: MethodEntry, description: str) -> str:
    return f'<b>{escape(entry.title)}</b> <span class="gb-hint">{escape(description)}</span>'


class MethodList(w.VBox):  # type: ignore[misc]
    """The methods of a study, in the order in which they were ticked."""

    def __init__(self, act: _Act, changed: Callable[[], None]) -> None:
        self.rows: list[_MethodRow | _GivenRow] = []
        self.unticked: list[MethodEntry] = []  # their rows come back with the tick
        self._is_showing = False
        self.groups: dict[str, Checkboxes] = {}
        self._act, self._changed, self._list = act, changed, w.VBox()
        self._descriptions: dict[str, str] = {}
        self.has_java, self._java_note = java_state()[0], w.HTML()
        self.update_java_note()
        lines = []
        for library, methods in catalogue().items():
            ticks = self.groups[library] = Checkboxes(prefix=f"{library.lower()}:")
            ticks.offer(methods, (), methods)
            for box in ticks.boxes.values():
                box.disabled = library != "Python" and not self.has_java
            ticks.observe(self._ticked, "value")
            self._descriptions |= methods
            lines.append(layout.captioned(library, ticks))
        self.own = Checkboxes()
        self.own.observe(lambda change: self._ticked(change, own=True), "value")
        self._own_line = layout.captioned("Yours", self.own)
        lines.append(self._own_line)
        self.other = layout.text_box(
            placeholder="meka:CLASS or mulan:CLASS", layout={"width": "260px"}
        )
        self.add_other = w.Button(description="Add")
        self.add_other.on_click(lambda _: act(self._add_other))
        if self.has_java:
            lines.append(layout.captioned("Another", layout.row(self.other, self.add_other)))
        super().__init__([*lines, self._java_note, self._list])
        layout.classed(self, "gb-stack")

    def update_java_note(self) -> None:
        has_java, advice = java_state()
        self._java_note.value = advice and message(advice, "note" if has_java else "warning")

    @property
    def entries(self) -> list[MethodEntry]:
        return [row.entry for row in self.rows]

    def show(self, entries: Iterable[MethodEntry], unticked: Iterable[MethodEntry]) -> None:
        self.unticked = list(unticked)
        self._show([self._row(entry) for entry in entries])

    def _add_other(self) -> None:
        self._show([*self.rows, self._row(MethodEntry.named(self.other.value))])
        self.other.value = ""

    def _row(self, entry: MethodEntry) -> _MethodRow | _GivenRow:
        if entry.given:
            given = _GivenRow(entry)
            given.remove.on_click(lambda _: self._toggle({entry.key}, []))
            given.trust.on_click(lambda _: self._act(lambda: self._trust(given)))
            return given
        row = _MethodRow(entry, self._descriptions.get(entry.method, ""), self._changed)
        row.copy.on_click(lambda _: self._act(lambda: self._copy(row)))
        row.remove.on_click(lambda _: self._show([each for each in self.rows if each is not row]))
        return row

    def _copy(self, row: _MethodRow) -> None:
        place, copy = self.rows.index(row) + 1, self._row(replace(row.entry, name=""))
        self._show([*self.rows[:place], copy, *self.rows[place:]])
        copy.unfold.value = True

    def _trust(self, row: _GivenRow) -> None:
        self._show([self._row(row.entry.trusted()) if each is row else each for each in self.rows])

    def _ticked(self, change: Any, *, own: bool = False) -> None:
        if not self._is_showing:
            old, new = ([(own, name) for name in names] for names in (change.old, change.new))
            self._act(lambda: self._toggle({*old} - {*new}, [key for key in new if key not in old]))

    def _toggle(self, off: set[tuple[bool, str]], on: list[tuple[bool, str]]) -> None:
        rows = [row for row in self.rows if row.entry.key not in off]
        for key in on:
            back = [entry for entry in self.unticked if self._box_of(entry) == key]
            rows += map(self._row, back or [MethodEntry(key[1])])
        self.unticked = [entry for entry in self.unticked if self._box_of(entry) not in on]
        self.unticked += [entry for entry in self.entries if entry.key in off]
        self._show(rows)

    def _box_of(self, unticked: MethodEntry) -> tuple[bool, str]:
        """The key of the tick that brings it back: one of its own if its method's is ticked."""
        is_taken = any(entry.key == unticked.key for entry in self.entries)
        return (True, unticked.title) if is_taken else unticked.key

    def _show(self, rows: list[_MethodRow | _GivenRow]) -> None:
        self.rows = self._list.children = rows
        entries, self._is_showing = self.entries, True
        for ticks in self.groups.values():
            ticks.tick(entry.method for entry in entries if not entry.given)
        boxes = {*(entry.key for entry in entries), *map(self._box_of, self.unticked)}
        own = sorted(name for is_own, name in boxes if is_own)
        self.own.offer(own, (entry.title for entry in entries if entry.given))
        layout.set_visible(self._own_line, bool(own))
        self._is_showing = False
        self._changed()
