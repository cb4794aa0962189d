"""Files that pass through the browser: uploads, downloads, and figures that can be saved."""

import base64
import json
import re
import secrets
import threading
from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from importlib.resources import files
from typing import Any

import ipywidgets as w
import traitlets
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from glebridge._figure_style import BLUE, figure_bytes
from glebridge.errors import DataError
from glebridge.widgets.layout import block, classed, set_visible
from glebridge.widgets.view import Messages

_MOST_UPLOADED = 500 * 2**20
File = tuple[str, bytes]

_MOST_DOWNLOADED = 100 * 2**20
# ipywidgets runs no script, but an image that fails to load may click the link. It does so once
# for each browser tab, and is soon removed, so that opening the notebook again saves nothing.
_CLICK = (
    '<img src="data:," onerror="if (!sessionStorage.{id}) '
    "{{ sessionStorage.{id} = 1; document.getElementById('{id}').click() }}\">"
)
_CLICK_SECONDS = 20
KINDS = ("svg", "pdf")
_STYLE = re.compile(r'(<[^<>]* style=")([^"]*)')
# Middle greys show on any page, and the colour map passes through them.
_GREY = re.compile(r"#(?!7)([0-9a-f]{2})\1\1\b")


class _Pipe(w.Textarea):  # type: ignore[misc]
    value = traitlets.Unicode().tag(sync=True, echo_update=False)


class Upload(w.HBox):  # type: ignore[misc]
    """Calls `take(contents by name)` once all have arrived. `act` guards each step."""

    def __init__(
        self,
        accept: str,
        take: Callable[[dict[str, bytes]], object],
        act: Callable[[Callable[[], object]], None],
    ) -> None:
        script = files(__package__).joinpath("upload.js").read_text("utf-8")
        button = w.HTML(
            '<label class="jupyter-button"><i class="fa fa-upload"></i>Upload files'
            f'<input type="file" multiple accept="{accept}" '
            f'onchange="{escape(f"({script})(this, {_MOST_UPLOADED})")}"></label>'
        )
        self._pipe, self._share = _Pipe(), w.HTML()
        set_visible(self._pipe, False)
        super().__init__([button, self._share, self._pipe])
        classed(self, "gb-upload")
        self._take, self._act, self._total = take, act, 0
        self._contents: dict[str, bytearray] = {}
        self._pipe.observe(self._arrived, "value")

    def _arrived(self, change: Any) -> None:
        if change.new:
            self._act(lambda: self._receive(json.loads(change.new)))
            self._pipe.value = ""

    def _receive(self, message: dict[str, Any]) -> None:
        if "piece" in message:
            content = self._contents.setdefault(message["name"], bytearray())
            content += base64.b64decode(message["piece"])
            self._share.value = block(f"{self._size() / max(self._total, 1):.0%}", "hint")
            return
        is_whole = self._size() == self._total
        contents, self._contents, self._share.value = self._contents, {}, ""
        self._total = message.get("total", 0)
        if self._total > _MOST_UPLOADED:
            raise DataError(
                f"these files are over {_MOST_UPLOADED // 2**20} MiB together. Copy them to "
                "where the notebook runs, and add them by their path"
            )
        if "error" in message or ("end" in message and not is_whole):
            why = message.get("error", "a part was lost")
            raise DataError(f"the upload failed, and nothing was kept: {why}")
        if "end" in message and contents:
            self._take({name: bytes(content) for name, content in contents.items()})

    def _size(self) -> int:
        return sum(map(len, self._contents.values()))


