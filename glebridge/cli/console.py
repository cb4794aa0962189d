"""What the commands show."""

import io
import os
import shlex
import sys
import warnings
from ast import literal_eval
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import typer

from glebridge.errors import GlebridgeError, GlebridgeWarning, Notice, Option
from glebridge.progress import listen

# scikit-learn refuses a bad option or unsuitable data with ValueError.
_EXPECTED = (GlebridgeError, OSError, ValueError)
_DEBUG = "GLEBRIDGE_DEBUG"
# The flags of the command that is running.
offered_flags: ContextVar[Collection[str]] = ContextVar("offered_flags", default=())


def describe(error: Exception) -> str:
    """The error in a line, or else raised again if the user asked for tracebacks."""
    if os.environ.get(_DEBUG):
        raise error
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    if isinstance(error, _EXPECTED):
        return Notice(error)
    return f"{type(error).__name__}: {error} (set {_DEBUG}=1 to see where it arose)"


def say(message: str) -> None:
    """Print a remark. Results go to standard output, and all else to standard error."""
    print(Notice(message).worded(as_flag), file=sys.stderr)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show each warning once, and any error, as plain lines without a traceback."""
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(Notice("warning: ", message))

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected text is UTF-8, like our files. Windows would choose a code page without ●.
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", GlebridgeWarning)
        warnings.showwarning = show
        try:
            yield
        except Exception as error:
            say("error: " + describe(error))
            raise SystemExit(1) from None


def as_flag(option: Option) -> str:
    """An option as it is typed for the command that is running, if that has a flag for it."""
    flags, word = offered_flags.get(), option.name.replace("_", "-")
    value = literal_eval(option.value) if option.value else None
    if option.of_method:
        setting = f"{option.name.replace('__', '.')}={'...' if value is None else value}"
        return f"--set {setting}" if "--set" in flags else setting
    if f"--{word}" not in flags:
        return str(option)
    if value is False:
        return f"--no-{word}" if f"--no-{word}" in flags else f"--{word} none"
    return f"--{word}" if value is None or value is True else f"--{word} {shlex.quote(str(value))}"


def print_as(table: Any, form: str) -> None:
    """Print one of the tables of `glebridge.analysis` as text, or by its method `to_FORM`."""
    text = str(table) if form == "text" else getattr(table, f"to_{form}")()
    typer.echo(text.replace("\r\n", "\n").rstrip("\n"))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    from glebridge._tables import aligned

    for line in aligned(rows):
        typer.echo(line)


@contextmanager
def progress_bars() -> Iterator[None]:
    """On a terminal, show a bar for each step that is under way."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    running: dict[str, progress.TaskID] = {}

    def update(step: str, done: int, total: int) -> None:
        if step not in running:
            running[step] = bars.add_task(step)
        bars.update(running[step], completed=done, total=total)
        if done >= total:
            bars.remove_task(running.pop(step))

    with bars, listen(update):
        yield
