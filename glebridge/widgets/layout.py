"""The pieces that views are laid out with. Every text given to them is shown as plain text.

A widget's `description`, and a `Label`, are typeset as LaTeX by the browser. A user's name
therefore goes through these functions, or into a Dropdown's or a Select's options.
"""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import ipywidgets as w
import traitlets

from glebridge._tables import html_table


def classed(widget: Any, *names: str) -> Any:
    """The widget, with these CSS classes."""
    for name in names:
        widget.add_class(name)
    return widget


def set_visible(widget: Any, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def offer(dropdown: Any, options: Iterable[tuple[str, Any]], usual: Any = None) -> None:
    """Set the titles and values. The choice stays if it can, or else is `usual` or the first."""
    options, chosen = tuple(options), dropdown.value
    if options != dropdown.options:
        values = [value for _, value in options]
        dropdown.options = options
        dropdown.index = next((values.index(each) for each in (chosen, usual) if each in values), 0)


def titled(values: Iterable[Any]) -> list[tuple[str, Any]]:
    """Options that are their own titles."""
    return [(str(value), value) for value in values]


def block(text: str, kind: str) -> str:
    """HTML for a text: a "heading", a muted "hint", a "caption", or an "empty" placeholder."""
    return f'<div class="gb-{kind}">{escape(text)}</div>'


def heading(text: str) -> Any:
    return w.HTML(block(text, "heading"))


def hint(text: str) -> Any:
    return w.HTML(block(text, "hint"))


def empty(text: str) -> Any:
    """What stands in for a view's content, and says what to do first."""
    return w.HTML(block(text, "empty"))


def row(*children: Any) -> Any:
    """Controls side by side, which wrap where the page is narrow."""
    return classed(w.HBox(children), "gb-row")


def stack(*children: Any) -> Any:
    return classed(w.VBox(children), "gb-stack")


def columns(*children: Any) -> Any:
    """Equal columns of at least 380 pixels, which wrap where the page is narrow."""
    return classed(w.HBox(children), "gb-columns")


def field(caption: str, control: Any, width: int = 180) -> Any:
    """A control, `width` pixels wide, under its caption."""
    control.layout.width = f"{width}px"
    return classed(w.VBox([w.HTML(block(caption, "caption")), control]), "gb-field")


def text_box(value: str = "", **options: Any) -> Any:
    """It reports when it is left. Reports of single keys can be overtaken by the next click."""
    return w.Text(value, continuous_update=False, **options)


def captioned(caption: str, content: Any) -> Any:
    """Controls to the right of their caption."""
    return classed(w.HBox([w.HTML(block(caption, "caption")), content]), "gb-captioned")


def folded(title: str, content: Any) -> Any:
    """Content that shows when its title is clicked. The title is not for a user's names."""
    return w.Accordion([content], titles=[title])


def table(head: Sequence[str], rows: Iterable[Sequence[object]], texts: int = 1) -> str:
    """HTML for a table that scrolls. Its first `texts` columns are set left, the others right."""
    lines = [
        [(escape(str(cell)), "gb-text" * (0 < n < texts)) for n, cell in enumerate(cells)]
        for cells in [head, *rows]
    ]
    return html_table(lines)


def _literal_description(text: str) -> str:
    """A description in which the browser finds neither markup nor mathematics."""
    return f"<code>{escape(text).replace('$', '&#36;').replace(chr(92), '&#92;')}</code>"


class Checkboxes(w.HBox):  # type: ignore[misc]
    """`value` holds the ticked names, in the order in which they are offered.

    A `prefix` that the names share is not shown.
    """

    value = traitlets.Tuple()

    def __init__(self, *, all_or_none: bool = False, prefix: str = "") -> None:
        super().__init__()
        classed(self, "gb-ticks")
        self.boxes: dict[str, Any] = {}
        self._setting, self._prefix = False, prefix
        self._buttons = []
        if all_or_none:
            self._buttons = [classed(w.Button(description=t), "gb-small") for t in ("All", "None")]
            self._buttons[0].on_click(lambda _: self.tick(self.boxes))
            self._buttons[1].on_click(lambda _: self.tick(()))

    def offer(
        self, names: Iterable[str], ticked: Iterable[str], helps: Mapping[str, str] | None = None
    ) -> None:
        self.boxes = {
            name: self.boxes.get(name) or self._box(name, (helps or {}).get(name, name))
            for name in names
        }
        self.children = [*self.boxes.values(), *(self._buttons if len(self.boxes) > 2 else [])]
        self.tick(ticked)

    def tick(self, names: Iterable[str]) -> None:
        wanted, self._setting = set(names), True
        for name, box in self.boxes.items():
            box.value = name in wanted
        self._setting = False
        self._gather()

    def _box(self, name: str, help: str) -> Any:
        box = w.Checkbox(indent=False, description_allow_html=True, tooltip=help)
        box.description = _literal_description(name.removeprefix(self._prefix))
        box.observe(lambda _: self._gather(), "value")
        return box

    def _gather(self) -> None:
        if not self._setting:
            self.value = tuple(name for name, box in self.boxes.items() if box.value)
