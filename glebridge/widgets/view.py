"""The base of every view, and the errors and warnings that it shows in words.

A view's helpers start with an underscore, to stay out of the public API.
"""

import atexit
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any, Literal, TypeVar

import ipywidgets as w

from glebridge.errors import GlebridgeError, GlebridgeWarning, Notice
from glebridge.widgets.layout import classed, row, set_visible, stack
from glebridge.widgets.state.captions import on_screen

_Kind = Literal["note", "warning", "error", "busy"]

_LEADS = {"warning": "<b>Warning:</b> ", "error": "<b>Error:</b> "}
_MOST_SHOWN = 6
_Result = TypeVar("_Result")
_Task = tuple[str, Callable[[], Any], Callable[[Any], object] | None]
_VOILA_SECONDS = 60
_EXIT_SECONDS = 10
_THREAD = "glebridge-view"
# After a click on a button of the class gb-once, the next thing to remove is under the pointer, and
# only the browser knows a double click. ipywidgets runs no script, but a failing image's handler.
_ONCE = (
    '<img src="data:," onerror="document.addEventListener(\'click\', window.gbOnce ??= (click) => '
    "click.detail > 1 && click.target.closest('.gb-once') && click.stopPropagation(), true)\">"
)


def message(text: str, kind: _Kind) -> str:
    """HTML for a message."""
    role = "alert" if kind == "error" else "status"
    content = _LEADS.get(kind, "") + escape(on_screen(text))
    return f'<div class="gb-message gb-{kind}" role="{role}">{content}</div>'


def _in_words(error: BaseException) -> str:
    if isinstance(error, GlebridgeError):
        return Notice(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}"


class Messages(w.HTML):  # type: ignore[misc]
    """The latest few messages, each once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: list[str] = []

    def say(self, text: str, kind: _Kind = "note") -> None:
        self._shown = list(dict.fromkeys([*self._shown, message(text, kind)]))[-_MOST_SHOWN:]
        self.value = "".join(self._shown)

    def clear(self) -> None:
        self._shown, self.value = [], ""

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show the exception that ends the block, and this thread's warnings in it."""
        try:
            with _ROUTER.to(lambda text: self.say(text, "warning")):
                yield
        except Exception as error:
            self.say(_in_words(error), "error")


class Question(w.VBox):  # type: ignore[misc]
    """Asks before an action, and is hidden meanwhile. `act` guards what an answer does."""

    def __init__(self, act: Callable[[Callable[[], object]], None]) -> None:
        self._text = w.HTML()
        self.yes, self.no = w.Button(button_style="primary"), w.Button(description="Cancel")
        super().__init__([self._text, row(self.yes, self.no)])
        classed(self, "gb-question")
        self._act = act
        self.yes.on_click(lambda _: self._answer(0))
        self.no.on_click(lambda _: self._answer(1))
        self.drop()

    def ask(
        self,
        text: str,
        yes: str,
        if_yes: Callable[[], object],
        if_no: Callable[[], object] = lambda: None,
    ) -> None:
        self._actions: tuple[Callable[[], object], ...] = if_yes, if_no
        self._text.value = f'<div role="alertdialog">{escape(on_screen(text))}</div>'
        self.yes.description = yes
        set_visible(self, True)

    def drop(self) -> None:
        self._actions = ()
        set_visible(self, False)

    def _answer(self, which: int) -> None:
        if actions := self._actions:  # not at a double click's second half
            self.drop()
            self._act(actions[which])