class Downloads(w.HBox):  # type: ignore[misc]
    """A button for each entry of `makers`, whose function returns a file's name and content.

    The browser saves the file at once, and a link to it stays beside the buttons.
    """

    def __init__(self, makers: Mapping[str, Callable[[], File]]) -> None:
        self.buttons = {text: w.Button(description=text, icon="download") for text in makers}
        self.link, self._click, self._messages = w.HTML(), w.HTML(), Messages()
        set_visible(self._click, False)
        super().__init__([*self.buttons.values(), self.link, self._click, self._messages])
        classed(self, "gb-row", "gb-downloads")
        for text, make in makers.items():
            self.buttons[text].on_click(lambda button, make=make: self._offer(button, make))

    def clear(self) -> None:
        """Take the link away, as when what it was made from has changed."""
        self._click.value = self.link.value = ""
        self._messages.clear()

    def _offer(self, button: w.Button, make: Callable[[], File]) -> None:
        self.clear()
        button.disabled, button.icon = True, "spinner spin"
        with self._messages.catching():
            name, content = make()
            if len(content) > _MOST_DOWNLOADED:
                raise DataError(
                    f"{name} is over {_MOST_DOWNLOADED // 2**20} MiB, too large to pass "
                    "through the notebook. Write it to a folder from Python"
                )
            token = f"glebridge_{secrets.token_hex(8)}"
            address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
            self.link.value = (
                f'<a id="{token}" download="{escape(name)}" href="{address}">{escape(name)}</a>'
            )
            self._click.value = _CLICK.format(id=token)
            timer = threading.Timer(_CLICK_SECONDS, self._disarm, [token])
            timer.daemon = True
            timer.start()
        button.disabled, button.icon = False, "download"

    def _disarm(self, token: str) -> None:
        if token in self._click.value:
            self._click.value = ""


class FigureBox(w.VBox):  # type: ignore[misc]
    """Shows a figure that was drawn for white paper, and offers it as NAME.svg and NAME.pdf.

    On the page, black, white, pure greys and BLUE follow the theme; other colours and images
    stay as they are.
    Text on a coloured patch therefore needs a colour such as "#fffffe". A figure up
    to 9 inches wide fits a laptop; a wider one shrinks a little, and then scrolls. Give
    `rasterized=True` to artists with thousands of marks. Without a figure, the box is hidden.
    """

    def __init__(self, name: str = "figure", figure: Figure | None = None) -> None:
        self.name, self.figure = name, figure
        self.lock = threading.Lock()  # for whoever changes the figure, which a click may be saving
        self._picture = w.HTML()
        self.downloads = Downloads({kind.upper(): partial(self.file, kind) for kind in KINDS})
        super().__init__([self._picture, self.downloads])
        classed(self, "gb-figure")
        self.show(figure)

    def show(self, figure: Figure | None, name: str | None = None) -> None:
        """Replace the figure, and optionally the name of its files. Any thread may call this."""
        self.name = name or self.name
        self._picture.value = "" if figure is None else _themed(figure, self.name)
        self.figure = figure
        self.downloads.clear()
        set_visible(self, figure is not None)

    def file(self, kind: str) -> File:
        """The name and content of the figure's "svg" or "pdf" file."""
        assert self.figure is not None
        with self.lock:
            return f"{self.name}.{kind}", figure_bytes(self.figure, kind)


def _themed(figure: Figure, name: str) -> str:
    svg = figure_bytes(figure, "svg").decode()
    svg = re.sub(r"(?s)<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :])
    *colour, opacity = to_rgba(figure.get_facecolor())
    on_black = opacity != 0 and sum(colour) < 1.5  # the user's own Matplotlib style

    def mixed(grey: re.Match[str]) -> str:
        light = int(grey[1], 16) / 2.55
        ink = light if on_black else 100 - light
        return f"color-mix(in srgb, var(--gb-ink) {ink:.0f}%, var(--gb-paper))"

    def themed(style: re.Match[str]) -> str:
        return style[1] + _GREY.sub(mixed, style[2]).replace(BLUE.lower(), "var(--gb-mark)")

    svg = _STYLE.sub(themed, svg)
    least = f"min-width: {figure.get_figwidth() * 0.7:.1f}in"
    svg = svg.replace("<svg", f'<svg role="img" aria-label="{escape(name)}" style="{least}"', 1)
    return f'<div class="gb-picture">{svg}</div>'
