"""What the commands show."""

import io
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from glebridge.errors import GlebridgeError, GlebridgeWarning
from glebridge.progress import listen

# scikit-learn refuses a bad option or unsuitable data with ValueError.
_EXPECTED = (GlebridgeError, OSError, ValueError)
_DEBUG = "GLEBRIDGE_DEBUG"
# An argument of the library as its messages name it, or else something quoted, which stays.
_ARGUMENT = re.compile(
    r"(?<![^ (])(?:'[^']*'"
    r"|(?P<set>labels(?:_in)?|part|absent|blank|decimal|heading|same_scale)"
    r"=(?P<value>'[^']*'|-?\w+)"
    r"|(?P<name>as_text|as_feature|text_features|keep_text|tag_separator|first_feature|first_label"
    r"|(?:(?<= in )|(?<= or ))(?:tags|nominal|drop)(?= or |, or in | to learn|\. |$)"
    r"|(?<= with )prefix|(?<=Give )labels|(?:drop|tags|nominal)(?= names ))(?![\w/]|\.\w))"
)


def describe(error: Exception) -> str:
    """The error in a line, or else raised again if the user asked for tracebacks."""
    if os.environ.get(_DEBUG):
        raise error
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    if isinstance(error, _EXPECTED):
        return str(error)
    return f"{type(error).__name__}: {error} (set {_DEBUG}=1 to see where it arose)"


def say(message: str) -> None:
    """Print a remark. Results go to standard output, and all else to standard error."""
    print(message, file=sys.stderr)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show each warning once, and any error, as plain lines without a traceback."""
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(f"warning: {message}")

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
            say(f"error: {describe(error)}")
            raise SystemExit(1) from None


def _as_flag(match: re.Match[str]) -> str:
    if match["set"] == "heading":
        return "--heading" if match["value"] == "True" else "--no-heading"
    if match["set"] == "same_scale":
        return "--same-scale"
    if name := match["set"] or match["name"]:
        return f"--{name.replace('_', '-')} {match['value'] or ''}".rstrip()
    return match[0]


@contextmanager
def naming_flags() -> Iterator[None]:
    """Make the messages about files say `--labels -6` where the library says `labels=-6`."""
    show = warnings.showwarning

    def reworded(message: Warning | str, *rest: Any, **others: Any) -> None:
        show(_ARGUMENT.sub(_as_flag, str(message)), *rest, **others)

    warnings.showwarning = reworded
    try:
        yield
    except GlebridgeError as error:
        error.args = (_ARGUMENT.sub(_as_flag, str(error)),)
        raise
    finally:
        warnings.showwarning = show


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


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