class _WarningRouter:
    """Python has one handler of warnings for all threads, so they share one replacement of it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[int, list[Callable[[str], None]]] = {}
        self._installed = ExitStack()

    @contextmanager
    def to(self, listener: Callable[[str], None]) -> Iterator[None]:
        thread = threading.get_ident()
        with self._lock:
            if not self._listeners:
                self._install()
            self._listeners.setdefault(thread, []).append(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners[thread].pop()
                if not self._listeners[thread]:
                    del self._listeners[thread]
                if not self._listeners:
                    self._installed.close()

    def _install(self) -> None:
        self._installed.enter_context(warnings.catch_warnings())
        warnings.simplefilter("always", GlebridgeWarning)
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
            listeners = self._listeners.get(threading.get_ident())
            if listeners and issubclass(category, UserWarning):
                listeners[-1](Notice(message))
            else:
                usual(message, category, *rest, **more)

        warnings.showwarning = show


_ROUTER = _WarningRouter()


@atexit.register
def _let_threads_end() -> None:
    """A thread that Python's exit catches inside Matplotlib's C++ aborts the process."""
    deadline = time.monotonic() + _EXIT_SECONDS
    while time.monotonic() < deadline and any(t.name == _THREAD for t in threading.enumerate()):
        time.sleep(0.05)


@cache
def _style() -> str:
    return f"<style>{files(__package__).joinpath('style.css').read_text('utf-8')}</style>"


class View(w.VBox):  # type: ignore[misc]
    """A box with the shared style, and messages and a busy note above its content.

    A subclass calls `super().__init__()`, lays itself out with `_set_content`, connects its
    controls with `_on_click` and `_on_change`, and gives slow work to `_in_background`.

    Clicks, cells, a run and the view's own work come on different threads. Whoever changes what
    the view shows holds `_lock`, as guarded blocks and a task's `done` do.
    """

    def __init__(self) -> None:
        self._css = w.HTML(_style() + _ONCE)
        set_visible(self._css, False)
        self._messages, self._busy, self._content = Messages(), w.HTML(), stack()
        super().__init__([self._css, self._messages, self._busy, self._content])
        classed(self, "gb-view", "mathjax_ignore", "tex2jax_ignore")
        self._lock = threading.RLock()
        self._tasks: dict[str, _Task] = {}  # the latest of each key, until it has ended
        self._tasks_changed = threading.Condition()
        self._has_thread = False
        self._silenced = threading.local()
        self._listeners: list[Callable[[], object]] = []  # of views that follow this one

    def wait(self, timeout: float | None = None) -> None:
        """Wait until the view has no work left in the background.

        Parameters
        ----------
        timeout : float, default=None
            The seconds after which TimeoutError is raised. None is no limit.
        """
        with self._tasks_changed:
            if not self._tasks_changed.wait_for(lambda: not self._has_thread, timeout):
                raise TimeoutError(f"the view is still busy after {timeout} s")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: a widget, which shows in JupyterLab or Voilà>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        # Voilà's page connects after the notebook has run, and misses what changes just then.
        if os.environ.get("SERVER_SOFTWARE", "").startswith("voila"):
            with suppress(TimeoutError):
                self._come_to_rest(_VOILA_SECONDS)
        return super()._repr_mimebundle_(**options)

    def _come_to_rest(self, timeout: float) -> None:
        """As `wait`, but not for a run."""
        self.wait(timeout)

    def _set_content(self, *children: Any) -> None:
        self._content.children = children

    def _arrange(self, *children: Any) -> None:
        """As `_set_content`, for a view that gives `_messages` and `_busy` places of its own."""
        self.children = [self._css, self._content]
        self._set_content(*children)

    def _say(self, text: str, kind: _Kind = "note") -> None:
        """Add a "note", "warning" or "error", as plain text. The user's next action clears it."""
        self._messages.say(text, kind)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Clear the messages, and then show the block's exception and warnings as messages."""
        with self._lock, self._messages.catching():
            self._messages.clear()
            yield

    def _on_click(self, button: Any, action: Callable[[], object]) -> None:
        """Call `action()`, guarded, when the button is clicked."""
        button.on_click(lambda _: self._act(action))

    def _on_change(self, controls: Iterable[Any], action: Callable[[], object]) -> None:
        """Call `action()`, guarded, when the value of one of the controls changes."""
        for control in controls:
            control.observe(lambda _: self._act(action), "value")

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set controls' options and values without calling their `_on_change` actions."""
        before, self._silenced.on = getattr(self._silenced, "on", False), True
        try:
            yield
        finally:
            self._silenced.on = before

    def _in_background(
        self,
        note: str,
        work: Callable[[], _Result],
        done: Callable[[_Result], object] | None = None,
        *,
        key: str = "",
    ) -> None:
        """Call `done(work())` on the view's own thread, with `note` shown meanwhile unless empty.

        Exceptions and warnings become messages. Tasks run one at a time, and only the latest of
        a `key` counts: an earlier one is not started, or else its `done` is not called and its
        exception not shown. So a slider may call this at every step.
        """
        with self._tasks_changed:
            self._tasks.pop(key, None)
            self._tasks[key] = note, work, done
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._work, name=_THREAD, daemon=True).start()

    def _forget(self, key: str = "") -> None:
        """Drop the task of that key, as when the view is given other data."""
        with self._tasks_changed:
            self._tasks.pop(key, None)

    def _notify(self) -> None:
        for listener in self._listeners:
            listener()

    def _act(self, action: Callable[[], object]) -> None:
        if not getattr(self._silenced, "on", False):
            with self._guard():
                action()

    def _work(self) -> None:
        while True:
            with self._tasks_changed:
                if not self._tasks:
                    self._busy.value, self._has_thread = "", False
                    self._tasks_changed.notify_all()
                    return
                key, task = next(iter(self._tasks.items()))
            with self._messages.catching():
                self._perform(key, task)
            with self._tasks_changed:
                if self._tasks.get(key) is task:
                    del self._tasks[key]

    def _perform(self, key: str, task: _Task) -> None:
        note, work, done = task
        try:
            self._busy.value = message(note, "busy") if note else ""
            result = work()
            with self._lock:
                if done is not None and self._tasks.get(key) is task:
                    done(result)
        except BaseException as error:  # sys.exit in a user's cost must not end the thread either
            with self._lock:
                if self._tasks.get(key) is task:
                    self._say(_in_words(error), "error")
